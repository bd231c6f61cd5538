"""What the benchmarks share: timing, and a line for each figure that says whether it met its target."""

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


def finish():
    print(f"\nMissed: {', '.join(missed)}" if missed else "\nEvery target was met.")
    raise SystemExit(bool(missed))
