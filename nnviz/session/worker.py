"""The thread that owns the session: commands in, snapshots out."""

import threading
import time
from collections import deque
from collections.abc import Callable, Hashable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from nnviz import cores
from nnviz.errors import Cancelled
from nnviz.kernel import library
from nnviz.kernel.buffers import Stop
from nnviz.session import metrics, pace, snapshot
from nnviz.session.clock import Stopwatch, smoothed
from nnviz.session.session import Session
from nnviz.session.snapshot import Kernel, Patient, Probe, Snapshot
from nnviz.storage.document import Document

FRAME = 1 / 66  # a little ahead of a 60 Hz screen, so that each refresh has something new
LONGEST_CALL = 0.1  # seconds, however slow the snapshots are
SNAPSHOT_SHARE = 0.19  # of the time spent training, at most, while training flat out

Command = Callable[[Session], object]


class Listener(NamedTuple):
    """Called on the worker's threads."""

    published: Callable[[], object]
    failed: Callable[[Exception], object]
    left: Callable[[Document], object]  # another document has taken this one's place


class Worker:
    def __init__(self, document: Document, listener: Listener) -> None:
        self._listener = listener
        self._stop = Stop()
        self._session = Session(document, self._stop, listener.left)
        self._failing: set[str] = set()  # the probes whose failure has been reported
        self._meter = metrics.Meter()
        self._threads: list[threading.Thread] = []
        self._closing = threading.Event()
        self.first_snapshot = snapshot.take(self._session, 0, Kernel.LOADING, {})

        # Shared between threads, under `_wake`.
        self._wake = threading.Condition()
        self._commands: deque[tuple[Command, Hashable]] = deque()
        self._probes: Mapping[str, Probe] = {}
        self._newest: Snapshot | None = None  # the window takes it before another is made
        self._kernel = Kernel.LOADING
        self._stale = True  # something has happened since the last snapshot
        self._interruptible = False
        self.serial = 0  # commands sent
        self._done = 0  # and carried out
        self._answered = 0  # and shown in a snapshot

        # The pace.
        self._seconds_per_cost = 3e-10  # these two are measured as it goes
        self._snapshot_seconds = 0.001
        self._owed = 0.0  # steps that the pace has called for
        self._last_frame = time.perf_counter()

    # For any thread

    def start(self) -> None:
        if not self._threads:
            self._spawn(self._load)
            self._spawn(self._work)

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

    def wait_for[T](self, command: Callable[[Session], T]) -> T:
        """Queue a command, and wait for its result."""
        result: Future[T] = Future()

        def carry_out(session: Session) -> None:
            try:
                result.set_result(command(session))
            except Exception as error:
                result.set_exception(error)

        self.start()
        self.send(carry_out)
        return result.result()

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
        for thread in self._threads:  # the list can grow meanwhile
            thread.join()

    # Loading the kernel

    def _spawn(self, job: Callable[[], None]) -> None:
        thread = threading.Thread(target=job, name=f"nnviz{job.__name__}")
        thread.start()
        self._threads.append(thread)

    def _load(self) -> None:
        try:
            library.load(lambda: self._set_kernel(Kernel.COMPILING), self._closing)
            self._set_kernel(Kernel.READY)
        except Cancelled:
            pass
        except Exception as error:
            self._listener.failed(error)
            self.send(self._give_up)

    def _give_up(self, session: Session) -> None:
        session.playback.pause()
        self._set_kernel(Kernel.FAILED)

    def _set_kernel(self, kernel: Kernel) -> None:
        with self._wake:
            self._kernel = kernel
            self._stale = True
            self._wake.notify()

    # On its own thread

    def _work(self) -> None:
        while True:
            with self._wake:
                self._sleep_until_needed()
                commands = [command for command, _ in self._commands]
                self._commands.clear()
                serial = self.serial
                is_closing = self._closing.is_set()
            for command in commands:
                self._carry_out(command)
            cores.note_playing(self, self._session.playback.is_playing and not is_closing)
            if is_closing:
                return
            if commands:
                self._done = serial
                self._stale = True
            try:
                self._play(after_commands=bool(commands))
                if self._stale and self._newest is None:
                    self._publish()
            except Cancelled:
                pass
            except Exception as error:
                self._session.playback.pause()  # or it would fail again on every frame
                self._listener.failed(error)
            cores.note_playing(self, self._session.playback.is_playing)

    def _sleep_until_needed(self) -> None:
        while not (self._commands or self._closing.is_set()):
            delay = self._delay()
            if delay == 0:
                return
            self._wake.wait(delay)

    def _delay(self) -> float | None:
        """Seconds until there is something to do, or None to wait for a command."""
        if self._stale and self._newest is None:
            return 0
        playback = self._session.playback
        if not (playback.is_playing and self._kernel is Kernel.READY):
            return None
        rate = playback.rate(self._session.run)
        wait = 0 if rate == pace.UNLIMITED else max(FRAME, (1 - self._owed) / rate)
        return max(self._last_frame + wait - time.perf_counter(), 0)

    def _carry_out(self, command: Command) -> None:
        try:
            command(self._session)
        except Cancelled:
            pass
        except Exception as error:
            self._listener.failed(error)

    def _play(self, after_commands: bool) -> None:
        is_playing = self._session.playback.is_playing
        if is_playing and self._kernel is Kernel.READY:
            self._train(after_commands)
            return
        if is_playing and self._kernel is Kernel.FAILED:  # Play tries again
            self._set_kernel(Kernel.LOADING)
            self._spawn(self._load)
        self._owed = 1.0  # so that Play answers with a step at once
        self._last_frame = 0.0

    def _train(self, after_commands: bool) -> None:
        """One frame's worth of steps, in one call, during which the window has the interpreter."""
        run = self._session.run
        step_seconds = run.step_cost * self._seconds_per_cost
        if after_commands and step_seconds > FRAME and self._newest is None:
            return  # even one step would keep their answer waiting
        affordable = max(int(self._seconds_allowed(after_commands) / step_seconds), 1)
        steps = min(affordable, self._steps_due())
        if not steps:
            return
        longest = max(steps * step_seconds, run.measurement_cost * self._seconds_per_cost)
        try:
            with self._giving_way(longest > 1.5 * FRAME):  # a short call is left to finish its frame
                self._timed_steps(int(steps), fills_the_frame=steps == affordable)
        finally:
            self._stale = True

    @contextmanager
    def _giving_way(self, is_long: bool) -> Iterator[None]:
        """Around work that a command cuts short, if it is long."""
        with self._wake:
            self._interruptible = is_long
            if is_long and self._commands:
                self._stop.set()
        try:
            yield
        finally:
            with self._wake:
                self._interruptible = False
                if not self._closing.is_set():
                    self._stop.clear()

    def _seconds_allowed(self, after_commands: bool) -> float:
        if after_commands:  # answer quickly, except that instant mode should answer with the finished run
            return FRAME if self._session.playback.instant else FRAME / 4
        return min(max(FRAME - self._snapshot_seconds, self._snapshot_seconds / SNAPSHOT_SHARE), LONGEST_CALL)

    def _steps_due(self) -> float:
        """Those that the pace has called for since the last frame."""
        now = time.perf_counter()
        elapsed = now - (self._last_frame or now)
        self._last_frame = now
        rate = self._session.playback.rate(self._session.run)
        if rate == pace.UNLIMITED:
            return rate
        due, self._owed = divmod(self._owed + rate * elapsed, 1)
        return due

    def _timed_steps(self, steps: int, fills_the_frame: bool) -> None:
        run = self._session.run
        start = run.step
        is_replay = start < run.timeline.end  # it can skip ahead by checkpoints
        stopwatch = Stopwatch()
        self._session.playback.advance(run, steps)
        cost = (run.step - start) * run.step_cost
        seconds = stopwatch.seconds(expected=cost * self._seconds_per_cost)
        # The time of a few steps is mostly overhead, and says nothing about many.
        is_telling = (fills_the_frame and run.step - start == steps) or seconds > FRAME
        if cost > 0 and is_telling and not is_replay:
            self._seconds_per_cost = smoothed(self._seconds_per_cost, seconds / cost)

    def _publish(self) -> None:
        with self._wake:
            probes = self._probes
            kernel = self._kernel
            self._stale = False
        stopwatch = Stopwatch()
        is_hurried = kernel is Kernel.READY and self._should_hurry()
        try:
            answers = self._all_answers(probes, is_hurried) if kernel is Kernel.READY else {}
        except Cancelled:
            self._stale = True
            raise
        newest = snapshot.take(self._session, self._done, kernel, answers, is_hurried)
        self._snapshot_seconds = smoothed(self._snapshot_seconds, stopwatch.seconds(self._snapshot_seconds))
        self._answered = self._done
        with self._wake:
            self._newest = newest
            self._stale |= is_hurried
        self._listener.published()

    def _should_hurry(self) -> bool:
        """Whether measuring would keep the answer to a command waiting."""
        run = self._session.run
        if self._answered == self._done or not metrics.is_dear(run):
            return False
        return self._session.playback.is_playing or not self._meter.is_current(run, playing=False)

    def _all_answers(self, wanted: Mapping[str, Probe], is_hurried: bool) -> dict[str, Any]:
        playing = self._session.playback.is_playing
        patient: dict[str, Probe] = {"metrics": lambda run: self._meter(run, playing)}
        patient |= {name: probe for name, probe in wanted.items() if isinstance(probe, Patient)}
        others = {name: probe for name, probe in wanted.items() if name not in patient}
        if is_hurried:
            return self._answers({"metrics": metrics.glance, **others})
        # Never for the first answer to a command, or a drag could keep every snapshot from being made.
        with self._giving_way(metrics.is_dear(self._session.run) and self._answered == self._done):
            answers = self._answers(patient)
        return answers | self._answers(others)

    def _answers(self, probes: Mapping[str, Probe]) -> dict[str, Any]:
        """A probe that fails loses only its own answer, and is reported once until it works again."""
        answers = {}
        with np.errstate(all="ignore"):  # a run on the brink of diverging is worth drawing too
            for name, probe in probes.items():
                try:
                    answers[name] = probe(self._session.run)
                    self._failing.discard(name)
                except Cancelled:
                    raise
                except Exception as error:
                    if name not in self._failing:
                        self._failing.add(name)
                        self._listener.failed(error)
        return answers
