"""`nnviz inspect` and `nnviz predict`, and the options that say how to read a table."""

from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np

from nnviz.api import Run
from nnviz.commands.terminal import load_kernel, progress_bar, say, show, show_json
from nnviz.data import account, sources, tables
from nnviz.data.examples import Examples
from nnviz.data.images import unlabelled
from nnviz.export import spreadsheets
from nnviz.storage import opening

_TABLE_OPTIONS = ("task", "sheet", "encoding", "separator", "decimal", "header", "missing", "test_fraction")
_WAYS_TO_CHANGE = {
    "target": "(--target and --task choose otherwise.)",
    "missing": "(--missing drop drops those rows.)",
    "inputs": "(--input chooses the inputs.)",
}


def table_settings(options: Namespace) -> dict[str, Any]:
    given: dict[str, Any] = {key: getattr(options, key, None) for key in _TABLE_OPTIONS} | {
        "targets": getattr(options, "target", None),
        "inputs": getattr(options, "input", None),
    }
    given["separator"] = {"\\t": "\t", "tab": "\t"}.get(given["separator"], given["separator"])
    return {key: value for key, value in given.items() if value is not None}


def account_for(examples: Examples, can_change: bool) -> None:
    for sentence in account.of_reading(examples, _WAYS_TO_CHANGE if can_change else None):
        say(sentence)


def inspect(options: Namespace) -> None:
    data = opening.table_data(options.table, **table_settings(options))
    with progress_bar(100, "%") as advance:
        table = (
            None
            if opening.is_images(options.table)
            else tables.read(data, lambda share: advance(100 * share))
        )
        examples = (
            tables.select(table, data) if table else sources.load(data, lambda share: advance(100 * share))
        )
    account_for(examples, can_change=bool(table))
    settings = table.settings if table else {}
    result: dict[str, Any] = {
        "rows": len(examples.x),
        "dropped_rows": examples.dropped_rows,
        "filled": examples.filled,
        "task": examples.task,
        "inputs": [column.name for column in examples.inputs],
        "targets": list(examples.targets),
    }
    if examples.classes:
        result["classes"] = list(examples.classes)
    elif (
        table
    ):  # of the column as it was read, dropped rows included, so that it can be checked in a spreadsheet
        result["target_mean"] = float(np.nanmean(tables.find(table, examples.targets[0]).values))
    result |= {
        "one_hot": [column.name for column in examples.inputs if column.categories],
        "left_out": dict(examples.left_out),
    }
    if examples.image_shape:
        result["shape"] = examples.image_shape
    if options.json:
        show_json(result | {"read_as": settings})
        return
    if examples.image_shape:
        del result["inputs"]
    result["filled"] = [f"{name} ({count:,})" for name, count in examples.filled.items()]
    result["left_out"] = [f"{name} ({why})" for name, why in examples.left_out]
    result |= {key: repr(value) if key == "separator" else value for key, value in settings.items()}
    shown = {
        key: ", ".join(value) if isinstance(value, list) else value
        for key, value in result.items()
        if value != []
    }
    show("\n".join(f"{key.replace('_', ' '):14}{value}" for key, value in shown.items()))


def predict(options: Namespace) -> None:
    run = Run.load(options.run)
    if opening.is_images(options.table):
        names, pictures = unlabelled.read(Path(options.table), run.dataset.examples)
        load_kernel()
        columns = [("picture", names), *spreadsheets.answers(run, pictures)]
        show(spreadsheets.as_csv(columns).removesuffix("\n"))
        return
    inputs = run.dataset.examples.inputs
    table = tables.read(opening.table_data(options.table, **table_settings(options)), expected=inputs)
    x, unseen = tables.inputs_for(table, inputs)
    examples = run.dataset.examples
    say(f"Predicting {', '.join(map(repr, examples.targets))}, a {examples.task}, for {len(x):,} row(s).")
    for remark in table.remarks:
        say(remark)
    if not table.settings["header"]:
        say(f"{table.name} has no header, so its columns are taken in the network's order.")
    for note, rows in account.surprises(run.dataset, x).items():
        say(f"In {rows.sum():,} row(s), from row {table.row_numbers[rows.argmax()]:,}, {note}.")
    for name, texts in unseen.items():
        say(f"New in {name}: {', '.join(repr(text[:40]) for text in texts[:10])}.")
    load_kernel()
    show(spreadsheets.as_csv(spreadsheets.answers(run, x)).removesuffix("\n"))
