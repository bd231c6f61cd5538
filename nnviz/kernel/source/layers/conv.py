"""A convolution, on one block of rows.

It is a dense layer that is applied at every place, to the window there. Buffers are
[channel][y][x][row], so a line of pixels is a run of vectors, and each of a filter's weights meets the
picture shifted by some offset. Those shifted pictures are the rows of a matrix, which is never written out.
"""

from nnviz.kernel.records import Layer
from nnviz.kernel.source.machine.jit import compiled, inlined
from nnviz.kernel.source.machine.products import (
    ADDED,
    ALONE,
    Lines,
    Numbers,
    Product,
    Shifted,
    add_dots,
    multiply,
    store_totals,
)
from nnviz.kernel.source.machine.vectors import LANES, Vectors, fill, floats, registers, vectors_for


@inlined
def _framed_plane(layer: Layer) -> int:
    return (layer.height + 2 * layer.border) * (layer.width + 2 * layer.border)


@inlined
def _windows(layer: Layer, y: int, pixel: int) -> Shifted:
    """For line y of the maps: a row for each weight, and in it the input that it meets at each place."""
    return Shifted(layer.framed + y * (layer.width + 2 * layer.border) * pixel, layer.offsets, pixel)


@inlined
def _map_lines(layer: Layer, maps: Vectors, y: int, pixel: int) -> Lines:
    """Line y of each filter's map."""
    return Lines(maps + y * layer.map_width * pixel, layer.places * pixel)


@inlined
def _inside_frame(layer: Layer, channel: int, y: int, pixel: int) -> Vectors:
    line = (y + layer.border) * (layer.width + 2 * layer.border)
    return layer.framed + (channel * _framed_plane(layer) + line + layer.border) * pixel


@compiled
def prepare(layer: Layer, rows: int) -> None:
    """Copy the input into its border of zeros. A last channel of ones meets the biases."""
    pixel = vectors_for(rows)
    plane = _framed_plane(layer) * pixel
    length = layer.width * pixel
    if layer.border:
        fill(layer.framed, layer.channels * plane, 0)
    fill(layer.framed + layer.channels * plane, plane, 1)
    for channel in range(layer.channels):
        for y in range(layer.height):
            line = _inside_frame(layer, channel, y, pixel)
            x = layer.x + (channel * layer.height + y) * length
            for i in range(length):
                line[i] = x[i]


@compiled
def forward(layer: Layer, first: int, last: int, rows: int) -> None:
    """z = window W + b, at every place"""
    pixel = vectors_for(rows)
    weights_transposed = Numbers(floats(layer.weights) + first, 1, layer.stride * LANES)
    for y in range(layer.map_height):
        z = _map_lines(layer, layer.z + first * layer.places * pixel, y, pixel)
        product = Product(z, weights_transposed, _windows(layer, y, pixel), layer.inputs + 1, z, ALONE)
        multiply(product, last - first, layer.map_width * pixel)


@inlined
def _gradient_tile(layer: Layer, row: int, height: int, quad: int, pixel: int, add: bool) -> None:
    """For a few weights of four filters. The lanes are added up once, after all the places."""
    sums = registers()
    fill(sums, 4 * height, 0)
    last = layer.units - 1 - 4 * quad
    maps = layer.delta + 4 * quad * layer.places * pixel
    for y in range(layer.map_height):
        delta = _map_lines(layer, maps, y, pixel)
        add_dots(sums, _windows(layer, y, pixel), row, height, delta, last, layer.map_width * pixel)
    store_totals(Lines(layer.gradient, layer.stride), sums, row, height, quad, last, add)


@compiled
def gradient(layer: Layer, first: int, last: int, rows: int, add: bool) -> None:
    """dloss/dW = Σ windowᵀ delta, and dloss/db = Σ delta, over the places"""
    pixel = vectors_for(rows)
    count = layer.inputs + 1
    for quad in range(first // 4, (last + 3) // 4):
        for row in range(0, count - 2, 3):
            _gradient_tile(layer, row, 3, quad, pixel, add)
        for row in range(count - count % 3, count):
            _gradient_tile(layer, row, 1, quad, pixel, add)


@compiled
def send_error(layer: Layer, below: Layer, first: int, last: int, rows: int) -> None:
    """Each place adds delta Wᵀ to the error of its window, in those channels.

    That is gathered in the frame, whose input is no longer needed.
    """
    pixel = vectors_for(rows)
    plane = _framed_plane(layer) * pixel
    fill(layer.framed + first * plane, (last - first) * plane, 0)
    window = layer.inputs // layer.channels
    weights = Numbers(floats(layer.weights + first * window * layer.stride), layer.stride * LANES, 1)
    for y in range(layer.map_height):
        delta = _map_lines(layer, layer.delta, y, pixel)
        errors = Shifted(_windows(layer, y, pixel).start, layer.offsets + first * window, pixel)
        product = Product(errors, weights, delta, layer.units, delta, ADDED)
        multiply(product, (last - first) * window, layer.map_width * pixel)
    length = layer.width * pixel
    for channel in range(first, last):
        for y in range(layer.height):
            line = _inside_frame(layer, channel, y, pixel)
            error = below.error + (channel * layer.height + y) * length
            for i in range(length):
                error[i] = line[i]
