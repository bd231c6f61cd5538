"""Pictures for a trained network to answer."""

from pathlib import Path

from nnviz import limits
from nnviz.arrays import Array
from nnviz.data import images
from nnviz.data.examples import Examples
from nnviz.data.images import idx, photos
from nnviz.errors import Error
from nnviz.experiment import Data
from nnviz.experiment.layout import shape_text

DIMMEST = 16  # a set with no brighter pixel has a scale of its own


def read(path: Path, trained_on: Examples) -> tuple[list[str], Array]:
    """Each one's name or number, and its row. Picture files are scaled to the size of the training ones."""
    shape = trained_on.image_shape
    if not shape:
        raise Error(f"This network was not trained on pictures, so it cannot answer {path.name}.")
    has_files = not idx.images_in(path) if path.is_dir() else path.suffix.lower() in images.PICTURE_SUFFIXES
    if not has_files:
        found = images.load(Data(file=str(path)), lambda share: None)
        if found.image_shape != shape:
            raise Error(f"{path.name} should hold pictures of {shape_text(shape)}.")
        return [str(number + 1) for number in range(len(found.x))], found.x
    if not trained_on.has_bytes or trained_on.x.max() <= DIMMEST:
        raise Error("Picture files have values from 0 to 255, and this network was trained on others.")
    folder = path if path.is_dir() else path.parent
    paths = list(filter(_is_picture, path.rglob("*"))) if path.is_dir() else [path]
    paths.sort(key=lambda each: each.parts)  # Windows's paths sort without regard to case
    if not paths:
        raise Error(f"There are no pictures in {path.name}.")
    limits.check(path.name, len(paths) * len(trained_on.inputs), limits.PIXELS, "pixels")
    names = [each.relative_to(folder).as_posix().encode(errors="replace").decode() for each in paths]
    return names, photos.read_all(paths, shape, lambda share: None).reshape(len(paths), -1)


def _is_picture(path: Path) -> bool:
    return path.suffix.lower() in images.PICTURE_SUFFIXES and not path.name.startswith(".") and path.is_file()
