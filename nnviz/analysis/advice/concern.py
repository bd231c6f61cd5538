"""Whether a run needs advice at all, and whether trials can be afforded."""

import contextlib
import time
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from nnviz import cores
from nnviz.analysis.advice.observations import Observation, Weight, observe, overfitting
from nnviz.analysis.advice.search import Search
from nnviz.analysis.advice.trials import Trials, cost_of, could_memorize
from nnviz.analysis.advice.wording import Advice, Finding
from nnviz.analysis.yardstick import PASS, POOR, Yardstick
from nnviz.errors import Diverged
from nnviz.training.run import Run

# Work, in the units of `Plan.cost`, of which a core does about 4e9 a second.
BUDGET = 3e10
DEAREST_RUN = 1e9  # for a dearer one, trials wait to be asked for,
RUNS_ON_REQUEST = 60  # and then get the work of so many runs

FIRST_STEPS = 100  # before these, any run may look poor
OVERFIT_GAP = 0.1
LOSSY_PASS = 0.15  # an autoencoder is meant to lose most of the detail


def _is_finished(run: Run) -> bool:
    training = run.experiment.training
    has_met_goal = training.stop_below is not None and run.unmet_goal() is None
    has_kept_best = training.keep_best and run.timeline.end >= training.steps
    return run.diverged or has_met_goal or has_kept_best or run.step >= max(training.steps, 1)


def _score(run: Run, test: bool = False) -> float:
    rows = run.dataset.held_out_tables if test else run.dataset.train
    return Yardstick.of(run.dataset).score(run, rows, most=max(run.lens.affordable_rows(20), 500))


def _is_poor(run: Run) -> bool:
    if run.diverged:
        return True
    passing = LOSSY_PASS if run.dataset.examples.is_reconstruction else PASS
    if not _score(run) < passing:  # a target that never varies has no score
        return False
    if run.experiment.training.loss in ("mae", "huber") and not run.dataset.examples.classes:
        # These losses let outliers go on purpose, so it is the typical row that counts.
        x, y = run.lens.sample(budget=4)
        typical = np.median(np.abs(y - np.median(y, axis=0)))
        return not np.median(np.abs(run.forward(x) - y)) < 0.1 * typical
    return True


def _overfitting(run: Run) -> Observation | None:
    seen = overfitting(run) if run.step >= FIRST_STEPS else None
    return seen if seen and _score(run, test=True) < min(_score(run) - OVERFIT_GAP, PASS) else None


def is_of_concern(run: Run, playing: bool = False) -> bool:
    """A quick look, with no trials. Only then is there any advice to give."""
    if run.dataset.is_empty:
        return False
    with np.errstate(all="ignore"):
        if not _is_poor(run):
            return _overfitting(run) is not None
        if _is_finished(run) or (run.step >= FIRST_STEPS and not playing):
            return True
        return any(each.weight < Weight.HINT for each in observe(run).values())


class SteadyConcern:
    """`is_of_concern` for every frame. While the run plays it looks now and then, and is slow to change."""

    INTERVAL = 0.25
    SHARE = 0.01  # of the time, at most
    PATIENCE = 3

    def __init__(self) -> None:
        self._subject: object = None
        self._moment: object = None
        self._due = 0.0
        self._doubts = 0
        self._answer = False

    def __call__(self, run: Run, playing: bool) -> bool:
        subject = (run.timeline, run.timeline.edits, _is_finished(run), playing)
        is_new = subject != self._subject
        is_due = time.perf_counter() > self._due if playing else run.step != self._moment
        if is_new or is_due:
            start = time.perf_counter()
            answer = is_of_concern(run, playing)
            self._doubts = 0 if answer == self._answer else self._doubts + 1
            if is_new or not playing or self._doubts >= self.PATIENCE:
                self._answer = answer
                self._doubts = 0
            self._subject = subject
            self._moment = run.step
            now = time.perf_counter()
            self._due = now + max(self.INTERVAL, (now - start) / self.SHARE)
        return self._answer


def advise(
    run: Run, insist: bool = False, progress: Callable[[float], object] = lambda share: None
) -> Generator[Advice]:
    """The advice; and then the same with more attempts, for whoever wants to see what else was possible.

    A run that is not over is judged by how a copy of it ends. `insist` runs the trials whatever they cost.
    """
    if not is_of_concern(run):
        yield Advice()
        return
    cost = cost_of(run.experiment, run.dataset)
    if cost > DEAREST_RUN and not insist:
        yield _observed_only(run)
        return
    ended = _ending_of(run)
    budget = max(BUDGET, RUNS_ON_REQUEST * cost) if insist else BUDGET
    with ThreadPoolExecutor(cores.count(), "nnviz_trials") as pool:
        try:
            with np.errstate(all="ignore"):
                is_poor = not ended.dataset.is_empty and _is_poor(ended)
                overfit = None if is_poor else _overfitting(ended)
            if is_poor:
                search = Search(Trials(ended, could_memorize(ended), budget, pool, progress))
                yield search.cure()
                yield search.try_the_rest()
            elif overfit and _overfitting(run):
                yield Search(Trials(ended, True, budget, pool, progress)).curb(overfit)
            else:
                yield Advice()
        finally:
            pool.shutdown(cancel_futures=True)


def first_advice(
    run: Run, insist: bool = False, progress: Callable[[float], object] = lambda share: None
) -> Advice:
    with contextlib.closing(advise(run, insist, progress)) as advice:
        return next(advice)


def _ending_of(run: Run) -> Run:
    copy = Run.from_state(run.state(), run.stop, run.dataset)
    with contextlib.suppress(Diverged):
        copy.seek(copy.timeline.end)
        if not (_is_finished(copy) or copy.dataset.is_empty):
            copy.advance(copy.experiment.training.steps, copy.unmet_goal())
        copy.keep_best()
    return copy


def _observed_only(run: Run) -> Advice:
    with np.errstate(all="ignore"):
        overfit = None if _is_poor(run) else _overfitting(run)
        seen = observe(run)
        score = _score(run)
    faults = [overfit] if overfit else [each for each in seen.values() if each.weight is Weight.CERTAIN]
    if faults:
        return Advice(tuple(Finding(each.name, each.message) for each in faults), can_try=True)
    if not _is_finished(run):
        return Advice()
    ending = f"The run ends at {Yardstick.of(run.dataset).phrase(score)}."
    message = " ".join([ending, *[each.message for each in seen.values()][:2]])
    if score >= POOR:
        return Advice(remark=message, can_try=True)
    code = "needs_more_steps" if "still_falling" in seen else "plateau"
    return Advice((Finding(code, message),), can_try=True)
