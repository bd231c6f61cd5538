"""The main window: it holds the workspace, and rebuilds it when the look or the offered controls change."""

import gc
import sys

from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import (
    QCloseEvent,
    QContextMenuEvent,
    QDragEnterEvent,
    QDropEvent,
    QPaintEvent,
    QShortcut,
    QWindowStateChangeEvent,
)
from PySide6.QtWidgets import QMainWindow, QMenu

from nnviz.gui.dialogs.base import Dialog
from nnviz.gui.kit import settings, theme
from nnviz.gui.link.controller import Controller
from nnviz.gui.link.documents import Documents
from nnviz.gui.link.lab import Lab
from nnviz.gui.main.actions import Actions
from nnviz.gui.main.appearance import Appearance, Look
from nnviz.gui.main.workspace import Workspace
from nnviz.gui.plotting import pictures
from nnviz.session.snapshot import Snapshot
from nnviz.storage.document import Document


class Window(QMainWindow):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self.settings = settings.stored()
        self.controller = Controller(document)
        self.appearance = Appearance(self.settings)
        self.lab = Lab(self.controller)
        self.documents = Documents(self.controller, self.settings)
        self.commands = Actions(self, self.documents, self.lab, self.appearance, lambda: self.workspace)
        self.files = self.commands.files
        self.perform = self.commands.perform
        self._begun = False
        self._look: Look | None = None
        self._rebuild()
        self.setAcceptDrops(True)
        self.setMinimumSize(800, 480)
        room = self.screen().availableGeometry()
        self.resize(min(1440, room.width()), min(860, room.height() - 40))
        self.restoreGeometry(self.settings.value("geometry", b""))  # type: ignore[arg-type]
        QShortcut(Qt.Key.Key_Escape, self, self._escape)
        self.controller.arrived.connect(self._follow)
        self.controller.view_changed.connect(self._follow_offer)
        self.documents.changed.connect(self._show_name)
        self.appearance.changed.connect(self._follow_appearance)
        # A paint lets go of the interpreter at each call of Qt, and a busy job would then keep it for 5 ms.
        sys.setswitchinterval(0.0002)
        # Python's collector runs on whichever thread trips it, and Qt's objects must die on this one.
        gc.disable()
        self._collector = QTimer(self, interval=1000)
        self._collections = 0
        self._collector.timeout.connect(self._collect)
        self._collector.start()
        self._follow(self.controller.snapshot)
        QTimer.singleShot(300, self, self._begin)  # a window that is covered gets no paint

    def _begin(self) -> None:
        """The slow half of starting up, which waits for the first paint."""
        if not self._begun and not self.controller.closed:
            self._begun = True
            self.controller.worker.start()
            self.workspace.fill_views()

    def _collect(self) -> None:
        if gc.get_count()[0] > 2000:
            self._collections += 1
            gc.collect(1 if self._collections % 30 else 2)

    # Following the session

    def _follow(self, snapshot: Snapshot) -> None:
        self._show_name()
        self.commands.follow(snapshot)

    def _show_name(self) -> None:
        snapshot = self.controller.snapshot
        file = snapshot.home.file
        name = file.path.name if file else snapshot.title or "Untitled"
        self.setWindowTitle(f"{name[:80].replace('[*]', '')}[*] – nnviz")
        self.setWindowModified(snapshot.version != snapshot.home.saved)

    def _follow_offer(self) -> None:
        has_other_type = self.appearance.presenting and self._wanted_look() != self._look
        if has_other_type or self.appearance.offer(self.controller.view) != self.workspace.offer:
            self._rebuild()

    def _wanted_look(self) -> Look:
        lesson = self.controller.snapshot.lesson
        views = [scene.experiment.view for scene in lesson.scenes] if lesson else []
        return self.appearance.look([*views, self.controller.view], self.screen().size())

    def _follow_appearance(self) -> None:
        presenting = self.appearance.presenting
        if presenting == self.menuBar().isVisibleTo(self):
            self.menuBar().setVisible(not presenting)
            full = Qt.WindowState.WindowFullScreen
            self.setWindowState(self.windowState() | full if presenting else self.windowState() & ~full)
        self._rebuild()
        self.commands.follow(self.controller.snapshot)

    def _rebuild(self) -> None:
        """Apply the theme and build the workspace. Widgets hold no state, so the old ones can just go."""
        offer = self.appearance.offer(self.controller.view)
        look = self._wanted_look()
        old = self.takeCentralWidget()
        if old:
            old.hide()
            old.deleteLater()
        if look != self._look:
            self._look = look
            theme.apply(look.theme, look.zoom)
        self.controller.hovered = None
        self.controller.pointed = None
        self.controller.is_presented = self.appearance.presenting
        self.workspace: Workspace = Workspace(self.lab, offer, self.perform)
        if self._begun:
            self.workspace.fill_views()
        self.setCentralWidget(self.workspace)
        self.workspace.setFocus()

    # Events

    def _escape(self) -> None:
        is_busy = any(job.label for job in self.controller.jobs.running.values())
        if self.workspace.views.is_enlarged and not is_busy:
            self.controller.set_view(enlarged=None)
        elif self.appearance.presenting and not is_busy:
            self.appearance.toggle_presenting()
        else:
            self.workspace.status.cancel()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if isinstance(event, QWindowStateChangeEvent) and event.oldState() & Qt.WindowState.WindowFullScreen:
            QTimer.singleShot(0, self, self._end_presenting_if_left)

    def _end_presenting_if_left(self) -> None:
        """The system has a button of its own for leaving full screen."""
        if self.appearance.presenting and not self.isFullScreen():
            self.appearance.toggle_presenting()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._begun:
            QTimer.singleShot(0, self, self._begin)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        under = self.childAt(event.pos()) or self
        for picture in pictures.pictures_in(self.workspace.views):
            if picture is under or picture.isAncestorOf(under):
                menu = QMenu(picture)
                menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
                self.commands.fill_for_picture(menu, picture)
                menu.popup(event.globalPos())

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if event.mimeData().hasUrls() or event.mimeData().hasText():
            event.setDropAction(Qt.DropAction.CopyAction)  # a move would let the source delete the file
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        self.dragEnterEvent(event)  # type: ignore[arg-type]
        self.files.receive(event.mimeData())

    # Quitting

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.controller.closed:
            return
        unkept = self.documents.secure()
        if self.documents.unanswered_saves:  # a Save just before this did not work, and is about to say why
            event.ignore()
        elif unkept:
            event.ignore()
            self.commands.saving.ask_before_quitting(unkept, self.quit_regardless)
        else:
            self._shut_down()

    def quit_regardless(self) -> None:
        if not self.controller.closed:
            self.documents.secure()
            self._shut_down()
        self.close()

    def _shut_down(self) -> None:
        if not self.appearance.presenting:
            self.settings.setValue("geometry", self.saveGeometry())
        self._collector.stop()
        for dialog in self.findChildren(Dialog):
            dialog.close()
        self.documents.close()
        self.controller.close()
        self.settings.sync()
