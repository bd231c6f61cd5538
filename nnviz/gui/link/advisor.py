"""Keeps the advice up to date with the run. Its trials run beside the window, and stop at any edit."""

from collections.abc import Iterator
from typing import NamedTuple

from PySide6.QtCore import QObject, QTimer, Signal

from nnviz.analysis.advice import Advice, SteadyConcern, advise
from nnviz.experiment import Experiment
from nnviz.gui.link.controller import Controller
from nnviz.gui.link.jobs import Job, give_way
from nnviz.session.commands import documents, editing
from nnviz.session.snapshot import Patient, Probe, Snapshot
from nnviz.training.run import Run
from nnviz.training.state import RunState

JOB = "advice"
PAUSE_MILLISECONDS = 40  # so that a drag starts no trials


class Subject(NamedTuple):
    """Advice is about how a run ends, so it holds for as long as these do."""

    edition: object
    last_step: int
    is_over: bool

    @classmethod
    def of(cls, snapshot: Snapshot) -> Subject:
        steps = snapshot.experiment.training.steps
        return cls(snapshot.edition, max(snapshot.end, steps), snapshot.diverged or snapshot.step >= steps)


class Advisor(QObject):
    changed = Signal()

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self._concern = SteadyConcern()
        self._playing = False  # as the probe has it
        self._subject: Subject | None = None  # of the last trials that were started
        self._advice = Advice()
        self._is_concerned = False
        self._is_waiting = False
        self._timer = QTimer(self, singleShot=True, interval=PAUSE_MILLISECONDS)
        self._timer.timeout.connect(self._start)
        controller.arrived.connect(self._follow)

    @property
    def advice(self) -> Advice:
        return self._advice if self._is_concerned else Advice()

    @property
    def is_trying(self) -> bool:
        return self._is_concerned and self._is_waiting

    def probes(self) -> dict[str, Probe]:
        playing = self._playing
        return {"concern": Patient(lambda run: run.experiment.view.advice and self._concern(run, playing))}

    def apply(self, fix: Experiment) -> None:
        self._controller.send(editing.apply_fix, self._controller.snapshot.experiment, fix)

    def insist(self) -> None:
        self._start(insist=True)

    def _follow(self, snapshot: Snapshot) -> None:
        before = (self.advice, self.is_trying)
        subject = Subject.of(snapshot)
        if snapshot.playing != self._playing:
            self._playing = snapshot.playing
            self._controller.ask()
        if not snapshot.is_hurried:
            self._is_concerned = bool(snapshot.answers.get("concern"))
        is_hidden = not snapshot.experiment.view.advice
        if self._subject and (self._subject.edition != subject.edition or is_hidden):
            self._forget()
        is_outdated = self._subject is None or (self._subject != subject and not snapshot.playing)
        if self._is_concerned and is_outdated and not snapshot.is_hurried:
            self._subject = subject
            self._is_waiting = True
            self._timer.start()
        if self.advice.attempts is not before[0].attempts or self.is_trying != before[1]:
            self.changed.emit()

    def _forget(self) -> None:
        self._timer.stop()
        self._controller.jobs.cancel(JOB)
        self._subject = None
        self._advice = Advice()
        self._is_waiting = False

    def _start(self, insist: bool = False) -> None:
        subject = self._subject
        dataset = self._controller.snapshot.dataset

        def start(state: RunState) -> None:
            def work(job: Job) -> Iterator[Advice]:
                give_way()
                return advise(Run.from_state(state, job.stop, dataset), insist, job.progress)

            if self._subject is subject:
                label = "Trying changes on copies" if insist else ""
                self._controller.jobs.start(JOB, label, work, self._receive, self._fail, at_once=True)

        self._controller.fetch(start, documents.run_state)

    def _receive(self, advice: Advice) -> None:
        self._advice = advice
        self._is_waiting = False
        self.changed.emit()

    def _fail(self, error: Exception) -> None:
        self._receive(Advice())
        self._controller.fail(error)
