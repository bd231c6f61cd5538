"""Experiments around the user's run: seeds, races, sweeps and the landscape. They all work on copies."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from PySide6.QtCore import QObject, Signal

from nnviz.analysis import landscape, path, probes, sweep
from nnviz.arrays import Array
from nnviz.data.dataset import Dataset
from nnviz.errors import Error
from nnviz.experiment import Experiment
from nnviz.gui.link.controller import Controller
from nnviz.gui.link.jobs import Job, give_way
from nnviz.session.session import Session
from nnviz.session.snapshot import Snapshot
from nnviz.training.run import Run
from nnviz.training.timeline import RunState, with_labels

MOST_PINS = 9
MOST_FITS = 100


class Batch(NamedTuple):
    """Many runs of one design, as far as they have got."""

    design: Experiment
    dataset: Dataset
    trials: list[sweep.Trial]
    outcomes: list[sweep.Outcome]
    varied: Mapping[str, Sequence[Any]]

    def caveat(self, now: Experiment) -> str:
        """A warning, if the run on screen is no longer one of this kind."""
        differing = sweep.differences([self.design, with_labels(now, self.design)])
        return "From an earlier design or other data" if differing.keys() - {"seed", *self.varied} else ""


class Pin(NamedTuple):
    name: str
    experiment: Experiment
    dataset: Dataset
    marks: Array
    loss: float
    field: probes.Field | None


def small_field(run: Run) -> probes.Field | None:
    examples = run.dataset.examples
    return probes.field(run, side=48 if len(examples.inputs) == 1 else 24) if examples.is_drawable else None


class Lab(QObject):
    changed = Signal()
    export_wanted = Signal(object)  # a sweep

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self.controller = controller
        self.seeds: Batch | None = None
        self.sweep: Batch | None = None
        self.pins: list[Pin] = []
        self.landscape: landscape.Landscape | str = ""  # or why there is none
        self.gradients: tuple[Array, Array] | None = None
        self._followed: dict[str, tuple[object, float]] = {}
        self._identity = self._place(controller.snapshot)
        controller.arrived.connect(self._forget_other_scenes)

    @staticmethod
    def _place(snapshot: Snapshot) -> object:
        return snapshot.place if snapshot.lesson else None

    def _forget_other_scenes(self, snapshot: Snapshot) -> None:
        if self._identity != (place := self._place(snapshot)):
            self._identity = place
            self.seeds = None
            self.sweep = None
            self.pins = []
            for name in ("seeds", "sweep", "pins"):
                self.controller.jobs.cancel(name)

    def _set(self, name: str, value: object) -> None:
        setattr(self, name, value)
        self.changed.emit()

    def _train(
        self,
        name: str,
        label: str,
        plan: Callable[[Session], tuple[list[sweep.Trial], Mapping[str, Sequence[Any]]]],
        keep: Callable[[Run], Any],
        receive: Callable[[Batch], None] | None = None,
    ) -> None:
        def start(batch: Batch) -> None:
            def work(job: Job) -> Iterator[int]:
                for outcome in sweep.train_all(batch.trials, batch.design, batch.dataset, job.stop, keep):
                    batch.outcomes.append(outcome)
                    job.progress(len(batch.outcomes) / len(batch.trials))
                    yield len(batch.outcomes)

            def show(count: int) -> None:
                so_far = batch._replace(outcomes=batch.outcomes[:count])
                if receive:
                    receive(so_far)
                else:
                    self._set(name, so_far)

            self.controller.jobs.start(name, label, work, show)

        def prepare(session: Session) -> Batch:
            trials, varied = plan(session)
            return Batch(session.run.experiment, session.run.dataset, trials, [], varied)

        self.controller.fetch(prepare, start)

    def try_seeds(self, count: int) -> None:
        def keep(run: Run) -> probes.Field | None:
            return small_field(run) if run.experiment.seed < MOST_FITS else None

        self._train(
            "seeds",
            f"Training {count:,} seeds",
            lambda session: (sweep.grid(session.run.experiment, {}, count), {}),
            keep,
        )

    def vary(self, varied: Mapping[str, Sequence[Any]], seeds: int) -> None:
        self._train(
            "sweep",
            "Sweeping",
            lambda session: (sweep.grid(session.run.experiment, varied, seeds), varied),
            lambda run: None,
        )

    def race(self, what: str) -> None:
        if what == "seeds":
            self.try_seeds(100)
            return

        def plan(session: Session) -> tuple[list[sweep.Trial], Mapping[str, Sequence[Any]]]:
            start = session.run.fork()
            start.seek(0)
            if not (trials := sweep.race(session.run.experiment, start.weights, what)):
                raise Error("Add a hidden layer first: it is the hidden layers' activations that race.")
            return trials, {}

        def receive(batch: Batch) -> None:
            pins = [
                Pin(o.trial.name, o.trial.experiment, batch.dataset, o.marks, o.data_loss, o.kept)
                for o in batch.outcomes
            ]
            self._set("pins", pins)

        self._train("pins", f"Racing the {what}", plan, small_field, receive)

    def pin(self) -> None:
        def take(session: Session) -> Pin:
            run = session.run
            marks = run.history.marks
            return Pin(
                "",
                run.experiment,
                run.dataset,
                marks[marks[:, 0] <= run.step],
                run.data_loss(),
                small_field(run),
            )

        def add(pin: Pin) -> None:
            number = next(
                n for n in range(1, MOST_PINS + 2) if f"Run {n}" not in (other.name for other in self.pins)
            )
            self._set("pins", [*self.pins, pin._replace(name=f"Run {number}")][-MOST_PINS:])

        if self.controller.snapshot.ready:
            self.controller.fetch(take, add)

    def unpin(self) -> None:
        self.controller.jobs.cancel("pins")
        self._set("pins", [])

    def open(self, batch: Batch, trial: sweep.Trial) -> None:
        """Make one of the runs the user's own, finished."""

        def command(session: Session) -> None:
            session.restart(trial.experiment, sweep.examples_for(trial, batch.design, batch.dataset))
            session.finish()

        self.controller.send(command)

    def _follow(
        self, name: str, subject: object, label: str, work: Callable[[RunState, Job], Iterable[Any]]
    ) -> None:
        """Keep a result up to date with the run: at once when it rests, and now and then while it plays."""
        snapshot = self.controller.snapshot
        known, when = self._followed.get(name, (None, 0.0))
        subject = (subject, snapshot.start, snapshot.revision, snapshot.identity, snapshot.end)
        is_busy = snapshot.playing and (
            name in self.controller.jobs.running or time.perf_counter() - when < 0.7
        )
        if snapshot.ready and subject != known and not is_busy:
            self._followed[name] = subject, time.perf_counter()
            has_only_grown = isinstance(known, tuple) and known[:-1] == subject[:-1]

            def start(state: RunState) -> None:
                def failed(error: Exception) -> None:
                    if isinstance(error, Error) and name == "landscape":
                        self._set(name, str(error))
                    else:
                        self.controller.fail(error)

                def follow(job: Job) -> Iterable[Any]:
                    if not snapshot.playing:
                        return work(state, job)
                    give_way()  # on two cores, training and drawing need one each
                    # If the run has only grown, the picture on screen beats the next one's rough drafts.
                    return deque(work(state, job), maxlen=1) if has_only_grown else work(state, job)

                size = len(state.examples.x) * state.timeline.checkpoints[0].state.buffers.size
                shown = label if size > 1e6 and not snapshot.playing else ""
                self.controller.jobs.start(name, shown, follow, lambda value: self._set(name, value), failed)

            self.controller.fetch(lambda session: session.run.state(), start)

    def follow_landscape(self, places: tuple[landscape.Place, landscape.Place] | None) -> None:
        def work(state: RunState, job: Job) -> Iterator[landscape.Landscape]:
            for so_far in landscape.survey(state, job.stop, places):
                job.progress(so_far.done)
                yield so_far

        self._follow(
            "landscape", (places, places and self.controller.snapshot.step), "Surveying the landscape", work
        )

    def follow_gradients(self) -> None:
        self._follow("gradients", None, "", lambda state, job: [path.gradient_sizes(state, job.stop)])

    def stop_following(self, name: str) -> None:
        if name in self.controller.jobs.running:
            self.controller.jobs.cancel(name)
            self._followed.pop(name, None)
