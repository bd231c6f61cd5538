"""What Python code hands over: lists, arrays, masked arrays, tensors and data frames."""

import math
import warnings
from typing import Any

import numpy as np

from nnviz import limits
from nnviz.arrays import Array, Doubles
from nnviz.data.encoding import Encoder
from nnviz.data.examples import Column, Examples, as_classes, check_finite, label, numbered
from nnviz.data.images import pixels
from nnviz.data.tables import matching, pixel_tables, selection
from nnviz.data.tables.cells import Cells
from nnviz.data.tables.table import Table
from nnviz.errors import Error
from nnviz.experiment import Data
from nnviz.experiment.layout import shape_text

Columns = list[tuple[Any, Array]]  # each with its name, and masked where it is blank


def _as_array(values: Any, name: str, or_pictures: bool = False) -> Array:
    """A 2-D array of real numbers or text. A 1-D array is one column."""
    try:
        if hasattr(values, "detach"):  # a tensor, which may have a gradient or be on a graphics card
            values = values.detach().cpu().double()
        table: Array = np.asanyarray(values)
    except ValueError:
        raise Error(f"The rows of {name} are not all the same length.") from None
    except (TypeError, RuntimeError) as error:
        raise Error(f"{name} cannot be made into an array: {error}") from None
    if or_pictures and table.ndim in (3, 4) and table.dtype.kind in "biuf" and not np.ma.is_masked(table):
        return np.asarray(table)
    if table.ndim not in (1, 2):
        raise Error(f"{name} should be a table of rows and columns, not {table.ndim}-dimensional.")
    if table.dtype.kind not in "biufOUST":
        raise Error(f"{name} should hold real numbers or text, not {table.dtype}.")
    if not np.ma.isMaskedArray(table):
        table = np.asarray(table)
    return table[:, None] if table.ndim == 1 else table


def _as_numbers(table: Array, name: str) -> Doubles:
    try:
        return table.astype(np.float64)
    except (ValueError, TypeError, OverflowError) as error:
        raise Error(f"{name} should hold numbers: {error}.") from None


def _is_frame(values: Any) -> bool:
    """pandas's and Polars's, and their series, without importing either."""
    return hasattr(values, "to_numpy") and (hasattr(values, "columns") or hasattr(values, "to_frame"))


def _columns(values: Any, name: str) -> Columns | None:
    """Those of a data frame or a masked array. None for anything that cannot have blanks."""
    if np.ma.isMaskedArray(values):
        return list(enumerate(_as_array(values, name).T))
    if not _is_frame(values):
        return None
    frame = values if hasattr(values, "columns") else values.to_frame()
    names = list(frame.columns)
    if len(set(map(str, names))) < len(names):
        raise Error(f"{name} has two columns called {max(names, key=names.count)!r}.")
    return [(each, _masked(frame[each])) for each in names]


def _masked(series: Any) -> Array:
    is_blank = series.isna() if hasattr(series, "isna") else series.is_null()
    return np.ma.array(series.to_numpy(), mask=is_blank.to_numpy())


def _cells(name: str, values: Array) -> Cells:
    is_blank = np.ma.getmaskarray(values)
    plain = np.ma.getdata(values)
    if plain.dtype.kind in "biuf":
        return Cells(name, [], given=np.where(is_blank, np.nan, plain.astype(np.float64)))
    if plain.dtype.kind == "M":
        plain = np.datetime_as_string(plain, "s")
    elif plain.dtype.kind not in "OUST":
        raise Error(f"The column {name!r} should hold real numbers, text or dates, not {plain.dtype}.")
    texts = ["" if blank else label(cell) for cell, blank in zip(plain.tolist(), is_blank, strict=True)]
    return Cells(name, ["\n".join(text.replace("\n", " ") for text in texts)])


def _names(columns: Columns, stem: str) -> tuple[str, ...]:
    """Positions are no names."""
    is_named = any(name not in (index, "") for index, (name, _) in enumerate(columns))
    return tuple(str(name) for name, _ in columns) if is_named else numbered(stem, len(columns))


def _as_table(columns: Columns, names: tuple[str, ...], has_header: bool = True) -> Table:
    if not columns or not len(columns[0][1]):
        raise Error("The data has no rows, no inputs or no targets.")
    rows = len(columns[0][1])
    cells = [_cells(name, values) for name, (_, values) in zip(names, columns, strict=True)]
    return Table("x", cells, np.arange(1, rows + 1), {"header": has_header})


