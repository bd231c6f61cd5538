"""A `Run` as a notebook treats it: printed, copied, interrupted and shared between threads."""

import contextlib
import copy
import pickle
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import nnviz
from nnviz.kernel import buffers
from tests.helpers import changed, design, eventful_run, flat, same_weights, trained


def test_its_repr_says_what_it_is():
    run = nnviz.Run(changed("xor", title="Mine"))
    assert repr(run) == "<Run 'Mine': 2-16-1, 50 parameters, 4 rows, step 0>"
    run.train(256)
    assert repr(run) == f"<Run 'Mine': 2-16-1, 50 parameters, 4 rows, step 256, data loss {run.loss():.4g}>"
    assert repr(trained(changed("parabola", optimizer__learning_rate=5))).endswith("diverged>")


@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy, lambda run: pickle.loads(pickle.dumps(run))])
def test_a_copy_is_a_run_of_its_own(clone):
    run, seen = eventful_run()
    other = clone(run)
    other.train(50)
    assert type(other) is nnviz.Run and (flat(run.weights) == seen[run.step]).all()
    run.train(50)
    assert same_weights(run, other)
    del run
    other.seek(130)
    assert (flat(other.weights) == seen[130]).all()


def test_a_fork_has_its_own_stop_flag():
    run = nnviz.Run(changed("xor"))
    fork = run.fork()
    run.stop.set()
    fork.train(10)
    with pytest.raises(nnviz.Cancelled):
        run.train(10)
    assert (run.step, fork.step) == (0, 10)


def test_progress_is_reported_on_the_way_and_at_the_end(monkeypatch):
    monkeypatch.setattr("nnviz.training.run.REPORT_COST", 1e6)
    run = nnviz.Run(changed("xor"))
    reports = []
    run.train(1500, progress=lambda run: reports.append((run.step, run.loss())))
    assert len(reports) > 1 and reports[-1] == (1500, run.loss()) and same_weights(run, trained("xor"))


def test_threads_take_turns():
    experiment = design((32, "tanh"), (1,), data={"source": "sine"})
    run = nnviz.Run(experiment)
    x = np.linspace(-1, 1, 3000)
    alone = nnviz.Run(experiment)
    possible = {alone.predict(x).tobytes()}
    for _ in range(20):
        alone.train(200)
        possible.add(alone.predict(x).tobytes())
    with ThreadPoolExecutor(4) as pool:
        jobs = [(pool.submit(run.train, 200), pool.submit(run.predict, x)) for _ in range(20)]
    assert {answer.result().tobytes() for _, answer in jobs} <= possible
    assert run.step == 4000 and same_weights(run, alone)


@contextlib.contextmanager
def ctrl_c_at_line(count):
    """Press it once so many lines of nnviz have run."""

    def trace(frame, event, argument):
        nonlocal count
        count -= event == "line"
        if count == 0 and event == "line":
            signal.raise_signal(signal.SIGINT)
        return trace if "nnviz" in frame.f_code.co_filename else None

    sys.settrace(trace)
    try:
        yield
    finally:
        sys.settrace(None)


ACTS = {
    "train": lambda run: run.train(300),
    "seek": lambda run: run.seek(7),
    "change": lambda run: run.change(changed(run.experiment, optimizer__kind="sgd", training__batch_size=3)),
    "assign": lambda run: setattr(run, "weights", [(w / 2, b) for w, b in run.weights]),
    "diverge": lambda run: (
        run.change(changed(run.experiment, optimizer__learning_rate=1e30)),
        run.train(50),
    ),
}


@pytest.mark.skipif(threading.current_thread() is not threading.main_thread(), reason="needs signals")
@pytest.mark.parametrize("act", ACTS)
def test_ctrl_c_at_any_line_leaves_a_run_that_saves_and_replays(act, tmp_path):
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    interrupted = 0
    for line in range(1, 400, 3):
        run = nnviz.Run(changed("xor"))
        run.train(100)
        run.seek(60)
        try:
            with ctrl_c_at_line(line), contextlib.suppress(nnviz.Diverged):
                ACTS[act](run)
        except KeyboardInterrupt:
            interrupted += 1
        signal.signal(signal.SIGINT, signal.default_int_handler)
        step = run.step
        weights = flat(run.weights)
        run.seek(3)
        run.save(tmp_path / "run.nnviz")
        again = nnviz.Run.load(tmp_path / "run.nnviz")
        again.seek(step)
        assert np.isfinite(weights).all() and (flat(again.weights) == weights).all()
    signal.signal(signal.SIGINT, usual)
    assert interrupted > 20


def test_predict_works_in_blocks_and_refuses_more_than_its_limit(monkeypatch):
    run = trained("xor")
    x = np.random.default_rng(0).normal(size=(1001, 2))
    at_once = run.predict(x)
    monkeypatch.setattr("nnviz.training.learner.PREDICTION_CELLS", 100)
    assert (run.predict(x) == at_once).all()
    with pytest.raises(nnviz.Error, match="limit is 500,000,000"):
        run.predict(np.broadcast_to(np.float32(0), (2**31, 2)))


def test_no_table_past_the_kernels_offsets_reaches_it():
    with pytest.raises(ValueError, match="at most 2,147,483,647 cells"):
        buffers.Rows(np.broadcast_to(np.float32(0), (2**30, 2)))


def test_tensors_have_pytorchs_names_and_layouts():
    layers = ({"units": 3, "bias": "shared"}, {"units": 4, "bias": "none"}, (1,))
    run = nnviz.Run(design(*layers, data={"source": "xor"}))
    shapes = {name: tensor.shape for name, tensor in run.tensors.items()}
    assert shapes == {
        "layers.0.weight": (3, 2),
        "layers.0.bias": (1,),
        "layers.1.weight": (4, 3),
        "layers.2.weight": (1, 4),
        "layers.2.bias": (1,),
    }
    last = run.weights[2][0]
    run.tensors = {"layers.0.weight": [[1, 2], [3, 4], [5, 6]], "layers.0.bias": [7]}
    assert np.vstack(run.weights[0]).tolist() == [[1, 3, 5], [2, 4, 6], [7, 7, 7]]
    assert run.tensors["layers.0.weight"].tolist() == [[1, 2], [3, 4], [5, 6]]
    assert (run.weights[2][0] == last).all()
    for bad, words in (
        ({"layers.1.bias": [0]}, "no tensor"),
        ({"layers.0.weight": np.ones((2, 3))}, "shape"),
    ):
        with pytest.raises(nnviz.Error, match=words):
            run.tensors = bad
