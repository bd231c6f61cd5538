"""Any plot, or the diagram, as a PNG, an SVG, or on the clipboard."""

from typing import Any

from PySide6.QtCore import QBuffer, QPoint, QRect
from PySide6.QtGui import QImage, QPainter, QPicture
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QGraphicsView, QWidget

from nnviz.gui.kit import theme
from nnviz.gui.plotting.canvas import Canvas, Legend

SHARPNESS = 2
Picture = Any  # a Canvas or a Plot: each has a `paint` that can paint into a file


def pictures_in(widget: QWidget) -> list[Picture]:
    found: list[Picture] = [*widget.findChildren(Canvas), *widget.findChildren(QGraphicsView)]
    return [picture for picture in found if _is_worth_saving(picture)]


def _is_worth_saving(picture: Picture) -> bool:
    shows_only_a_message = bool(getattr(picture, "message", ""))
    return picture.isVisible() and not isinstance(picture, Legend) and not shows_only_a_message


def _legend(picture: Picture) -> Legend | None:
    """The legend on the same card, which the picture needs in order to be understood."""
    if not isinstance(picture, QGraphicsView):
        return None
    card: QWidget | None = picture
    while card and card.objectName() != "card":
        card = card.parentWidget()
    if card is None:
        return None
    return next((legend for legend in card.findChildren(Legend) if legend.isVisible()), None)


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