def examples(x: Any, y: Any, data: Data) -> Examples:
    """y's columns are the output units' targets, unless they are class labels."""
    if data.task == "reconstruction":
        unused = np.zeros(len(x) if _is_frame(x) else len(_as_array(x, "x", or_pictures=True)))
        return pixels.to_reconstruct(examples(x, unused, data.model_copy(update={"task": None})))
    if not (_is_frame(x) or np.ma.isMaskedArray(x)):
        x = _as_array(x, "x", or_pictures=True)
        if x.ndim == 2 and data.shape and x.shape[1] == math.prod(data.shape) and x.dtype.kind in "biuf":
            x = x.reshape(len(x), *data.shape)
        if x.ndim > 2:
            return _pictures(x, y, data)
    found = _table(x, y, data)
    return pixel_tables.as_pictures(found, data.shape) if data.shape else found


def _pictures(x: Array, y: Any, data: Data) -> Examples:
    shape = pixels.shape_of(x, "x")
    pixels.check_shape(data.shape, shape, "x")
    targets, y, has_target = _given_targets(y, _columns(y, "y"))
    if not has_target.all():
        raise Error(f"y is missing for picture {has_target.argmin() + 1:,}.")
    classes, y = _targets(y, targets, data.task)
    names = targets if len(targets) == y.shape[1] else ("y",)
    return Examples(pixels.columns(shape), names, pixels.as_rows(x), y, classes, image_shape=shape)


def _table(x: Any, y: Any, data: Data) -> Examples:
    x_columns = _columns(x, "x")
    y_columns = _columns(y, "y")
    targets, y, has_target = _given_targets(y, y_columns)
    if x_columns is None:
        x = _as_numbers(_as_array(x, "x"), "x")
        inputs = tuple(map(Column, numbered("x", x.shape[1])))
        check_finite(x, [column.name for column in inputs])
        rows = len(x)
    else:
        table = _as_table(x_columns, _names(x_columns, "x"))
        rows = len(table.row_numbers)
    if rows != len(y):
        raise Error(f"There are {rows:,} rows of inputs but {len(y):,} rows of targets.")
    kept = has_target
    if x_columns is None:
        x = x if kept.all() else x[kept]
    else:
        inputs, x, kept = selection.input_values(table, table.columns, has_target, data.fills_blanks)
    classes, y = _targets(y[kept], targets, data.task)
    return Examples(
        inputs,
        targets[: y.shape[1]] if len(targets) == y.shape[1] else ("y",),
        x,
        y,
        classes,
        dropped_rows=rows - len(x),
        fills_blanks=x_columns is not None and data.fills_blanks,
    )


def _given_targets(y: Any, columns: Columns | None) -> tuple[tuple[str, ...], Array, Array]:
    """Their names, their values, and which rows have them all."""
    if columns is None:
        table = _as_array(y, "y")
        if table.dtype.kind == "U" and not isinstance(y, np.ndarray):  # NumPy has turned any NaN into "nan"
            table = np.array(y, object).reshape(table.shape)
        return numbered("y", table.shape[1]), table, np.ones(len(table), bool)
    if not columns:
        raise Error("The data has no rows, no inputs or no targets.")
    masked = np.ma.column_stack([values for _, values in columns])
    is_whole = np.ma.getmaskarray(masked).sum(axis=1) == 0
    return _names(columns, "y"), _as_array(masked.data, "y"), is_whole


def _targets(y: Array, names: tuple[str, ...], task: str | None) -> tuple[tuple[str, ...], Doubles]:
    limits.check_table("The data", *y.shape)
    is_text = y.dtype.kind in "UST" or (y.dtype.kind == "O" and any(isinstance(cell, str) for cell in y.flat))
    if is_text and task != "regression":
        if y.dtype.kind == "O" and not all(isinstance(cell, str) for cell in y.flat):
            raise Error("y mixes text with other values; is a label missing?")
        y = np.strings.strip(y.astype(np.dtypes.StringDType()))
    else:
        y = _as_numbers(y, "y")
        check_finite(y, list(names))
        if task != "classification":
            return (), y
    if y.shape[1] == 1:
        return as_classes(y)
    if not is_text and np.isin(y, (0, 1)).all() and (y.sum(axis=1) == 1).all():
        return tuple(map(str, range(y.shape[1]))), y.argmax(axis=1)[:, None].astype(np.float64)
    raise Error("Class labels should be one column of y, or one-hot columns.")


