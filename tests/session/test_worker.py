import threading
import time
from types import SimpleNamespace

import pytest

import nnviz
from nnviz.kernel import library
from nnviz.kernel.buffers import Stop
from nnviz.session import clock, metrics, pace, playback, worker
from nnviz.session.commands import editing, playing
from nnviz.session.playback import Playback
from nnviz.session.session import Session
from nnviz.session.snapshot import Kernel, Patient
from nnviz.storage import opening
from tests.helpers import changed, trained


class Watched:
    def __init__(self, what):
        self.errors = []
        self._news = threading.Event()
        listener = worker.Listener(self._news.set, self.errors.append, lambda document: None)
        self.worker = worker.Worker(opening.load(what), listener)
        self.worker.start()

    def until(self, condition=lambda newest: newest.ready):
        """The first snapshot that meets the condition and reflects every command."""
        deadline = time.monotonic() + 120
        while self._news.wait(deadline - time.monotonic()) and time.monotonic() < deadline:
            self._news.clear()
            newest = self.worker.take()
            if newest and newest.serial == self.worker.serial and condition(newest):
                return newest
        raise AssertionError("The worker did not get there.")

    def send(self, command, *arguments):
        self.worker.send(lambda session: command(session, *arguments))


@pytest.fixture
def watch():
    started = []
    yield lambda what: started.append(Watched(what)) or started[-1]
    for each in started:
        each.worker.close()
        assert not each.errors


def test_a_snapshot_has_the_runs_own_figures(watch):
    app = watch("moons")
    app.send(playing.take_steps, 30)
    newest = app.until(lambda newest: newest.step == 30 and not newest.playing)
    run = trained(changed(newest.experiment, training__steps=30))
    expected = (run.data_loss(), run.score(), run.test_loss(), run.score(test=True), run.penalty(), True)
    assert newest.metrics[:6] == expected and len(set(expected)) == 6


def test_on_a_large_network_a_command_is_answered_before_the_dear_figures(watch, tmp_path):
    layers = [{"units": 200}, {"units": 200}, {"units": 1, "activation": "linear"}]
    changed("parabola", data__samples=2000, layers=layers).save(tmp_path / "large.toml")
    app = watch(str(tmp_path / "large.toml"))
    app.worker.ask({"step": lambda run: run.step, "slow": Patient(lambda run: run.step)})
    app.until(lambda newest: "slow" in newest.answers)

    app.send(editing.change, {"seed": 7})
    first = app.until()
    assert first.is_hurried and set(first.answers) == {"metrics", "step"} and not first.metrics.exact
    second = app.until()
    assert not second.is_hurried and second.answers["slow"] == 0
    assert second.metrics.loss == nnviz.Run(second.experiment).data_loss() != first.metrics.loss

    app.send(Session.set_view, {"page": "layers"})  # the figures still hold, so there is no need to hurry
    assert app.until().metrics is second.metrics


def test_a_command_cuts_a_patient_probe_short(watch, tmp_path):
    layers = [{"units": 200}, {"units": 200}, {"units": 1, "activation": "linear"}]
    changed("parabola", layers=layers).save(tmp_path / "large.toml")
    app = watch(str(tmp_path / "large.toml"))
    app.until()
    begun = threading.Event()

    def endless(run):
        while run.experiment.seed != 7:
            begun.set()
            run.data_loss()
        return "done"

    app.worker.ask({"slow": Patient(endless)})
    assert begun.wait(60)
    app.send(editing.change, {"seed": 7})
    assert app.until(lambda newest: not newest.is_hurried).answers["slow"] == "done"


def test_a_long_rewind_is_played_past_a_met_goal_and_can_be_changed_on_the_way(monkeypatch):
    monkeypatch.setattr(playback, "LONG_REPLAY", 0)
    document = opening.load("xor")
    session = Session(document, Stop())
    editing.change(session, {"training.stop_below": 0.05})
    run = session.run
    run.train(1500)
    playing.rewind(session, 1200)
    assert run.step == 0 and run.unmet_goal()
    session.playback.advance(run, 10)
    playing.step_back(session)
    assert (run.step, session.playback.chosen_step) == (10, 1199)
    session.playback.advance(run, 5000)
    straight = nnviz.Run(run.experiment)
    straight.train(1199)
    assert not session.playback.is_playing and (run.parameters == straight.parameters).all()

    playing.rewind(session, 600)
    playing.toggle(session)
    assert not session.playback.is_playing and run.timeline.end == 1500


def test_reused_figures_say_so_and_early_ones_are_soon_replaced(monkeypatch):
    monkeypatch.setattr(metrics, "PATIENCE", 1e9)
    layers = [{"units": 200}, {"units": 200}, {"units": 1, "activation": "linear"}]
    run = nnviz.Run(changed("parabola", layers=layers, optimizer__learning_rate=1e-3))
    meter = metrics.Meter()
    run.train(4)
    first = meter(run, playing=True)
    run.train(4)
    assert first.exact and meter(run, playing=True) == first._replace(exact=False)
    run.train(1)
    assert meter(run, playing=True).loss == run.data_loss() != first.loss


