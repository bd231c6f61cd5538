"""The largest things that nnviz takes on. Anything larger is refused at once."""

from nnviz.errors import Error

LAYERS = 32
UNITS = 1024
PARAMETERS = 5_000_000
ACTIVATIONS = 100_000_000  # numbers held for one batch, of four bytes each
ROW_ACTIVATIONS = 1_000_000  # for one row
ROWS = 1_000_000
PIXELS = 200_000_000  # in all of a set's pictures, counting each channel
PICTURE_SIDE = 128
CHANNELS = 16
PHOTO_PIXELS = 120_000_000  # in one file, before it is scaled
CELLS = 50_000_000
PREDICTED_CELLS = 500_000_000
CLASSES = 100
SWEEP_RUNS = 100_000
PINS = 9
STEPS = 10**12
RECIPE_BYTES = 1_000_000
FORMULA_CHARACTERS = 1000
FILE_BYTES = 500_000_000


def check(subject: str, count: int, limit: int, unit: str) -> None:
    if count > limit:
        raise Error(f"{subject} has {count:,} {unit}; the limit is {limit:,}.")


def check_table(subject: str, rows: int, columns: int) -> None:
    check(subject, rows, ROWS, "rows")
    check(subject, rows * columns, CELLS, "cells")


def check_bytes(subject: str, size: int, limit: int = FILE_BYTES) -> None:
    if size > limit:
        raise Error(f"{subject} is too large: {size / 1e6:,.1f} MB, and the limit is {limit / 1e6:,.0f} MB.")
