"""What each action does, by its id. Menus, keys and buttons all come here."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QMainWindow, QMenu

from nnviz import files
from nnviz.analysis.step_through import stages
from nnviz.experiment import choices
from nnviz.gui.dialogs import marks
from nnviz.gui.dialogs.about import AboutDialog
from nnviz.gui.dialogs.attempts import AttemptsDialog
from nnviz.gui.dialogs.base import show_dialog
from nnviz.gui.dialogs.export import ExportDialog
from nnviz.gui.dialogs.formula import FormulaDialog
from nnviz.gui.dialogs.gallery import Gallery
from nnviz.gui.dialogs.scene import SceneDialog
from nnviz.gui.dialogs.weights import WeightsDialog
from nnviz.gui.link.documents import Documents
from nnviz.gui.link.lab import Lab
from nnviz.gui.link.part import toggle_enlarged
from nnviz.gui.main import menus, saving
from nnviz.gui.main.appearance import Appearance
from nnviz.gui.main.file_actions import FileActions
from nnviz.gui.main.menus import Handler
from nnviz.gui.main.workspace import Workspace
from nnviz.gui.pages.board import Board
from nnviz.gui.pages.step_through import turn_stage
from nnviz.gui.plotting import pictures
from nnviz.session.commands import data, editing, playing, scenes
from nnviz.session.session import Session
from nnviz.session.snapshot import Snapshot
from nnviz.storage import recovery

THEME_NAMES = {"system": "As the system", "light": "Light", "dark": "Dark", "contrast": "High contrast"}


class Actions:
    def __init__(
        self,
        window: QMainWindow,
        documents: Documents,
        lab: Lab,
        appearance: Appearance,
        workspace: Callable[[], Workspace],
    ) -> None:
        self._window = window
        self._documents = documents
        self._controller = documents.controller
        self._lab = lab
        self._appearance = appearance
        self._workspace = workspace
        self.files = FileActions(window, documents, lambda: workspace().views)
        self.saving = saving.Saving(window, documents)
        self._handlers = self._file() | self._edit() | self._run() | self._view() | self._lessons()
        self.entries = menus.build(window, self._handlers)
        lab.export_wanted.connect(self.files.export_sweep)

    def perform(self, action: str, *arguments: Any) -> None:
        self._handlers[action](*arguments)

    def follow(self, snapshot: Snapshot) -> None:
        """Enable and tick the entries."""
        in_lesson = snapshot.lesson is not None
        enabled = {
            "undo": snapshot.can_undo,
            "redo": snapshot.can_redo,
            "suggest": snapshot.may_suggest,
            "advice": snapshot.may_show_advice,
            "previous": in_lesson or self._controller.lit is not None,
            **dict.fromkeys(("reset scene", "author", "leave", "hand in"), in_lesson),
            **dict.fromkeys(("earlier", "later", "remove scene"), snapshot.is_authoring),
        }
        for action, on in enabled.items():
            self.entries[action].setEnabled(on or not self._controller.settled)
        self.entries["instant"].setChecked(snapshot.instant)
        self.entries["advice"].setChecked(self._controller.view.advice)
        self.entries["author"].setChecked(snapshot.is_authoring)
        self.entries["present"].setChecked(self._appearance.presenting)
        self.entries["everything"].setChecked(self._appearance.everything)

    def _sender(self, command: Callable[..., object], *arguments: object) -> Handler:
        return partial(self._controller.send, command, *arguments)

    def _file(self) -> dict[str, Handler]:
        window = self._window
        return {
            "new": partial(self._controller.fetch, self._controller.notify, data.new_drawing, 2),
            "new curve": partial(self._controller.fetch, self._controller.notify, data.new_drawing, 0),
            "open": self.files.open,
            "recent": self._fill_recent,
            "recover": self._fill_recovered,
            "save": self._documents.save,
            "save as": self.saving.save_as,
            "export": partial(show_dialog, window, ExportDialog, self._documents),
            "pictures": self._fill_pictures,
            "predict": self.files.predict,
            "record": self.files.record,
            "quit": window.close,
            "about": lambda: show_dialog(window, AboutDialog, list(window.actions())),
            "log": lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(files.folder("log"))),
        }

    def _edit(self) -> dict[str, Handler]:
        return {
            "undo": self._sender(Session.undo),
            "redo": self._sender(Session.redo),
            "open pictures": self.files.open_pictures,
            "paste": self.files.paste,
            "formula": partial(show_dialog, self._window, FormulaDialog, self._controller),
            "columns": self.files.columns,
            "add layer": self._sender(editing.add_layer),
            "suggest": self._sender(editing.use_suggested_design),
            "weights": partial(show_dialog, self._window, WeightsDialog, self._controller),
            "notes": partial(show_dialog, self._window, SceneDialog, self._controller, False),
        }

    def _run(self) -> dict[str, Handler]:
        lab = self._lab
        return {
            "play": partial(self._controller.fetch, lab.race, playing.toggle),
            "step": self._sender(playing.take_steps, 1),
            "epoch": self._sender(playing.take_epoch),
            "back": self._sender(playing.step_back),
            "start": self._sender(playing.seek, 0),
            "end": self._sender(playing.skip_to_end),
            "reset": self._sender(playing.reset),
            "new seed": self._sender(editing.new_seed),
            "faster": self._sender(playing.shift_speed, 1),
            "slower": self._sender(playing.shift_speed, -1),
            "instant": self._sender(playing.toggle_instant),
            "raise rate": self._sender(editing.scale_rate, 2),
            "lower rate": self._sender(editing.scale_rate, 0.5),
            "fix": lambda: self._workspace().status.apply_fix(),
            "attempts": self._show_attempts,
            "pin": partial(self._on_page, "compare", lab.pin),
            "seeds": partial(self._on_page, "seeds", partial(lab.try_seeds, 100)),
            "race": partial(self._on_page, "compare", partial(lab.race, "optimizers")),
            "race activations": partial(self._on_page, "compare", partial(lab.race, "activations")),
        }

    def _view(self) -> dict[str, Handler]:
        appearance = self._appearance
        return {
            **{f"show {page}": partial(self.open_page, page) for page in choices.PAGES},
            **{
                f"enlarge {each}": partial(toggle_enlarged, self._controller, each) for each in choices.PANELS
            },
            "next stage": partial(self._turn_stage, 1),
            "previous stage": partial(self._turn_stage, -1),
            "advice": lambda: self._controller.set_view(advice=not self._controller.view.advice),
            "present": appearance.toggle_presenting,
            "zoom in": partial(appearance.shift_zoom, 1),
            "zoom out": partial(appearance.shift_zoom, -1),
            "zoom reset": partial(appearance.set_zoom, 1.0),
            "themes": self._fill_themes,
        }

    def _lessons(self) -> dict[str, Handler]:
        return {
            "gallery": partial(show_dialog, self._window, Gallery, self._documents),
            "next": partial(self._click, 1, partial(self._controller.fetch, self._lab.race, scenes.advance)),
            "previous": partial(self._click, -1, self._sender(scenes.turn, -1)),
            "reset scene": self._sender(scenes.reset_scene),
            "everything": lambda: self._appearance.show_everything(not self._appearance.everything),
            "leave": partial(self._controller.fetch, self._controller.notify, scenes.leave),
            "hand in": self.saving.hand_in,
            "mark": partial(marks.choose_and_mark, self._window, self._documents),
            "add scene": self._add_scene,
            "author": partial(self._controller.fetch, self._controller.notify, scenes.toggle_authoring),
            "earlier": self._sender(scenes.move, -1),
            "later": self._sender(scenes.move, 1),
            "remove scene": partial(self._controller.fetch, self._controller.notify, scenes.remove),
        }

    def open_page(self, page: str) -> None:
        if self._controller.view.shows(page) or self._appearance.everything:
            self._controller.set_view(page=page)

    def _on_page(self, page: str, act: Handler) -> None:
        self.open_page(page)
        act()

    def _turn_stage(self, by: int) -> None:
        tabs = self._workspace().views.tabs
        if tabs and tabs.current == "step_through":
            turn_stage(self._controller, by)
        else:
            self.open_page("step_through")

    def _click(self, by: int, turn_scene: Handler) -> None:
        """A clicker goes through the stages while they are on the screen, and then on through the lesson."""
        snapshot = self._controller.snapshot
        has_stage = 0 <= self._controller.view.stage + by < len(stages(len(snapshot.experiment.layers)))
        if any(
            board.isVisible() and board.is_short and board.turn_leaf(by)
            for board in self._window.findChildren(Board)
        ):
            return
        if self._controller.lit and (has_stage or not snapshot.lesson):
            turn_stage(self._controller, by)
        else:
            turn_scene()

    def _show_attempts(self) -> None:
        if self._lab.advisor.advice.attempts:
            show_dialog(self._window, AttemptsDialog, self._controller, self._lab.advisor)
        else:
            self._controller.notify(
                "Nothing has been tried. That happens when a run ends poorly and advice is shown."
            )

    def _add_scene(self) -> None:
        self._controller.send(playing.pause)  # the dialog shows the run's figures
        dialog = show_dialog(self._window, SceneDialog, self._controller, True)
        # The next scene will need the controls that this one hides.
        dialog.accepted.connect(lambda: self._appearance.show_everything(True))

    # Submenus

    def _fill_recent(self, menu: QMenu) -> None:
        paths = map(Path, self._documents.recent)
        menus.fill(menu, [(f"{p.name}  ({p.parent.name})", partial(self.files.open, str(p))) for p in paths])

    def _fill_recovered(self, menu: QMenu) -> None:
        on_screen = self._controller.snapshot.home.copy
        copies = [copy for copy in recovery.unsaved_work() if copy.path != on_screen]
        menus.fill(menu, [(saving.describe(copy), partial(self._documents.recover, copy)) for copy in copies])

    def fill_for_picture(self, menu: QMenu, picture: pictures.Picture) -> None:
        items: list[tuple[str, Handler]] = [
            ("Copy picture", partial(self.files.copy_picture, picture)),
            ("Save as PNG…", partial(self.files.save_picture, picture, ".png")),
            ("Save as SVG…", partial(self.files.save_picture, picture, ".svg")),
            ("Record as a GIF…", partial(self.files.record, only=picture.accessibleName())),
        ]
        menus.fill(menu, items)
        menu.addSeparator()
        sizes = [(name, partial(setattr, self.files, "picture_size", name)) for name in pictures.SIZES]
        menus.fill_with_choice(menu.addMenu("Size"), sizes, self.files.picture_size)

    def _fill_pictures(self, menu: QMenu) -> None:
        menu.clear()
        for picture in pictures.pictures_in(self._workspace().views):
            self.fill_for_picture(menu.addMenu(picture.accessibleName()), picture)

    def _fill_themes(self, menu: QMenu) -> None:
        appearance = self._appearance
        themes = [(text, partial(appearance.set_theme, name)) for name, text in THEME_NAMES.items()]
        menus.fill_with_choice(menu, themes, THEME_NAMES.get(appearance.theme, ""))
