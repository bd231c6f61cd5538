"""Random days in the life of two windows that share a data folder. For a long run:

uv run python -m tests.storage.lifetimes --actions 10000 --seed 1 [--windows]

After every action it checks that no file has changed unasked, and that the latest state of each document
that has left the screen is in a file or in recovery. It knows states by their content, and keeps its own
account of which file each document belongs in.
"""

import argparse
import os
import random
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from nnviz.session.commands import comparing, editing, playing, scenes
from nnviz.session.session import Session
from nnviz.storage import recovery, saved
from nnviz.storage.keeper import Changed, Unnamed
from nnviz.training.lesson import Lesson
from nnviz.training.state import RunState
from tests.session.desk import Desk


def signature(content):
    if isinstance(content, Lesson):
        scenes = content.scenes
        return content.title, tuple((signature(s.original), signature(s.work or s.original)) for s in scenes)
    if not isinstance(content, RunState):
        return content.title, content.seed, content.optimizer.learning_rate, 0, 0
    experiment = content.experiment
    rate = experiment.optimizer.learning_rate
    return experiment.title, experiment.seed, rate, content.timeline.end, len(content.pins)


class Lifetimes:
    def __init__(self, seed, folder, launch):
        self.chance = random.Random(seed)
        self.folder = folder
        self.launch = launch
        self.table = folder / "table.csv"
        self.table.write_text("a,y\n" + "".join(f"{n % 7},{n / 3}\n" for n in range(9)))
        self.counts = Counter()
        self.latest = {}  # each document's state
        self.shown_by = defaultdict(set)  # each state's documents
        self.own_file = {}  # each document's path, and what it last knew to be there
        self.opened_as = {}  # for a preset: its state, and whether it has only been trained since
        self._read = {}
        self.files = self._files()
        self.windows = [launch("xor"), launch("parabola")]
        for window in self.windows:
            self._note_preset(window)

    def _files(self):
        return {path: path.read_bytes() for path in self.folder.iterdir() if path.is_file()}

    def _on_disk(self):
        states = set()
        for path in (*self.folder.glob("*.nnviz"), *(copy.path for copy in recovery.everything())):
            key = path, self.files.get(path)
            if key not in self._read:
                try:
                    self._read[key] = signature(saved.load(path))
                except Exception:  # a window's timer has just replaced this copy
                    assert not path.exists()
                    return self._on_disk()
            states.add(self._read[key])
        return states

    def _look(self, window):
        document = window.do(Session.document)
        state = signature(document.content)
        self.latest[document.home] = state
        self.shown_by[state].add(document.home)
        return document.home

    def _note_preset(self, window):
        home = self._look(window)
        self.opened_as[home] = self.latest[home], True

    def _note_recovered(self, window):
        """It belongs in the file of whichever document it continues."""
        home = self._look(window)
        earlier = self.shown_by[self.latest[home]] - {home}
        if home.file:
            known = [self.own_file[each] for each in earlier if each in self.own_file]
            assert home.file.path in [path for path, _ in known], "It came back with another's file."
            now = self.files[home.file.path]
            self.own_file[home] = home.file.path, now if home.file.is_unchanged() else None
        elif home.is_preset:
            assert any(self.opened_as.get(each, (0, False))[1] for each in earlier), "An edit was forgotten."
            self.opened_as[home] = (
                (self.latest[home] if home.saved == window.do(Session.document).version else None),
                True,
            )

    def _note_edit(self, window):
        home = self._look(window)
        if home in self.opened_as:
            self.opened_as[home] = self.opened_as[home][0], False

    def _path(self):
        return self.folder / f"{self.chance.randrange(4)}.nnviz"

    # Each action returns the one file that it may change, if there is one.

    def open_preset(self, window):
        window.open(self.chance.choice(["xor", "parabola", "rate"]))
        self._note_preset(window)

    def open_file(self, window):
        path = self._path()
        if path.exists():
            window.open(path)
            self.own_file[self._look(window)] = path, self.files[path]

    def open_table(self, window):
        window.open_table(self.table)

    def recover(self, window):
        copies = [copy for copy in recovery.unsaved_work() if copy.path != self._look(window).copy]
        if copies:
            window.recover(copies[self.chance.randrange(len(copies))])
            self._note_recovered(window)

    def edit(self, window):
        changes = {
            "seed": self.chance.randrange(10**9),
            "optimizer.learning_rate": self.chance.random() / 100,
        }
        window.do(editing.change, dict([self.chance.choice(list(changes.items()))]))
        self._note_edit(window)

    def train(self, window):
        window.do(playing.take_steps, self.chance.randrange(1, 200))

    def pin(self, window):
        if window.do(lambda session: len(session.run.pins)) < 3:
            window.do(comparing.pin)
            self._note_edit(window)

    def undo(self, window):
        window.do(self.chance.choice([Session.undo, Session.undo, Session.redo]))
        home = self._look(window)
        if home in self.opened_as and window.do(Session.document).is_unedited_preset:
            self.opened_as[home] = self.opened_as[home][0], True

    def add_scene(self, window):
        window.add_scene(
            f"Scene {self.chance.random()}", self.chance.random() < 0.5, self.chance.choice("AAB")
        )
        self._note_edit(window)

    def turn(self, window):
        window.do(scenes.turn, self.chance.choice([-1, 1]))

    def wait(self, window):
        window.tick()
        home = self._look(window)
        assert self._is_as_opened(home) or self.latest[home] in self._on_disk(), "A crash would lose it."

    def save(self, window):
        home = self._look(window)
        path, known = self.own_file.get(home, (None, None))
        try:
            window.save()
        except Unnamed:
            assert path is None, "It has forgotten its file."
        except Changed:
            assert self.files[path] != known or known is None, "It asked for no reason."
        else:
            assert path, "It saved work that has no file."
            # Another window may have saved the very same content, with only another view.
            assert self.files[path] == known or self._read_bytes(known) == self._read_bytes(self.files[path])
            return self._note_saved(home, path)
        return None

    def _read_bytes(self, content):
        assert content is not None, "It replaced a file that had changed."
        scratch = self.folder / "scratch"
        scratch.mkdir(exist_ok=True)
        (scratch / "a.nnviz").write_bytes(content)
        return signature(saved.load(scratch / "a.nnviz"))

    def save_as(self, window):
        path = self._path()
        if path.exists():  # the user agrees to lose what it holds
            replaced = signature(saved.load(path))
            on_screen = {self._look(each) for each in self.windows}
            for home in self.shown_by[replaced] - on_screen:
                if self.latest.get(home) == replaced:
                    del self.latest[home]
        window.save(path)
        return self._note_saved(self._look(window), path)

    def _note_saved(self, home, path):
        self.own_file[home] = path, path.read_bytes()
        self.opened_as.pop(home, None)
        assert signature(saved.load(path)) == self.latest[home]
        return path

    def relaunch(self, window):
        home = self._look(window)
        assert not window.quit()
        assert self.latest[home] in self._on_disk(), "Quitting lost it."
        again = self.launch(None)
        self.windows[self.windows.index(window)] = again
        self._note_recovered(again)

    # The checks

    def _is_as_opened(self, home):
        return self.opened_as.get(home, (None,))[0] == self.latest[home]

    def _check(self, asked, left):
        files = self._files()
        changed = {path for path in {*files, *self.files} if files.get(path) != self.files.get(path)}
        assert changed <= {asked}, f"{changed} changed unasked."
        self.files = files
        on_screen = {self._look(window) for window in self.windows}
        on_disk = self._on_disk()
        for home, state in list(self.latest.items()):
            if home in on_screen or state in on_disk or self._is_as_opened(home):
                continue
            is_continued = any(self.latest.get(other) != state for other in self.shown_by[state] - {home})
            may_make_room = self.opened_as.get(home, (None, False))[1]
            assert home is not left and (is_continued or may_make_room), f"{state} is lost."
            del self.latest[home]

    def run(self, actions):
        weights = {self.edit: 5, self.train: 5, self.wait: 3, self.save: 4, self.save_as: 2, self.undo: 3}
        weights |= {self.open_preset: 2, self.open_file: 3, self.open_table: 1, self.recover: 2}
        weights |= {self.add_scene: 2, self.turn: 1, self.pin: 1, self.relaunch: 2}
        for act in self.chance.choices(list(weights), list(weights.values()), k=actions):
            window = self.chance.choice(self.windows)
            before = self._look(window)
            self.counts[act.__name__] += 1
            self._check(act(window), before)
        for window in self.windows:
            home = self._look(window)
            assert not window.quit() and self.latest[home] in self._on_disk()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--actions", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--windows", action="store_true", help="use real windows, not just their sessions")
    options = parser.parse_args()
    launch = Desk
    if options.windows:
        from PySide6.QtWidgets import QApplication

        from tests.gui.test_lifetimes import RealWindow

        application = QApplication([])
        launch = RealWindow
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["NNVIZ_DATA_DIR"] = str(Path(scratch, "data"))
        days = Lifetimes(options.seed, Path(scratch), launch)
        try:
            days.run(options.actions)
        finally:
            for each in days.windows:
                each.close()
    print(f"{options.actions:,} actions, nothing lost: {dict(days.counts)}")
