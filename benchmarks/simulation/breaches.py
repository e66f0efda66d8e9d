"""How often the gate calls a finding conclusive: wrongly, and where it should."""

from collections.abc import Iterator, Sequence
from typing import Any

from audit.catalog.metrics import METRICS
from audit.config.sections import Measure
from audit.gate.evidence import Evidence
from benchmarks.simulation.populations import draw_audits, plan_for
from benchmarks.simulation.promises import BREACH, PASS, POWER, Cell, added, batches, seeded
from benchmarks.simulation.scenarios import Scenario, selections
from benchmarks.simulation.verdicts import audits_with, conclusive_passes, weighed

_AT_ONCE = 250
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
        plan = plan_for(scenario.task, list(_rules(scenario, comparisons, measure)))
        cells = []
        for count in batches(audits, _AT_ONCE) if plan.tests else ():
            study = draw_audits(rng, members, count, plan)
            for test in plan.tests:
                evidence = weighed(study, test)
                kind, events = scenario.kind(test.metric.name), audits_with(evidence, evidence.beyond_limit)
                column = "equal groups" if layout == "nobody" else test.against or "value"
                setting = (
                    f"{scenario.variant}, {groups} groups {sizes}, {test.measure} against {test.against}"
                )
                cells.append(Cell(BREACH, kind, column, setting, events, count, scenario.promised))
        yield from added(cells)


def _rules(scenario: Scenario, comparisons: Sequence[str], wanted: Measure) -> Iterator[dict[str, Any]]:
    """Limits that the worse off meet exactly."""
    for metric in scenario.metrics:
        measures = scenario.measures(metric)
        measure = wanted if wanted in measures else measures[-1]
        better, worse = scenario.truth(metric)
        gap = scenario.contrast(metric, measure)
        for against in comparisons:
            limits: dict[str, Any] = {"against": against} | scenario.within
            if against == "value":
                if "value" in measures:
                    yield {"metric": metric, "min" if worse < better else "max": worse}
                continue
            if against == "best" and METRICS[metric].better == "neither":
                continue
            if measure == "difference":
                limits["max_difference"] = abs(gap)
            else:
                # Against the rest, the one on the limit is the first group, from the other side.
                ratio = 1 / gap if against == "rest" else gap
                sides = ("min_ratio", "max_ratio") if against == "best" else ()
                limits |= dict(zip(sides, sorted([ratio, 1 / ratio]), strict=False))
                limits["min_ratio" if ratio < 1 else "max_ratio"] = ratio
            yield {"metric": metric} | limits


def power(audits: int) -> Iterator[Cell]:
    """A true ratio of 0.6 at rate 0.3, in two groups of 1,200."""
    members = [(selections(0.3), 1200), (selections(0.18), 1200)]
    for against in ("reference", "best"):
        evidence = _four_fifths(members, against, audits)
        yield Cell(POWER, "rate", against, "ratio 0.6", audits_with(evidence, evidence.beyond_limit), audits)


def false_passes(rate: float, sizes: tuple[int, int], audits: int) -> Iterator[Cell]:
    """A true ratio just under the limit of 0.8."""
    members = [(selections(rate), sizes[0]), (selections(0.799 * rate), sizes[1])]
    evidence = _four_fifths(members, "best", audits)
    yield Cell(
        PASS, "rate", "best", f"{rate} {sizes}", audits_with(evidence, conclusive_passes(evidence)), audits
    )


def _four_fifths(members: Sequence[Any], against: str, audits: int) -> Evidence:
    plan = plan_for(rules=[{"metric": "selection_rate", "min_ratio": 0.8, "against": against}])
    return weighed(draw_audits(seeded("conclusive", members, against), members, audits, plan), plan.tests[0])
