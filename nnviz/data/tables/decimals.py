"""Whether a table writes one and a half as 1.5 or as 1,5."""

import re

from nnviz.data.tables.cells import Cells

_WHOLE = re.compile(r"^\W*\d{1,3}\W*$", re.MULTILINE)
_UNCLEAR = (
    "the column {name!r} holds {cell!r}, which could be decimals or thousands. Choose the decimal mark."
)
_MIXED = "the column {name!r} mixes decimal marks, as in {point!r} and {comma!r}. Use one of them."


def choose_marks(columns: list[Cells], given: str | None, separator: str | None) -> dict[str, str]:
    """Each column speaks for itself if it can, and otherwise the other columns speak for it.

    Returns why a column cannot be trusted, for each that is left in doubt.
    """
    if given:
        for column in columns:
            column.decimal = given
        return {}
    doubts = _lone_points(columns, separator) if separator in (";", "\t") else {}
    if not any(map(_may_have_decimal_commas, columns)):
        for column in columns:
            column.decimal = "."
        return doubts

    proofs = [_proofs(column) for column in columns]
    marks_in_file = {mark for proof in proofs for mark in proof}
    for column, proof in zip(columns, proofs, strict=True):
        marks = set(proof) if proof else marks_in_file
        column.decimal = "," if marks == {","} else "."
        if len(proof) == 2:
            doubts[column.name] = _MIXED.format(name=column.name, point=proof["."], comma=proof[","])
        elif not proof:
            unclear = _unclear_cell(column, marks_in_file)
            if unclear:
                doubts[column.name] = _UNCLEAR.format(name=column.name, cell=unclear)
    return doubts


def _lone_points(columns: list[Cells], separator: str) -> dict[str, str]:
    """Where no number shows its decimal mark, 1.100 may well be whole: beside 950, or between semicolons."""
    if any(column.proof_of(mark) for mark in ".," for column in columns):
        return {}
    doubts = {}
    for column in columns:
        unclear = column.ambiguous(".")
        if unclear and (separator == ";" or column.find(_WHOLE)):
            doubts[column.name] = _UNCLEAR.format(name=column.name, cell=unclear)
    return doubts


def _may_have_decimal_commas(column: Cells) -> bool:
    return column.has(",") and bool(column.proof_of(",") or column.ambiguous(","))


def _proofs(column: Cells) -> dict[str, str]:
    """Each decimal mark that the column is sure to use, with a cell that shows it."""
    proofs = {}
    for mark in ".,":
        if cell := column.proof_of(mark):
            proofs[mark] = cell
    return proofs


def _unclear_cell(column: Cells, marks_in_file: set[str]) -> str | None:
    """A cell whose meaning the other columns do not settle."""
    if len(marks_in_file) != 1:
        cell = column.ambiguous(",")
        if cell:
            return cell
    if "," in marks_in_file:
        # Among decimal commas, 1.234 may be thousands, or a column that came from elsewhere.
        return column.ambiguous(".")
    return None
