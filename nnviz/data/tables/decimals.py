"""Whether a table writes one and a half as 1.5 or as 1,5."""

import re

from nnviz.data.tables.cells import Cells

_WHOLE = re.compile(r"^\W*\d{1,3}\W*$", re.MULTILINE)
_UNCLEAR = "holds {!r}, which could be decimals or thousands. Choose the decimal mark."


def _lone_points(columns: list[Cells]) -> dict[str, str]:
    """Where no number shows its decimal mark, 950 and 1.100 in one column may well be whole numbers."""
    if any(column.proof_of(mark) for mark in ".," for column in columns):
        return {}
    return {
        column.name: _UNCLEAR.format(unclear)
        for column in columns
        if (unclear := column.ambiguous(".")) and column.find(_WHOLE)
    }


def choose_marks(columns: list[Cells], given: str | None, separator: str | None) -> dict[str, str]:
    """Each column speaks for itself if it can, and otherwise the other columns speak for it.

    Returns why a column cannot be trusted, for each that is left in doubt.
    """
    doubts = _lone_points(columns) if not given and separator in (";", "\t") else {}
    if given or not any(
        column.proof_of(",") or column.ambiguous(",") for column in columns if column.has(",")
    ):
        for column in columns:
            column.decimal = given or "."
        return doubts
    proofs = [{mark: cell for mark in ".," if (cell := column.proof_of(mark))} for column in columns]
    in_file = {mark for proof in proofs for mark in proof}
    for column, proof in zip(columns, proofs, strict=True):
        marks = set(proof) or in_file
        column.decimal = "," if marks == {","} else "."
        # Among decimal commas, 1.234 may be thousands, or a column that came from elsewhere.
        unclear = (column.ambiguous(",") if len(marks) != 1 else None) or (
            column.ambiguous(".") if "," in marks else None
        )
        if len(proof) == 2:
            doubts[column.name] = (
                f"mixes decimal marks, as in {proof['.']!r} and {proof[',']!r}. Use one of them."
            )
        elif unclear and not proof:
            doubts[column.name] = _UNCLEAR.format(unclear)
    return doubts
