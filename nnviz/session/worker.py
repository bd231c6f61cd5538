"""The thread that owns the session: commands in, snapshots out."""

import threading
import time
from collections import deque
from collections.abc import Callable, Hashable, Mapping
from typing import NamedTuple

from nnviz.errors import Cancelled
from nnviz.kernel import library
from nnviz.kernel.buffers import Stop
from nnviz.session import pace, snapshot
from nnviz.session.session import Document, Session
from nnviz.session.snapshot import Probe, Snapshot

FRAME = 1 / 66  # a little ahead of a 60 Hz screen, so that each refresh has something new
SNAPSHOT_SHARE = 0.16  # of the time, at most, while training flat out

Command = Callable[[Session], object]


class Listener(NamedTuple):
    """Called on the worker's threads."""

    published: Callable[[], None]
    compiling: Callable[[], None]
    failed: Callable[[Exception], None]


class Worker:
    def __init__(self, document: Document, listener: Listener) -> None:
        self._listener = listener
        self._stop = Stop()
        self._closing = threading.Event()
        self.session = Session(document, self._stop)  # others may look at it only once the worker is closed
        self._wake = threading.Condition()
        self._commands: deque[tuple[Command, Hashable]] = deque()
        self._probes: Mapping[str, Probe] = {}
        self._newest: Snapshot | None = None  # the window takes it before another is made
        self.serial = self._done = 0  # commands sent, and carried out
        self._ready = False
        self._stale = True
        self._interruptible = False
        self._seconds_per_cost = 3e-10  # measured as it goes
        self._owed = 0.0  # steps that the pace has called for
        self._last_frame = time.perf_counter()
        self._snapshot_seconds = 0.0
        self._threads = [
            threading.Thread(target=job, name=f"nnviz{job.__name__}") for job in (self._work, self._load)
        ]

    # For any thread

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    def send(self, command: Command, replaces: Hashable = None) -> None:
        """Queue a command. It replaces a waiting one with the same key, so stale work is dropped."""
        with self._wake:
            if replaces is not None and self._commands and self._commands[-1][1] == replaces:
                self._commands.pop()
            self._commands.append((command, replaces))
            self.serial += 1
            if self._interruptible:
                self._stop.set()
            self._wake.notify()

    def ask(self, probes: Mapping[str, Probe]) -> None:
        """Have these answered in every snapshot from now on."""
        with self._wake:
            self._probes = probes
            self._stale = True
            self._wake.notify()

    def take(self) -> Snapshot | None:
        with self._wake:
            newest = self._newest
            self._newest = None
            if self._stale:
                self._wake.notify()
            return newest

    def close(self) -> None:
        """Carry out the commands that are waiting, without any long work, and end."""
        with self._wake:
            self._closing.set()
            self._stop.set()
            self._wake.notify()
        for thread in self._threads:
            if thread.ident:
                thread.join()

    # On its own threads

    def _load(self) -> None:
        self._guarded(lambda: library.load(self._listener.compiling, self._closing))
        with self._wake:
            self._ready = library.is_loaded()
            self._stale = True
            self._wake.notify()

    def _work(self) -> None:
        while True:
            with self._wake:
                while not (self._commands or self._closing.is_set()) and (delay := self._delay()) != 0:
                    self._wake.wait(delay)
                commands = list(self._commands)
                serial = self.serial
                self._commands.clear()
                closing = self._closing.is_set()
            for command, _ in commands:
                self._guarded(command, self.session)
            if closing:
                return
            if commands:
                self._done = serial
                self._stale = True
            if self._is_playing():
                self._guarded(self._train, bool(commands))
            else:
                self._owed = 1.0
                self._last_frame = 0.0  # so that Play answers with a step at once
            if self._stale and self._newest is None:
                self._guarded(self._publish)

    def _guarded(self, work: Callable[..., object], *arguments: object) -> None:
        try:
            work(*arguments)
        except Cancelled:
            pass
        except Exception as error:
            if work in (self._train, self._publish):  # or it would fail again on every frame
                self.session.pause()
                self._stale = bool(self._probes)
                self._probes = {}
            self._listener.failed(error)

    def _is_playing(self) -> bool:
        return self._ready and self.session.until is not None

    def _rate(self) -> float:
        session = self.session
        run = self.session.run
        return (
            pace.UNLIMITED
            if session.flat_out
            else pace.rate(session.speed, run.step, run.experiment.training.steps)
        )

    def _delay(self) -> float | None:
        """Seconds until there is something to do, or None to wait for a command."""
        if self._stale and self._newest is None:
            return 0
        if not self._is_playing():
            return None
        rate = self._rate()
        wait = 0 if rate == pace.UNLIMITED else max(FRAME, (1 - self._owed) / rate)
        return max(self._last_frame + wait - time.perf_counter(), 0)

    def _train(self, after_commands: bool) -> None:
        """One frame's worth of steps, in one call, during which the window has the interpreter."""
        run = self.session.run
        now = time.perf_counter()
        rate = self._rate()
        step_seconds = run.trainer.network.plan.cost * self._seconds_per_cost
        allowed = max(FRAME - self._snapshot_seconds, self._snapshot_seconds / SNAPSHOT_SHARE)
        if after_commands:  # answer quickly, except that instant mode should answer with the finished run
            allowed = FRAME if self.session.instant else FRAME / 4
            if step_seconds > FRAME and self._newest is None:  # even one step would keep the answer waiting
                return
        steps = max(int(min(allowed, 0.1) / step_seconds), 1)
        if rate != pace.UNLIMITED:
            self._owed += rate * (now - (self._last_frame or now))
            steps = min(steps, int(self._owed))
            self._owed = self._owed % 1
        self._last_frame = now
        start = run.step
        if not steps:
            return
        with self._wake:  # a long call gives way to commands; a short one is left to finish its frame
            longest = max(steps * step_seconds, run.trainer.mark_cost * step_seconds)
            self._interruptible = longest > 1.5 * FRAME
            if self._interruptible and self._commands:
                self._stop.set()
        try:
            fresh = run.step == run.timeline.end
            began = time.thread_time()
            self.session.advance(steps)
            if fresh and (seconds := time.thread_time() - began) > 0.002 and run.step > start:
                measured = seconds / ((run.step - start) * run.trainer.network.plan.cost)
                self._seconds_per_cost += 0.3 * (
                    min(measured, 4 * self._seconds_per_cost) - self._seconds_per_cost
                )
        finally:
            with self._wake:
                self._interruptible = False
                self._stale = True
                if not self._closing.is_set():
                    self._stop.clear()

    def _publish(self) -> None:
        with self._wake:
            probes = self._probes
            ready = self._ready
            self._stale = False
        began = time.thread_time()
        newest = snapshot.take(self.session, self._done, ready, probes)
        self._snapshot_seconds += 0.2 * (time.thread_time() - began - self._snapshot_seconds)
        with self._wake:
            self._newest = newest
        self._listener.published()
