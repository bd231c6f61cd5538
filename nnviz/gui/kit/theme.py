"""Colours, type and spacing. A change of theme rebuilds the workspace, so widgets read these only once."""

import re
from dataclasses import asdict, dataclass
from functools import cache
from string import Template

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QPalette, QPen
from PySide6.QtWidgets import QApplication

from nnviz import files
from nnviz.arrays import Array


@dataclass(frozen=True)
class Colours:
    window: str
    card: str
    field: str
    border: str
    faint: str
    muted: str
    text: str
    accent: str
    solid: str  # the accent, dark enough to carry white
    on_accent: str
    tint: str
    warning: str
    danger: str
    negative: str  # orange and blue stay apart under every common colour blindness
    positive: str
    second: str  # for the test loss
    paper: str  # what a heat map fades to. It is pale in every theme, since orange fades to brown on black
    ink: str  # for lines on it
    points: str  # for data that has no sign or class to show


THEMES = {
    "light": Colours(
        window="#f2f3f7",
        card="#ffffff",
        field="#ffffff",
        border="#dfe2ea",
        faint="#a9b0c0",
        muted="#5f687c",
        text="#1b2030",
        accent="#5b45d6",
        solid="#5b45d6",
        on_accent="#ffffff",
        tint="#ece9fc",
        warning="#fff4dc",
        danger="#fde7e7",
        negative="#e8790f",
        positive="#1673d1",
        second="#0c9472",
        paper="#ffffff",
        ink="#1b2030",
        points="#6fa8e3",
    ),
    "dark": Colours(
        window="#13151b",
        card="#1d2029",
        field="#252934",
        border="#323746",
        faint="#626a7e",
        muted="#9ba3b6",
        text="#e9ebf2",
        accent="#a596ff",
        solid="#6a55e6",
        on_accent="#14102e",
        tint="#302c52",
        warning="#3d3420",
        danger="#4a2529",
        negative="#f79a3e",
        positive="#4ea3f5",
        second="#3ecfa5",
        paper="#d3d6de",
        ink="#13151b",
        points="#5b95d0",
    ),
    "contrast": Colours(
        window="#e9e9ee",
        card="#ffffff",
        field="#ffffff",
        border="#b4b7c2",
        faint="#686c7a",
        muted="#2b2e38",
        text="#000000",
        accent="#3d22c4",
        solid="#3d22c4",
        on_accent="#ffffff",
        tint="#e0dafd",
        warning="#ffeab8",
        danger="#ffd6d6",
        negative="#d96200",
        positive="#0057b8",
        second="#00704f",
        paper="#ffffff",
        ink="#000000",
        points="#4f8fd6",
    ),
}
_MORE_SERIES = ("#13a07c", "#cc5f9e", "#b8a11c", "#8a6fe0", "#45b4dd", "#c4423a", "#7f8798", "#94673b")
SYMBOLS = ("s", "o", "t1", "d", "p", "star", "t", "h", "+", "x")  # classes differ by more than colour
SERIES_COUNT = 2 + len(_MORE_SERIES)  # after so many, the colours repeat
_RAMP_LENGTH = 255  # odd, so that zero has a colour of its own

colours = THEMES["light"]
zoom = 1.0


def px(size: float) -> int:
    return round(size * zoom)


def series(index: int) -> str:
    return (colours.negative, colours.positive, *_MORE_SERIES)[index % SERIES_COUNT]


def of_unit(unit: int) -> str:
    """For a hidden unit and its piece of the curve. The first two series stand for signs and classes."""
    return _MORE_SERIES[unit % len(_MORE_SERIES)]


def colour(name: str, alpha: float = 1) -> QColor:
    result = QColor(name)
    result.setAlphaF(alpha)
    return result


def pen(
    name: str,
    width: float = 1,
    alpha: float = 1,
    style: Qt.PenStyle = Qt.PenStyle.SolidLine,
    joined: bool = False,
) -> QPen:
    """`joined` makes a curve's separate segments overlap, so that no seam shows between them."""
    cap = Qt.PenCapStyle.SquareCap if joined else Qt.PenCapStyle.FlatCap
    result = QPen(colour(name, alpha), width * zoom, style, cap)
    result.setCosmetic(width * zoom < 1.01)  # a thicker line must grow with a high-DPI screen, or a picture
    return result


