"""The main window: it holds the workspace, and rebuilds it when the look or the offered controls change."""

import gc
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSettings, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QContextMenuEvent, QDragEnterEvent, QDropEvent, QPaintEvent, QShortcut
from PySide6.QtWidgets import QApplication, QMainWindow, QMenu

from nnviz import files
from nnviz.experiment import View
from nnviz.gui.dialogs.base import Dialog
from nnviz.gui.dialogs.scene import USUAL_CONTROLS, USUAL_VIEWS, SceneDialog
from nnviz.gui.kit import theme
from nnviz.gui.link.controller import Controller
from nnviz.gui.link.documents import Documents
from nnviz.gui.link.lab import Lab
from nnviz.gui.main import menus
from nnviz.gui.main.file_actions import FileActions
from nnviz.gui.main.workspace import Workspace
from nnviz.gui.pages.step_through import StepThroughPage
from nnviz.gui.pages.tabs import Tabs, shown_pages
from nnviz.gui.plotting import pictures
from nnviz.session.session import Document, Session
from nnviz.session.snapshot import Snapshot
from nnviz.storage.recovery import Record

ZOOMS = (0.85, 1.0, 1.15, 1.3, 1.5, 1.75, 2.0)


def _room_for(view: View) -> tuple[int, int]:
    """A presentation is laid out as if the screen were this small, and then enlarged to fit."""
    if view.controls is None:
        return 1200, 640
    return (960, 600) if view.shows("network") and view.shows("output") and shown_pages(view) else (800, 500)


