"""A C99 header with one function, which works on the stack."""

import textwrap
from collections.abc import Iterable

import numpy as np

from nnviz.arrays import Array
from nnviz.export.model import Model

_ACTIVATIONS = {
    "relu": "z > 0.0f ? z : 0.0f",
    "leaky_relu": "z > 0.0f ? z : 0.01f * z",
    "elu": "z > 0.0f ? z : expm1f(z)",
    "gelu": "0.5f * z * erfcf(-0.70710678f * z)",
    "silu": "z / (1.0f + expf(-z))",
    "softplus": "fmaxf(z, 0.0f) + log1pf(expf(-fabsf(z)))",
    "sigmoid": "1.0f / (1.0f + expf(-z))",
    "tanh": "tanhf(z)",
    "sine": "sinf(z)",
}
_FEATURES = {
    "value": "in[{0}]",
    "sine": "sinf(in[{0}])",
    "product": "in[{0}] * in[{1}]",
    "equals": "in[{0}] == {1}.0f",
}

_HEADER = """\
/* A network trained in nnviz for {step:,} steps. It needs only <math.h>, and uses no heap.
 *
 *     float in[NNVIZ_INPUTS] = {{...}}, out[NNVIZ_OUTPUTS];
 *     nnviz_predict(in, out);
 *
 * Inputs and outputs are in the data's own units. For a text input, give the position of its category.
 */
#ifndef NNVIZ_NETWORK_H
#define NNVIZ_NETWORK_H

#include <math.h>

#define NNVIZ_INPUTS {inputs}
#define NNVIZ_OUTPUTS {outputs}
{names}

/* Each W has a row for each input, and a column for each unit. */
{arrays}

static inline void nnviz_dense(
    const float *x, int inputs, const float *W, const float *b, float *z, int units)
{{
    for (int j = 0; j < units; j++) {{
        float sum = b[j];
        for (int i = 0; i < inputs; i++) sum += x[i] * W[(long)i * units + j];
        z[j] = sum;
    }}
}}
{functions}
static inline void nnviz_predict(const float *in, float *out)
{{
    float a[{widest}], b[{widest}];
{body}
}}

#endif
"""

_SOFTMAX = """
static inline void nnviz_softmax(float *z, int units)
{
    float top = z[0], total = 0.0f;
    for (int j = 1; j < units; j++) top = fmaxf(top, z[j]);
    for (int j = 0; j < units; j++) total += z[j] = expf(z[j] - top);
    for (int j = 0; j < units; j++) z[j] /= total;
}
"""


def _literal(text: str) -> str:
    """Users' text goes in string literals, never in comments, and whatever could end one is escaped."""
    safe = (
        chr(byte) if 32 <= byte < 127 and chr(byte) not in '"\\?' else f"\\{byte:03o}"
        for byte in text.encode()
    )
    return '"' + "".join(safe) + '"'


def _names(name: str, texts: Iterable[str]) -> str:
    return f"#define NNVIZ_{name} {{{', '.join(map(_literal, texts))}}}"


def _array(name: str, values: Array) -> str:
    numbers = [f"{number}f," for number in values.astype(np.float32).ravel().astype(str).tolist()]
    lines = ("    " + " ".join(numbers[start : start + 6]) for start in range(0, len(numbers), 6))
    return f"static const float nnviz_{name}[{len(numbers)}] = {{\n" + "\n".join(lines) + "\n};"


def _loop(count: int, statement: str) -> str:
    return f"for (int i = 0; i < {count}; i++) {statement};"


def _body(model: Model) -> list[str]:
    terms = model.encoder.terms
    a = "a"
    b = "b"
    lines = [_loop(len(terms), "a[i] = in[i]")]
    if model.has_features:
        lines = [
            f"a[{i}] = {_FEATURES[term.kind].format(term.column, term.other)};"
            for i, term in enumerate(terms)
        ]
    if "input_mean" in model.scaling:
        lines.append(_loop(len(terms), "a[i] = (a[i] - nnviz_input_mean[i]) / nnviz_input_scale[i]"))
    for index, (design, weights, _) in enumerate(model.layers):
        lines.append(
            f"nnviz_dense({a}, {len(weights)}, nnviz_W{index}, nnviz_b{index}, {b}, {design.units});"
        )
        a, b = b, a
        if design.activation == "softmax":
            lines.append(f"nnviz_softmax({a}, {design.units});")
        elif design.activation != "linear":
            lines.append(_loop(design.units, f"{a}[i] = nnviz_{design.activation}({a}[i])"))
    unscale = " * nnviz_output_scale[i] + nnviz_output_mean[i]" if "output_mean" in model.scaling else ""
    return [*lines, _loop(model.encoder.units, f"out[i] = {a}[i]{unscale}")]


def render(model: Model) -> bytes:
    encoder = model.encoder
    used = {layer.design.activation for layer in model.layers}
    names = [f"#define NNVIZ_TITLE {_literal(model.experiment.title)}"]
    names += [
        _names("INPUT_NAMES", (column.name for column in encoder.inputs)),
        _names("OUTPUT_NAMES", encoder.output_names),
    ]
    names += [
        _names(f"INPUT_{i}_CATEGORIES", c.categories) for i, c in enumerate(encoder.inputs) if c.categories
    ]
    names += [_names("CLASSES", encoder.classes)] if encoder.classes else []
    arrays = [_array(name, values) for name, values in model.scaling.items()]
    for index, (_, weights, biases) in enumerate(model.layers):
        arrays += [_array(f"W{index}", weights), _array(f"b{index}", biases)]
    functions = [
        f"\nstatic inline float nnviz_{name}(float z) {{ return {formula}; }}\n"
        for name, formula in _ACTIVATIONS.items()
        if name in used
    ]
    return _HEADER.format(
        step=model.step,
        inputs=len(encoder.inputs),
        outputs=encoder.units,
        names="\n".join(names),
        arrays="\n".join(arrays),
        functions="".join(functions) + (_SOFTMAX if "softmax" in used else ""),
        widest=max(max(layer.weights.shape) for layer in model.layers),
        body=textwrap.indent("\n".join(_body(model)), "    "),
    ).encode()
