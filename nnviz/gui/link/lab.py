"""Experiments around the user's run: seeds, races, sweeps and the landscape. They all work on copies."""

import itertools
import math
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
from PySide6.QtCore import QObject, Signal

from nnviz.analysis import bias_variance, landscape, path, probes, race, sweep
from nnviz.analysis.mistakes import Mistakes
from nnviz.data.dataset import Dataset
from nnviz.errors import Error
from nnviz.experiment.layout import Place
from nnviz.gui.link.advisor import Advisor
from nnviz.gui.link.controller import Controller
from nnviz.gui.link.jobs import Job, give_way
from nnviz.homework.marker import Marker, Standing
from nnviz.session.commands import comparing, documents
from nnviz.session.commands.comparing import Batch
from nnviz.session.snapshot import Snapshot
from nnviz.training.run import Run
from nnviz.training.state import Fit, Pin, RunState

BATCHES = ("seeds", "sweep", "racers")
MOST_FITS = 100
FOLLOW_SECONDS = 0.7  # between two surveys of a run that is playing
RUNAWAY = 10  # times the first loss
NOTICEABLE_WORK = 1e6  # rows × parameters, above which a survey gets a progress bar


class Seeded(NamedTuple):
    """What is kept of one seed's run."""

    fit: Fit | None
    sample: bias_variance.Sample | None


class Raced(NamedTuple):
    fit: Fit | None
    state: RunState | None  # an optimizer's, whose path the landscape shows


class Followed(NamedTuple):
    """What a result that follows the run was last made from."""

    subject: object = None
    end: int = 0
    time: float = -math.inf


