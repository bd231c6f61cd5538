"""NumPy archives, as Keras keeps its data sets: x_train, y_train, x_test and y_test, or else x and y."""

import io
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from nnviz import files, limits
from nnviz.arrays import Array
from nnviz.data import given
from nnviz.data.examples import Examples
from nnviz.data.images import pixels
from nnviz.errors import Error
from nnviz.experiment import Data

_NAMES = ("x_train", "y_train", "x_test", "y_test", "x", "y")


def _arrays(path: Path) -> dict[str, Array]:
    content = io.BytesIO(files.read(path))
    try:
        members = zipfile.ZipFile(content).infolist()
        limits.check_bytes(f"Unpacked, {path.name}", sum(member.file_size for member in members))
        if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
            raise ValueError("NumPy did not compress it")
        with np.lib.npyio.NpzFile(content, allow_pickle=False) as archive:
            return {name.lower(): np.asarray(archive[name]) for name in archive if name.lower() in _NAMES}
    except Error:
        raise
    except Exception as error:  # zip, zlib and NumPy each have several ways to say the same thing
        raise Error(f"{path.name} cannot be read as NumPy arrays: {str(error)[:200].rstrip('.')}.") from None


def _are_labels(y: Array) -> bool:
    """Whole numbers in one column, or one-hot columns."""
    if y.dtype.kind not in "biuf":
        return False
    if y.ndim == 2 and y.shape[1] > 1:
        return bool(np.isin(y, (0, 1)).all() and (y.sum(axis=1) == 1).all())
    return bool(np.isfinite(y).all() and not (y % 1).any() and len(np.unique(y)) <= limits.CLASSES)


def read(path: Path, data: Data) -> Examples:
    arrays = _arrays(path)
    names = ("x_train", "y_train") if "x_train" in arrays else ("x", "y")
    if not all(name in arrays and arrays[name].ndim for name in names):
        raise Error(f"{path.name} should hold arrays named x_train and y_train, or x and y.")
    x, y = (arrays[name] for name in names)
    test_rows = 0
    if "x_test" in arrays and "y_test" in arrays:
        try:
            x, y = np.concatenate([x, arrays["x_test"]]), np.concatenate([y, arrays["y_test"]])
        except ValueError, TypeError:
            raise Error(f"In {path.name}, the test arrays are not shaped like the training ones.") from None
        test_rows = len(arrays["x_test"])
        if test_rows != len(arrays["y_test"]):
            raise Error(f"In {path.name}, x_test and y_test have different numbers of rows.")
    if x.ndim == 4 and x.shape[3] <= 4 < x.shape[1]:  # Keras keeps the channels last
        x = x.transpose(0, 3, 1, 2)
    is_flat_bytes = x.ndim == 2 and x.dtype == np.uint8
    shape = data.shape or (pixels.square_shape(x.shape[1]) if is_flat_bytes else None)
    has_classes = data.task != "regression" and (x.ndim > 2 or shape) and _are_labels(y)
    task = "classification" if has_classes or data.task == "classification" else None
    return replace(given.examples(x, y, Data(shape=shape, task=task)), test_rows=test_rows)
