"""Recipes as text: TOML files, the presets among them."""

import os
import tomllib
from pathlib import Path
from typing import Any

import tomli_w

from nnviz import files, limits
from nnviz.errors import Error, suggestion
from nnviz.experiment import playground

_ABOUT_BACKSLASHES = (
    "a backslash between double quotes starts an escape. "
    "Put a path or a formula between single quotes, as in 'C:\\data\\cars.csv'."
)
_PRESET_FILES = (files.RESOURCES / "presets").glob("*.toml")
PRESETS = {path.stem: path for path in sorted(_PRESET_FILES, key=lambda path: (len(path.stem), path))}


def _is_on_a_share(path: str) -> bool:
    return path.replace("\\", "/").startswith("//")


def read(what: files.StrPath) -> dict[str, Any]:
    """The recipe that a preset's name, a path or a Playground link stands for, not yet validated."""
    if isinstance(what, str) and playground.is_link(what):
        return playground.recipe(what)
    path = PRESETS.get(what, Path(what)) if isinstance(what, str) else Path(what)
    if not path.suffix and not os.path.isfile(path):
        raise Error(f"There is no preset or file named {str(what)[:100]!r}. {suggestion(what, PRESETS)}")
    recipe = parse(files.read(path, limits.RECIPE_BYTES), path.name)
    data = recipe.get("data")
    if isinstance(data, dict) and isinstance(table := data.get("file"), str):
        if min(table, default=" ") < " ":  # as \t and \n would make of C:\temp\new.csv
            raise Error(f"data.file: {_ABOUT_BACKSLASHES}")
        if _is_on_a_share(table):  # Windows would log in to that server
            raise Error("data.file: a recipe cannot name a file on another computer.")
        data["file"] = str(path.absolute().parent / table)
    return recipe


def parse(content: bytes, name: str) -> dict[str, Any]:
    try:
        return tomllib.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise Error(f"{name} is not UTF-8 text. Save it with the UTF-8 encoding.") from None
    except (ValueError, RecursionError) as error:
        line = error.doc.split("\n")[error.lineno - 1] if isinstance(error, tomllib.TOMLDecodeError) else ""
        advice = f" In TOML, {_ABOUT_BACKSLASHES}" if "\\" in line else ""
        raise Error(f"{name} is not valid TOML: {error}.{advice}") from None


def as_toml(recipe: dict[str, Any], folder: Path) -> bytes:
    """The text of a recipe that is to be kept in that folder."""
    data = recipe["data"]
    if "file" in data and Path(data["file"]).absolute().anchor == folder.anchor:
        data["file"] = Path(os.path.relpath(data["file"], folder)).as_posix()
    if _is_on_a_share(data.get("file", "")):  # it would not load
        raise Error(
            "A recipe cannot name a table on another computer. "
            "Save it on the same network share, or save the run, which holds its data."
        )
    has_return = any("\r" in words for words in recipe.values() if isinstance(words, str))
    content = tomli_w.dumps(recipe, multiline_strings=not has_return).encode()
    limits.check_bytes("The recipe", len(content), limits.RECIPE_BYTES)
    return content
