"""Applies the tests to some scopes, and writes each outcome down as a finding."""

import hashlib
import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np

from audit.common.arrays import Floats, whole
from audit.common.text import fold
from audit.gate import controls, impact, recent, regressions
from audit.gate.bounds import corrected_bounds
from audit.gate.checks import Check
from audit.gate.comparisons import Side
from audit.gate.evidence import Evidence, test_together
from audit.gate.study import Study
from audit.gate.unknowns import unknown_bounds
from audit.gate.verdicts import Allowances, decide
from audit.plan import Scope
from audit.result.records import Cases, Figure, Finding, GroupName, Limits, Reason, Recent, Regression
from audit.stats.means import Standardized
from audit.stats.membership import span_of


@dataclass(frozen=True)
class Ruling:
    """A check with its evidence, and its findings by entry."""

    check: Check
    evidence: Evidence
    findings: dict[int, Finding]


def findings_of(rulings: Sequence[Ruling]) -> list[Finding]:
    return [finding for ruling in rulings for finding in ruling.findings.values()]


def judge(study: Study, scopes: Sequence[Scope], allowances: Allowances, in_full: bool) -> list[Ruling]:
    """The scopes are corrected together. Only `in_full` adds what informs without bearing on a verdict."""
    checks, plan, rulings = list(_checks(study, scopes)), study.plan, []
    for evidence in test_together(checks, plan.confidence):
        check, late = evidence.check, dict[int, Recent]()
        if study.tally.periods and not check.scope.by_period and (in_full or plan.policy.gate.recent):
            late = recent.late_gaps(study, evidence)
        found = _findings(study, evidence, late, in_full)
        rulings.append(
            Ruling(
                check,
                evidence,
                {entry: decide(f, check.test, plan.policy, allowances) for entry, f in found},
            )
        )
    return rulings


def _checks(study: Study, scopes: Sequence[Scope]) -> Iterator[Check]:
    for scope in scopes:
        for _, alike in groupby(study.plan.tests_in(scope), lambda test: (test.rule, test.attributes)):
            tests = list(alike)
            for class_ in study.classes_of(tests[0]):
                yield from (Check(test, study.comparison(scope, test, class_), scope) for test in tests)


def finding_id(
    rule: str,
    measure: str,
    class_: str | None,
    group: GroupName,
    segment: GroupName | None = None,
    stage: str | None = None,
) -> str:
    """The same from run to run, however a group is spelled. Stored results depend on it."""

    def folded(names: GroupName) -> list[tuple[str, str | None]]:
        return sorted((fold(name), value and fold(value)) for name, value in names.items())

    parts: list[object] = [fold(rule), measure, class_ and fold(class_), folded(group)]
    parts += [folded(segment or {}), stage and fold(stage)] if segment or stage else []
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]


def _findings(
    study: Study, evidence: Evidence, late: dict[int, Recent], in_full: bool
) -> Iterator[tuple[int, Finding]]:
    check, comparison, test, grouping = (
        evidence.check,
        evidence.check.comparison,
        evidence.check.test,
        evidence.check.grouping,
    )
    class_ = None if check.class_ is None else study.tally.classes[check.class_]
    stage, names_another = study.plan.stage_name(check.scope.decision), test.against in ("reference", "best")
    common: dict[str, Any] = {
        "rule": test.rule,
        "metric": test.metric.name,
        "measure": test.measure,
        "severity": test.severity,
        "class_": class_,
        "stage": stage,
        "control": " × ".join(study.plan.dimensions[name].title for name in test.control) or None,
        "adjust": tuple(map(study.plan.title_of, test.adjust)) or None,
        "within": test.within if test.measure != "value" else None,
        "against": test.against,
        "ignore_gap_below": test.ignore_gap_below,
        "verdict": "not_judged",
        "message": "",
    }
    bound, rival = (
        corrected_bounds(evidence) if in_full else (np.full(len(grouping), np.nan), comparison.reference)
    )
    figures = _figures(evidence, bound)
    impacts, adjusted = impact.adverse_impact(check), controls.adjusted(check, in_full)
    fits = regressions.described(check, evidence.confidence, in_full)
    unknown, weighted = unknown_bounds(evidence) if in_full else {}, _weighted(evidence)
    cases, other_cases = _cases(comparison.group), _cases(comparison.other) if test.measure != "value" else []
    standing = [{1: "better", -1: "worse"}.get(way) for way in (test.harm_direction * check.lean).tolist()]
    levels = np.select(
        [evidence.beyond_limit, evidence.real_gap], ["beyond_limit", "real_gap"], "chance"
    ).tolist()
    limits = Limits(min=test.limits.get(-1), max=test.limits.get(1))
    harmful_limit = limits.model_copy(update={"max" if test.direction > 0 else "min": None})
    ids: dict[object, str] = {}
    sizes = whole(grouping.n).tolist()
    for entry, reference in enumerate(comparison.reference.tolist()):
        is_reference = bool(comparison.is_reference[entry])
        if is_reference and not (entry in late and late[entry].breach):
            continue
        group, segment = grouping.group(entry), grouping.slices[grouping.slice_of[entry]].segment
        if (key := (grouping.keys[entry], *(segment or {}).values())) not in ids:
            ids[key] = finding_id(test.rule, test.measure, class_, group, segment, stage)
        judged, breach = is_reference or bool(evidence.judged[entry]), bool(check.breached_side[entry])
        why = None if judged else _why_not_judged(check, entry, fits.get(entry))
        yield (
            entry,
            Finding(
                **common,
                **{name: values[entry] for name, values in figures.items()},
                id=ids[key],
                group=group,
                segment=segment,
                reference=grouping.group(reference) if names_another and reference >= 0 else None,
                n=sizes[entry],
                limits=harmful_limit if comparison.is_lucky[entry] else limits,
                cases=cases[entry],
                reference_cases=other_cases[reference] if other_cases and reference >= 0 else None,
                breach=breach if judged else None,
                conclusive=bool(evidence.conclusive[entry]) if judged else None,
                evidence=levels[entry] if judged and breach else None,
                bound_reference=None if rival[entry] in (-1, reference) else grouping.group(rival[entry]),
                standing=standing[entry],
                rows_needed=_about(evidence.rows_needed[entry]),
                adverse_impact=impacts.get(entry),
                adjusted=adjusted[entry][0] if entry in adjusted else None,
                homogeneity_p=adjusted[entry][1] if entry in adjusted else None,
                regression=fits.get(entry),
                weighted=weighted.get(entry),
                unknown_bounds=unknown.get(entry),
                recent=late.get(entry),
                not_judged=why,
                reason=why,
            ),
        )


