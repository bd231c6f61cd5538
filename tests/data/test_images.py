"""Pictures in each form that people have them, damaged ones, and what is kept of them."""

import gzip
import struct
import warnings

import numpy as np
import pytest
from PIL import Image

import nnviz
from nnviz import cli
from nnviz.analysis import landscape, maps, step_through
from nnviz.data import design as designs
from nnviz.data import handwriting, sources
from nnviz.experiment import Data
from nnviz.experiment.layout import Place
from nnviz.session import metrics
from nnviz.storage import opening, recovery
from tests.export.cases import convolutional
from tests.helpers import changed, design

RANDOM = np.random.default_rng(0)
PICTURES = RANDOM.integers(0, 256, (30, 12, 12), np.uint8)
PICTURES[:, 0, 0] = 0  # a pixel that never varies is still a pixel
LABELS = np.arange(30, dtype=np.uint8) % 3


def load(path, **settings):
    return sources.load(Data(file=str(path), **settings))


def idx(array):
    return b"\0\0\x08" + struct.pack(f">B{array.ndim}I", array.ndim, *array.shape) + array.tobytes()


def write_classes(folder):
    for name, colour in (("dark", (10, 20, 60)), ("Light", (250, 200, 180))):
        (folder / name).mkdir(parents=True)
        for number, suffix in enumerate([".png", ".JPG", ".bmp", ".webp", ".Tiff"] * 3):
            Image.new("RGB", (40 + 7 * number, 50), colour).save(folder / name / f"{number}{suffix}")
    return folder


def write_idx(folder, name="{}-{}-idx{}-ubyte.gz"):
    for part, rows in (("train", slice(24)), ("t10k", slice(24, None))):
        for kind, array in (("images", PICTURES[rows]), ("labels", LABELS[rows])):
            path = folder / name.format(part, kind, array.ndim)
            path.write_bytes(gzip.compress(idx(array)) if path.suffix == ".gz" else idx(array))
    return folder / name.format("train", "images", 3)


def write_npz(folder):
    np.savez(
        folder / "set.npz",
        x_train=PICTURES[:24],
        y_train=LABELS[:24],
        x_test=PICTURES[24:],
        y_test=LABELS[24:],
    )
    return folder / "set.npz"


def write_table(folder):
    header = ",".join(["label", *(f"pixel{n}" for n in range(144))])
    table = np.column_stack([LABELS, PICTURES.reshape(30, -1)])
    np.savetxt(folder / "set.csv", table, "%d", ",", header=header, comments="")
    return folder / "set.csv"


@pytest.mark.parametrize(
    ("write", "test_rows"),
    [
        (write_idx, 6),
        (lambda folder: write_idx(folder, "{}-{}.idx{}-ubyte"), 6),
        (lambda folder: write_idx(folder).parent, 6),
        (lambda folder: write_idx(folder).with_name("train-labels-idx1-ubyte.gz"), 6),
        (write_npz, 6),
        (write_table, 0),
    ],
)
def test_every_form_gives_the_same_bytes_and_keeps_its_test_set(tmp_path, write, test_rows):
    start = opening.load(str(write(tmp_path))).content
    examples = start.examples
    assert examples.x.dtype == np.uint8 and (examples.x == PICTURES.reshape(30, -1)).all()
    assert (examples.image_shape, examples.classes) == ((1, 12, 12), ("0", "1", "2"))
    assert (examples.y[:, 0] == LABELS).all() and start.experiment.layers[0].kind == "conv"
    run = nnviz.Run(start.experiment)
    assert not test_rows or run.dataset.test_rows.tolist() == list(range(24, 30))
    run.export(tmp_path / "recipe.toml")
    assert nnviz.Run(nnviz.Experiment.load(tmp_path / "recipe.toml")).loss() == run.loss()


def test_a_pixel_table_may_have_other_columns_but_no_blank_pixel(tmp_path):
    path = write_table(tmp_path)
    header, *rows = path.read_text().splitlines()
    path.write_text("\n".join([f"id,{header}", *(f"{n},{row}" for n, row in enumerate(rows))]))
    assert (load(path).x == PICTURES.reshape(30, -1)).all()
    path.write_text("\n".join([header, rows[0].rpartition(",")[0] + ",", *rows[1:]]))
    with pytest.raises(nnviz.Error, match="'pixel143' should be a number"):
        load(path)


