"""Applies the rules to the groupings, and writes each outcome down as a finding."""

import hashlib
import json
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from audit import wording
from audit.catalog import METRICS
from audit.config.schema import Config, Rule
from audit.errors import AuditError
from audit.gate.checks import Check, Side
from audit.gate.evidence import Evidence, weigh
from audit.gate.verdicts import Allowances, decide
from audit.records import AdverseImpact, Cases, Finding, GroupName, Limits, Reason, finite
from audit.stats.fisher import adverse_impact
from audit.stats.rates import Rates
from audit.stats.sample import Sample, Samples
from audit.text import fold, listing, quoted


@dataclass(frozen=True)
class Outcome:
    check: Check
    evidence: Evidence
    findings: list[Finding]


def apply_rules(
    config: Config, samples: Samples, classes: tuple[str, ...], allowances: Allowances
) -> list[Outcome]:
    checks = list(_checks(config, samples, classes))
    return [
        Outcome(check, evidence, list(_findings(check, evidence, classes, allowances)))
        for check, evidence in zip(checks, weigh(checks, config.confidence), strict=True)
    ]


def _checks(config: Config, samples: Samples, classes: tuple[str, ...]) -> Iterator[Check]:
    @cache  # shared by the rules, so that each is redrawn once
    def sample(attributes: tuple[str, ...], class_: int | None) -> Sample:
        return samples[attributes] if class_ is None else replace(samples[attributes], class_=class_)

    for rule in config.rules:
        for attributes in config.groupings_of(rule):
            measures = [measure for measure in rule.limits if attributes or measure == "value"]
            for class_ in _classes(config, rule, classes):
                yield from (Check(rule, measure, sample(attributes, class_)) for measure in measures)


def class_index(name: str, classes: tuple[str, ...]) -> int:
    if fold(name) not in (keys := list(map(fold, classes))):
        raise AuditError(
            f"The config names the class {quoted(name)}, and the data has {listing(classes)}. "
            "Name one of those."
        )
    return keys.index(fold(name))


def finding_id(rule: str, measure: str, class_: str | None, group: GroupName) -> str:
    """The same from run to run, however a group is spelled."""
    parts = sorted((fold(name), value and fold(value)) for name, value in group.items())
    return hashlib.sha256(
        json.dumps([fold(rule), measure, class_ and fold(class_), parts]).encode()
    ).hexdigest()[:16]


def _classes(config: Config, rule: Rule, classes: tuple[str, ...]) -> list[int | None]:
    if rule.class_:
        return [class_index(rule.class_, classes)]
    return [None] if config.task in METRICS[rule.metric].tasks else list(range(len(classes)))


def _findings(
    check: Check, evidence: Evidence, classes: tuple[str, ...], allowances: Allowances
) -> Iterator[Finding]:
    rule, grouping = check.rule, check.grouping
    class_ = None if check.sample.class_ is None else classes[check.sample.class_]
    limits = Limits(min=check.limits.get(-1), max=check.limits.get(1))
    for index in np.flatnonzero(check.has_finding).tolist():
        judged, group = bool(evidence.judged[index]), grouping.group(index)
        theirs = None if check.theirs is None else check.theirs[index]
        finding = Finding(
            id=finding_id(rule.title, check.measure, class_, group),
            rule=rule.title,
            metric=rule.metric,
            measure=check.measure,
            severity=rule.severity,
            group=group,
            class_=class_,
            control=check.own.control,
            against=check.against,
            reference=None if check.reference is None else grouping.group(check.reference),
            n=int(grouping.n[index]),
            cases=_cases(check.own, index),
            reference_cases=None if theirs is None else _cases(check.other, theirs),
            group_value=finite(check.own.figures.value[index]),
            reference_value=None if theirs is None else finite(check.other.figures.value[theirs]),
            limits=limits,
            ignore_gap_below=check.gap,
            value=finite(check.value[index]),
            low=finite(evidence.low[index]),
            high=finite(evidence.high[index]),
            breach=bool(check.breached_side[index]) if judged else None,
            conclusive=bool(evidence.conclusive[index]) if judged else None,
            rows_needed=_about(evidence.rows_needed[index]),
            affected=_affected(check, index),
            adverse_impact=_adverse_impact(check, index),
            verdict="not_judged",
            reason=None if judged else _why_not_judged(check, index),
            message="",
        )
        verdict, reason, waiver = decide(finding, check.config, allowances)
        decided = finding.model_copy(update={"verdict": verdict, "reason": reason, "waiver": waiver})
        yield decided.model_copy(update={"message": wording.message(decided, check.config, finding.reason)})


def _why_not_judged(check: Check, index: int) -> Reason:
    if check.set_aside[index]:
        return "set_aside"
    if not check.grouping.known[index] and check.config.missing_group == "not_judged":
        return "missing_group"
    nobody_is_best = (
        check.against == "best" and check.reference is None and not np.isnan(check.own.figures.value[index])
    )
    return "undefined" if np.isnan(check.value[index]) and not nobody_is_best else "too_small"


def _cases(side: Side, index: int) -> Cases:
    hits, total = side.cases
    return Cases(count=None if hits is None else int(hits[index]), total=int(total[index]))


def _about(rows: float) -> int | None:
    """Rounded up to two digits: it is no more exact than that."""
    if not math.isfinite(rows) or rows <= 0:
        return None
    step = 10 ** max(int(math.log10(rows)) - 1, 0)
    return math.ceil(round(rows / step, 6)) * step


def _affected(check: Check, index: int) -> float:
    """For ordering findings: the gap to the reference or the limit, times the cases that it applies to."""
    side, own = check.breached_side[index], check.own.figures.value[index]
    if not side:
        return 0
    benchmark = check.limits[side] if check.theirs is None else check.other.figures.value[check.theirs[index]]
    gap = abs(check.difference.value[index]) if check.own.control else abs(own - benchmark)
    if check.metric.bounds[1] > 1:  # a gap in the metric's own units, as a part of the larger figure
        gap /= max(abs(own), abs(benchmark))
    return round(finite(gap * check.own.cases[1][index]) or 0, 6)


def _adverse_impact(check: Check, index: int) -> AdverseImpact | None:
    own, other = check.own.figures, check.other.figures
    if (
        not (check.rule.adverse_impact and check.measure == "ratio")
        or check.own.control
        or check.theirs is None
    ):
        return None
    assert isinstance(own, Rates) and isinstance(other, Rates)
    pair = np.array(
        [[rates.rate[at], rates.size[at]] for rates, at in ((own, index), (other, check.theirs[index]))]
    )
    if np.isnan(pair).any():
        return None
    side = int(check.breached_side[index]) or min(check.limits)
    return adverse_impact(
        pair[0], pair[1], check.own.cases[1][index], check.limits[side], side, not check.config.data.weight
    )
