"""Share and representation, whose groups are drawn together because they divide one total."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from audit.config.schema import Measure, Rule
from audit.gate.checks import Check
from audit.stats.sample import Sample
from audit.tally.sums import Counts, Grouping, Key, Sums
from benchmarks.simulation.breaches import has_conclusive_breach
from benchmarks.simulation.populations import REFERENCE, config_for
from benchmarks.simulation.promises import Cell, seeded


def _checks(
    groups: int, size: int, audits: int, worse: float, names: tuple[str, ...]
) -> Iterator[tuple[str, Check, float]]:
    """All groups are expected to be equal. All but the first have `worse` times its share.

    Gives each check with its true figure. The limits are those that a `worse` of 0.8 meets exactly.
    """
    keys: list[Key] = [(REFERENCE,), *((f"b{i}",) for i in range(1, groups))]
    options = {"reference": REFERENCE, "population": {key[0]: 1 / groups for key in keys}}
    config, level = config_for(attributes={"g": options}), groups / (1 + 0.8 * (groups - 1))
    every: dict[str, tuple[Measure, dict[str, object], float]] = {
        "value": ("value", {"min": 0.8 * level}, 0.8 * level),
        "reference": ("ratio", {"min_ratio": 0.8}, 0.8),
        "difference": ("difference", {"max_difference": 0.2 * level}, -0.2 * level),
        "rest": ("ratio", {"max_ratio": 1.25, "against": "rest"}, 1.25),
    }
    rules = {name: Rule.model_validate({"metric": "representation"} | every[name][1]) for name in names}
    chances = np.array([1, *[worse] * (groups - 1)])
    for sizes in seeded("shares", groups, size, worse).multinomial(
        size * groups, chances / chances.sum(), audits
    ):
        table = sizes[:, None, None] * np.array([[1.0, 0], [0, 0], [0, 0]])
        sample = Sample(config, Grouping(("g",), keys, keys, Sums(Counts(table, table, table))), 1)
        for name, rule in rules.items():
            yield name, Check(rule, every[name][0], sample), every[name][2]


def share_coverage(groups: int, size: int, audits: int) -> Iterator[Cell]:
    events = Counter[str]()
    for _, check, truth in _checks(groups, size, audits, 0.8, ("value", "reference", "difference")):
        assert check.estimate
        low, high = check.estimate.interval(0.95)
        events[check.measure] += bool(low[1] <= truth <= high[1])
    yield from (Cell("share", name, f"{groups} groups of {size}", n, audits) for name, n in events.items())


def share_breaches(groups: int, size: int, audits: int) -> Iterator[Cell]:
    events = Counter[str]()
    for name, check, _ in _checks(groups, size, audits, 0.8, ("value", "reference", "rest")):
        events[name] += has_conclusive_breach(check)
    for _, check, _ in _checks(groups, size, audits, 1, ("reference",)):
        events["equal groups"] += has_conclusive_breach(check)
    yield from (Cell("share", name, f"{groups} groups of {size}", n, audits) for name, n in events.items())
