"""A window's work without the window: a session and its keeper, driven by the same named commands."""

from pathlib import Path

from nnviz.data import sources
from nnviz.kernel.buffers import Stop
from nnviz.session.commands import data, documents, editing, playing, scenes
from nnviz.session.session import Session
from nnviz.storage import keeper, opening, recovery


class Desk:
    def __init__(self, what=None):
        self.failures = []
        self.crowded = []
        self.keeper = keeper.Keeper(keeper.Listener(self.failures.append, lambda: self.crowded.append(True)))
        if what is None and recovery.everything():
            document = recovery.restore(recovery.everything()[0])
        else:
            document = opening.load(str(what or "parabola"))
        self.session = Session(document, Stop(), self.keeper.leave)

    @property
    def run(self):
        return self.session.run

    def do(self, command, *arguments):
        """Carry out a command, and all the training and writing that it leads to."""
        result = command(self.session, *arguments)
        playback = self.session.playback
        while playback.is_playing and playback.flat_out:
            playback.advance(self.run, 1000)
        self.keeper.unkept()
        return result

    def open(self, what):
        self.do(documents.open_document, opening.load(str(what)))

    def open_table(self, path):
        settings = opening.table_data(str(path))
        self.do(data.use_table, settings, sources.load(settings), None)

    def recover(self, copy):
        self.do(documents.open_document, recovery.restore(copy))

    def edit(self, **paths):
        self.do(editing.change, {path.replace("__", "."): value for path, value in paths.items()})

    def train(self, steps):
        self.do(playing.take_steps, steps)

    def add_scene(self, title, trained=False, lesson="Mine"):
        self.do(scenes.add, {"title": title}, trained, lesson)

    def tick(self):
        """What the window's timer does."""
        self.keeper._rest_until = 0
        if self.keeper.is_due(self.session.home, self.session.version):
            self.do(documents.keep, self.keeper)

    def save(self, path=None):
        self.keeper.save(self.session.document(), path and Path(path)).result()

    def quit(self):
        """Returns the documents that a window would warn about."""
        self.do(documents.pause_and_keep, self.keeper)
        unkept = self.keeper.unkept()
        self.close()
        return unkept

    def close(self):
        self.keeper.close()