def _figures(evidence: Evidence, bound: Floats) -> dict[str, list[float | None]]:
    check, comparison = evidence.check, evidence.check.comparison
    own, other = comparison.figures
    own_ends = evidence.interval
    if comparison.against:
        own_ends = comparison.group.groups.intervals([comparison.metric])[comparison.metric.name]
    arrays = {
        "group_value": own,
        "group_low": own_ends[0],
        "group_high": own_ends[1],
        "reference_value": other if comparison.against else np.nan * other,
        "value": comparison.value,
        "low": evidence.interval[0],
        "high": evidence.interval[1],
        "bound": bound,
        "affected": impact.affected(check),
        "shortfall": impact.shortfall(check),
    }
    return {name: listed(values) for name, values in arrays.items()}


def listed(values: Floats) -> list[float | None]:
    """What is not finite becomes None."""
    return np.where(np.isfinite(values), values, np.array(None)).tolist()


def _weighted(evidence: Evidence) -> dict[int, Figure]:
    comparison = evidence.check.comparison
    if not (span := span_of(comparison.estimate)):
        return {}
    alone = span.weighted_alone
    estimate = (
        Standardized(alone, *comparison.group.groups.deviation(comparison.metric))
        if comparison.measure == "smd"
        else alone
    )
    ends = np.where(np.isnan(evidence.interval), np.nan, estimate.interval(evidence.confidence))
    figures = zip(*map(listed, (estimate.value, *ends)), strict=True)
    return {
        entry: Figure(value=value, low=low, high=high)
        for entry, (value, low, high) in enumerate(figures)
        if comparison.reference[entry] >= 0
    }


def _why_not_judged(check: Check, entry: int, fit: Regression | None) -> Reason:
    comparison = check.comparison
    if comparison.set_aside[entry]:
        return "set_aside"
    if not check.grouping.known[entry] and not comparison.group.floors.judges_missing:
        return "missing_group"
    if fit and fit.obstacle:
        return "not_comparable"
    nobody_is_best = comparison.against == "best" and comparison.reference[entry] < 0
    undefined = comparison.group.estimates.value if nobody_is_best else comparison.value
    return "undefined" if np.isnan(undefined[entry]) else "too_small"


def _cases(side: Side) -> list[Cases]:
    hits, total = side.cases
    counts = [None] * len(total) if hits is None else whole(hits).tolist()
    pairs = list(zip(counts, whole(total).tolist(), strict=True))
    made = {pair: Cases(count=pair[0], total=pair[1]) for pair in set(pairs)}
    return [made[pair] for pair in pairs]


def _about(rows: float) -> int | None:
    """Rounded up to two digits: it is no more exact than that."""
    if not math.isfinite(rows) or rows <= 0:
        return None
    step = 10 ** max(int(math.log10(rows)) - 1, 0)
    return math.ceil(round(rows / step, 6)) * step
