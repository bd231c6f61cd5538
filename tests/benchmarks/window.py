"""The real window at 1600 × 900: frames, answers, idling and memory. It needs a display."""

import os
import random
import tempfile
import time
from collections import namedtuple
from functools import partial
from pathlib import Path

import numpy as np
import psutil
from PySide6.QtCore import QEvent, QObject, QPointF, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import nnviz
from nnviz import limits
from nnviz.gui.dialogs.marks import MarksDialog
from nnviz.gui.dialogs.table import TableDialog
from nnviz.gui.pages.tabs import PAGES
from nnviz.session import pace
from nnviz.session.commands import playing
from nnviz.training.run import Run
from tests.benchmarks.advice import FAILING, finished, random_design, training_score
from tests.benchmarks.kernel import WORKLOADS, design
from tests.benchmarks.report import main, report, seconds
from tests.benchmarks.scaling import write_homework, write_photos, write_table
from tests.gui.driver import Driver, pause

TUTORIALS = ("parabola", "deep-l2", "xor")
SCRATCH = tempfile.TemporaryDirectory()
LARGEST = design("circle", [1024] * 5 + [768], "relu", (1, "tanh"), "mse", 32, "adam", 1e-4)

Frame = namedtuple("Frame", "time step serial playing")


class Watched(Driver, QObject):
    """A window that notes each time it has finished painting a new snapshot."""

    def __init__(self, what):
        QObject.__init__(self)
        if isinstance(what, nnviz.Experiment):
            what.save(path := Path(SCRATCH.name, "design.toml"))
            what = path
        Driver.__init__(self, str(what), (1600, 900))
        self.painted = None
        self.frames = []
        self.beats = []
        self.window.installEventFilter(self)
        self.heart = QTimer(self, interval=2, timeout=lambda: self.beats.append(time.perf_counter()))

    def eventFilter(self, window, event):
        if event.type() != QEvent.Type.UpdateRequest:
            return False
        window.event(event)
        if self.painted is not self.snapshot:
            self.painted = shown = self.snapshot
            self.frames.append(Frame(time.perf_counter(), shown.step, shown.serial, shown.playing))
        return True

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()
        assert not self.errors, self.errors

    def flat_out(self):
        def command(session):
            session.playback.speed = pace.UNLIMITED
            session.playback.play(session.run)
            session.playback.until = limits.STEPS

        self.controller.send(command)

    def has_advice(self):
        advice = self.window.lab.advisor.advice
        return bool(advice.attempts or advice.can_try)

    def watch(self, duration):
        """The time and the step of each frame."""
        self.frames.clear()
        pause(duration)
        return np.array(self.frames)[:, :2].T

    def answer(self, act, finished=False):
        """Milliseconds from the action to the end of the paint that shows its outcome."""
        pause(0.1)
        start = time.perf_counter()
        self.frames = []
        act()
        serial = self.controller.worker.serial

        def outcomes():
            return [f for f in self.frames if f.serial >= serial and not (finished and f.playing)]

        self.wait(outcomes)
        return 1000 * (outcomes()[0].time - start)

    def longest_stall(self, work):
        """How long the work took, and the most milliseconds for which the window did not respond."""
        self.beats = [time.perf_counter()]
        self.heart.start()
        took = seconds(work)
        self.heart.stop()
        return took, 1000 * np.diff([*self.beats, time.perf_counter()]).max()


def report_frames(name, app, median=16.7):
    pause(1)
    gaps = 1000 * np.diff(app.watch(4)[0])
    report(
        f"{name}: median frame",
        np.median(gaps),
        "ms",
        at_most=median,
        note=f"{1000 / gaps.mean():.0f} a second",
    )
    report(f"{name}: 99th percentile", np.percentile(gaps, 99), "ms", at_most=33 * median / 16.7)


def circle_over(plot):
    angle = 3 * time.perf_counter()
    place = plot.area.center() + 100 * QPointF(np.cos(angle), np.sin(angle))
    QTest.mouseMove(plot.viewport(), place.toPoint())


