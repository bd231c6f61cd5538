"""What counts as working: a change must do it over several seeds, and then on the user's own run."""

import math
from statistics import fmean, median_low
from typing import NamedTuple

from nnviz.analysis.advice import wording
from nnviz.analysis.advice.changes import Change
from nnviz.analysis.advice.observations import Observations, Weight, observe
from nnviz.analysis.advice.trials import Trials, cost_of
from nnviz.analysis.advice.wording import Finding
from nnviz.analysis.yardstick import PASS
from nnviz.experiment import Experiment
from nnviz.training.timeline import only_trains_longer

# In the units of `Plan.cost`. Cheaper runs get more seeds, so that fewer changes pass by luck.
CHEAP_RUN = 4e7
TINY_RUN = 6e6
RELIABLE = 0.7  # the share of seeds that a cure must pass
GAIN = 0.05  # the least rise in score that is worth a word


class Candidate(NamedTuple):
    changes: tuple[Change, ...]
    experiment: Experiment


class Judge:
    def __init__(self, trials: Trials) -> None:
        run = trials.run
        self.trials = trials
        self.run = run
        self.yardstick = trials.yardstick
        self.design = run.experiment
        self.seen: Observations = observe(run)
        self.score = -math.inf if run.diverged else self.yardstick.score(run, run.dataset.train)
        self.cost = cost_of(self.design, run.dataset)
        self.seeds = 20 if self.cost < TINY_RUN else 10 if self.cost < CHEAP_RUN else 5

    def scores(self, experiment: Experiment, seeds: int) -> list[float]:
        return [result.score for result in self.trials.over_seeds(experiment, seeds)]

    def gain(self, score: float, before: float) -> float:
        """Below guessing, one score is as useless as another."""
        floor = self.yardstick.guessing
        return max(score, floor) - max(before, floor)

    def real_score(self, candidate: Candidate) -> float:
        is_live = only_trains_longer(self.design, candidate.experiment) and not self.run.diverged
        return self.trials.for_real(candidate.experiment, is_live)

    def finding(self, candidate: Candidate, outcome: str) -> Finding:
        code, message = wording.cause_of(candidate.changes, self.seen)
        return Finding(code, message, candidate.experiment, wording.action_of(candidate.changes), outcome)

    def if_it_cures(self, candidate: Candidate) -> Finding | None:
        if not self.trials.can_afford(candidate.experiment, self.seeds):
            return None
        # A few seeds first, since most pretenders fail those.
        if sum(score >= PASS for score in self.scores(candidate.experiment, 3)) < 2:
            return None
        passed = sum(score >= PASS for score in self.scores(candidate.experiment, self.seeds))
        if passed < RELIABLE * self.seeds:
            return None
        real = self.real_score(candidate)
        if real < PASS or self.gain(real, self.score) < GAIN / 2:
            return None
        before = sum(score >= PASS for score in self.scores(self.design, self.seeds))
        if not candidate.changes[0].paths:  # starting again is being compared with the run itself
            return self.finding(candidate, f"From a fresh start, {passed} of {self.seeds} seeds pass.")
        if passed <= before:
            return None
        return self.finding(
            candidate, wording.passes(candidate.changes, passed, before, self.seeds, self.yardstick)
        )

    def helps(self, candidate: Candidate, least: float) -> bool:
        """Seed for seed."""
        if not self.trials.can_afford(candidate.experiment, self.seeds):
            return False
        after = self.scores(candidate.experiment, self.seeds)
        before = self.scores(self.design, self.seeds)
        # The first was picked for its score, so it is no evidence.
        gains = [self.gain(*pair) for pair in zip(after[1:], before[1:], strict=True)]
        return fmean(gains) >= least and sum(gain > 0 for gain in gains) >= RELIABLE * len(gains)

    def if_it_helps(self, candidate: Candidate, least: float) -> Finding | None:
        """In trials, and then for real. So each fix raises the score, and advice cannot loop."""
        if not self.helps(candidate, least):
            return None
        after = self.scores(candidate.experiment, self.seeds)
        before = self.scores(self.design, self.seeds)
        trades_training_score = all(change.code == "overfitting" for change in candidate.changes)
        if not trades_training_score and self.gain(self.real_score(candidate), self.score) < least / 2:
            return None
        outcome = wording.improves(
            candidate.changes, median_low(after), median_low(before), self.seeds, self.yardstick
        )
        return self.finding(candidate, outcome)

    def mean_score(self, candidate: Candidate) -> float:
        if not self.trials.can_afford(candidate.experiment, self.seeds):
            return self.yardstick.guessing
        return fmean(
            max(score, self.yardstick.guessing) for score in self.scores(candidate.experiment, self.seeds)
        )

    def if_it_mends(self, candidate: Candidate) -> Finding | None:
        """A certain fault needs no held-out rows to prove it, so here the training score will do."""
        faults = {name for name, each in self.seen.items() if each.weight is Weight.CERTAIN}
        if len(candidate.changes) > 1 or not faults & set(candidate.changes[0].answers):
            return None
        real = self.real_score(candidate)
        has_stopped_diverging = self.run.diverged and real > self.yardstick.guessing - 2 * GAIN
        if self.gain(real, self.score) < GAIN and not has_stopped_diverging:
            return None
        outcome = f"With {candidate.changes[0].having}, this seed reaches {self.yardstick.phrase(real)}."
        return self.finding(candidate, outcome)
