"""Whether the run is playing, how fast, and where it will pause."""

from nnviz import limits
from nnviz.errors import Diverged
from nnviz.session import pace
from nnviz.training.run import Run

LONG_REPLAY = 1e9  # in the units of `Plan.cost`: about a quarter of a second


class Playback:
    def __init__(self) -> None:
        self.speed = pace.AUTOMATIC
        self.instant = False  # every edit shows the finished run
        self.until: int | None = None  # where to pause; None while paused
        self.flat_out = False  # get there at full speed, whatever the speed setting
        self._is_counting = False  # `until` is a number of steps that the user asked for
        self._is_replaying = False  # on the way from a checkpoint to the step that was chosen
        self.single_step: int | None = None  # where a step that was taken by itself has led

    @property
    def is_playing(self) -> bool:
        return self.until is not None

    @property
    def chosen_step(self) -> int | None:
        """Where a long rewind is going, while it lasts."""
        return self.until if self._is_replaying else None

    def _head_for(self, step: int, flat_out: bool, is_counting: bool = False) -> None:
        self.until = step
        self.single_step = None
        self.flat_out = flat_out
        self._is_counting = is_counting
        self._is_replaying = False

    def pause(self) -> None:
        self.until = None

    def play(self, run: Run) -> None:
        """Play to the recipe's last step; from there, play on without end."""
        last = run.experiment.last_step
        self._head_for(last if run.step < last else limits.STEPS, flat_out=False)

    def finish(self, run: Run) -> None:
        self._head_for(max(run.experiment.last_step, run.step), flat_out=True)

    def take_steps(self, run: Run, count: int) -> None:
        start = self.until if self.until is not None and self.flat_out else run.step
        self._head_for(start + count, flat_out=True, is_counting=True)
        self.single_step = start + 1 if count == 1 else None

    def seek(self, run: Run, step: int) -> None:
        self.pause()
        run.seek(min(max(step, 0), run.timeline.end))

    def rewind(self, run: Run, step: int) -> None:
        """`seek`, except that a long replay is played, so that it can be seen and interrupted."""
        step = min(max(step, 0), run.timeline.end)
        start = max(run.timeline.nearest(step).step, run.step if run.step <= step else 0)
        if (step - start) * run.step_cost <= LONG_REPLAY:
            self.seek(run, step)
            return
        self.seek(run, start)
        self._head_for(step, flat_out=True, is_counting=True)
        self._is_replaying = True

    def follow_new_run(self, run: Run) -> None:
        """The run has started again. One that was playing plays on."""
        was_playing = self.is_playing and not self.flat_out
        self.pause()
        if self.instant:
            self.finish(run)
        elif was_playing:
            self.play(run)

    def follow_new_last_step(self, run: Run) -> None:
        last = run.experiment.last_step
        if self.instant:
            self.seek(run, last)
            self.finish(run)
        elif self.is_playing and not self._is_counting:
            self.until = last if run.step < last else None

    def rate(self, run: Run) -> float:
        """In steps a second."""
        if self.flat_out:
            return pace.UNLIMITED
        return pace.rate(self.speed, run.step, run.experiment.last_step)

    def advance(self, run: Run, steps: int) -> None:
        """Take up to that many steps, in one call of the kernel."""
        until = self.until or 0
        if run.dataset.is_empty and run.step == run.timeline.end:
            self.pause()
            return
        goal = None if self._is_replaying else run.unmet_goal()
        try:
            has_met_goal = run.advance(min(run.step + steps, until), goal, call_cost=1e30)
        except Diverged:
            self.pause()
            return
        if has_met_goal or run.step >= until:
            self.pause()
            if not self._is_counting and (has_met_goal or run.step == run.experiment.last_step):
                run.keep_best()
