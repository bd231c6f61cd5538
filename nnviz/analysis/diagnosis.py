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
            if found := [finding for check in checks if (finding := check(evidence))]:
                return found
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
        is_new = (
            not isinstance(self._subject, tuple)
            or self._subject[0] is not run.timeline
            or self._subject[1:] != subject[1:]
        )
        is_due = time.perf_counter() - self._time > self.INTERVAL
        if is_new or (not playing and (run.step != self._step or self._doubts)) or (playing and is_due):
            found = diagnose(run)
            agrees = [f.code for f in found[:1]] == [f.code for f in self._shown[:1]]
            self._doubts = 0 if agrees else self._doubts + 1
            if is_new or not playing or self._doubts >= self.PATIENCE:
                self._shown = found
                self._doubts = 0
            self._subject = subject
            self._step = run.step
            self._time = time.perf_counter()
        return self._shown
