"""The network's inputs, made from the raw ones: features such as x², and a column for each category."""

from typing import NamedTuple

import numpy as np

from nnviz import limits
from nnviz.arrays import Array, Doubles
from nnviz.data.examples import Examples
from nnviz.errors import Error


class Term(NamedTuple):
    """One input of the network."""

    name: str
    kind: str  # the column's "value" or "sine", its "product" with column `other`, or if it "equals" `other`
    column: int
    other: int = 0

    def uses(self, column: int) -> bool:
        return column == self.column or (self.kind == "product" and column == self.other)


_FEATURES = {
    "x": Term("{0}", "value", 0),
    "y": Term("{1}", "value", 1),
    "x^2": Term("{0}²", "product", 0, 0),
    "y^2": Term("{1}²", "product", 1, 1),
    "x*y": Term("{0}·{1}", "product", 0, 1),
    "sin(x)": Term("sin {0}", "sine", 0),
    "sin(y)": Term("sin {1}", "sine", 1),
}


def available_features(examples: Examples) -> list[str]:
    count = len(examples.inputs) if examples.is_drawable else 0
    return [name for name, term in _FEATURES.items() if max(term.column, term.other) < count]


def active_features(examples: Examples, features: tuple[str, ...] | None) -> list[str]:
    return list(features or [name for name in ("x", "y") if name in available_features(examples)])


def terms_of(examples: Examples, features: tuple[str, ...] | None) -> tuple[Term, ...]:
    terms = [_feature(examples, name) for name in features] if features else _plain_terms(examples)
    if len(terms) != len(examples.inputs):
        limits.check_table("With one column for each category, the data", len(examples.x), len(terms))
    return tuple(terms)


def _feature(examples: Examples, name: str) -> Term:
    if name not in available_features(examples):
        if "y" in name:
            raise Error(f"data.features: {name!r} needs data with two numeric inputs.")
        raise Error(f"data.features: {name!r} needs data with one or two numeric inputs.")
    term = _FEATURES[name]
    return term._replace(name=term.name.format(*(column.name for column in examples.inputs)))


def _plain_terms(examples: Examples) -> list[Term]:
    terms = []
    for index, (name, categories, _) in enumerate(examples.inputs):
        if not categories:
            terms.append(Term(name, "value", index))
        for code, category in enumerate(categories):
            terms.append(Term(f"{name} = {category}", "equals", index, code))
    return terms


def values_of(terms: tuple[Term, ...], x: Array) -> Doubles:
    result = x.take([term.column for term in terms], axis=1)
    for index, term in enumerate(terms):
        if term.kind == "product":
            result[:, index] *= x[:, term.other]
        elif term.kind == "sine":
            result[:, index] = np.sin(result[:, index])
        elif term.kind == "equals":
            result[:, index] = result[:, index] == term.other
    return result
