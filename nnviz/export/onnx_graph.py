"""An ONNX graph from raw inputs to outputs in the targets' units."""

import json
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from onnx import NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

from nnviz import __version__
from nnviz.data.features import Term
from nnviz.experiment.layout import NORM_EPSILON
from nnviz.export.model import Model, Trained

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


_NORMS = {"batch": "BatchNormalization", "layer": "LayerNormalization"}
_POOLS = {"max": "MaxPool", "average": "AveragePool"}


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


def _column(graph: _Graph, x: str, index: int) -> str:
    indices = graph.constant([index], dtype=np.int64)
    return graph.apply("Gather", x, indices, axis=1)


def _feature(graph: _Graph, x: str, term: Term, dtype: DTypeLike) -> str:
    column = _column(graph, x, term.column)
    if term.kind == "sine":
        return graph.apply("Sin", column)
    if term.kind == "product":
        return graph.apply("Mul", column, _column(graph, x, term.other))
    if term.kind == "equals":
        is_equal = graph.apply("Equal", column, graph.constant(term.other, dtype=dtype))
        return _cast(graph, is_equal, dtype)
    return column


def _cast(graph: _Graph, x: str, dtype: DTypeLike) -> str:
    return graph.apply("Cast", x, to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))


def _prepared(graph: _Graph, model: Model, dtype: DTypeLike) -> str:
    """What the first layer sees."""
    x = "input"
    if model.fills_blanks:
        is_present = graph.apply("Equal", x, x)  # which NaN is not
        x = graph.apply("Where", is_present, x, "input_fill")
    if model.has_features:
        x = graph.apply("Concat", *(_feature(graph, x, term, dtype) for term in model.encoder.terms), axis=1)
    if model.scales_inputs:
        x = graph.apply("Sub", x, "input_mean")
        x = graph.apply("Div", x, "input_scale")
    return _cast(graph, x, np.float32) if model.takes_doubles else x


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


def _layer(graph: _Graph, layer: Trained, index: int, x: str) -> str:
    design = layer.design
    if layer.reshape:
        x = graph.apply("Reshape", x, graph.constant([-1, *layer.layout.input_shape], dtype=np.int64))
    weights = graph.constant(layer.filters if design.is_conv else layer.weights, f"W{index}")
    biases = graph.constant(layer.biases, f"b{index}")
    if design.is_conv:
        z = graph.apply("Conv", x, weights, biases, kernel_shape=[design.size] * 2, pads=[design.border] * 4)
    else:
        z = graph.apply("Gemm", x, weights, biases)
    norm = [graph.constant(values, f"{role}{index}") for role, values in layer.norm.items()]
    if norm:
        z = graph.apply(_NORMS[layer.design.norm], z, *norm, epsilon=NORM_EPSILON)
    a = _activation(graph, layer.design.activation, z)
    if design.pool in _POOLS:
        a = graph.apply(_POOLS[design.pool], a, kernel_shape=[2, 2], strides=[2, 2])
    return graph.apply("Add", x, a) if layer.design.residual else a


def _network(model: Model, input_type: DTypeLike, output_type: DTypeLike) -> _Graph:
    graph = _Graph()
    for name, values in model.scaling.items():
        graph.constant(values, name, input_type if name.startswith("input") else output_type)
    a = _prepared(graph, model, input_type)
    for index, layer in enumerate(model.layers):
        a = _layer(graph, layer, index, a)
    if model.gives_doubles:
        a = _cast(graph, a, output_type)
    if model.scales_outputs:
        a = graph.apply("Mul", a, "output_scale")
        graph.apply("Add", a, "output_mean")
    graph.nodes[-1].output[0] = "output"
    return graph


def _table(name: str, columns: int, dtype: DTypeLike) -> ValueInfoProto:
    """The type of a table with any number of rows."""
    return helper.make_tensor_value_info(
        name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), ["rows", columns]
    )


def render(model: Model) -> bytes:
    input_type = np.float64 if model.takes_doubles else np.float32
    output_type = np.float64 if model.gives_doubles else np.float32
    graph = _network(model, input_type, output_type)
    x = _table("input", len(model.encoder.inputs), input_type)
    y = _table("output", model.encoder.units, output_type)
    result = helper.make_model(
        helper.make_graph(graph.nodes, "nnviz", [x], [y], graph.constants),
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
        producer_name="nnviz",
        producer_version=__version__,
    )
    helper.set_model_props(result, {"description": json.dumps(model.description())})
    return bytes(result.SerializeToString())