def test_an_npz_has_its_channels_last_and_one_hot_labels(tmp_path):
    colour = RANDOM.integers(0, 256, (30, 9, 10, 3), np.uint8)
    np.savez_compressed(tmp_path / "a.npz", x=colour, y=np.eye(3)[LABELS])
    examples = load(tmp_path / "a.npz")
    assert (examples.x.reshape(30, 3, 9, 10)[:, 1] == colour[..., 1]).all() and (
        examples.y[:, 0] == LABELS
    ).all()


def test_a_folder_has_mixed_pictures_and_stray_files(tmp_path):
    write_classes(tmp_path)
    for stray in ("notes.txt", "dark/Thumbs.db", "dark/._0.png", ".DS_Store"):
        (tmp_path / stray).write_text("no picture")
    examples = load(tmp_path)
    assert (examples.image_shape, examples.classes, len(examples.x)) == ((3, 32, 32), ("Light", "dark"), 30)
    np.testing.assert_allclose(examples.x[examples.y[:, 0] == 1, -1], 60, atol=3)
    assert "dark/Thumbs.db, notes.txt." in examples.remarks[-1]
    assert load(tmp_path, shape=(1, 16, 20)).x.shape == (30, 320)
    (tmp_path / "dark" / "0.png").write_bytes((tmp_path / "dark" / "0.png").read_bytes()[:60])
    with pytest.raises(nnviz.Error, match=r"dark/0\.png"):
        load(tmp_path)


