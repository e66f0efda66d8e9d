"""How often the gate calls a finding conclusive: wrongly, and where it should."""

from collections.abc import Iterator, Sequence
from typing import Any

from audit.catalog import METRICS
from audit.config.schema import Measure, Rule
from audit.gate.checks import Check
from audit.gate.evidence import conclusive_breaches, weigh
from audit.stats.sample import Sample
from benchmarks.simulation.populations import config_for, draw_audits
from benchmarks.simulation.promises import Cell, seeded
from benchmarks.simulation.scenarios import Scenario, selections

_AT_ONCE = 100  # audits whose rows are in memory together
# Who is worse off, by place, and the comparisons that this puts on the limit.
_LAYOUTS = {
    "all but the first": (lambda place: place > 0, ("value", "reference", "rest")),
    "every other": (lambda place: place % 2 == 1, ("best",)),
    "nobody": (lambda _place: False, ("best",)),
}


def false_breaches(
    scenario: Scenario, groups: int, sizes: tuple[int, int], audits: int, measure: Measure
) -> Iterator[Cell]:
    """Each rule is an audit of its own. A metric that does not allow `measure` takes the other."""
    for layout, (is_worse, comparisons) in _LAYOUTS.items():
        rng = seeded("breaches", scenario.family, scenario.variant, groups, sizes, measure, layout)
        members = [(scenario.populations[is_worse(place)], sizes[place > 0]) for place in range(groups)]
        rules = list(_rules(scenario, comparisons, measure))
        events = [0] * len(rules)
        for start in range(0, audits, _AT_ONCE):
            for grouping in draw_audits(rng, members, min(_AT_ONCE, audits - start)):
                sample = Sample(scenario.config, grouping, 2)
                for index, (rule, limited) in enumerate(rules):
                    events[index] += has_conclusive_breach(Check(rule, limited, sample))
        for (rule, limited), count in zip(rules, events, strict=True):
            column = "equal groups" if layout == "nobody" else rule.against or "value"
            setting = f"{scenario.variant}, {groups} groups {sizes}, {limited} against {rule.against}"
            yield Cell(scenario.kind(rule.metric), column, setting, count, audits, scenario.promised)


def has_conclusive_breach(check: Check) -> bool:
    return bool(conclusive_breaches([check], 0.95)[0].any())


def _rules(scenario: Scenario, comparisons: Sequence[str], wanted: Measure) -> Iterator[tuple[Rule, Measure]]:
    """Limits that the worse off meet exactly."""
    for metric in scenario.metrics:
        measures = scenario.measures(metric)
        measure = wanted if wanted in measures else measures[-1]
        better, worse = scenario.truth(metric)
        gap = scenario.contrast(metric, measure)
        for against in comparisons:
            limits: dict[str, Any] = {"against": against, "control": scenario.control}
            if against == "value":
                if "value" in measures:
                    limit = {"min" if worse < better else "max": worse}
                    yield Rule.model_validate({"metric": metric} | limit), "value"
                continue
            if against == "best" and not scenario.config.direction(METRICS[metric]):
                continue
            if measure == "difference":
                limits["max_difference"] = abs(gap)
            else:
                # Against the rest, the one on the limit is the first group, from the other side.
                ratio = 1 / gap if against == "rest" else gap
                sides = ("min_ratio", "max_ratio") if against == "best" else ()
                limits |= dict(zip(sides, sorted([ratio, 1 / ratio]), strict=False))
                limits["min_ratio" if ratio < 1 else "max_ratio"] = ratio
            yield Rule.model_validate({"metric": metric} | limits), measure


def power(audits: int) -> Iterator[Cell]:
    """A true ratio of 0.6 at rate 0.3, in two groups of 1,200."""
    members = [(selections(0.3), 1200), (selections(0.18), 1200)]
    for against in ("reference", "best"):
        events = sum(found[0] for found in _conclusive(members, against, audits))
        yield Cell("rate", against, "ratio 0.6", events, audits)


def false_passes(rate: float, sizes: tuple[int, int], audits: int) -> Iterator[Cell]:
    """A true ratio just under the limit of 0.8."""
    members = [(selections(rate), sizes[0]), (selections(0.799 * rate), sizes[1])]
    events = sum(found[1] for found in _conclusive(members, "best", audits))
    yield Cell("rate", "best", f"{rate} {sizes}", events, audits)


def _conclusive(members: Sequence[Any], against: str, audits: int) -> Iterator[tuple[bool, bool]]:
    """For each audit under the four-fifths rule, whether it has a conclusive breach, or a conclusive pass."""
    config = config_for()
    rule = Rule.model_validate({"metric": "selection_rate", "min_ratio": 0.8, "against": against})
    for grouping in draw_audits(seeded("conclusive", members, against), members, audits):
        check = Check(rule, "ratio", Sample(config, grouping, 1))
        conclusive, breach = weigh([check], 0.95)[0].conclusive, check.breached_side != 0
        yield bool((conclusive & breach).any()), bool((conclusive & ~breach).any())
