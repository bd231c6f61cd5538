"""A skip (He and others, 2016): the layer gives its input plus its result.

So whatever error reaches its output also goes straight down to the layer below.
"""

from nnviz.kernel.records import Layer
from nnviz.kernel.source.machine.jit import inlined


@inlined
def forward(layer: Layer, start: int, stop: int) -> None:
    """output ← output + x, for those vectors"""
    output = layer.output
    x = layer.x
    for i in range(start, stop):
        output[i] += x[i]


@inlined
def backward(layer: Layer, below: Layer, start: int, stop: int) -> None:
    """The error below ← the error below + this layer's"""
    result = below.error
    error = layer.error
    for i in range(start, stop):
        result[i] += error[i]
