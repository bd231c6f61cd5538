"""Every action's place in the menus, its words and its keys. `actions.py` says what each does."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu

Key = QKeySequence.StandardKey
Handler = Callable[..., object]


class Entry(NamedTuple):
    id: str
    text: str
    keys: tuple[str | Key, ...] = ()
    checkable: bool = False


class Submenu(NamedTuple):
    """Its handler fills it each time that it opens."""

    id: str
    text: str


LINE = None
MENUS: dict[str, list[Entry | Submenu | None]] = {
    "&File": [
        Entry("new", "&New drawing of classes", (Key.New,)),
        Entry("new curve", "New drawing of a c&urve"),
        Entry("open", "&Open…", (Key.Open,)),
        Entry("open pictures", "Open a &folder of pictures…"),
        Submenu("recent", "Open &recent"),
        Submenu("recover", "Re&cover earlier work"),
        LINE,
        Entry("save", "&Save", (Key.Save,)),
        Entry("save as", "Save &as…", ("Ctrl+Shift+S",)),
        LINE,
        Entry("export", "&Export…", ("Ctrl+E",)),
        Entry("predict", "Predict a &table…"),
        Submenu("pictures", "Export a p&icture"),
        Entry("record", "Record a &GIF…", ("Ctrl+G",)),
        LINE,
        Entry("quit", "&Quit", ("Ctrl+Q",)),
    ],
    "&Edit": [
        Entry("undo", "&Undo", (Key.Undo,)),
        Entry("redo", "&Redo", (Key.Redo, "Ctrl+Y", "Ctrl+Shift+Z")),
        LINE,
        Entry("paste", "&Paste a table or a link", ("Ctrl+V",)),
        Entry("formula", "Data from a &formula…", ("Ctrl+F",)),
        Entry("columns", "The table's &columns…", ("Ctrl+T",)),
        Entry("add layer", "Add a &layer", ("Ctrl+K",)),
        Entry("suggest", "Use the &suggested design"),
        Entry("weights", "&Weights…", ("Ctrl+Shift+W",)),
        Entry("notes", "&Title and notes…", ("F2",)),
    ],
    "&Run": [
        Entry("play", "&Play or pause", ("Space",)),
        Entry("step", "One &step", ("Ctrl+Right",)),
        Entry("epoch", "One &epoch", ("Ctrl+Shift+Right",)),
        Entry("back", "&Back a step", ("Ctrl+Left",)),
        Entry("start", "Re&wind to the start", ("Ctrl+Home",)),
        Entry("end", "Skip to the en&d", ("Ctrl+End",)),
        Entry("reset", "&Reset", ("Ctrl+R",)),
        Entry("new seed", "&New seed", ("Ctrl+D",)),
        LINE,
        Entry("faster", "&Faster", ("Ctrl+]",)),
        Entry("slower", "S&lower", ("Ctrl+[",)),
        Entry("instant", "&Instant mode", ("Ctrl+I",), checkable=True),
        Entry("raise rate", "Double the rate", ("Ctrl+Up",)),
        Entry("lower rate", "Halve the rate", ("Ctrl+Down",)),
        Entry("fix", "Apply the suggested fi&x", ("Ctrl+Return",)),
        Entry("attempts", "What else was &tried…"),
        LINE,
        Entry("pin", "Pin this run", ("Ctrl+P",)),
        Entry("seeds", "Try 100 seeds", ("Ctrl+Shift+D",)),
        Entry("race", "Race the optimizers", ("Ctrl+Shift+O",)),
        Entry("race activations", "Race the activations", ("Ctrl+Shift+A",)),
    ],
    "&View": [
        Entry("show loss", "Loss", ("Ctrl+1",)),
        Entry("show layers", "Layers", ("Ctrl+2",)),
        Entry("show step_through", "Step through", ("Ctrl+3",)),
        Entry("show compare", "Compare runs", ("Ctrl+4",)),
        Entry("show seeds", "Seeds", ("Ctrl+5",)),
        Entry("show sweep", "Sweep", ("Ctrl+6",)),
        Entry("show landscape", "Landscape", ("Ctrl+7",)),
        Entry("next stage", "Step through: next stage", ("Ctrl+.",)),
        Entry("previous stage", "Step through: previous stage", ("Ctrl+,",)),
        LINE,
        Entry("enlarge network", "Enlarge the network", ("Ctrl+8",)),
        Entry("enlarge output", "Enlarge the output", ("Ctrl+9",)),
        Entry("enlarge page", "Enlarge the lower page", ("Ctrl+/",)),
        LINE,
        Entry("advice", "Show &advice", ("Ctrl+Shift+H",), checkable=True),
        Entry("present", "&Presentation", (Key.FullScreen, "F11"), checkable=True),
        Entry("zoom in", "Larger text", ("Ctrl++", "Ctrl+=")),
        Entry("zoom out", "Smaller text", ("Ctrl+-",)),
        Entry("zoom reset", "Usual text size", ("Ctrl+0",)),
        Submenu("themes", "&Theme"),
    ],
    "&Lessons": [
        Entry("gallery", "&Gallery…", ("Ctrl+L",)),
        Entry("next", "Play the scene, or go to the &next", ("PgDown",)),
        Entry("previous", "&Previous scene", ("PgUp",)),
        Entry("reset scene", "&Reset scene", ("Ctrl+Shift+R",)),
        Entry("everything", "Show &everything", ("Ctrl+Shift+E",), checkable=True),
        Entry("leave", "&Leave the lesson"),
        LINE,
        Entry("hand in", "&Hand in…"),
        Entry("mark", "&Mark a folder of hand-ins…"),
        LINE,
        Entry("add scene", "&Add this as a scene…", ("Ctrl+Shift+N",)),
        Entry("author", "E&dit this lesson", checkable=True),
        Entry("earlier", "Move scene earlier", ("Ctrl+Shift+PgUp",)),
        Entry("later", "Move scene later", ("Ctrl+Shift+PgDown",)),
        Entry("remove scene", "Remove scene", ("Ctrl+Shift+Del",)),
    ],
    "&Help": [
        Entry("about", "&About nnviz, and its keys", ("F1",)),
        Entry("log", "Show &log"),
    ],
}


def _shortcuts(entry: Entry) -> list[QKeySequence]:
    keys = []
    for each in entry.keys:
        keys += [QKeySequence(each)] if isinstance(each, str) else QKeySequence.keyBindings(each)
    return list({key.toString(): key for key in keys}.values())  # a key listed twice would do nothing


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
                action.setShortcuts(_shortcuts(entry))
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