def frames(_):
    subjects = {name: name for name in (*TUTORIALS, "digits")} | {"6 × 8 neurons": WORKLOADS["spiral"][0]}
    subjects["256 units"] = WORKLOADS["large"][0]
    subjects["100,000 rows"] = write_table(Path(SCRATCH.name, "table.csv"), 100_000)
    for name, what in subjects.items():
        with Watched(what) as app:
            for dialog in app.window.findChildren(TableDialog):
                dialog.close()
            if isinstance(what, Path):
                app.window.documents.open(str(what))
                app.wait(lambda app=app: app.experiment.data.file)
            pages = PAGES if name in ("xor", "6 × 8 neurons", "digits") else ["loss"]
            if "seeds" in pages:
                app.window.lab.try_seeds(100)
                app.window.lab.race("optimizers")
                rates = ("optimizer.learning_rate", "0.001, 0.01, 0.1")
                app.controller.set_view(sweep=[rates], sweep_seeds=3)
                app.window.lab.race("sweep")
            app.settle()
            app.flat_out()
            for page in pages:
                app.window.commands.open_page(page)
                report_frames(f"{name}, {page}", app)
            app.window.commands.open_page("loss")
            if app.snapshot.dataset.examples.is_drawable:
                pointer = QTimer(interval=8, timeout=partial(circle_over, app.find("Output")))
                pointer.start()
                report_frames(f"{name}, with the probe moving", app)
                pointer.stop()


def pictures(_):
    with Watched("mnist") as app:
        app.flat_out()
        for sheet in ("fit", "filters", "inputs", "errors"):
            app.controller.set_view(sheet=sheet)
            report_frames(f"mnist, {sheet}", app, median=33)


def share(_):
    for name, (experiment, *_) in WORKLOADS.items():
        ratios = []
        with Watched(experiment) as app:
            for _ in range(3):
                app.flat_out()
                pause(0.5)
                times, steps = app.watch(2)
                app.key("Space")
                alone = Run.from_state(app.ask(lambda session: session.run.state()))
                count = int(np.ptp(steps))
                ratios.append(seconds(lambda run=alone, count=count: run.train(count)) / np.ptp(times))
        report(f"{name}: training in the window", 100 * np.median(ratios), "%", at_least=80)


def controls(_):
    for name, what in {"xor": "xor", "digits": "digits", "5 million parameters": LARGEST}.items():
        with Watched(what) as app:
            for action in ("lower rate", "new seed", "undo", "reset", "step", "play"):
                times = []
                for _ in range(5):
                    app.flat_out()
                    pause(0.3)
                    times.append(app.answer(lambda app=app, action=action: app.window.perform(action)))
                report(f"{name}: {action}", np.median(times), "ms", at_most=50)
            app.flat_out()
            report(f"{name}: longest stall", app.longest_stall(lambda: pause(4))[1], "ms", at_most=50)


def instant(_):
    for name in TUTORIALS:
        with Watched(name) as app:
            app.key("Ctrl+I")
            edits = {"optimizer.learning_rate": np.linspace(0.005, 0.05, 9), "layers.0.units": range(4, 13)}
            for path, values in edits.items():
                times = [
                    app.answer(lambda app=app, change={path: value}: app.controller.edit(change), True)
                    for value in values
                ]
                report(f"{name}: instant {path}", np.median(times), "ms", at_most=33)


def advice(_):
    """Played flat out, so that the trials get no head start."""
    chance = random.Random(1)
    waits = []
    stalls = []
    while len(waits) < 40:
        experiment = random_design(chance)
        if experiment.data.source == "digits" or training_score(finished(experiment)) >= FAILING:
            continue
        with Watched(experiment) as app:
            app.key("Ctrl+End", jobs=False)
            app.wait(lambda: not app.snapshot.playing)
            _, stall = app.longest_stall(partial(app.wait, app.has_advice))
            app.window.repaint()
            ended = next(frame.time for frame in app.frames if frame.step == app.snapshot.step)
            is_too_big = app.window.lab.advisor.advice.can_try
            waits.append(np.inf if is_too_big else time.perf_counter() - ended)
            stalls.append(stall)
    note = f"{np.isinf(waits).sum()} of 40 too big to try unasked, longest stall {max(stalls):.0f} ms"
    report("from a failing run's end to its tried fix", np.median(waits), "s", at_most=0.5, note=note)