def hairline(name: str, alpha: float) -> QPen:
    """One pixel wide at any zoom, which Qt draws ten times faster than anything wider."""
    return pen(name, 1 / zoom, alpha)


def font(size: float = 13, bold: bool = False) -> QFont:
    result = QFont("Inter")
    result.setPixelSize(px(size))
    result.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    result.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    result.setStyleStrategy(QFont.StyleStrategy.NoSubpixelAntialias)  # its colour fringes show on a projector
    result.setFeature(QFont.Tag("calt"), 0)  # or 2x3 in a column's name would turn into 2×3
    return result


@cache
def figures_font(size: float, bold: bool = False) -> QFont:
    """Digits of one width, so that changing numbers do not dance."""
    result = font(size, bold)
    result.setFeature(QFont.Tag("tnum"), 1)
    return result


def _rgb(name: str) -> Array:
    value = QColor(name)
    return np.array([value.red(), value.green(), value.blue()], float)


@cache
def ramp(*stops: str, strength: float = 1, ground: str = "") -> Array:
    """255 QImage pixels that run through the stops, faded by 1 - strength towards the ground or the card."""
    places = np.linspace(0, _RAMP_LENGTH - 1, len(stops))
    channels = np.array([_rgb(stop) for stop in stops]).T
    full = np.column_stack([np.interp(np.arange(_RAMP_LENGTH), places, channel) for channel in channels])
    faded = strength * full + (1 - strength) * _rgb(ground or colours.card)
    red, green, blue = np.rint(faded).astype(np.uint32).T
    opaque = 0xFF000000
    pixels: Array = opaque | red << 16 | green << 8 | blue
    return pixels


def diverging(values: Array, strength: float = 1, ground: str = "") -> Array:
    """Pixels for values from -1 to 1."""
    pixels = ramp(
        colours.negative, ground or colours.card, colours.positive, strength=strength, ground=ground
    )
    clipped = np.fmin(np.fmax(values, -1), 1)  # unlike np.clip, this also gets rid of NaN
    middle = _RAMP_LENGTH // 2
    slots = (clipped * middle + (middle + 0.5)).astype(np.uint8)  # the half rounds to the nearest
    return np.asarray(pixels.take(slots))


def shades(values: Array, name: str) -> Array:
    """Pixels for values from 0 to 1, in one colour."""
    slots = (np.fmin(np.fmax(values, 0), 1) * (_RAMP_LENGTH - 1)).astype(np.uint8)
    return np.asarray(ramp(colours.paper, name, strength=0.85, ground=colours.paper).take(slots))


@cache
def _set_up() -> None:
    for path in (files.RESOURCES / "fonts").glob("*.otf"):
        QFontDatabase.addApplicationFont(str(path))
    QApplication.setStyle("Fusion")


def apply(name: str, text_zoom: float) -> None:
    """Use a theme by its name, or "system" for light or dark as the desktop has it."""
    global colours, zoom
    if name not in THEMES:
        desktop_is_dark = QApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        name = "dark" if desktop_is_dark else "light"
    colours = THEMES[name]
    zoom = text_zoom
    ramp.cache_clear()
    figures_font.cache_clear()
    _set_up()
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    application.setPalette(_palette())
    application.setFont(font())
    application.setStyleSheet(_style_sheet())


def _palette() -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(colours.field), QColor(colours.window))
    for value, roles in (
        (colours.text, (role.WindowText, role.Text, role.ButtonText, role.ToolTipText, role.HighlightedText)),
        (colours.card, (role.Base, role.ToolTipBase)),
        (colours.window, (role.AlternateBase,)),
        (colours.tint, (role.Highlight,)),
        (colours.accent, (role.Link, role.Accent)),
        (colours.faint, (role.PlaceholderText,)),
    ):
        for each in roles:
            palette.setColor(each, QColor(value))
    return palette


def _style_sheet() -> str:
    """The style sheet with its sizes zoomed, and the theme's colours filled in."""
    sheet = (files.RESOURCES / "style.qss").read_text(encoding="utf-8")
    zoomed = re.sub(r"(\d+)px", lambda size: f"{px(int(size[1]))}px", sheet)
    icons = (files.RESOURCES / "icons").as_posix()
    return Template(zoomed).substitute(asdict(colours), icons=icons)
