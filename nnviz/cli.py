"""The command line's grammar. It imports next to nothing, so that `--help` is instant."""

import argparse
import errno
import io
import os
import sys
from collections.abc import Sequence

from nnviz import __version__
from nnviz.errors import Diverged, Error

DONE = 0
DIVERGED = 1
BAD_INPUT = 2
INTERRUPTED = 130
_WHAT = "a preset, built-in set, recipe, saved run, table, pictures or Playground link"


def _parser() -> tuple[argparse.ArgumentParser, list[str]]:
    parser = argparse.ArgumentParser(
        prog="nnviz",
        usage="nnviz [WHAT]\n       nnviz COMMAND ...",
        description=f"Design a small neural network and watch it learn. With no command, nnviz opens its "
        f"window, on WHAT if it is given: a lesson, or {_WHAT}.",
    )
    parser.add_argument("--version", action="version", version=f"nnviz {__version__}")
    parser.add_argument(
        "--self-test",
        nargs=2,
        metavar=("WHAT", "FILE"),
        help="open WHAT in the window, train, export ONNX and quit",
    )
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", prog="nnviz")

    def command(name: str, summary: str, **positional: str) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary.capitalize() + ".")
        for argument, meaning in positional.items():
            sub.add_argument(argument, metavar=argument.upper(), help=meaning)
        return sub

    command("list", "list the presets, the lessons and the built-in data sets")
    train = command("train", "train without a window", what=f"a lesson, or {_WHAT}")
    inspect = command(
        "inspect", "say how a table is read", table="a CSV, TSV, text, ARFF, xlsx or xls file, or pictures"
    )
    predict = command(
        "predict",
        "print a saved run's predictions as CSV",
        run="a .nnviz file",
        table="inputs, matched by name; or pictures",
    )
    export = command("export", "export a saved run", run="a .nnviz file", file="where to write")
    sweep = command("sweep", "train many seeds and settings, on all cores", what=_WHAT)
    mark = command("mark", "mark hand-ins, as CSV", lesson="the lesson that you set: a name, .nnviz or .toml")
    mark.add_argument("handin", nargs="+", metavar="HANDIN", help="a student's file, or a folder of them")

    for sub in (train, inspect, sweep, mark):
        sub.add_argument("--json", action="store_true", help="print one JSON object")
    for sub in (train, inspect, sweep):
        sub.add_argument(
            "--target",
            action="append",
            metavar="COL",
            help="a table's column, by name or from 1 (default: the last)",
        )
        sub.add_argument(
            "--task",
            choices=("regression", "classification", "reconstruction"),
            help="what to make of a table's target",
        )
        sub.add_argument(
            "--input",
            action="append",
            metavar="COL",
            help="a table's column to learn from (default: all that suit)",
        )
        sub.add_argument("--missing", choices=("fill", "drop"), help="what to do about a blank input")
        sub.add_argument(
            "--test-fraction", type=float, metavar="F", help="the share of a table's rows to test on"
        )
    for sub in (train, inspect, sweep, predict):
        sub.add_argument("--sheet", help="a table's sheet, if it is not clear")
        sub.add_argument("--encoding", help="a table's encoding, if it is not clear")
        sub.add_argument("--separator", help="a table's separator, if it is not clear")
        sub.add_argument("--decimal", help="a table's decimal mark, if it is not clear")
        sub.add_argument(
            "--header", action=argparse.BooleanOptionalAction, help="whether a table's first row is names"
        )
    for sub in (train, sweep):
        sub.add_argument(
            "--steps", type=int, metavar="N", help="steps to train; for a saved run, that many more"
        )
    train.add_argument("--seed", type=int, metavar="N", help="the weights' seed")
    train.add_argument(
        "--trials", action="store_true", help="try fixes even on a network for which that is slow"
    )
    train.add_argument("--save", metavar="RUN", help="save the run as a .nnviz file")
    train.add_argument(
        "--export", action="append", default=[], metavar="FILE", help="export, in the format of its ending"
    )
    export.add_argument(
        "--format",
        metavar="F",
        help="pytorch, keras, numpy, c, onnx, safetensors, npz, json, history, data, predictions or recipe",
    )
    sweep.add_argument(
        "--seeds", type=int, metavar="N", help="weight seeds 0 to N-1 (default: 10)", default=10
    )
    sweep.add_argument(
        "--folds",
        type=int,
        default=0,
        metavar="K",
        help="cross-validate within the rows that are not for testing",
    )
    sweep.add_argument(
        "--vary", action="append", default=[], metavar="KEY=A,B,...", help="such as layers.0.units=2,4,8"
    )
    return parser, list(commands.choices)


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    # NumPy's own thread pool would spin on the cores that the kernel and the window need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # On Windows, every NumPy for Python 3.15 that Numba allows has AVX2 code that crashes on a Zen 4 or 5.
    if sys.platform == "win32" and sys.version_info >= (3, 15):
        os.environ.setdefault("OPENBLAS_CORETYPE", "Nehalem")
    if arguments[:1] == ["--compile-kernel"]:  # nnviz starts itself this way; see kernel/library.py
        from nnviz.kernel.source.machine import compiler

        compiler.main(*arguments[1:])
        return DONE
    try:
        return _carry_out(arguments)
    except Error as error:
        _refuse(str(error))
        return DIVERGED if isinstance(error, Diverged) else BAD_INPUT
    except KeyboardInterrupt:
        print("nnviz: interrupted. Nothing more was written.", file=sys.stderr)
        return INTERRUPTED
    except OSError as error:
        if not _is_closed_pipe(error):
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return DONE


def _is_closed_pipe(error: OSError) -> bool:
    """As in `nnviz predict ... | head`. Windows calls it an invalid argument."""
    return isinstance(error, BrokenPipeError) or (sys.platform == "win32" and error.errno == errno.EINVAL)


def _refuse(message: str) -> None:
    if sys.stderr or sys.platform != "win32":
        print(f"nnviz: {message}", file=sys.stderr)
    else:
        from nnviz.gui import application

        application.show_refusal(message)


def _use_utf_8() -> None:
    """A redirected stream on Windows could not take every name."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def _names_things_to_open(arguments: list[str], commands: list[str]) -> bool:
    """Several are files that were dropped on the program together."""
    if arguments and (arguments[0] in commands or arguments[0].startswith("-")):
        return False
    return len(arguments) <= 1 or all(map(os.path.exists, arguments))


def _carry_out(arguments: list[str]) -> int:
    parser, names = _parser()
    _use_utf_8()
    if _names_things_to_open(arguments, names):
        from nnviz.gui import launch

        return launch.main(arguments[0] if arguments else None, others=len(arguments[1:]))
    if not (sys.stdout and sys.stderr) and arguments[0] != "--self-test":
        raise Error("This program has nowhere to print. On Windows, commands go to nnviz-cli.exe, beside it.")
    options = parser.parse_args(arguments)
    if options.self_test:
        from nnviz.gui import launch

        return launch.main(*options.self_test)
    if not options.command:
        parser.error("name a command, or one thing to open")
    from nnviz import commands

    commands.COMMANDS[options.command](options)
    sys.stdout.flush()
    return DONE