def exploring(_):
    with Watched("xor") as app:
        app.window.commands.open_page("seeds")
        took, stall = app.longest_stall(lambda: (app.window.lab.try_seeds(1000), app.settle()))
        solved = np.mean([outcome.data_loss < 0.01 for outcome in app.window.lab.seeds.outcomes])
        report("1,000 seeds of xor", took, "s", at_most=2, note=f"{solved:.0%} solved, stall {stall:.0f} ms")
        app.window.commands.open_page("loss")
        app.controller.send(playing.take_steps, 1_000_000)
        app.wait(lambda: app.snapshot.step == 1_000_000)
        times = [
            app.answer(lambda step=step: app.controller.send(playing.seek, step))
            for step in np.random.default_rng(0).integers(1_000_000, size=30)
        ]
        report("slowest seek in a million steps of xor", max(times), "ms", at_most=50)
    for name in TUTORIALS:
        with Watched(name) as app:
            app.window.commands.open_page("landscape")
            app.finish()
            app.window.commands.open_page("loss")
            app.key("Ctrl+Right")
            took = seconds(lambda app=app: (app.window.commands.open_page("landscape"), app.settle()))
            assert app.window.lab.landscape.done == 1
            report(f"{name}: 64 × 64 landscape", 1000 * took, "ms", at_most=200)


def tables(_):
    for rows in (100_000, 1_000_000):
        path = write_table(Path(SCRATCH.name, "table.csv"), rows)
        with Watched("xor") as app:

            def open_it(app=app, path=path):
                app.window.files.open(str(path))
                app.dialog(TableDialog)
                app.click("Use this data")
                assert app.experiment.data.file

            took, stall = app.longest_stall(open_it)
            report(f"open {rows:,} × 20", took, "s", at_most=2 * rows / 100_000, note=f"stall {stall:.0f} ms")


def folders(_):
    for scale in (1, 10):
        photos = write_photos(Path(SCRATCH.name, f"photos{scale}"), 1000 * scale)
        lesson, hand_ins = write_homework(Path(SCRATCH.name), 30 * scale)
        with Watched(str(lesson)) as app:
            app.window.perform("mark")
            took, stall = app.longest_stall(partial(app.choose_file, hand_ins))
            assert app.dialog(MarksDialog).table.rowCount() == 60 * scale
            report(
                f"mark {30 * scale} hand-ins, longest stall", stall, "ms", at_most=50, note=f"{took:.1f} s"
            )
        with Watched("xor") as app:

            def open_it(app=app, photos=photos):
                app.window.files.open(str(photos))
                app.wait(lambda: app.snapshot.layout.has_conv and app.snapshot.ready)

            took, stall = app.longest_stall(open_it)
            report(
                f"open {1000 * scale:,} photos, longest stall", stall, "ms", at_most=50, note=f"{took:.1f} s"
            )


def idle(_):
    with Watched("xor") as app:
        app.finish()
        pause(4)
        before = time.process_time()
        pause(10)
        report("an idle window", 10 * (time.process_time() - before), "% CPU", at_most=1)


def memory(_):
    with Watched("xor") as app:
        app.flat_out()
        sizes = []
        for _ in range(10):
            app.watch(60)
            sizes.append(psutil.Process().memory_info().rss / 1e6)
        note = f"{app.snapshot.step:,} steps; each minute: {' '.join(f'{size:.0f}' for size in sizes)}"
        report("memory over ten minutes", max(sizes), "MB", at_most=500, note=note)
        report("its growth in the last five", sizes[-1] / sizes[4], "×", at_most=1.02)


if __name__ == "__main__":
    os.environ["NNVIZ_DATA_DIR"] = SCRATCH.name
    application = QApplication([])
    main(
        __doc__, frames, pictures, share, controls, instant, advice, exploring, tables, folders, idle, memory
    )
