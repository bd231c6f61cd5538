"""Every action, with its place in the menus and its key."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from PySide6.QtCore import QUrl
from PySide6.QtGui import QAction, QActionGroup, QDesktopServices, QKeySequence
from PySide6.QtWidgets import QMenu

from nnviz import files
from nnviz.experiment.text import PRESETS
from nnviz.gui.dialogs.about import AboutDialog
from nnviz.gui.dialogs.export import ExportDialog
from nnviz.gui.dialogs.formula import FormulaDialog
from nnviz.gui.dialogs.gallery import Gallery
from nnviz.gui.dialogs.scene import SceneDialog
from nnviz.gui.dialogs.weights import WeightsDialog
from nnviz.gui.network import card
from nnviz.gui.pages import tabs
from nnviz.gui.panels import notes, transport
from nnviz.gui.plotting import pictures
from nnviz.session.session import Session
from nnviz.storage import recovery

if TYPE_CHECKING:
    from nnviz.gui.main.window import Window

Key = QKeySequence.StandardKey


class Entry(NamedTuple):
    name: str
    text: str
    act: Callable[..., object]
    keys: tuple[str | Key, ...] = ()
    checkable: bool = False


Submenu = tuple[str, Callable[[QMenu], None]]  # filled each time that it opens
LINE = None


def _entries(window: "Window") -> dict[str, list[Entry | Submenu | None]]:
    controller = window.controller
    file = window.files
    lab = window.lab

    def send(command: Callable[[Session], object]) -> Callable[[], None]:
        return lambda: controller.send(command)

    def scale_rate(by: float) -> None:
        controller.edit(
            lambda e: e.changed({"optimizer.learning_rate": float(f"{e.optimizer.learning_rate * by:.3g}")})
        )

    def shift_speed(by: int) -> None:
        def command(session: Session) -> None:
            session.speed = transport.SPEEDS[
                min(max(transport.SPEEDS.index(session.speed) + by, 0), len(transport.SPEEDS) - 1)
            ]

        controller.send(command)

    def on_page(page: str, act: Callable[[], object]) -> Callable[[], object]:
        def both() -> None:
            window.open_page(page)
            act()

        return both

    return {
        "&File": [
            Entry("open", "&Open…", file.open, (Key.Open,)),
            ("Open &recent", partial(_fill_recent, window)),
            (
                "Open a &preset",
                lambda menu: _fill(menu, {name: partial(file.open, name) for name in PRESETS}),
            ),
            ("Re&cover earlier work", partial(_fill_recovered, window)),
            LINE,
            Entry("save", "&Save", file.save, (Key.Save,)),
            Entry("save as", "Save &as…", file.save_as, ("Ctrl+Shift+S",)),
            LINE,
            Entry(
                "export", "&Export…", lambda: window.show_dialog(ExportDialog, window.documents), ("Ctrl+E",)
            ),
            ("Export a p&icture", partial(_fill_pictures, window)),
            Entry("record", "Record a &GIF…", file.record, ("Ctrl+G",)),
            LINE,
            Entry("quit", "&Quit", window.close, ("Ctrl+Q",)),
        ],
        "&Edit": [
            Entry("undo", "&Undo", send(Session.undo), (Key.Undo,)),
            Entry("redo", "&Redo", send(Session.redo), (Key.Redo, "Ctrl+Y", "Ctrl+Shift+Z")),
            LINE,
            Entry("paste", "&Paste a table or a link", file.paste, ("Ctrl+V",)),
            Entry(
                "formula",
                "Data from a &formula…",
                lambda: window.show_dialog(FormulaDialog, controller),
                ("Ctrl+F",),
            ),
            Entry("columns", "The table's &columns…", file.columns, ("Ctrl+T",)),
            Entry("add layer", "Add a &layer", lambda: card.add_layer(controller), ("Ctrl+K",)),
            Entry(
                "weights",
                "&Weights…",
                lambda *place: window.show_dialog(WeightsDialog, controller, *place),
                ("Ctrl+Shift+W",),
            ),
            Entry(
                "notes",
                "&Title and notes…",
                lambda: window.show_dialog(SceneDialog, controller, False),
                ("F2",),
            ),
        ],
        "&Run": [
            Entry("play", "&Play or pause", window.play, ("Space",)),
            Entry("step", "One &step", send(lambda session: session.take_steps(1)), ("Ctrl+Right",)),
            Entry("epoch", "One &epoch", send(transport.one_epoch), ("Ctrl+Shift+Right",)),
            Entry(
                "back",
                "&Back a step",
                send(lambda session: session.seek(session.run.step - 1)),
                ("Ctrl+Left",),
            ),
            Entry("start", "Re&wind to the start", send(lambda session: session.seek(0)), ("Ctrl+Home",)),
            Entry(
                "end",
                "Skip to the en&d",
                send(Session.skip_to_end),
                ("Ctrl+End",),
            ),
            Entry("reset", "&Reset", send(Session.reset), ("Ctrl+R",)),
            Entry("new seed", "&New seed", lambda: transport.new_seed(controller), ("Ctrl+D",)),
            LINE,
            Entry("faster", "&Faster", lambda: shift_speed(1), ("Ctrl+]",)),
            Entry("slower", "S&lower", lambda: shift_speed(-1), ("Ctrl+[",)),
            Entry(
                "instant",
                "&Instant mode",
                send(lambda session: session.set_instant(not session.instant)),
                ("Ctrl+I",),
                True,
            ),
            Entry("raise rate", "Double the rate", lambda: scale_rate(2), ("Ctrl+Up",)),
            Entry("lower rate", "Halve the rate", lambda: scale_rate(0.5), ("Ctrl+Down",)),
            Entry(
                "fix",
                "Apply the suggested fi&x",
                lambda: window.workspace.status.apply_fix(),
                ("Ctrl+Return",),
            ),
            LINE,
            Entry("pin", "Pin this run", on_page("compare", lab.pin), ("Ctrl+P",)),
            Entry("seeds", "Try 100 seeds", on_page("seeds", partial(lab.try_seeds, 100)), ("Ctrl+Shift+D",)),
            Entry(
                "race",
                "Race the optimizers",
                on_page("compare", partial(lab.race, "optimizers")),
                ("Ctrl+Shift+O",),
            ),
            Entry(
                "race activations",
                "Race the activations",
                on_page("compare", partial(lab.race, "activations")),
                ("Ctrl+Shift+A",),
            ),
        ],
        "&View": [
            *(
                Entry(
                    f"show {page}",
                    tabs.PAGES[page][1].replace("Runs", "Compare runs"),
                    partial(window.open_page, page),
                    (f"Ctrl+{n}",),
                )
                for n, page in enumerate(tabs.PAGES, start=1)
            ),
            Entry("next stage", "Step through: next stage", partial(window.turn_stage, 1), ("Ctrl+.",)),
            Entry(
                "previous stage", "Step through: previous stage", partial(window.turn_stage, -1), ("Ctrl+,",)
            ),
            LINE,
            Entry("present", "&Presentation", window.toggle_presenting, (Key.FullScreen, "F11"), True),
            Entry("zoom in", "Larger text", partial(window.zoom_text, 1), ("Ctrl++", "Ctrl+=")),
            Entry("zoom out", "Smaller text", partial(window.zoom_text, -1), ("Ctrl+-",)),
            Entry("zoom reset", "Usual text size", partial(window.zoom_text, 0), ("Ctrl+0",)),
            ("&Theme", partial(_fill_themes, window)),
        ],
        "&Lessons": [
            Entry("gallery", "&Gallery…", lambda: window.show_dialog(Gallery, window.documents), ("Ctrl+L",)),
            Entry("next", "Play the scene, or go to the &next", window.advance_lesson, ("PgDown",)),
            Entry("previous", "&Previous scene", lambda: notes.turn_scene(controller, -1), ("PgUp",)),
            Entry("reset scene", "&Reset scene", send(Session.reset_scene), ("Ctrl+Shift+R",)),
            Entry("everything", "Show &everything", window.toggle_everything, ("Ctrl+Shift+E",), True),
            LINE,
            Entry(
                "add scene",
                "&Add this as a scene…",
                window.add_scene,
                ("Ctrl+Shift+N",),
            ),
            Entry(
                "earlier",
                "Move scene earlier",
                send(lambda session: session.move_scene(-1)),
                ("Ctrl+Shift+PgUp",),
            ),
            Entry(
                "later",
                "Move scene later",
                send(lambda session: session.move_scene(1)),
                ("Ctrl+Shift+PgDown",),
            ),
            Entry(
                "remove scene",
                "Remove scene",
                send(lambda session: session.move_scene(None)),
                ("Ctrl+Shift+Del",),
            ),
        ],
        "&Help": [
            Entry(
                "about",
                "&About nnviz, and its keys",
                lambda: window.show_dialog(AboutDialog, list(window.actions())),
                ("F1",),
            ),
            Entry(
                "log", "Show &log", lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(files.folder("log")))
            ),
        ],
    }


def _shortcuts(entry: Entry) -> list[QKeySequence]:
    keys = []
    for each in entry.keys:
        keys += [QKeySequence(each)] if isinstance(each, str) else QKeySequence.keyBindings(each)
    return list({key.toString(): key for key in keys}.values())  # a key listed twice would do nothing


def build(window: "Window") -> dict[str, tuple[QAction, Callable[..., object]]]:
    """Fill the menu bar. The keys belong to the window, so they work while the bar is hidden too."""
    actions = {}
    for title, entries in _entries(window).items():
        menu = window.menuBar().addMenu(title)
        for entry in entries:
            if entry is None:
                menu.addSeparator()
            elif isinstance(entry, Entry):
                action = QAction(entry.text, window, checkable=entry.checkable)
                action.setShortcuts(_shortcuts(entry))
                action.triggered.connect(lambda _=False, act=entry.act: act())
                menu.addAction(action)
                window.addAction(action)
                actions[entry.name] = action, entry.act
            else:
                submenu = menu.addMenu(entry[0])
                submenu.aboutToShow.connect(partial(entry[1], submenu))
    return actions


def _fill(menu: QMenu, items: dict[str, Callable[[], Any]]) -> None:
    menu.clear()
    for text, act in items.items():
        menu.addAction(text.replace("&", "&&")).triggered.connect(lambda _=False, act=act: act())
    if not items:
        menu.addAction("Nothing yet").setEnabled(False)


def _fill_recent(window: "Window", menu: QMenu) -> None:
    _fill(
        menu,
        {
            f"{Path(path).name}  ({Path(path).parent.name})": partial(window.files.open, path)
            for path in window.documents.recent
        },
    )


def _fill_recovered(window: "Window", menu: QMenu) -> None:
    unsaved = [
        kept for kept in recovery.everything() if kept.unsaved and kept.copy != window.documents.record.copy
    ]
    names = (
        f"{str(kept.title)[:50] or 'Untitled'}, {time.strftime('%d %b %H:%M:%S', time.localtime(kept.time))}"
        for kept in unsaved
    )
    _fill(
        menu,
        {name: partial(window.documents.recover, kept) for name, kept in zip(names, unsaved, strict=True)},
    )


def fill_for_picture(window: "Window", menu: QMenu, picture: pictures.Picture) -> None:
    file = window.files
    saves = {
        f"Save as {suffix[1:].upper()}…": partial(file.save_picture, picture, suffix)
        for suffix in (".png", ".svg")
    }
    _fill(menu, {"Copy picture": partial(file.copy_picture, picture), **saves})


def _fill_pictures(window: "Window", menu: QMenu) -> None:
    menu.clear()
    for picture in pictures.pictures_in(window.workspace.views):
        fill_for_picture(window, menu.addMenu(picture.accessibleName()), picture)


def _fill_themes(window: "Window", menu: QMenu) -> None:
    names = {"system": "As the system", "light": "Light", "dark": "Dark", "contrast": "High contrast"}
    _fill(menu, {text: partial(window.set_theme, name) for name, text in names.items()})
    group = QActionGroup(menu)
    for name, action in zip(names, menu.actions(), strict=True):
        group.addAction(action).setCheckable(True)
        action.setChecked(name == window.theme_name)
