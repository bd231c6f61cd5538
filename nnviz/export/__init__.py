"""The trained network in other people's formats, one module each."""

from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from nnviz import files
from nnviz.errors import Error, suggestion
from nnviz.export.model import Model
from nnviz.training.run import Run


class Format(NamedTuple):
    label: str
    suffix: str
    module: str  # has `render(model) -> bytes`; imported only when used, since onnx alone takes 0.5 s
    purpose: str
    usage: str = ""  # shown in place of a file that is not text


FORMATS = {
    "pytorch": Format(
        "PyTorch script",
        ".py",
        "pytorch",
        "Carry on in PyTorch: the model, its weights and its training loop.",
    ),
    "keras": Format("Keras 3 script", ".py", "keras", "Carry on in Keras, on any of its back ends."),
    "numpy": Format(
        "NumPy script", ".py", "plain_numpy", "The forward pass in a few lines that need only NumPy."
    ),
    "c": Format("C99 header", ".h", "c_header", "For microcontrollers: one function, and no heap."),
    "onnx": Format(
        "ONNX",
        ".onnx",
        "onnx_graph",
        "Runs almost anywhere: in a browser, on a phone, or in ONNX Runtime.",
        'import onnxruntime\n\nsession = onnxruntime.InferenceSession("network.onnx")\n'
        'dtype = "float64" if "double" in session.get_inputs()[0].type else "float32"\n'
        '(outputs,) = session.run(None, {"input": x.astype(dtype)})\n',
    ),
    "safetensors": Format(
        "safetensors",
        ".safetensors",
        "safe_tensors",
        "The weights under PyTorch's names, to load into the PyTorch script's model.",
        "from safetensors.torch import load_file\n\nfrom network import Network  # the PyTorch script\n\n"
        'model = Network()\nmodel.load_state_dict(load_file("network.safetensors"))\n',
    ),
    "npz": Format(
        "NumPy arrays",
        ".npz",
        "npz",
        "Each layer's arrays, with a description of how to use them.",
        'import json\nimport numpy as np\n\narrays = np.load("network.npz")\n'
        'print(json.loads(str(arrays["description"])))\nW, b = arrays["W0"], arrays["b0"]\n',
    ),
    "json": Format("JSON", ".json", "plain_json", "The same as plain text, for any language."),
    "history": Format("Loss history (CSV)", ".csv", "", "The loss curve's numbers, for a spreadsheet."),
    "data": Format("Data (CSV)", ".csv", "", "Every row, and whether it is for training or testing."),
    "predictions": Format("Predictions (CSV)", ".csv", "", "Every row, beside the network's answer."),
    "recipe": Format(
        "Recipe (TOML)", ".toml", "", "The design alone, as text that nnviz opens and people can edit."
    ),
}


def format_for(path: files.StrPath, name: str | None = None) -> str:
    """The named format, or else the first with the path's suffix."""
    if name is None:
        suffix = Path(path).suffix.lower()
        name = next((name for name, entry in FORMATS.items() if entry.suffix == suffix), None)
        if name is None:
            suffixes = ", ".join(dict.fromkeys(entry.suffix for entry in FORMATS.values()))
            raise Error(
                f"Cannot tell the format of {Path(path).name!r}. Name one, or end it in one of {suffixes}."
            )
    if name not in FORMATS:
        raise Error(f"There is no export format {name!r}. {suggestion(name, FORMATS)}")
    return name


def render(run: Run, name: str, folder: Path | None = None) -> bytes:
    """The file's content. A recipe needs to know the folder, to find its table from there."""
    from nnviz.export import recipe, spreadsheets

    if name == "recipe":
        return recipe.render(run, folder or Path.cwd())
    if name in spreadsheets.TABLES:
        return spreadsheets.as_csv(spreadsheets.TABLES[name](run)).encode("utf-8-sig")  # Excel needs the BOM
    content: bytes = import_module(f"{__name__}.{FORMATS[name].module}").render(Model.of(run))
    return content


def export(run: Run, path: files.StrPath, name: str | None = None) -> None:
    run.experiment.data.spare_its_table(path)
    files.write(path, render(run, format_for(path, name), Path(path).absolute().parent))