class Lab(QObject):
    changed = Signal()
    export_wanted = Signal(object)  # a sweep

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self.controller = controller
        self.advisor = Advisor(controller)
        self.seeds: Batch | None = None
        self.sweep: Batch | None = None
        self.racers: Batch | None = None
        self.landscape: landscape.Landscape | str = ""  # or why there is none
        self.course: path.Course | None = None
        self.truth: bias_variance.Truth | None = None  # behind the seeds' data, if they drew it afresh
        self.importance: tuple[Dataset, dict[str, float]] | None = None
        self.mistakes: tuple[Dataset, Mistakes] | None = None
        self.all_answers: tuple[Dataset, probes.Answers] | None = None
        self.standing: tuple[Dataset, tuple[Marker, Standing]] | None = None
        self._marker_for = lru_cache(1)(Marker)
        self.hidden_pins: tuple[Pin, ...] = ()  # they make way for a race, until that is cleared
        controller.busy_changed.connect(self._note_finished_race)
        self._is_racing = False
        self._followed: dict[str, Followed] = {}
        self._place = controller.snapshot.place
        controller.arrived.connect(self._forget_other_documents)

    def _forget_other_documents(self, snapshot: Snapshot) -> None:
        has_moved = snapshot.place != self._place
        self._place = snapshot.place
        if has_moved and snapshot.end and snapshot.lesson:  # back at a scene that has been played
            self.race(snapshot.experiment.view.race)
        for name in BATCHES:
            batch = getattr(self, name)
            if batch and batch.place != self._place:
                self.controller.jobs.cancel(name)
                setattr(self, name, None)

    def _note_finished_race(self) -> None:
        was_racing = self._is_racing
        self._is_racing = "racers" in self.controller.jobs.running
        if was_racing and not self._is_racing:
            self.changed.emit()

    def _set(self, name: str, value: object) -> None:
        setattr(self, name, value)
        self.changed.emit()

    # Many runs

    def _start(self, name: str, label: str, batch: Batch, keep: Callable[[Run], Any]) -> None:
        """Train a batch, and keep the attribute of that name up to date with it."""

        def work(job: Job) -> Iterator[int]:
            trained = itertools.count(1)

            def note() -> None:
                job.progress(next(trained) / len(batch.trials))

            outcomes = sweep.train_all(batch.trials, batch.design, batch.dataset, job.stop, keep)
            for outcome in race.at_their_best(outcomes, note) if name == "racers" else outcomes:
                if name != "racers":
                    note()
                batch.outcomes.append(outcome)
                yield len(batch.outcomes)

        def show(count: int) -> None:
            if batch.place == self._place:
                self._set(name, batch._replace(outcomes=batch.outcomes[:count]))
            else:
                self.controller.jobs.cancel(name)

        self.controller.jobs.start(name, label, work, show)

    def try_seeds(self, count: int) -> None:
        def start(batch: Batch) -> None:
            is_split = batch.varied and not batch.dataset.examples.classes
            truth = self.truth = bias_variance.Truth(batch.design, batch.dataset) if is_split else None
            extent = probes.bounds(batch.dataset.examples.x)

            def keep(run: Run) -> Seeded:
                number = run.experiment.data.seed if batch.varied else run.experiment.seed
                fit = probes.small_fit(run, extent) if number < MOST_FITS else None
                return Seeded(fit, truth.sample(run) if truth else None)

            self._start("seeds", f"Training {count:,} seeds", batch, keep)

        self.controller.fetch(start, comparing.plan_seeds, count)

    def race(self, what: str | None) -> None:
        setting = self.controller.view.sweep[0][0] if what == "values" and self.controller.view.sweep else ""
        has_paths = what == "optimizers" or setting.startswith("optimizer")

        def keep(run: Run) -> Raced:
            return Raced(probes.small_fit(run), run.state() if has_paths else None)

        if what == "seeds":
            self.try_seeds(100)
        elif what == "sweep":
            start = partial(self._start, "sweep", "Sweeping", keep=lambda run: None)
            self.controller.fetch(start, comparing.plan_views_sweep)
        elif what:
            self.hidden_pins = self.controller.snapshot.pins
            start = partial(self._start, "racers", f"Racing the {what}", keep=keep)
            self.controller.fetch(start, comparing.plan_race, what)

    @property
    def has_raced(self) -> bool:
        """Whether all that the scene's Play starts is over."""
        what = self.controller.view.race
        name = what if what in BATCHES else "racers"
        return not what or (getattr(self, name) is not None and name not in self.controller.jobs.running)

    def rivals(self) -> list[sweep.Outcome]:
        """The optimizers that have raced on the landscape of the run on screen."""
        batch = self.racers
        if not batch or "racers" in self.controller.jobs.running:
            return []
        if batch.is_outdated(
            self.controller.snapshot.experiment.model_copy(update={"optimizer": batch.design.optimizer})
        ):
            return []
        # One that has run away would shrink all the other paths to a point.
        return [
            each
            for each in batch.outcomes
            if each.kept and each.kept.state and each.data_loss <= RUNAWAY * each.curve.loss[:1].sum()
        ]

    def open(self, batch: Batch, trial: sweep.Trial) -> None:
        self.controller.send(comparing.adopt, batch, trial)

    def pin(self) -> None:
        if self.controller.snapshot.ready:
            self.controller.send(comparing.pin)

    def clear(self) -> None:
        """The race, if there is one, and otherwise the pins."""
        self.controller.jobs.cancel("racers")
        if self.racers:
            self._set("racers", None)
        else:
            self.controller.fetch(self.controller.notify, comparing.clear_pins)

    # Results that follow the run

    def _follow(
        self,
        name: str,
        wishes: object,
        label: str,
        work: Callable[[RunState, Job], Iterable[Any]],
        failed: Callable[[Exception], object],
    ) -> None:
        """Keep a result up to date with the run: at once when it rests, and now and then while it plays."""
        snapshot = self.controller.snapshot
        last = self._followed.get(name, Followed())
        subject = (wishes, snapshot.edition)
        is_same_run = subject == last.subject
        is_recent = name in self.controller.jobs.running or time.perf_counter() - last.time < FOLLOW_SECONDS
        if (
            not snapshot.ready
            or (is_same_run and snapshot.end == last.end)
            or (snapshot.playing and is_recent)
        ):
            return
        self._followed[name] = Followed(subject, snapshot.end, time.perf_counter())
        is_slow = len(snapshot.dataset.x) * snapshot.layout.work > NOTICEABLE_WORK
        shown_label = label if is_slow and not snapshot.playing else ""

        def start(state: RunState) -> None:
            def follow(job: Job) -> Iterable[Any]:
                if not snapshot.playing:
                    return work(state, job)
                give_way()  # on two cores, training and drawing need one each
                # If the run has only grown, the picture on screen beats the next one's rough drafts.
                return deque(work(state, job), maxlen=1) if is_same_run else work(state, job)

            self.controller.jobs.start(
                name, shown_label, follow, lambda value: self._set(name, value), failed
            )

        self.controller.fetch(start, documents.run_state)

    def follow_landscape(self, places: tuple[Place, Place] | None) -> None:
        rivals = self.rivals()
        most = landscape.path_points(self.controller.snapshot.layout, max(len(rivals), 1))

        def work(state: RunState, job: Job) -> Iterator[landscape.Landscape]:
            paths = {
                each.trial.name: path.weights_along(each.kept.state, most, job.stop)[1] for each in rivals
            }
            for so_far in landscape.survey(state, job.stop, places, rivals=paths):
                job.progress(so_far.done)
                yield so_far

        def failed(error: Exception) -> None:
            if isinstance(error, Error):
                self._set("landscape", str(error))
            else:
                self.controller.fail(error)

        # With two weights, the others are held as they are at the step on screen.
        wishes = (places, self.controller.snapshot.step) if places else None
        racers = tuple(id(each.trial) for each in rivals)
        self._follow("landscape", (wishes, racers), "Surveying the landscape", work, failed)

    def follow_course(self) -> None:
        def work(state: RunState, job: Job) -> Iterator[path.Course]:
            yield path.course(state, job.stop)

        self._follow("course", self._resting_step(), "", work, self.controller.fail)

    def _resting_step(self) -> int | None:
        snapshot = self.controller.snapshot
        return None if snapshot.playing else snapshot.step

    def review[T](self, name: str, work: Callable[[Run, Callable[[float], None]], T]) -> T | None:
        """What `work` last made of the run at the step on screen, or None while it is of other data."""
        snapshot = self.controller.snapshot
        dataset = snapshot.dataset

        def on_a_copy(state: RunState, job: Job) -> Iterator[tuple[Dataset, T]]:
            run = Run.from_state(state, job.stop, dataset)
            with np.errstate(all="ignore"):
                yield run.dataset, work(run, job.progress)

        if self.controller.settled and not dataset.is_empty:
            self._follow(name, self._resting_step(), "", on_a_copy, self.controller.fail)
        found: tuple[Dataset, T] | None = getattr(self, name)
        return found[1] if found and found[0] is dataset else None

    def judged(self) -> tuple[Marker, Standing] | None:
        """The run on screen, as it would be marked against the scene's original."""
        lesson = self.controller.snapshot.lesson
        assert lesson

        def judge(run: Run, _: object) -> tuple[Marker, Standing]:
            marker = self._marker_for(lesson.scene.original)
            return marker, marker.standing(run)

        return self.review("standing", judge)

    def stop_following(self, name: str) -> None:
        if name in self.controller.jobs.running:
            self.controller.jobs.cancel(name)
            self._followed.pop(name, None)
