"""An ONNX graph from raw inputs to outputs in the targets' units."""

import json
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from onnx import NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

from nnviz import __version__
from nnviz.data.features import Term
from nnviz.export.model import Dense, Model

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
    """Collects nodes and constants. A value in the graph is known by its name, which each method returns."""

    def __init__(self) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def constant(self, values: ArrayLike, name: str = "", dtype: DTypeLike = np.float32) -> str:
        name = name or f"constant_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(values, dtype), name))
        return name

    def apply(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"{operator.lower()}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name], name, **attributes))
        return name


def _column(graph: _Graph, index: int) -> str:
    indices = graph.constant([index], dtype=np.int64)
    return graph.apply("Gather", "input", indices, axis=1)


def _feature(graph: _Graph, term: Term) -> str:
    x = _column(graph, term.column)
    if term.kind == "sine":
        return graph.apply("Sin", x)
    if term.kind == "product":
        return graph.apply("Mul", x, _column(graph, term.other))
    if term.kind == "equals":
        is_equal = graph.apply("Equal", x, graph.constant(term.other))
        return graph.apply("Cast", is_equal, to=TensorProto.FLOAT)
    return x


def _gelu(graph: _Graph, z: str) -> str:
    """z (erf(z / √2) + 1) / 2. It has an operator of its own only from opset 20."""
    scaled = graph.apply("Div", z, graph.constant(math.sqrt(2)))
    erf = graph.apply("Erf", scaled)
    gate = graph.apply("Add", erf, graph.constant(1))
    gated = graph.apply("Mul", z, gate)
    return graph.apply("Mul", gated, graph.constant(0.5))


def _activation(graph: _Graph, name: str, z: str) -> str:
    if name == "gelu":
        return _gelu(graph, z)
    if name == "silu":
        gate = graph.apply("Sigmoid", z)
        return graph.apply("Mul", z, gate)
    return graph.apply(_OPERATORS[name], z)


def _layer(graph: _Graph, layer: Dense, index: int, x: str) -> str:
    weights = graph.constant(layer.weights, f"W{index}")
    biases = graph.constant(layer.biases, f"b{index}")
    z = graph.apply("Gemm", x, weights, biases)
    return _activation(graph, layer.design.activation, z)


def _network(model: Model) -> _Graph:
    graph = _Graph()
    for name, values in model.scaling.items():
        graph.constant(values, name)

    a = "input"
    if model.has_features:
        features = [_feature(graph, term) for term in model.encoder.terms]
        a = graph.apply("Concat", *features, axis=1)
    if model.scales_inputs:
        a = graph.apply("Sub", a, "input_mean")
        a = graph.apply("Div", a, "input_scale")
    for index, layer in enumerate(model.layers):
        a = _layer(graph, layer, index, a)
    if model.scales_outputs:
        a = graph.apply("Mul", a, "output_scale")
        graph.apply("Add", a, "output_mean")
    graph.nodes[-1].output[0] = "output"
    return graph


def _table(name: str, columns: int) -> ValueInfoProto:
    """The type of a table with any number of rows."""
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, ["rows", columns])


def render(model: Model) -> bytes:
    graph = _network(model)
    x = _table("input", len(model.encoder.inputs))
    y = _table("output", model.encoder.units)
    result = helper.make_model(
        helper.make_graph(graph.nodes, "nnviz", [x], [y], graph.constants),
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
        producer_name="nnviz",
        producer_version=__version__,
    )
    helper.set_model_props(result, {"description": json.dumps(model.description())})
    return bytes(result.SerializeToString())