def test_large_photos_keep_their_order_on_every_core_and_a_damaged_one_is_named(tmp_path):
    for number in range(30):
        (kind := tmp_path / "ab"[number // 15]).mkdir(exist_ok=True)
        Image.new("L", (400 - 10 * number, 300), 8 * number).save(kind / f"{number:02}.png")
    filters = list(warnings.filters)
    assert load(tmp_path).x[:, 0].tolist() == list(range(0, 240, 8)) and warnings.filters == filters
    (tmp_path / "b" / "20.png").write_bytes(b"torn")
    with pytest.raises(nnviz.Error, match=r"b/20\.png is damaged"):
        load(tmp_path)


def test_train_and_test_folders_are_the_split(tmp_path):
    write_classes(tmp_path / "Train")
    write_classes(tmp_path / "test")
    assert load(tmp_path).test_rows == 30 and len(load(tmp_path).classes) == 2


def test_rotated_deep_and_transparent_pictures_are_read_as_they_are_shown(tmp_path):
    upright = PICTURES[0, :8]
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(upright)).save(tmp_path / "turned.png", exif=exif)
    Image.fromarray(upright.astype(np.uint16) * 257).save(tmp_path / "deep.png")
    Image.fromarray(np.dstack([0 * upright, 255 - upright])).save(tmp_path / "ink.png")
    for name in ("turned", "deep", "ink"):
        examples = load(tmp_path / f"{name}.png")
        assert examples.painting == (8, 12) and (examples.y.reshape(8, 12) == upright).all()


@pytest.mark.parametrize(
    "write", [write_idx, write_npz, lambda folder: write_classes(folder) / "dark" / "1.JPG"]
)
def test_a_damaged_file_gives_an_error_that_names_it_or_else_opens(tmp_path, write):
    path = write(tmp_path)
    whole = path.read_bytes()
    refused = 0
    for turn in range(80):
        damaged = bytearray(whole[: RANDOM.integers(len(whole))] if turn % 2 else whole)
        if damaged:
            damaged[RANDOM.integers(min(len(damaged), 300))] ^= 1 << turn % 8
        path.write_bytes(damaged)
        try:
            load(path)
        except nnviz.Error as error:
            refused += path.name in str(error)
    assert refused >= 40


def test_what_is_too_large_or_pickled_is_refused_unread(tmp_path):
    (tmp_path / "x-images-idx3-ubyte").write_bytes(b"\0\0\x08\x03" + struct.pack(">3I", 10**6, 100, 100))
    with pytest.raises(nnviz.Error, match="the limit is 200,000,000"):
        load(tmp_path / "x-images-idx3-ubyte")
    np.savez(tmp_path / "a.npz", x=np.array([{}], object), y=[1])
    with pytest.raises(nnviz.Error, match="pickle"):
        load(tmp_path / "a.npz")
    with pytest.raises(nnviz.Error, match="activations"):
        nnviz.Run(design({"kind": "conv", "units": 100}, (1,)), np.zeros((2, 128, 128)), [0, 1])
    with pytest.raises(nnviz.Error, match="channels last"):
        nnviz.Run(design((1,)), np.zeros((2, 28, 28, 3)), [0, 1])


@pytest.mark.parametrize(
    ("paths", "words"),
    [
        ({"layers__3__size": 5}, "this is for a convolution"),
        ({"layers__0__size": 4}, "1, 3, 5 or 7"),
        ({"layers__1__norm": "layer"}, "for dense layers"),
        ({"layers__0__kind": "dense"}, "before every dense layer"),
        ({"layers__0__pool": "max"}, "3 × 11 × 14 inputs and 3 × 5 × 7"),
        ({"layers__2__size": 7, "layers__2__padding": "valid"}, "layer 3's input, maps of 3 × 5"),
    ],
)
def test_impossible_convolutions_are_refused_with_the_reason(paths, words):
    with pytest.raises(nnviz.Error, match=words):
        convolutional(**paths)


def test_each_channel_has_one_mean_and_scale_and_pictures_are_predicted_in_their_shape():
    run = convolutional()
    channels = run.dataset.train[0].reshape(24, 3, -1)
    np.testing.assert_allclose(
        [channels.mean(axis=(0, 2)), channels.std(axis=(0, 2))], [[0] * 3, [1] * 3], atol=1e-4
    )
    assert len(set(run.dataset.encoder.input_scaling.mean)) == 3
    assert run.tensors["layers.1.weight"].shape == (4, 3, 5, 5)
    assert (run.predict(run.dataset.x.reshape(24, 3, 11, 14) / 1) == run.predict(run.dataset.x)).all()
    with pytest.raises(nnviz.Error, match="takes 3 × 11 × 14"):
        run.predict(np.zeros((1, 3, 14, 11)))


def test_a_run_keeps_its_own_copy_of_the_pictures_and_scales_them_for_a_sigmoid():
    inked = (PICTURES > 127).astype(np.uint8)
    run = nnviz.Run(design((144, "sigmoid"), data__task="reconstruction"), x=inked)
    inked[:] = 0
    assert run.dataset.x.any() and run.dataset.train[1].max() == 1


def test_rewinding_and_reopening_a_convolution_are_exact(tmp_path):
    run = convolutional(layers__1__dropout=0.2, training__shuffle=True)
    run.train(17)
    earlier = run.parameters
    run.train(40)
    run.save(tmp_path / "run.nnviz")
    again = nnviz.Run.load(tmp_path / "run.nnviz")
    assert again.dataset.x.dtype == np.uint8 and again.loss() == run.loss()
    again.seek(17)
    assert again.parameters.tobytes() == earlier.tobytes()


def test_stepping_through_a_filter_adds_up():
    run = convolutional()
    check = step_through.working(run, 0, 11, unit=1, checked=4).lines[-1]
    estimate, exact = (float(part.split()[-1].replace("−", "-")) for part in check.split(";"))
    assert estimate == pytest.approx(exact, rel=0.1, abs=2e-3)
    trace = run.lens.trace(*(table[:1] for table in run.dataset.train))[1]
    w, b = run.weights[0]
    sums = maps.windows(run.layout.layers[0], run.dataset.train[0][0]) @ w + b
    np.testing.assert_allclose(sums.T.ravel(), trace[0].z[0], atol=1e-5)


def test_the_evidence_is_where_the_weights_look():
    run = nnviz.Run(design((1,), data__standardize=False), PICTURES / 255, LABELS / 2.5)
    weights = np.zeros((12, 12))
    weights[2, 9] = 1
    run.tensors = {"layers.0.weight": weights.reshape(1, -1)}
    support = maps.evidence(run, weights.ravel()).support
    assert np.unravel_index(support.argmax(), (12, 12)) == (2, 9) and not support[6:].any()


def test_an_autoencoder_learns_decodes_and_reopens(tmp_path):
    data = Data(source="digits", task="reconstruction")
    run = nnviz.Run(designs.default(data, sources.load(data)))
    run.train(3000)
    assert run.score(test=True) > 0.35 and not run.diagnose()
    chart = maps.chart(run, 1)
    np.testing.assert_allclose(
        maps.decoded(run, 1, chart.places[0]), run.predict(run.dataset.x[:1])[0], atol=1e-5
    )
    run.save(tmp_path / "run.nnviz")
    examples = nnviz.Run.load(tmp_path / "run.nnviz").dataset.examples
    assert examples.task == "reconstruction" and len(examples.group_names) == 10
    own = nnviz.Run(design((4,), (144,), data__task="reconstruction"), x=PICTURES)
    assert own.predict(PICTURES).shape == (30, 144) and own.dataset.train[0] is own.dataset.train[1]
    own.export(tmp_path / "recipe.toml")
    assert nnviz.Run(nnviz.Experiment.load(tmp_path / "recipe.toml")).loss() == own.loss()


@pytest.fixture(scope="module")
def mnist():
    run = nnviz.Run(changed(opening.load("mnist").content.experiment))
    run.train(1200)
    return run


DRAWN = {
    0: [[(0.5 + 0.3 * np.sin(t), 0.5 + 0.5 * np.cos(t)) for t in np.linspace(0, 6.3, 14)]],
    1: [[(0.55, 0), (0.45, 1)]],
    2: [[(0.2, 0.2), (0.45, 0), (0.75, 0.15), (0.65, 0.5), (0.15, 1), (0.9, 0.97)]],
    3: [[(0.2, 0.05), (0.6, 0), (0.75, 0.2), (0.4, 0.47), (0.8, 0.68), (0.65, 0.95), (0.2, 0.95)]],
    4: [[(0.3, 0), (0.15, 0.55), (0.85, 0.55)], [(0.7, 0.05), (0.62, 1)]],
    5: [[(0.85, 0), (0.3, 0.05), (0.25, 0.42), (0.65, 0.45), (0.75, 0.75), (0.5, 1), (0.15, 0.9)]],
    6: [[(0.65, 0), (0.3, 0.35), (0.22, 0.8), (0.45, 1), (0.75, 0.8), (0.65, 0.55), (0.28, 0.7)]],
    7: [[(0.15, 0.03), (0.85, 0), (0.4, 1)]],
    8: [[(0.5 + 0.25 * np.sin(2 * t), 0.5 + 0.5 * np.cos(t)) for t in np.linspace(0, 6.3, 24)]],
    9: [[(0.75, 0.1), (0.45, 0), (0.2, 0.25), (0.4, 0.48), (0.72, 0.35), (0.75, 0.1), (0.6, 1)]],
}


@pytest.mark.parametrize(("size", "corner"), [(1, (0, 0)), (0.5, (0.45, 0.05)), (0.2, (0.02, 0.75))])
def test_mnist_is_learnt_and_reads_drawn_digits_of_any_size_and_place(mnist, size, corner):
    assert mnist.score(test=True) > 0.955
    drawings = [[np.array(stroke) * size + corner for stroke in strokes] for strokes in DRAWN.values()]
    rows = [handwriting.as_row(strokes, mnist.dataset.examples) for strokes in drawings]
    assert mnist.predict(rows).argmax(axis=1).tolist() == list(DRAWN)


def test_a_copy_shares_the_pictures_and_a_landscape_samples_them(mnist):
    assert nnviz.Run.from_state(mnist.state()).dataset is mnist.dataset
    state = nnviz.Run(mnist.experiment, data=mnist.dataset).state()
    *_, found = landscape.survey(state, mnist.stop, (Place(0, "bias", 0), Place(0, "bias", 1)), size=4)
    assert 64 <= found.sampled_rows < 200 and np.isfinite(found.losses).all()


def test_the_figures_while_playing_are_from_enough_rows_and_those_at_rest_are_current(mnist):
    run = mnist.fork()
    meter = metrics.Meter()
    assert meter(run, playing=True).test_score == pytest.approx(run.score(test=True), abs=0.025)
    assert meter(run, playing=False) is meter(run, playing=False)
    run.tensors = {"layers.2.weight": 0 * run.tensors["layers.2.weight"]}
    assert meter(run, playing=False).test_score < 0.2


def test_recovery_copies_share_the_pictures_and_each_opens_alone(mnist):
    document = opening.load("mnist")
    first, second = (recovery.write(document, mnist.state()) for _ in range(2))
    (pictures,) = second.parent.glob(f"{second.stem}.*.npy")
    assert pictures.stat().st_nlink == 2 and mnist.dataset.x[0].tobytes() not in second.read_bytes()
    recovery.remove(first)
    (copy,) = recovery.everything()
    assert (recovery.restore(copy).content.examples.x == mnist.dataset.x).all()
    recovery.remove(second)
    assert not list(second.parent.iterdir())


def test_the_command_line_trains_on_a_folder_inspects_it_and_names_pictures(tmp_path, capsys):
    folder = str(write_classes(tmp_path / "shades"))
    assert not cli.main(["train", folder, "--steps", "30", "--save", str(tmp_path / "run.nnviz")])
    assert "30 pictures of 3 × 32 × 32, for 2 classes" in capsys.readouterr().err
    assert not cli.main(["inspect", folder]) and "Light, dark" in capsys.readouterr().out
    assert not cli.main(["predict", str(tmp_path / "run.nnviz"), folder])
    lines = capsys.readouterr().out.splitlines()
    assert len(lines) == 31 and lines[-1].startswith("dark/9.Tiff,dark,")
