"""Fills in the templates in resources/exports, and gives them the filters that write values as code.

Users' text is only ever a value, never a template's source. It must pass through `repr` or `c_string`.
"""

from collections.abc import Iterable, Iterator
from typing import NoReturn

import jinja2
import numpy as np

from nnviz.arrays import Array
from nnviz.data.tables.cells import MISSING
from nnviz.export.model import Model
from nnviz.files import RESOURCES

C_FLOATS_PER_LINE = 6


def thousands(number: int) -> str:
    return f"{number:,}"


def one_line(code: str) -> str:
    """Lets a macro spread over several lines what the script has on one."""
    return " ".join(code.split())


def keywords(arguments: dict[str, object]) -> list[str]:
    return [f"{name}={value!r}" for name, value in arguments.items()]


def numbers(row: Array) -> str:
    """NumPy's own text gives a float32 its shortest digits."""
    return " ".join(row.astype(str).tolist())


def rounded_rows(table: Array) -> str:
    """Nested Python lists, with the seven digits that a float32 holds."""
    rows = [[float(f"{value:.7g}") for value in row] for row in table.tolist()]
    return repr(rows).replace("inf", "np.inf").replace("nan", "np.nan")


def c_string(text: str) -> str:
    """A string literal. Whatever could end it, or begin a trigraph, is escaped."""
    characters = []
    for byte in text.encode():
        is_printable = 32 <= byte < 127
        if is_printable and byte not in b'"\\?':
            characters.append(chr(byte))
        else:
            characters.append(f"\\{byte:03o}")
    return '"' + "".join(characters) + '"'


def c_strings(texts: Iterable[str]) -> str:
    return "{" + ", ".join(c_string(text) for text in texts) + "}"


def c_numbers(values: Array, kind: str) -> Iterator[str]:
    """The lines of an array's initializer."""
    suffix = "f" if kind == "float" else ""
    digits = values.astype(np.float32 if suffix else np.float64).ravel().astype(str).tolist()
    for start in range(0, len(digits), C_FLOATS_PER_LINE):
        yield " ".join(f"{each}{suffix}," for each in digits[start : start + C_FLOATS_PER_LINE])


def unknown(name: str) -> NoReturn:
    """Ends a template's chain of branches, so that a forgotten case cannot give a wrong network."""
    raise jinja2.UndefinedError(f"The template has no spelling for {name!r}.")


_environment = jinja2.Environment(
    loader=jinja2.FileSystemLoader(RESOURCES / "exports"),
    undefined=jinja2.StrictUndefined,
    # With these two, a line that holds only a {% tag %} leaves nothing behind.
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
    auto_reload=False,
)
_environment.globals.update(unknown=unknown, BLANKS=sorted(MISSING))
_environment.filters.update(
    repr=repr,
    thousands=thousands,
    one_line=one_line,
    keywords=keywords,
    numbers=numbers,
    rounded_rows=rounded_rows,
    c_string=c_string,
    c_strings=c_strings,
    c_numbers=c_numbers,
)


def render(name: str, model: Model, **values: object) -> bytes:
    text = _environment.get_template(name).render(
        model=model,
        encoder=model.encoder,
        training=model.experiment.training,
        optimizer=model.experiment.optimizer,
        schedule=model.experiment.schedule,
        **values,
    )
    return text.encode()
