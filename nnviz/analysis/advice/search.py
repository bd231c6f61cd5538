"""From a poor run to the smallest change that cures it over several seeds."""

import contextlib
from collections.abc import Iterator, Sequence
from statistics import fmean, median_low

from nnviz.analysis.advice import changes as catalogue
from nnviz.analysis.advice import wording
from nnviz.analysis.advice.changes import Change
from nnviz.analysis.advice.judge import GAIN, TINY_RUN, Candidate, Judge
from nnviz.analysis.advice.observations import Observation, Weight
from nnviz.analysis.advice.trials import Result, Trials, cost_of
from nnviz.analysis.advice.wording import Advice, Attempt, Finding
from nnviz.analysis.yardstick import PASS, POOR
from nnviz.errors import Error
from nnviz.experiment import Experiment

USUALLY = 0.5
POSSIBLE = 0.15  # if this share of other seeds passes, the design can do it
BIG_GAIN = 0.15  # a step this large is offered even though it does not pass


class Search:
    def __init__(self, trials: Trials) -> None:
        self.trials = trials
        self.judge = Judge(trials)
        self.run = trials.run
        self.yardstick = trials.yardstick
        self.design = self.run.experiment
        self.seen = self.judge.seen
        self.seeds = self.judge.seeds
        self.tried: list[tuple[Candidate, Result]] = []  # in order, from the run's own seed
        self.singles = self._candidates(Candidate((), self.design))
        self.advice = Advice()

    # What to try

    def _candidates(self, base: Candidate) -> list[Candidate]:
        """With one more change each. Those that answer an observation come first."""
        changes = catalogue.for_learning(base.experiment, self.run.dataset, self.run.step)
        if self.run.timeline.events and not base.changes:
            changes.insert(0, catalogue.starting_again())
        if self.trials.holds_out:
            changes += catalogue.against_overfitting(base.experiment)
        used = {change.key for change in base.changes}
        candidates = []
        for change in sorted(changes, key=self._priority):
            if change.key not in used:
                with contextlib.suppress(Error):  # it may be past a limit
                    experiment = base.experiment.changed(change.paths)
                    cost_of(experiment, self.run.dataset)  # or not fit the data
                    ordered = sorted((*base.changes, change), key=self._priority)
                    candidates.append(Candidate(tuple(ordered), experiment))
        return candidates

    def _priority(self, change: Change) -> int:
        answered = [rank for rank, name in enumerate(self.seen) if name in change.answers]
        return min(answered, default=len(self.seen))

    def _rounds(self, candidates: list[Candidate], base: Candidate) -> Iterator[list[Candidate]]:
        """The likely ones, the other small ones, and then the dear ones a few at a time."""
        likely: list[Candidate] = []
        small: list[Candidate] = []
        large: list[Candidate] = []
        for candidate in candidates:
            (change,) = (each for each in candidate.changes if each not in base.changes)
            if change.is_large:
                large.append(candidate)
            else:
                (likely if self._priority(change) < len(self.seen) else small).append(candidate)
        large.sort(key=lambda candidate: cost_of(candidate.experiment, self.run.dataset))
        yield from (likely, small, large[:3], large[3:])

    def _screen(self, candidates: Sequence[Candidate]) -> list[tuple[Candidate, Result]]:
        """Each from the run's own seed, as far as the budget would then allow the others too."""
        affordable = [each for each in candidates if self.trials.can_afford(each.experiment, self.seeds + 3)]
        results = self.trials.results([(each.experiment, 0) for each in affordable])
        screened = list(zip(affordable, results, strict=True))
        self.tried += screened
        return screened

    # The search

    def cure(self) -> Advice:
        luck, odds = self._luck()
        findings = [luck] if luck else []
        if odds < USUALLY:  # then the design could be better, whatever the luck
            found = self._one_change() or (None if luck else self._two_changes() or self._improvement())
            findings += [self._explained(found)] if found else []
        remark = ""
        if not findings:
            findings, remark = self._nothing_helps()
        self.advice = Advice(tuple(self._with_certain_faults(findings)), remark, (), self.trials.holds_out)
        return self._with_attempts()

    def _luck(self) -> tuple[Finding | None, float]:
        """Whether other seeds do it with the design as it is; and the share of them that do."""
        count = 51 if self.judge.cost < TINY_RUN else self.seeds
        own, *others = self.judge.scores(self.design, count)
        passing = [turn for turn, score in enumerate(others, start=1) if score >= PASS]
        odds = len(passing) / len(others)
        if len(passing) < 2 or odds < POSSIBLE or (self.run.timeline.events and own >= PASS):
            return None, 0
        longer = [each for each in self.singles if each.changes[0].code == "needs_more_steps"][:1]
        if odds < USUALLY and longer and self.judge.scores(longer[0].experiment, 1)[0] >= PASS:
            return None, 0  # it is slow, not stuck
        for turn in sorted(passing, key=lambda turn: -others[turn - 1])[:3]:
            fix = self.design.changed({"seed": self.trials.seed(turn)})
            real = self.trials.for_real(fix)
            if real >= PASS and self.judge.gain(real, self.judge.score) >= GAIN:
                message = wording.unlucky(len(passing), len(others), self.seen, self.yardstick)
                outcome = f"Seed {fix.seed} reaches {self.yardstick.phrase(real)}."
                return Finding("unlucky_start", message, fix, "Use another seed", outcome), odds
        return None, 0

    def _explained(self, finding: Finding) -> Finding:
        """A cure need not say what was wrong. A certain fault does, or a single change that helps."""
        faults = [each for each in self.seen.values() if each.weight is Weight.CERTAIN]
        is_vague = finding.code == "plateau"
        if faults and finding.code not in [each.name for each in faults]:
            fault = faults[0]
            code = fault.name if is_vague or fault.name != "diverged" else finding.code
            return finding._replace(code=code, message=f"{fault.message} {finding.message}")
        if is_vague and not faults:
            singles = [(each, result) for each, result in self.tried if len(each.changes) == 1]
            telling = [
                pair for pair in singles if wording.cause_of(pair[0].changes, self.seen)[0] != "plateau"
            ]
            for candidate, result in sorted(telling, key=lambda pair: -pair[1].score)[:1]:
                if self.judge.gain(result.score, self.judge.score) >= BIG_GAIN and self.judge.helps(
                    candidate, BIG_GAIN
                ):
                    code, message = wording.cause_of(candidate.changes, self.seen)
                    return finding._replace(code=code, message=message)
        return finding

    def _first_cure(self, base: Candidate, candidates: list[Candidate]) -> Finding | None:
        for group in self._rounds(candidates, base):
            passing = [candidate for candidate, result in self._screen(group) if result.score >= PASS]
            for candidate in passing[:4]:
                finding = self.judge.if_it_cures(candidate)
                if finding:
                    return finding
        return None

    def _one_change(self) -> Finding | None:
        return self._first_cure(Candidate((), self.design), self.singles)

    def _suggested(self) -> Candidate:
        change = catalogue.suggested_design(self.design, self.run.dataset)
        suggested = Candidate((change,), self.design.changed(change.paths))
        # If one change leads there, that says more.
        return next((each for each in self.singles if each.experiment == suggested.experiment), suggested)

    def _two_changes(self) -> Finding | None:
        """Each builds on a single change that put a certain fault right, or that did best."""
        singles = list(self.tried)
        self._screen([self._suggested()])
        own = self.judge.scores(self.design, 1)[0]
        certain = [name for name, each in self.seen.items() if each.weight is Weight.CERTAIN]
        if not certain and all(self.judge.gain(result.score, own) < GAIN for _, result in self.tried):
            return None
        ranked = [candidate for candidate, _ in sorted(singles, key=lambda pair: -pair[1].score)]
        needed = [each for name in certain for each in ranked if name in each.changes[0].answers]
        bases = {each.changes[0].key: each for each in reversed([*needed[:1], *ranked])}
        for base in list(dict.fromkeys(each.changes[0].key for each in [*needed[:1], *ranked]))[:2]:
            finding = self._first_cure(bases[base], self._candidates(bases[base]))
            if finding:
                return finding
        return None

    def _improvement(self) -> Finding | None:
        """Nothing passes: the data may be noisy, or more than two things wrong."""
        own = self.judge.scores(self.design, 1)[0]
        suggested = self._suggested()
        self.trials.budget += (self.seeds + 1) * cost_of(suggested.experiment, self.run.dataset)
        promising = [
            candidate
            for candidate, result in sorted(self.tried, key=lambda pair: -pair[1].score)
            if candidate.changes[0].key != "design" and self.judge.gain(result.score, own) >= GAIN / 2
        ]
        singles = [each for each in promising if len(each.changes) == 1]
        observed = [each for each in singles if self._priority(each.changes[0]) < len(self.seen)]
        finalists = [*observed[:1], *singles[:2], *promising[:2]]
        means = [self.judge.mean_score(each) for each in finalists]
        can_pass = self.judge.scores(suggested.experiment, 1)[0] >= PASS
        # Of those that are about as good as the best, the first, which is the simplest.
        for candidate, mean in zip(finalists, means, strict=True):
            finding = (
                self.judge.if_it_helps(candidate, BIG_GAIN if can_pass else GAIN)
                if mean > max(means) - GAIN
                else None
            )
            if finding:
                return finding
        return (self.judge.if_it_cures(suggested) if can_pass else None) or self.judge.if_it_helps(
            suggested, GAIN
        )

    def _nothing_helps(self) -> tuple[list[Finding], str]:
        """The findings, or else a remark."""
        for candidate, _ in self.tried:
            finding = self.judge.if_it_mends(candidate)
            if finding:
                return [finding], ""
        tried = wording.what_was_tried([each.changes[0].key for each, _ in self.tried], len(self.tried))
        if self.run.diverged:
            return [Finding("diverged", f"{self.seen['diverged'].message} Nothing cured it. {tried}")], ""
        guessing = self.yardstick.guessing
        best = max(self.tried, key=lambda pair: pair[1].score, default=None)
        rivals = [self.design, best[0].experiment] if best else [self.design]
        if all(median_low(self.judge.scores(each, self.seeds)) < guessing + 2 * GAIN for each in rivals):
            message = (
                f"Nothing that was tried beats guessing, so the inputs may not reveal the target. {tried}"
            )
            return [Finding("no_signal", message)], ""
        score = self.yardstick.phrase(self.judge.score)
        sentence = f"The run ends at {score}, and nothing that was tried did clearly better."
        if self.judge.score < POOR and not self.trials.holds_out:
            return [Finding("plateau", f"{sentence} {tried}")], ""
        return [], f"{sentence} {tried}"

    def _with_certain_faults(self, findings: list[Finding]) -> list[Finding]:
        """They are true whatever the trials say, so they are reported too."""
        codes = {finding.code for finding in findings}
        for each in self.seen.values():
            if each.weight is Weight.CERTAIN and each.name not in codes:
                is_cured_too = each.name == "diverged" and bool(findings)
                cured = findings[0] if is_cured_too else Finding("", "")
                findings.append(cured._replace(code=each.name, message=each.message))
        return findings

    def try_the_rest(self) -> Advice:
        done = {candidate.experiment for candidate, _ in self.tried}
        self._screen([each for each in (*self.singles, self._suggested()) if each.experiment not in done])
        return self._with_attempts()

    def _with_attempts(self) -> Advice:
        own = self.trials.over_seeds(self.design, 1)[0]
        attempts = [
            Attempt(wording.action_of(each.changes), each.experiment, result.score, result.picture)
            for each, result in self.tried
        ]
        attempts.sort(key=lambda attempt: -attempt.score)
        return self.advice._replace(
            attempts=(Attempt("As it is", self.design, own.score, own.picture), *attempts)
        )

    def curb(self, overfit: Observation) -> Advice:
        """Accuracy can hide overfitting, so here it is the loss on the held-out rows that decides."""

        def averages(experiment: Experiment) -> Result:
            results = self.trials.over_seeds(experiment, self.seeds)
            return Result(fmean(each.score for each in results), fmean(each.loss for each in results))

        changes = catalogue.against_overfitting(self.design)
        screened = self._screen(
            [Candidate((change,), self.design.changed(change.paths)) for change in changes]
        )
        before = averages(self.design)
        rivals = [
            (each, averages(each.experiment))
            for each, _ in screened
            if self.trials.can_afford(each.experiment, self.seeds)
        ]
        better = [
            (each, after)
            for each, after in rivals
            if after.loss < 0.8 * before.loss and after.score >= before.score
        ]
        if better:
            candidate, after = min(better, key=lambda pair: pair[1].loss)
            (change,) = candidate.changes
            outcome = wording.generalizes(change, after.loss, before.loss, self.seeds)
            finding = Finding("overfitting", overfit.message, candidate.experiment, change.action, outcome)
            self.advice = Advice((finding,), held_out=True)
        else:
            test_score = self.yardstick.score(self.run, self.run.dataset.held_out_tables)
            remark = wording.unhelped_gap(self.judge.score, test_score, self.yardstick)
            self.advice = Advice(remark=remark, held_out=True)
        return self._with_attempts()
