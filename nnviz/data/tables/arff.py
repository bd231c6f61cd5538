"""Weka's ARFF: a line for each attribute, and then the rows."""

import re
from collections.abc import Iterator

from nnviz import limits
from nnviz.errors import Error

_VALUE = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_VALUE}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
_CELL = re.compile(rf"\s*({_VALUE}|[^,]*)\s*,")
_WEIGHT = re.compile(r",\s*\{[^{}]*\}$")


def is_arff(head: list[str]) -> bool:
    first = next((line for line in map(str.strip, head) if line and not line.startswith("%")), "")
    return first.lower().startswith(("@relation", "@attribute"))


def _unquoted(cell: str) -> str:
    cell = cell.strip()
    is_quoted = len(cell) > 1 and cell[0] in "'\"" and cell[-1] == cell[0]
    return re.sub(r"\\(.)", r"\1", cell[1:-1]) if is_quoted else cell


def _cells(line: str) -> list[str]:
    if "'" in line or '"' in line:
        return [_unquoted(cell) for cell in _CELL.findall(line + ",")]
    return line.split(",") if "," in line else line.split()


class Reader:
    """It reads the attributes at once. `rows` has a row for each line, with the names in @data's place."""

    def __init__(self, lines: Iterator[str], name: str) -> None:
        self._name = name
        self._lines = enumerate(map(str.strip, lines), start=1)
        self._names: list[str] = []
        self._zeros: list[str] = []  # what a sparse row leaves unsaid
        self.nominal: set[str] = set()
        for number, line in self._lines:
            if line.lower().startswith("@data"):
                self._header_line = number
                return
            if attribute := _ATTRIBUTE.match(line):
                self._add(_unquoted(attribute[1]), attribute[2])
        raise Error(f"{name} is ARFF, but has no @data line.")

    def _add(self, name: str, kind: str) -> None:
        if kind.lower().startswith("relational"):
            raise Error(f"{self._name}: {name!r} is a table within the table, which a network cannot take.")
        self._names.append(name)
        if kind.startswith("{"):
            self.nominal.add(name)
            self._zeros.append([*_cells(kind[1:].rpartition("}")[0]), ""][0])
        else:
            self._zeros.append("0")

    def rows(self) -> Iterator[list[str]]:
        yield from ([] for _ in range(self._header_line - 1))
        yield self._names
        for number, line in self._lines:
            limits.check_table(self._name, (number - self._header_line) // 2, len(self._names))
            yield [] if not line or line.startswith("%") else self._row(number, line)

    def _row(self, number: int, line: str) -> list[str]:
        if line.endswith("}") and _WEIGHT.search(line):
            raise Error(f"{self._name}, row {number:,} has a weight of its own, which nnviz cannot use.")
        row = self._sparse(number, line) if line.startswith("{") else _cells(line.removesuffix(","))
        if len(row) != len(self._names):
            raise Error(
                f"{self._name}, row {number:,} has {len(row)} values for {len(self._names)} attributes."
            )
        return row

    def _sparse(self, number: int, line: str) -> list[str]:
        row = list(self._zeros)
        for position, value in re.findall(rf"(\d{{1,9}})\s+({_VALUE}|[^,}}]*)", line):
            if int(position) >= len(row):
                raise Error(f"{self._name}, row {number:,}: there is no attribute {position}.")
            row[int(position)] = _unquoted(value)
        return row
