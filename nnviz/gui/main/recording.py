"""Records the run as a GIF, by replaying it on screen."""

import io
import queue
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QImage

from nnviz import files
from nnviz.gui.link.controller import Controller
from nnviz.gui.link.jobs import Job
from nnviz.gui.plotting import pictures
from nnviz.session.commands import playing
from nnviz.session.snapshot import Snapshot

FRAMES = 80
FRAME_MILLISECONDS = 90
WIDEST = 1280


class Recording(QObject):
    def __init__(
        self, controller: Controller, shown: Callable[[], list[pictures.Picture]], path: str
    ) -> None:
        super().__init__(controller)
        self.controller = controller
        self._shown = shown
        self._path = path
        snapshot = controller.snapshot
        self._return_step = snapshot.step if snapshot.end else None
        self._edition = snapshot.edition
        last = snapshot.end or snapshot.experiment.last_step
        # Like the automatic pace, it lingers on the first steps.
        self._steps = np.unique(np.rint(np.geomspace(1, last + 1, FRAMES)) - 1).astype(int).tolist()
        self._total = len(self._steps)
        self._frames = queue.SimpleQueue[QImage | None]()
        controller.jobs.start("record", "Recording a GIF", self._encode, controller.notify)
        controller.arrived.connect(self._check, Qt.ConnectionType.QueuedConnection)  # after the views have it
        controller.busy_changed.connect(self._end_if_cancelled)
        self._request()

    def _request(self) -> None:
        self.controller.send(playing.go_to, self._steps[0])

    def _check(self, snapshot: Snapshot) -> None:
        is_current = snapshot is self.controller.snapshot and self.controller.settled
        if not self._steps or not is_current or snapshot.playing or snapshot.is_hurried:
            return
        shown = self._shown()
        if snapshot.edition != self._edition or not shown:  # an edit makes it another run
            self._return_step = None
            self.controller.jobs.cancel("record")
        elif snapshot.step != self._steps[0] and not snapshot.diverged:
            self._request()
        else:
            self._frames.put(pictures.together(shown, f"Step {snapshot.step:,}"))
            self._steps = [] if snapshot.diverged else self._steps[1:]
            if self._steps:
                self._request()
            else:
                self._frames.put(None)

    def _end_if_cancelled(self) -> None:
        if "record" not in self.controller.jobs.running:
            self.controller.busy_changed.disconnect(self._end_if_cancelled)
            self._steps = []
            if self._return_step is None:
                self.controller.send(playing.pause)
            else:
                self.controller.send(playing.seek, self._return_step)
            self.deleteLater()

    def _encode(self, job: Job) -> Iterator[str]:
        from PIL import Image

        frames: list[Image.Image] = []
        while True:
            job.progress(len(frames) / self._total)
            try:
                grabbed = self._frames.get(timeout=0.05)
            except queue.Empty:
                continue
            if grabbed is None:
                break
            rgb = grabbed.convertToFormat(QImage.Format.Format_RGB888)
            frame = Image.frombytes(
                "RGB", (rgb.width(), rgb.height()), bytes(rgb.constBits()), "raw", "RGB", rgb.bytesPerLine()
            )
            size = (
                frames[0].size
                if frames
                else (min(frame.width, WIDEST), round(frame.height * min(WIDEST / frame.width, 1)))
            )
            frames.append(
                frame.resize(size).quantize(method=Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
            )
        content = io.BytesIO()
        durations = [FRAME_MILLISECONDS] * (len(frames) - 1) + [2000]
        frames[0].save(
            content,
            "GIF",
            save_all=True,
            append_images=frames[1:],
            duration=durations,
            loop=0,
            optimize=False,
        )
        job.stop.check()
        files.write(self._path, content.getvalue())
        yield f"Recorded {len(frames)} frames to {Path(self._path).name}."
