"""Follows the advice on random designs, and counts what comes of it."""

import contextlib
import random
import statistics
import time
from collections import Counter

import nnviz
from nnviz.data import design, sources
from nnviz.experiment import Data, choices
from nnviz.experiment.sets import DATA_SETS
from tests.benchmarks.report import main, report
from tests.helpers import HIDDEN_ACTIVATIONS

FAILING = 0.8
CURED = 0.9
HURT = 0.02
MOST_FIXES = 4
# MNIST is too large for trials that nobody has asked for.
EXAMPLES = {name: sources.load(Data(source=name)) for name in DATA_SETS if name != "mnist"}


def random_design(chance):
    """Any that the window can make, with each setting sound more often than not."""

    def usually(usual, *others):
        return usual if chance.random() < 0.7 else chance.choice(others)

    source = chance.choice(list(EXAMPLES))
    output, loss = design.natural_ending(EXAMPLES[source])
    if chance.random() < 0.3:
        loss = chance.choice(["mse", "mse", "mae", "huber"])
        output["activation"] = chance.choice([output["activation"], "linear", "sigmoid", "tanh", "relu"])
    start = {"init": usually("auto", *choices.INITIALIZERS), "bias_init": usually(0, 0.1, "normal", -1)}
    hidden = {
        "units": chance.choice([1, 2, 3, 4, 8, 16, 32]),
        "activation": chance.choice(["relu", "tanh", *HIDDEN_ACTIVATIONS]),
        "dropout": usually(0, 0, 0.2, 0.5, 0.8),
        "bias": usually("per_unit", "per_unit", "shared", "none"),
    }
    training = {
        "loss": loss,
        "l2": usually(0, 1e-4, 3e-3, 0.03, 0.3),
        "l1": usually(0, 0, 0, 1e-3, 0.03),
        "batch_size": chance.choice([None, 1, 8, 32, 32]),
        "shuffle": usually(True, False),
        "steps": chance.choice([300, 1000, 2000, 2000, 5000]),
    }
    rate = float(f"{10 ** chance.uniform(-4, 0.5):.1g}")
    recipe = {
        "seed": chance.randrange(1000),
        "data": {"source": source},
        "layers": [*[hidden | start] * chance.choice([0, 1, 1, 1, 2, 2, 3, 5]), output | start],
        "training": training,
        "optimizer": {"kind": chance.choice(["sgd", "adam", *choices.OPTIMIZERS]), "learning_rate": rate},
        "schedule": {"kind": usually("constant", *choices.SCHEDULES)},
    }
    return nnviz.Experiment.from_dict(recipe)


def finished(experiment):
    run = nnviz.Run(experiment, data=EXAMPLES[experiment.data.source])
    with contextlib.suppress(nnviz.Diverged):
        run.train(experiment.training.steps)
    return run


def score(run):
    """On the test rows, which the advice never chooses by, if there are any. Below 0 all are as bad."""
    if run.diverged:
        return 0
    return max(run.score(test=len(run.dataset.test_rows) > 0), 0)


def training_score(run):
    return 0 if run.diverged else max(run.score(), 0)


def follow(run, tally, seconds, show):
    """Take the first fix, again and again, until there is none."""
    story = []
    for fixes in range(MOST_FIXES):
        began = time.perf_counter()
        findings = run.diagnose()
        if fixes == 0:
            seconds.append(time.perf_counter() - began)
            tally["unnoticed"] += not findings
        story.append((round(training_score(run), 2), [(each.code, each.action) for each in findings[:1]]))
        if not (findings and findings[0].fix):
            break
        fixed = finished(findings[0].fix)
        has_hurt = score(fixed) < score(run) - HURT
        tally["fixes"] += 1
        tally["hurting"] += has_hurt
        story += ["HURT"] if has_hurt else []
        tally[findings[0].code] += 1
        tally["suggested"] += "suggested" in findings[0].action
        tally["at once"] += fixes == 0 and training_score(fixed) >= CURED
        run = fixed
    tally["cured"] += training_score(run) >= CURED
    tally["cured on the test rows"] += score(run) >= CURED
    if show and (training_score(run) < CURED or "HURT" in story):
        print(run.experiment.data.source, story, round(training_score(run), 2))


def designs(options):
    chance = random.Random(options.seed)
    tally = Counter()
    seconds = []
    while tally["failing"] < options.count:
        run = finished(random_design(chance))
        if training_score(run) < FAILING:
            tally["failing"] += 1
            follow(run, tally, seconds, options.show)
        elif training_score(run) >= CURED:
            tally["healthy"] += 1
            tally["alarms"] += bool(run.diagnose())

    def share(part, whole):
        return 100 * tally[part] / tally[whole]

    report(
        "cured within four fixes", share("cured", "failing"), "%", at_least=90, note=f"of {tally['failing']}"
    )
    report("by the first fix", share("at once", "failing"), "%")
    report("cured on the test rows too", share("cured on the test rows", "failing"), "%")
    report("unnoticed", share("unnoticed", "failing"), "%", at_most=2)
    report("fixes that hurt", share("hurting", "fixes"), "%", at_most=1, note=f"of {tally['fixes']}")
    report("fixes that are the suggested design", share("suggested", "fixes"), "%")
    report("false alarms", share("alarms", "healthy"), "%", at_most=2, note=f"of {tally['healthy']}")
    slow = f"90th percentile {statistics.quantiles(seconds, n=10)[-1]:.2f} s, longest {max(seconds):.2f} s"
    report("the median diagnosis", statistics.median(seconds), "s", at_most=0.5, note=slow)
    if options.show:
        print(tally)


if __name__ == "__main__":
    main(
        __doc__,
        designs,
        seed={"type": int, "default": 0, "help": "of the random designs"},
        count={"type": int, "default": 300, "help": "of the failing ones"},
        show={"action": "store_true", "help": "print each that was not cured, or was hurt"},
    )
