"""A skip (He and others, 2016): the layer gives its input plus its result.

So whatever error reaches its output also goes straight down to the layer below.
"""

from nnviz.kernel.records import Layer
from nnviz.kernel.source.machine.jit import inlined
from nnviz.kernel.source.machine.vectors import vectors_for


@inlined
def forward(layer: Layer, rows: int) -> None:
    """output ← output + x"""
    output = layer.output
    x = layer.x
    for i in range(layer.outputs * vectors_for(rows)):
        output[i] += x[i]


@inlined
def backward(layer: Layer, below: Layer, rows: int) -> None:
    """The error below ← the error below + this layer's"""
    result = below.error
    error = layer.error
    for i in range(layer.outputs * vectors_for(rows)):
        result[i] += error[i]
