"""An ONNX graph from raw inputs to outputs in the targets' units."""

import json
import math
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from nnviz import __version__
from nnviz.export.model import Model

OPSET = 17
IR_VERSION = 8  # the library's defaults are too new for many runtimes

_OPERATORS = {
    "linear": "Identity",
    "relu": "Relu",
    "leaky_relu": "LeakyRelu",
    "elu": "Elu",
    "softplus": "Softplus",
    "sigmoid": "Sigmoid",
    "tanh": "Tanh",
    "sine": "Sin",
    "softmax": "Softmax",
}


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def constant(self, values: Any, name: str = "", dtype: Any = np.float32) -> str:
        name = name or f"constant_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(values, dtype), name))
        return name

    def apply(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"{operator.lower()}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name], name, **attributes))
        return name

    def activate(self, activation: str, z: str) -> str:
        if activation == "silu":
            return self.apply("Mul", z, self.apply("Sigmoid", z))
        if activation == "gelu":  # an operator of its own only from opset 20
            erf = self.apply("Erf", self.apply("Div", z, self.constant(math.sqrt(2))))
            return self.apply(
                "Mul", self.apply("Mul", z, self.apply("Add", erf, self.constant(1))), self.constant(0.5)
            )
        return self.apply(_OPERATORS[activation], z)

    def feature(self, kind: str, column: int, other: int) -> str:
        def take(index: int) -> str:
            return self.apply("Gather", "input", self.constant([index], dtype=np.int64), axis=1)

        if kind == "equals":
            return self.apply(
                "Cast", self.apply("Equal", take(column), self.constant(other)), to=TensorProto.FLOAT
            )
        if kind == "product":
            return self.apply("Mul", take(column), take(other))
        return self.apply("Sin", take(column)) if kind == "sine" else take(column)


def render(model: Model) -> bytes:
    graph = _Graph()
    a = "input"
    scaling = {name: graph.constant(values, name) for name, values in model.scaling.items()}
    if model.has_features:
        a = graph.apply("Concat", *(graph.feature(*term[1:]) for term in model.encoder.terms), axis=1)
    if "input_mean" in scaling:
        a = graph.apply("Div", graph.apply("Sub", a, "input_mean"), "input_scale")
    for index, (design, weights, biases) in enumerate(model.layers):
        z = graph.apply("Gemm", a, graph.constant(weights, f"W{index}"), graph.constant(biases, f"b{index}"))
        a = graph.activate(design.activation, z)
    if "output_mean" in scaling:
        graph.apply("Add", graph.apply("Mul", a, "output_scale"), "output_mean")
    graph.nodes[-1].output[0] = "output"

    ends = {"input": len(model.encoder.inputs), "output": model.encoder.units}
    x, y = (
        helper.make_tensor_value_info(name, TensorProto.FLOAT, ["rows", width])
        for name, width in ends.items()
    )
    result = helper.make_model(
        helper.make_graph(graph.nodes, "nnviz", [x], [y], graph.constants),
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
        producer_name="nnviz",
        producer_version=__version__,
    )
    helper.set_model_props(result, {"description": json.dumps(model.description())})
    return bytes(result.SerializeToString())
