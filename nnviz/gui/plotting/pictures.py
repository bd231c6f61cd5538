"""Any plot, or the diagram, as a PNG, an SVG, or on the clipboard."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import reduce
from typing import Any

from PySide6.QtCore import QBuffer, QPoint, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QImage, QPainter, QPicture
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QGraphicsView, QWidget

from nnviz.gui.kit import theme
from nnviz.gui.kit.theme import px
from nnviz.gui.plotting.canvas import LEFT, Canvas, Legend, write

SHARPNESS = 3
# A picture is laid out this small and then enlarged, so that its type can be read from the back of a room.
SIZES: dict[str, QSize | None] = {
    "A slide, up to 1920 × 1080": QSize(640, 360),
    "Half a slide, up to 960 × 1080": QSize(320, 360),
    "As on the screen, three times as sharp": None,
}
Picture = Any  # a Canvas or a Plot: each has a `paint` that can paint into a file


def pictures_in(widget: QWidget) -> list[Picture]:
    found: list[Picture] = [*widget.findChildren(Canvas), *widget.findChildren(QGraphicsView)]
    return [picture for picture in found if _is_worth_saving(picture)]


def _is_worth_saving(picture: Picture) -> bool:
    shows_only_a_message = bool(getattr(picture, "message", ""))
    return picture.isVisible() and getattr(picture, "is_picture", True) and not shows_only_a_message


def _legend(picture: Picture) -> Legend | None:
    """The legend on the same card, which the picture needs in order to be understood."""
    if not isinstance(picture, QGraphicsView):
        return None
    card: QWidget | None = picture
    while card and card.objectName() != "card":
        card = card.parentWidget()
    if card is None:
        return None
    return next((legend for legend in reversed(card.findChildren(Legend)) if legend.isVisible()), None)


def _bounds(picture: Picture) -> QRect:
    height = picture.height()
    if legend := _legend(picture):
        height += legend.height()
    return QRect(0, 0, picture.width(), height)


def _paint(picture: Picture, painter: QPainter) -> None:
    painter.fillRect(_bounds(picture), theme.colour(theme.colours.card))
    if legend := _legend(picture):
        legend.paint(painter)
        painter.translate(QPoint(0, legend.height()))
    picture.paint(painter)


@contextmanager
def laid_out(picture: Picture, room: QSize | None) -> Iterator[None]:
    """For a moment, the picture has that size. One with equal axes keeps its shape, and so its ranges."""
    if room is None:
        yield
        return
    before = picture.size()
    limits = (picture.minimumSize(), picture.maximumSize())
    size = room - (_bounds(picture).size() - before)
    if getattr(picture, "has_equal_axes", False):
        area = picture.area.size().toSize()
        margins = before - area
        size = area.scaled(size - margins, Qt.AspectRatioMode.KeepAspectRatio) + margins
    try:
        _resize(picture, size, size, size)
        yield
    finally:
        _resize(picture, before, *limits)


def _resize(picture: Picture, size: QSize, least: QSize, most: QSize) -> None:
    picture.setMinimumSize(least)
    picture.setMaximumSize(most)
    picture.resize(size)
    if isinstance(picture, QGraphicsView):
        picture.plotItem.layout.activate()  # type: ignore[attr-defined]


def together(shown: list[Picture], heading: str) -> QImage:
    """The pictures as they stand in the window, with no buttons between them."""
    window = shown[0].window()
    places = []
    for picture in shown:
        place = _bounds(picture)
        place.moveBottomLeft(picture.mapTo(window, picture.rect().bottomLeft()))
        places.append(place)
    whole = reduce(QRect.united, places).adjusted(-px(8), -px(30), px(8), px(8))
    result = QImage(whole.size(), QImage.Format.Format_RGB32)
    result.fill(theme.colour(theme.colours.card))
    with QPainter(result) as painter:
        write(painter, QRectF(px(14), 0, whole.width(), px(30)), heading, theme.colours.text, 15, LEFT, True)
        for picture, place in zip(shown, places, strict=True):
            painter.resetTransform()
            painter.translate(place.topLeft() - whole.topLeft())
            _paint(picture, painter)
    return result


def as_image(picture: Picture) -> QImage:
    result = QImage(_bounds(picture).size() * SHARPNESS, QImage.Format.Format_RGB32)
    result.setDevicePixelRatio(SHARPNESS)
    with QPainter(result) as painter:
        _paint(picture, painter)
    return result


def as_file(picture: Picture, is_svg: bool) -> bytes:
    buffer = QBuffer()
    if is_svg:
        generator = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)  # the first version that can clip
        generator.setOutputDevice(buffer)
        generator.setResolution(QPicture().logicalDpiX())  # or the axes, which are QPictures, would shrink
        generator.setSize(_bounds(picture).size())
        generator.setViewBox(_bounds(picture))
        generator.setTitle(picture.accessibleName())
        with QPainter(generator) as painter:
            _paint(picture, painter)
    else:
        as_image(picture).save(buffer, "PNG")  # type: ignore[call-overload]
    return bytes(buffer.data().data())
