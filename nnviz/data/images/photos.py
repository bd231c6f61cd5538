"""Picture files, upright and scaled."""

import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from nnviz import cores, limits
from nnviz.arrays import Array
from nnviz.data.examples import Column, Examples, ImageShape
from nnviz.errors import Error

FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM")  # some others start another program
ON_ITS_SIDE = (5, 6, 7, 8)  # EXIF orientations
PAINTED_SIDE = 128
THREAD_PIXELS = 20_000  # with fewer, the threads would mostly wait for each other


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    name = f"{path.parent.name}/{path.name}"
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=FORMATS) as picture:
            limits.check(name, picture.width * picture.height, limits.PHOTO_PIXELS, "pixels")
            yield picture
    except Error:
        raise
    except UnidentifiedImageError:
        raise Error(f"{name} is damaged, or is not a picture.") from None
    except Exception as error:  # each decoder fails in its own way
        raise Error(
            f"Cannot read {name}: {str(getattr(error, 'strerror', '') or error)[:200].rstrip('.')}."
        ) from None


def size_of(path: Path) -> tuple[int, int]:
    """Its height and width, once it is upright."""
    with _opened(path) as picture:
        is_turned = picture.getexif().get(ExifTags.Base.Orientation) in ON_ITS_SIDE
        return picture.size if is_turned else (picture.height, picture.width)


def read(path: Path, shape: ImageShape) -> Array:
    """Bytes of that shape. What is transparent becomes white."""
    channels, height, width = shape
    if channels not in (1, 3):
        raise Error("data.shape: pictures from files have 1 channel for grey, or 3 for colour.")
    with _opened(path) as picture:
        picture.draft(None, (4 * max(height, width),) * 2)  # a JPEG can be decoded small
        upright = ImageOps.exif_transpose(picture)
        if upright.mode.startswith("I"):  # 16 bits, which Pillow would clip
            upright = Image.fromarray((np.asarray(upright) >> 8).astype(np.uint8))
        if upright.has_transparency_data:
            upright = Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright.convert("RGBA"))
        scaled = upright.convert("L" if channels == 1 else "RGB").resize((width, height))
    return np.atleast_3d(np.asarray(scaled)).transpose(2, 0, 1)


def read_all(paths: Sequence[Path], shape: ImageShape, progress: Callable[[float], None]) -> Array:
    """Large ones are read on every core, since Pillow lets other threads run while it decodes."""
    pictures = np.empty((len(paths), *shape), np.uint8)
    is_large = math.prod(size_of(paths[0])) >= THREAD_PIXELS
    # The threads share the warning filters, so those are put back here, once all have finished.
    with warnings.catch_warnings(action="ignore"), ThreadPoolExecutor(cores.count(), "nnviz_photos") as pool:
        one = partial(read, shape=shape)
        each = pool.map(one, paths, buffersize=4 * cores.count()) if is_large else map(one, paths)
        for index, picture in enumerate(each):
            progress(index / len(paths))
            pictures[index] = picture
    return pictures


def without_false_colour(pictures: Array) -> Array:
    """Grey pictures are often saved with three equal channels. These are (…, channel, y, x)."""
    first = pictures[..., :1, :, :]
    return first if (pictures == first).all() else pictures


def to_paint(path: Path, shape: ImageShape | None) -> Examples:
    """A row for each pixel, from the top left: its position, and its colour."""
    if shape:
        picture = read(path, shape)
    else:
        height, width = size_of(path)
        scale = min(PAINTED_SIDE / max(height, width), 1)
        picture = without_false_colour(
            read(path, (3, max(round(height * scale), 1), max(round(width * scale), 1)))
        )
    channels, height, width = picture.shape
    down, across = np.indices((height, width)).reshape(2, -1).astype(np.float64)
    return Examples(
        (Column("x"), Column("y")),
        ("grey",) if channels == 1 else ("red", "green", "blue"),
        np.column_stack([across, height - 1 - down]),
        np.ascontiguousarray(picture.reshape(channels, -1).T, np.float64),
        painting=(height, width),
    )
