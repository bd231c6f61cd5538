"""Every action's place in the menus, and its words. `actions.py` says what each does."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from PySide6.QtGui import QAction, QActionGroup
from PySide6.QtWidgets import QMainWindow, QMenu

from nnviz.gui.kit import keys

Handler = Callable[..., object]


class Entry(NamedTuple):
    id: str
    text: str
    checkable: bool = False


class Submenu(NamedTuple):
    """Its handler fills it each time that it opens."""

    id: str
    text: str


LINE = None
MENUS: dict[str, list[Entry | Submenu | None]] = {
    "&File": [
        Entry("new", "&New drawing of classes"),
        Entry("new curve", "New drawing of a c&urve"),
        Entry("open", "&Open…"),
        Entry("open pictures", "Open a &folder of pictures…"),
        Submenu("recent", "Open &recent"),
        Submenu("recover", "Re&cover earlier work"),
        LINE,
        Entry("save", "&Save"),
        Entry("save as", "Save &as…"),
        LINE,
        Entry("export", "&Export…"),
        Entry("predict", "Predict a &table…"),
        Submenu("pictures", "Export a p&icture"),
        Entry("record", "Record a &GIF…"),
        LINE,
        Entry("quit", "&Quit"),
    ],
    "&Edit": [
        Entry("undo", "&Undo"),
        Entry("redo", "&Redo"),
        LINE,
        Entry("paste", "&Paste a table or a link"),
        Entry("formula", "Data from a &formula…"),
        Entry("columns", "The table's &columns…"),
        Entry("add layer", "Add a &layer"),
        Entry("suggest", "Use the &suggested design"),
        Entry("weights", "&Weights…"),
        Entry("notes", "&Title and notes…"),
    ],
    "&Run": [
        Entry("play", "&Play or pause"),
        Entry("step", "One &step"),
        Entry("epoch", "One &epoch"),
        Entry("back", "&Back a step"),
        Entry("start", "Re&wind to the start"),
        Entry("end", "Skip to the en&d"),
        Entry("reset", "&Reset"),
        Entry("new seed", "&New seed"),
        LINE,
        Entry("faster", "&Faster"),
        Entry("slower", "S&lower"),
        Entry("instant", "&Instant mode", checkable=True),
        Entry("raise rate", "Double the rate"),
        Entry("lower rate", "Halve the rate"),
        Entry("fix", "Apply the suggested fi&x"),
        Entry("attempts", "What else was &tried…"),
        LINE,
        Entry("pin", "Pin this run"),
        Entry("seeds", "Try 100 seeds"),
        Entry("race", "Race the optimizers"),
        Entry("race activations", "Race the activations"),
    ],
    "&View": [
        Entry("show loss", "Loss"),
        Entry("show layers", "Layers"),
        Entry("show step_through", "Step through"),
        Entry("show compare", "Compare runs"),
        Entry("show seeds", "Seeds"),
        Entry("show sweep", "Sweep"),
        Entry("show landscape", "Landscape"),
        Entry("next stage", "Step through: next stage"),
        Entry("previous stage", "Step through: previous stage"),
        LINE,
        Entry("enlarge network", "Enlarge the network"),
        Entry("enlarge output", "Enlarge the output"),
        Entry("enlarge page", "Enlarge the lower page"),
        LINE,
        Entry("advice", "Show &advice", checkable=True),
        Entry("present", "&Presentation", checkable=True),
        Entry("zoom in", "Larger text"),
        Entry("zoom out", "Smaller text"),
        Entry("zoom reset", "Usual text size"),
        Submenu("themes", "&Theme"),
    ],
    "&Lessons": [
        Entry("gallery", "&Gallery…"),
        Entry("next", "Play the scene, or go to the &next"),
        Entry("previous", "&Previous scene"),
        Entry("reset scene", "&Reset scene"),
        Entry("everything", "Show &everything", checkable=True),
        Entry("leave", "&Leave the lesson"),
        LINE,
        Entry("hand in", "&Hand in…"),
        Entry("mark", "&Mark a folder of hand-ins…"),
        LINE,
        Entry("add scene", "&Add this as a scene or homework…"),
        Entry("author", "E&dit this lesson", checkable=True),
        Entry("earlier", "Move scene earlier"),
        Entry("later", "Move scene later"),
        Entry("remove scene", "Remove scene"),
    ],
    "&Help": [
        Entry("about", "&About nnviz, and its keys"),
        Entry("log", "Show &log"),
    ],
}


def _connect(action: QAction, handler: Handler) -> None:
    action.triggered.connect(lambda _=False: handler())


def build(window: QMainWindow, handlers: Mapping[str, Handler]) -> dict[str, QAction]:
    """Fill the menu bar. The keys belong to the window, so they work while the bar is hidden too."""
    actions = {}
    for title, entries in MENUS.items():
        menu = window.menuBar().addMenu(title)
        for entry in entries:
            if isinstance(entry, Entry):
                action = QAction(entry.text, window, checkable=entry.checkable)
                action.setShortcuts(keys.of(entry.id))
                _connect(action, handlers[entry.id])
                menu.addAction(action)
                window.addAction(action)
                actions[entry.id] = action
            elif isinstance(entry, Submenu):
                submenu = menu.addMenu(entry.text)
                submenu.aboutToShow.connect(partial(handlers[entry.id], submenu))
            else:
                menu.addSeparator()
    return actions


def fill(menu: QMenu, items: Sequence[tuple[str, Handler]]) -> None:
    """Two items may have the same words."""
    menu.clear()
    for text, handler in items:
        _connect(menu.addAction(text.replace("&", "&&")), handler)
    if not items:
        menu.addAction("Nothing yet").setEnabled(False)


def fill_with_choice(menu: QMenu, items: Sequence[tuple[str, Handler]], chosen: str) -> None:
    fill(menu, items)
    group = QActionGroup(menu)
    for action in menu.actions():
        group.addAction(action).setCheckable(True)
        action.setChecked(action.text() == chosen)
