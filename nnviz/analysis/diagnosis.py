"""Why a network is not learning."""

import time

import numpy as np

from nnviz.analysis import findings
from nnviz.analysis.evidence import Evidence
from nnviz.analysis.findings import Finding
from nnviz.training.run import Run

# Each of these would set off the checks after it too, so it is reported without them.
_ROOT_CAUSES = (findings.single_softmax, findings.over_regularized, findings.symmetric_units)
_CAUSES = (
    findings.dead_output,
    findings.dead_units,
    findings.unreachable_targets,
    findings.no_nonlinearity,
    findings.vanishing_gradients,
    findings.unscaled_inputs,
)
# These fit nearly any poor run, so they wait until nothing more definite does.
_LAST_RESORTS = (
    (findings.spent_schedule,),
    (findings.too_few_units, findings.rate_too_low),
    (findings.plateau,),
)


def diagnose(run: Run) -> list[Finding]:
    """The findings, the most basic cause first. A run that is learning well has none."""
    with np.errstate(all="ignore"):
        evidence = Evidence(run)
        if run.diverged:
            return findings.divergence(evidence)
        groups = [*zip(_ROOT_CAUSES), _CAUSES, *_LAST_RESORTS] if evidence.is_poor else []
        for checks in (*groups, [findings.overfitting]):
            results = [check(evidence) for check in checks]
            if any(results):
                return [finding for finding in results if finding]
    return []


class SteadyDiagnosis:
    """Diagnosis for a run in motion: a finding must hold for a while to come, and fail for a while to go."""

    INTERVAL = 0.3
    PATIENCE = 3

    def __init__(self) -> None:
        self._subject: object = None
        self._shown: list[Finding] = []
        self._step = -1
        self._time = 0.0
        self._doubts = 0

    def __call__(self, run: Run, playing: bool) -> list[Finding]:
        subject = (run.timeline, len(run.timeline.events), run.experiment, run.diverged)
        is_new = subject != self._subject
        if playing:
            is_due = time.perf_counter() - self._time > self.INTERVAL
        else:
            is_due = run.step != self._step or self._doubts > 0
        if is_new or is_due:
            found = diagnose(run)
            agrees = [each.code for each in found[:1]] == [each.code for each in self._shown[:1]]
            self._doubts = 0 if agrees else self._doubts + 1
            if is_new or not playing or self._doubts >= self.PATIENCE:
                self._shown = found
                self._doubts = 0
            self._subject = subject
            self._step = run.step
            self._time = time.perf_counter()
        return self._shown
