"""The icons, as SVG paths on a 24 × 24 grid."""

from functools import cache

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtGui import QIcon, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer

_PATHS = {
    "play": "M8 5.5v13l11-6.5z",
    "pause": "M7 5.5h2.5v13H7zM14.5 5.5H17v13h-2.5z",
    "step": "M6 6.5v11l8.5-5.5zM18.5 6v12",
    "end": "M4 7.5v9l5.5-4.5zM11 7.5v9l5.5-4.5zM20 6.5v11",
    "reset": "M5.2 9.5A7.5 7.5 0 1 1 4.7 13.5M4.5 4.5v5.2h5.2",
    "bolt": "M13 3L5.5 13.5H11L10.5 21l8-11H13z",
    "dice": "M7 4h10q3 0 3 3v10q0 3-3 3H7q-3 0-3-3V7q0-3 3-3zM8.5 8.5h.1M15.5 15.5h.1M12 12h.1",
    "plus": "M12 6v12M6 12h12",
    "minus": "M6 12h12",
    "more": "M12 5.5v.6M12 11.7v.6M12 17.9v.6",
    "down": "M6 9l6 6 6-6",
    "right": "M9 6l6 6-6 6",
    "left": "M15 6l-6 6 6 6",
    "copy": "M9 9h11v11H9zM15 5V4H4v11h1",
    "trash": "M4.5 7h15M9.5 7V4.5h5V7M6.5 7l1 13h9l1-13",
    "pencil": "M4.5 19.5l1-4.5L16 4.5 19.5 8 9 18.5zM13.5 7l3.5 3.5",
    "spray": "M7 7h.1M13 5h.1M18 8h.1M11 11h.1M5.5 13h.1M16.5 13.5h.1M10 17.5h.1M15.5 19h.1",
    "eraser": "M9 19l-4.5-4.5L14 5l6 6-8 8zM9 10l6 6M12 19h8",
    "table": "M4 5h16v14H4zM4 10h16M4 14.5h16M10 5v14",
    "formula": "M5 20c4 0 3.5-16 8.5-16M6 10h7M14 13l6 6M20 13l-6 6",
    "grid": "M5 5h5v5H5zM14 5h5v5h-5zM5 14h5v5H5zM14 14h5v5h-5z",
    "home": "M4 11.5L12 4.5l8 7M6.5 10v9.5h11V10",
    "enlarge": "M14 4.5h5.5V10M19.5 4.5L14 10M10 19.5H4.5V14M4.5 19.5L10 14",
    "shrink": "M19.5 10H14V4.5M14 10l5.5-5.5M4.5 14H10v5.5M10 14l-5.5 5.5",
    "snowflake": "M12 3v18M4.2 7.5l15.6 9M4.2 16.5l15.6-9M9.5 4.5L12 7l2.5-2.5M9.5 19.5L12 17l2.5 2.5",
    "close": "M7 7l10 10M17 7L7 17",
    "book": "M12 6.5C10 5 7 4.5 4 5v13c3-.5 6 0 8 1.5c2-1.5 5-2 8-1.5V5c-3-.5-6 0-8 1.5v13",
    "pin": "M9 4h6l-.5 6 3.5 4H6l3.5-4zM12 14v6.5",
    "warning": "M12 4l9 15.5H3zM12 10v4M12 16.8v.1",
    "info": "M3.5 12a8.5 8.5 0 0 0 17 0a8.5 8.5 0 0 0-17 0M12 11v5.5M12 7.8v.1",
}
_FILLED = ("play", "pause", "step", "end")
_DOTTED = ("more", "spray")  # dots need a thicker stroke to be seen


@cache
def icon(name: str, colour: str) -> QIcon:
    fill = colour if name in _FILLED else "none"
    width = 2.8 if name in _DOTTED else 1.9
    stroke = f'stroke="{colour}" stroke-width="{width}" stroke-linecap="round" stroke-linejoin="round"'
    svg = f'<svg viewBox="0 0 24 24"><path d="{_PATHS[name]}" fill="{fill}" {stroke}/></svg>'
    renderer = QSvgRenderer(QByteArray(svg.encode()))
    result = QIcon()
    for side in (16, 32, 64):
        pixmap = QPixmap(side, side)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            renderer.render(painter)
        result.addPixmap(pixmap)
    return result