def test_figures_from_a_sample_say_so():
    run = nnviz.Run(changed("parabola", data__samples=20_000))
    assert not metrics.measure(run, playing=True).exact
    assert metrics.measure(run, playing=False).loss == run.data_loss()


def test_a_failing_probe_loses_only_its_own_answer_and_is_reported_once(watch):
    app = watch("xor")
    app.worker.ask({"broken": lambda run: 1 / 0, "step": lambda run: run.step})
    for step in (5, 10):
        app.send(playing.take_steps, 5)
        newest = app.until(lambda newest, step=step: newest.step == step)
        assert newest.answers["step"] == step and "broken" not in newest.answers
    assert [type(error) for error in app.errors] == [ZeroDivisionError]
    app.errors.clear()


def test_a_failed_compile_says_so_and_play_tries_again(watch, monkeypatch):
    load = library.load
    load()

    def fail(compiling, stop):
        compiling()
        raise nnviz.Error("The training kernel did not compile.")

    monkeypatch.setattr(library, "load", fail)
    app = watch("xor")
    app.until(lambda newest: newest.kernel is Kernel.FAILED)
    app.send(playing.toggle)
    app.until(lambda newest: newest.kernel is Kernel.FAILED and not newest.playing)
    assert len(app.errors) == 2
    app.errors.clear()
    monkeypatch.setattr(library, "load", load)
    app.send(playing.take_steps, 3)
    assert app.until(lambda newest: newest.step == 3).ready


def test_a_command_interrupts_a_long_step(watch, monkeypatch):
    """The step would take minutes, so it cannot end by itself before the command is answered."""
    began = threading.Event()
    advance = Playback.advance
    monkeypatch.setattr(Playback, "advance", lambda *arguments: began.set() or advance(*arguments))
    app = watch("parabola")
    layers = [{"units": 1024}] * 5 + [{"units": 1}]
    app.send(editing.change, {"layers": layers, "data.samples": 1_000_000})
    app.until()
    app.send(playing.toggle)
    assert began.wait(60)
    app.send(playing.pause)
    assert app.until(lambda newest: not newest.playing).step == 0


def test_a_waiting_command_gives_way_to_a_newer_one_with_its_key():
    done = []
    idle = worker.Worker(opening.load("xor"), worker.Listener(print, print, print))
    for name, key in (("a", "drag"), ("b", "drag"), ("c", None), ("d", None), ("e", "drag")):
        idle.send(lambda session, name=name: done.append(name), key)
    idle.wait_for(playing.pause)
    idle.close()
    assert done == ["b", "c", "d", "e"]


class Computer:
    """Clocks that move only as the run works. The thread's clock ticks as coarsely as is asked."""

    SECONDS_PER_COST = 2.5e-10

    def __init__(self, tick):
        self.wall = 1.0
        self.worked = 0.0
        self.tick = tick

    def work(self, seconds):
        self.worked += seconds
        self.wall += seconds

    def thread_time(self):
        return self.worked // self.tick * self.tick


@pytest.mark.parametrize("tick", [1e-9, 1 / 64])
def test_the_pace_holds_on_a_coarse_clock(tick, monkeypatch):
    computer = Computer(tick)
    clocks = SimpleNamespace(perf_counter=lambda: computer.wall, thread_time=computer.thread_time)
    monkeypatch.setattr(clock, "time", clocks)
    monkeypatch.setattr(worker, "time", clocks)
    advance = Playback.advance

    def timed(playback, run, steps):
        start = run.step
        advance(playback, run, steps)
        computer.work(50e-6 + (run.step - start) * run.step_cost * Computer.SECONDS_PER_COST)
        computer.wall += 0.002  # waiting for the window to let go of the interpreter

    monkeypatch.setattr(Playback, "advance", timed)
    paced = worker.Worker(opening.load("spiral"), worker.Listener(print, print, print))
    paced._kernel = Kernel.READY
    session = paced._session

    def seconds_to_play():
        playing.reset(session)
        paced._play(after_commands=True)
        playing.toggle(session)
        began = computer.wall
        while session.playback.is_playing:
            paced._stale = False
            computer.wall += paced._delay()
            paced._play(after_commands=False)
            computer.work(0.0013)  # the snapshot
        return computer.wall - began

    assert [seconds_to_play() for _ in range(4)] == pytest.approx([pace.SECONDS] * 4, abs=0.5)
    playing.set_speed(session, pace.UNLIMITED)
    editing.change(session, {"training.steps": 60_000})
    seconds_to_play()
    assert paced._seconds_per_cost == pytest.approx(Computer.SECONDS_PER_COST, rel=0.3)
