"""What the benchmarks share: timing, and a line for each figure that says whether it met its target."""

import argparse
import subprocess
import sys
import time

missed = []


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def best(work, repeats=3):
    return min(seconds(work) for _ in range(repeats))


def report(name, value, unit, at_least=None, at_most=None, note=""):
    met = (at_least is None or value >= at_least) and (at_most is None or value <= at_most)
    target = f"≥ {at_least:g}" if at_least is not None else f"≤ {at_most:g}" if at_most is not None else ""
    print(f"{name:52} {value:9.2f} {unit:6} {target:8} {'' if met else 'MISSED':6} {note}", flush=True)
    if not met:
        missed.append(name)


def main(description, *parts, prepare=lambda options: None, **flags):
    """Run the parts that the command line names, or all of them, and fail if a target was missed."""
    by_name = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("parts", nargs="*", default=list(by_name), help=f"any of: {', '.join(by_name)}")
    for name, settings in flags.items():
        parser.add_argument(f"--{name}", **settings)
    prepare(options := parser.parse_args())
    if len(options.parts) > 1:  # each in a process of its own, so that none inherits another's memory
        command = [sys.executable, *(word for word in sys.orig_argv[1:] if word not in by_name)]
        start = command.index("-m") + 2
        codes = [subprocess.call([*command[:start], name, *command[start:]]) for name in options.parts]
        raise SystemExit(any(codes))
    by_name[options.parts[0]](options)
    raise SystemExit(bool(missed))
