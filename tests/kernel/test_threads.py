"""The number of threads changes the speed, and nothing else."""

import os
import threading

import numpy as np
import pytest

import nnviz
from nnviz import cores
from nnviz.errors import Cancelled
from nnviz.experiment import choices
from nnviz.kernel import plan, team, trainer


@pytest.fixture
def with_cores(monkeypatch):
    """Pretends to have so many, and shares even the smallest layer among them."""
    for module, name, value in (
        (plan, "LEAST_PART", 1),
        (trainer, "THREAD_COST", 1),
        (trainer, "CALL_COST", 0),
        (team, "FIRST_TRIAL", -1),
    ):
        monkeypatch.setattr(module, name, value)
    monkeypatch.delenv("NNVIZ_THREADS", raising=False)
    plan.part_sizes.cache_clear()
    yield lambda count: monkeypatch.setattr(os, "process_cpu_count", lambda: count)
    plan.part_sizes.cache_clear()


def random_run(seed):
    random = np.random.default_rng(seed)

    def one_of(*options):
        return options[random.integers(len(options))]

    picture = (one_of(1, 3), *random.integers(6, 12, 2)) if seed % 2 else None
    layers = []
    for _ in range(random.integers(1, 3) if picture else 0):
        conv = {"kind": "conv", "units": one_of(5, 9, 18, 33), "size": one_of(1, 3, 5)}
        layers.append(conv | {"pool": one_of("none", "max", "average"), "norm": one_of("none", "batch")})
        if random.random() < 0.4:
            layers.append(conv | {"residual": True})
    for _ in range(random.integers(0 if picture else 1, 3)):
        dense = {"units": one_of(17, 33, 48, 65, 130), "norm": one_of("none", "none", "batch", "layer")}
        layers += [dense, dense | {"residual": True}][: one_of(1, 2)]
    if seed % 6 == 0:  # a plain stack, whose units may lie along the lanes
        layers = [{"units": one_of(17, 65, 130)} for _ in range(2)]
    for layer in layers:
        layer |= {
            "activation": one_of("relu", "tanh"),
            "dropout": one_of(0, 0.3),
            "frozen": random.random() < 0.2,
        }
    outputs = one_of(3, 17, 40)
    experiment = nnviz.Experiment.from_dict(
        {
            "seed": seed,
            "layers": [*layers, {"units": outputs, "activation": one_of("linear", "softmax")}],
            "training": {"batch_size": one_of(3, 21, 40), "l2": 0.01, "clip_norm": one_of(None, 0.5)},
            "optimizer": {"kind": one_of(*choices.OPTIMIZERS), "learning_rate": 0.01},
        }
    )
    return nnviz.Run(experiment, random.normal(size=(60, *(picture or [7]))), random.random((60, outputs)))


@pytest.mark.parametrize("seed", range(36))
def test_any_number_of_threads_gives_the_same_bits(with_cores, monkeypatch, seed):
    def trained():
        run = random_run(seed)
        run.train(5)
        state = run.state()
        return state.timeline.checkpoints[-1].state.buffers.tobytes(), state.history.points.tobytes()

    with_cores(1)
    with monkeypatch.context() as undivided:
        undivided.setattr(plan, "CACHED_UNITS", 10_000)
        whole = trained()
    plan.part_sizes.cache_clear()
    for count in (1, 2, 3):
        with_cores(count)
        assert trained() == whole


def helpers_during(work, monkeypatch):
    started = []
    start = threading.Thread.start
    monkeypatch.setattr(
        threading.Thread, "start", lambda thread: (started.append(thread.name), start(thread))
    )
    work()
    return started.count("nnviz_helper")


def large_run():
    return nnviz.Run(
        nnviz.Experiment.load("xor").changed(
            {"data": {"source": "spiral"}, "depth": 2, "layers.hidden.units": 200}
        )
    )


@pytest.mark.parametrize(
    ("cap", "playing", "helpers"), [("", False, 3), ("2", False, 1), ("1", False, 0), ("", True, 2)]
)
def test_a_large_step_gets_the_cores_that_are_free(monkeypatch, cap, playing, helpers):
    monkeypatch.setattr(os, "process_cpu_count", lambda: 4)
    monkeypatch.setenv("NNVIZ_THREADS", cap)
    run = large_run()
    cores.note_playing("a window", playing)
    try:
        assert helpers_during(lambda: run.train(3), monkeypatch) == helpers
    finally:
        cores.note_playing("a window", False)


def test_small_steps_and_trials_get_none(monkeypatch):
    monkeypatch.setattr(os, "process_cpu_count", lambda: 4)
    assert not helpers_during(lambda: nnviz.Run(nnviz.Experiment.load("xor")).train(50_000), monkeypatch)
    with cores.for_trial():
        assert not helpers_during(lambda: large_run().train(3), monkeypatch)


def test_trials_wait_for_a_core_while_a_window_plays(monkeypatch):
    monkeypatch.setattr(os, "process_cpu_count", lambda: 3)
    monkeypatch.delenv("NNVIZ_THREADS", raising=False)
    has_run = threading.Event()
    second = threading.Thread(target=cores.for_trial()(has_run.set))
    cores.note_playing("a window", True)
    with cores.for_trial():
        second.start()
        is_early = has_run.wait(0.1)
        cores.note_playing("a window", False)
        assert has_run.wait(30) and not is_early
    second.join()


def test_helpers_that_never_arrive_hold_nothing_up(with_cores, monkeypatch):
    with_cores(1)
    alone = random_run(1)
    alone.train(5)
    with_cores(4)
    monkeypatch.setattr(team.library, "_loaded", team.library.load()._replace(assist=lambda _: None))
    run = random_run(1)
    run.train(5)
    assert run.parameters.tobytes() == alone.parameters.tobytes()


def test_help_that_slows_things_down_is_seldom_asked_for(monkeypatch):
    monkeypatch.setattr(os, "process_cpu_count", lambda: 2)
    monkeypatch.delenv("NNVIZ_THREADS", raising=False)
    clock = {"seconds": 0.0, "work": 0}
    monkeypatch.setattr(team, "perf_counter", lambda: clock["seconds"])
    crew = team.Team()

    def seconds_a_call(with_help):
        start = clock["seconds"]
        for _ in range(120):
            with crew.at_work(2, lambda: clock["work"]) as threads:
                clock["work"] += 1
                clock["seconds"] += with_help if threads > 1 else 1
        return (clock["seconds"] - start) / 120

    assert seconds_a_call(0.5) < 0.55  # an idle computer
    assert seconds_a_call(3) < 1.2  # a busy one
    assert seconds_a_call(0.5) < 0.85  # and an idle one again


def test_stopping_ends_the_helpers_too(with_cores):
    with_cores(2)
    run = large_run()
    timer = threading.Timer(0.05, run.stop.set)
    timer.start()
    with pytest.raises(Cancelled):
        run.train(10**7)
    timer.join()


@pytest.mark.parametrize("cap", ["0", "two", "-1", "1.5"])
def test_a_cap_that_is_no_count_is_refused(monkeypatch, cap):
    monkeypatch.setenv("NNVIZ_THREADS", cap)
    with pytest.raises(nnviz.Error, match="NNVIZ_THREADS"):
        cores.count()
