"""What the trials found, in sentences."""

from collections.abc import Sequence
from typing import NamedTuple

from nnviz.analysis.advice.changes import Change
from nnviz.analysis.advice.observations import Observations, Weight
from nnviz.analysis.probes import Guesses
from nnviz.analysis.yardstick import PASS, Yardstick
from nnviz.experiment import Experiment
from nnviz.training.state import Fit

# These observations are only circumstances. The others are findings in their own right.
CIRCUMSTANCES = ("collapse", "bouncing", "spent_schedule", "still_falling")

_SUBJECTS = {
    "ending": "the output",
    "balance": "balancing",
    "shuffle": "shuffling",
    "scale": "scaling",
    "features": "the features",
    "penalty": "the penalty",
    "dropout": "dropout",
    "clip": "clipping",
    "schedule": "the schedule",
    "rate": "the rate",
    "init": "the first weights",
    "bias_init": "the biases",
    "bias": "the biases",
    "activation": "the activation",
    "batch": "the batch",
    "frozen": "thawing",
    "norm": "batch norm",
    "skips": "skips",
    "warmup": "the warm-up",
    "steps": "the steps",
    "width": "the width",
    "depth": "the depth",
    "design": "the suggested design",
}


class Finding(NamedTuple):
    code: str
    message: str
    fix: Experiment | None = None
    action: str = ""  # the fix in a few words, for a button
    outcome: str = ""  # what the fix achieved when it was tried


class Attempt(NamedTuple):
    """One thing that was tried, from the run's own seed."""

    action: str
    experiment: Experiment
    score: float
    picture: Fit | Guesses | None  # None if it diverged


class Advice(NamedTuple):
    findings: tuple[Finding, ...] = ()
    remark: str = ""  # for a modest score that is nobody's fault
    attempts: tuple[Attempt, ...] = ()  # the first is the design as it is
    held_out: bool = False  # their scores are on training rows that they did not train on
    can_try: bool = False  # the trials were left out, because they would take long


def _lower_first(text: str) -> str:
    return text[0].lower() + text[1:]


def action_of(changes: Sequence[Change]) -> str:
    return " and ".join([changes[0].action, *(_lower_first(change.action) for change in changes[1:])])


def _having(changes: Sequence[Change]) -> str:
    return " and ".join(change.having for change in changes)


def cause_of(changes: Sequence[Change], seen: Observations) -> tuple[str, str]:
    """The finding's code and message, given the changes that worked."""
    codes = []
    sentences = []
    for change in changes:
        answered = [each for each in seen.values() if each.name in change.answers]
        if len(changes) > 1:  # there is no room for mere hints
            answered = [each for each in answered if each.weight < Weight.HINT or each.name == change.code]
        finding = next((each for each in answered if each.name not in CIRCUMSTANCES), None)
        codes.append(finding.name if finding else change.code)
        shown = finding or next(iter(answered), None)
        if shown:
            sentences.append(shown.message)
        # A dead unit or a blow-up is what happened. The change that put it right says why.
        is_symptom = finding is not None and finding.name in ("diverged", "dead_units", "dead_output")
        if not finding or (is_symptom and change.key not in ("ending", "activation")):
            sentences.append(change.because)
    code = next((code for code in codes if code != "plateau"), "plateau")
    return code, " ".join(dict.fromkeys(sentences))


def passes(changes: Sequence[Change], passed: int, before: int, seeds: int, yardstick: Yardstick) -> str:
    tried = f"With {_having(changes)}, {passed} of {seeds} seeds reach {yardstick.phrase(PASS)}"
    return f"{tried}; without that, {before or 'none'} did."


def improves(changes: Sequence[Change], score: float, before: float, seeds: int, yardstick: Yardstick) -> str:
    tried = f"With {_having(changes)}, the median of {seeds} seeds is {yardstick.phrase(score)}"
    if before == float("-inf"):
        return f"{tried}; without that, they diverge."
    return f"{tried}; without that, {yardstick.text(before)}."


def generalizes(change: Change, loss: float, before: float, seeds: int) -> str:
    tried = f"With {change.having}, the loss on held-out rows averages {loss:.2g} over {seeds} seeds"
    return f"{tried}; without that, {before:.2g}."


def unhelped_gap(score: float, test_score: float, yardstick: Yardstick) -> str:
    return (
        f"The training rows reach {yardstick.phrase(score)}, but the held-out rows only "
        f"{yardstick.text(test_score)}. A penalty or fewer steps did not help."
    )


def unlucky(passed: int, others: int, seen: Observations, yardstick: Yardstick) -> str:
    odds = f"This start was unlucky: {passed} of {others} other seeds reach {yardstick.phrase(PASS)}."
    symptoms = [
        seen[name].message for name in ("diverged", "dead_output", "dead_units", "collapse") if name in seen
    ]
    return " ".join([odds, *symptoms[:1]])


def what_was_tried(keys: Sequence[str], count: int) -> str:
    subjects = list(dict.fromkeys(_SUBJECTS[key] for key in keys if key in _SUBJECTS))
    return f"{count} changes were tried: {', '.join(subjects)}."