class Window(QMainWindow):
    def __init__(self, document: Document, record: Record | None = None, restored: bool = False) -> None:
        super().__init__()
        self.settings = QSettings(str(files.folder("data") / "settings.ini"), QSettings.Format.IniFormat)
        self.theme_name = str(self.settings.value("theme", "system"))
        zoom = str(self.settings.value("zoom"))
        self.text_zoom = next((each for each in ZOOMS if str(each) == zoom), 1.0)
        self.presenting = self.everything = False
        self.controller = controller = Controller(document)
        self.lab = Lab(controller)
        self.documents = Documents(controller, self.settings, record or Record(), restored)
        self.files = FileActions(self)
        self._actions = menus.build(self)
        self.lab.export_wanted.connect(self.files.export_sweep)
        self._begun = False
        self._look: tuple[object, ...] = ()
        self._offer: tuple[object, ...] = ()
        self._rebuild()
        self.setAcceptDrops(True)
        self.setMinimumSize(800, 480)
        room = self.screen().availableGeometry()
        self.resize(min(1440, room.width()), min(860, room.height() - 40))
        self.restoreGeometry(self.settings.value("geometry", b""))  # type: ignore[arg-type]
        QShortcut(Qt.Key.Key_Escape, self, self._escape)
        controller.arrived.connect(self._follow)
        self.documents.changed.connect(self._name)
        QApplication.styleHints().colorSchemeChanged.connect(self._rebuild)
        # Python's collector runs on whichever thread trips it, and Qt's objects must die on this one.
        gc.disable()
        self._collector = QTimer(self, interval=1000)
        self._collections = 0
        self._collector.timeout.connect(self._collect)
        self._collector.start()
        self._follow(controller.snapshot)
        QTimer.singleShot(300, self, self._begin)  # a window that is covered gets no paint

    @property
    def tabs(self) -> Tabs | None:
        return self.workspace.views.tabs

    def perform(self, name: str, *arguments: Any) -> None:
        """Do what a menu entry does."""
        self._actions[name][1](*arguments)

    def _begin(self) -> None:
        """The slow half of starting up, which waits for the first paint."""
        if not self._begun and not self.controller.closed:
            self._begun = True
            self.controller.worker.start()
            self._fill_views(None)

    def _fill_views(self, page: str | None) -> None:
        self.workspace.views.fill(self.lab, self._offered(self.controller.snapshot)[0], self.perform, page)

    def show_dialog(self, kind: type[Dialog], *arguments: Any) -> Dialog:
        for other in self.findChildren(kind):
            other.close()
        (dialog := kind(self, *arguments)).show()
        return dialog

    def _collect(self) -> None:
        if gc.get_count()[0] > 2000:
            self._collections += 1
            gc.collect(1 if self._collections % 30 else 2)

    # Following the session

    def _follow(self, snapshot: Snapshot) -> None:
        if self._offer != self._offered(snapshot)[1]:
            self._rebuild()
        self._name()
        in_lesson = snapshot.lesson is not None
        enabled = {"undo": snapshot.can_undo, "redo": snapshot.can_redo}
        enabled |= dict.fromkeys(("previous", "reset scene", "earlier", "later", "remove scene"), in_lesson)
        for name, on in enabled.items():
            self._actions[name][0].setEnabled(on or not self.controller.settled)
        self._actions["instant"][0].setChecked(snapshot.instant)

    def _name(self) -> None:
        snapshot = self.controller.snapshot
        path = self.documents.record.path
        name = Path(path).name if path else (snapshot.lesson or snapshot.experiment).title
        if (title := f"{(name or 'Untitled')[:80].replace('[*]', '')}[*] – nnviz") != self.windowTitle():
            self.setWindowTitle(title)
        self.setWindowModified(self.documents.unsaved)

    def _offered(self, snapshot: Snapshot) -> tuple[View, tuple[object, ...]]:
        view = snapshot.experiment.view
        if self.everything:
            view = View() if view.views or view.controls is not None else view
        elif self.presenting and not view.views:
            view = view.model_copy(
                update={
                    "views": USUAL_VIEWS,
                    "controls": USUAL_CONTROLS if view.controls is None else view.controls,
                }
            )
        return view, (view.views, view.controls, view.pieces, self.presenting)

    def _rebuild(self) -> None:
        """Apply the theme and build the workspace. Widgets hold no state, so the old ones can just go."""
        view, offer = self._offered(self.controller.snapshot)
        page = None
        zoom = self.text_zoom
        screen = self.screen().size()
        width, height = _room_for(view)
        if self.presenting:
            zoom *= max(min(screen.width() / width, screen.height() / height), 1)
        look = (
            "contrast" if self.presenting else self.theme_name,
            zoom,
            QApplication.styleHints().colorScheme(),
        )
        if old := self.takeCentralWidget():
            page = self.tabs.current if self.tabs and offer[0] == self._offer[0] else None
            old.hide()
            old.deleteLater()
        if look != self._look:
            theme.apply(*look[:2])
        self._look = look
        self._offer = offer
        self.controller.hovered = None
        self._actions["present"][0].setChecked(self.presenting)
        self._actions["everything"][0].setChecked(self.everything)
        self.workspace: Workspace = Workspace(self.controller, view, self.perform)
        if self._begun:
            self._fill_views(page)
        self.setCentralWidget(self.workspace)
        self.workspace.setFocus()

    # Actions

    def play(self) -> None:
        def toggle(session: Session) -> str | None:
            is_fresh = not session.run.timeline.end and session.until is None
            session.toggle()
            return session.run.experiment.view.race if is_fresh else None

        self.controller.fetch(toggle, self._start_race)

    def advance_lesson(self) -> None:
        """What a clicker's forward button does."""

        def advance(session: Session) -> str | None:
            if not session.run.timeline.end and session.until is None and not session.run.diverged:
                session.play()
                return session.run.experiment.view.race
            if session.lesson:
                session.go_to_scene(session.lesson.current + 1)
            return None

        self.controller.fetch(advance, self._start_race)

    def add_scene(self) -> None:
        dialog = self.show_dialog(SceneDialog, self.controller, True)
        # The next scene will need the controls that this one hides.
        dialog.accepted.connect(lambda: None if self.everything else self.toggle_everything())

    def _start_race(self, what: str | None) -> None:
        if what:
            self.lab.race(what)

    def open_page(self, name: str) -> None:
        if self.tabs:
            self.tabs.open(name)

    def turn_stage(self, by: int) -> None:
        tabs = self.tabs
        if tabs and isinstance(page := tabs.pages[tabs.current], StepThroughPage):
            page.turn(by)
        else:
            self.open_page("step_through")

    def set_theme(self, name: str) -> None:
        self.theme_name = name
        self.settings.setValue("theme", name)
        self._rebuild()

    def zoom_text(self, by: int) -> None:
        self.text_zoom = ZOOMS[min(max(ZOOMS.index(self.text_zoom) + by, 0), len(ZOOMS) - 1)] if by else 1.0
        self.settings.setValue("zoom", str(self.text_zoom))
        self._rebuild()

    def toggle_presenting(self) -> None:
        self.presenting = not self.presenting
        self.everything &= not self.presenting
        self.menuBar().setVisible(not self.presenting)
        state = self.windowState()
        full = Qt.WindowState.WindowFullScreen
        self.setWindowState(state | full if self.presenting else state & ~full)
        self._rebuild()

    def toggle_everything(self) -> None:
        self.everything = not self.everything
        self._rebuild()

    def _escape(self) -> None:
        is_busy = any(job.label for job in self.controller.jobs.running.values())
        if self.presenting and not is_busy:
            self.toggle_presenting()
        else:
            self.workspace.status.cancel()

    # Events

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._begun:
            QTimer.singleShot(0, self, self._begin)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        for picture in pictures.pictures_in(self.workspace.views):
            if picture.visibleRegion().contains(picture.mapFromGlobal(event.globalPos())):
                menu = QMenu(picture)
                menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
                menus.fill_for_picture(self, menu, picture)
                menu.popup(event.globalPos())

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if event.mimeData().hasUrls() or event.mimeData().hasText():
            event.setDropAction(Qt.DropAction.CopyAction)  # a move would let the source delete the file
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        self.dragEnterEvent(event)  # type: ignore[arg-type]
        self.files.receive(event.mimeData())

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.controller.closed:
            return
        if not self.presenting:
            self.settings.setValue("geometry", self.saveGeometry())
        self._collector.stop()
        for dialog in self.findChildren(Dialog):
            dialog.close()
        self.hide()
        self.controller.close()
        self.documents.close()
        self.settings.sync()