def inputs(x: Any, encoder: Encoder) -> Doubles:
    """Rows to predict, as numbers. A category that was never seen gets a warning."""
    found = matched(x, encoder)
    for name, texts in found.unseen.items():
        warnings.warn(f"The network has never seen {name} = {texts[0]!r}.", stacklevel=4)
    return found.x


def matched(x: Any, encoder: Encoder) -> matching.Inputs:
    found = _matched_frame(x, encoder) if _is_frame(x) else _matched_array(_flattened(x, encoder), encoder)
    names = [column.name for column in encoder.inputs]
    check_finite(found.x, names, allow_blanks=encoder.filling is not None)
    return found


def _flattened(x: Any, encoder: Encoder) -> Array:
    """With each picture as one row."""
    shape = encoder.image_shape
    table = _as_array(x, "x", or_pictures=shape is not None)
    if not shape or table.ndim == 2:
        return table
    if (found := pixels.shape_of(table, "x")) != shape:
        raise Error(f"x has pictures of {shape_text(found)}, but the network takes {shape_text(shape)}.")
    return table.reshape(len(table), math.prod(shape))


def _check_size(rows: int, encoder: Encoder) -> None:
    cells = rows * (len(encoder.inputs) + encoder.units)
    limits.check("x, with its outputs,", cells, limits.PREDICTED_CELLS, "cells")


def _matched_frame(x: Any, encoder: Encoder) -> matching.Inputs:
    """By name, unless either side has none."""
    if not hasattr(x, "columns") and len(encoder.inputs) > 1 and hasattr(x, "index"):
        x = x.to_frame().T  # one row of a frame
    columns = _columns(x, "x") or []
    _check_size(len(x), encoder)
    expected = tuple(column.heading for column in encoder.inputs)
    names = _names(columns, "x")
    either_is_unnamed = numbered("x", len(columns)) == names or numbered("x", len(expected)) == expected
    if len(x) == 0 or (either_is_unnamed and not set(expected) <= set(names)):
        if len(columns) != len(expected):
            raise _wrong_width(len(columns), encoder)
        names = expected
    if len(x) == 0:
        return matching.Inputs(np.empty((0, len(expected))), {})
    return matching.inputs_for(_as_table(columns, names), encoder.inputs)


def _wrong_width(columns: int, encoder: Encoder) -> Error:
    names = [column.name for column in encoder.inputs]
    listed = ", ".join(names if len(names) <= 10 else [*names[:10], "…"])
    return Error(f"x has {columns} columns, but the network takes {len(names)}: {listed}.")


def _matched_array(table: Array, encoder: Encoder) -> matching.Inputs:
    """A text column takes its text, or a position among its categories."""
    if table.shape[1] != len(encoder.inputs):
        raise _wrong_width(table.shape[1], encoder)
    _check_size(len(table), encoder)
    unseen: dict[str, list[str]] = {}
    if encoder.image_shape and table.dtype == np.uint8 and not np.ma.isMaskedArray(table):
        return matching.Inputs(table, unseen)
    is_blank = np.ma.getmask(table)
    table = np.ma.getdata(table)
    if table.dtype.kind not in "biuf":
        table = table.astype(object)
        for cells, column in zip(table.T, encoder.inputs, strict=True):
            unseen |= _read_texts(cells, column)
    numbers = _as_numbers(table, "x")
    if is_blank.any():
        numbers[is_blank] = np.nan
    for codes, column in zip(numbers.T, encoder.inputs, strict=True):
        if column.categories and column.name not in unseen:
            _check_positions(codes, column)
    return matching.Inputs(numbers, unseen)


def _read_texts(cells: Array, column: Column) -> dict[str, list[str]]:
    """Put numbers in the place of texts, as a table would. Returns the categories that were never seen."""
    is_text = np.array([isinstance(cell, str) for cell in cells], bool)
    if not is_text.any():
        return {}
    found = matching.inputs_for(_as_table([(0, cells[is_text])], (column.heading,)), [column])
    cells[is_text] = found.x[:, 0]
    return found.unseen


def _check_positions(codes: Doubles, column: Column) -> None:
    is_wrong = ~(np.isin(codes, range(-1, len(column.categories))) | np.isnan(codes))
    if is_wrong.any():
        raise Error(
            f"The network has never seen {column.name} = {codes[is_wrong][0]:g}. "
            f"Give its text, or a position from 0 to {len(column.categories) - 1}."
        )
