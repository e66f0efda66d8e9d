"""What a reader should know about the findings, beyond what each says itself."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date

import numpy as np

from audit.analysis.explanations import can_be_explained
from audit.common.text import means_unknown
from audit.gate.changes import levelled_down
from audit.gate.findings import Ruling, findings_of
from audit.gate.hidden import against_the_best
from audit.gate.study import Study
from audit.plan import CHAMPION, WHOLE, Plan
from audit.result.ranking import by_importance
from audit.result.records import Fact, Finding, fact
from audit.stats.estimate import critical
from audit.stats.membership import span_of

_NARROWED = 0.75  # of the old gap


def finding_notes(study: Study, rulings: Sequence[Ruling], today: date) -> list[Fact]:
    plan, whole = study.plan, [ruling for ruling in rulings if ruling.check.scope == WHOLE]
    findings = by_importance(findings_of(rulings))
    return [
        *_sizes(study, whole),
        *_hidden_gaps(whole),
        *_reversals(whole),
        *_left_out(whole),
        *_references(plan, findings),
        *_doubts(plan, findings),
        *_methods(study, rulings),
        *_levelled_down(study, whole),
        *_waivers(plan, findings, today),
    ]


def _sizes(study: Study, rulings: Sequence[Ruling]) -> Iterator[Fact]:
    groupings = {attributes: study.tally.grouping(WHOLE, attributes) for attributes in study.plan.groupings}
    small = {
        attributes: grouping.n.round(6) < study.plan.floors.rows for attributes, grouping in groupings.items()
    }
    for check in (ruling.check for ruling in rulings if ruling.check.test.attributes):
        side = check.comparison.group
        small[check.test.attributes] |= ~(side.meets_floors | side.suffices(side.groups.n, side.candidates))
    groups = [
        (grouping.group(entry), round(grouping.n[entry]))
        for attributes, grouping in groupings.items()
        for entry in np.flatnonzero(small[attributes] & grouping.known & (grouping.n > 0)).tolist()
    ]
    if groups:
        yield fact("small_groups", groups=groups)


def _hidden_gaps(rulings: Sequence[Ruling]) -> Iterator[Fact]:
    breached = {
        (f.rule, tuple(f.group)) for f in findings_of(rulings) if f.breach and None not in f.group.values()
    }
    for check in (ruling.check for ruling in rulings):
        test, grouping = check.test, check.grouping
        if (
            test.against not in ("reference", "rest")
            or (test.rule, grouping.attributes) in breached
            or grouping.given_rest
            or (check.comparison.joint and test.against == "rest")
        ):
            continue
        for best in against_the_best(check):
            comparison = best.comparison
            hidden = np.flatnonzero((best.breached_side != 0) & comparison.eligible & comparison.meets_floors)
            if len(hidden):
                worst = hidden[np.argmin(comparison.direction * comparison.value[hidden])]
                groups = grouping.group(worst), grouping.group(comparison.reference[worst])
                rule = {"rule": test.rule, "metric": test.metric.name}
                yield fact("reference_hides_gap", **rule, against=test.against, groups=groups)
                break


def _reversals(rulings: Sequence[Ruling]) -> Iterator[Fact]:
    for ruling in (ruling for ruling in rulings if ruling.check.test.control or ruling.check.test.adjust):
        comparison = ruling.check.comparison
        crude = np.subtract(*comparison.figures)
        for entry in np.flatnonzero(ruling.evidence.judged & (crude * comparison.difference.value < -1e-18))[
            :3
        ].tolist():
            yield fact(
                "simpsons_paradox", finding=ruling.findings[entry], lower_overall=bool(crude[entry] < 0)
            )


def _left_out(rulings: Sequence[Ruling]) -> Iterator[Fact]:
    """For each rule with a joint comparison, the cases that it could not use."""
    found = {}
    for check in (ruling.check for ruling in rulings if not ruling.check.grouping.given_rest):
        comparison, cases = check.comparison, check.comparison.group.candidates
        if (
            comparison.joint
            and check.test.within != "list"
            and (lost := round((comparison.share_lost * cases).sum()))
        ):
            counts = {"lost": lost, "cases": round(cases.sum()), "lacking": comparison.joint.loss}
            found[comparison.joint.loss, lost] = fact(
                "rows_not_compared", metric=check.test.metric.name, on_logs=check.test.is_on_logs, **counts
            )
    yield from found.values()


def _references(plan: Plan, findings: Sequence[Finding]) -> Iterator[Fact]:
    for name in plan.attributes:
        ways = {test.against for test in plan.tests if name in test.attributes} - {None, CHAMPION}
        if (reference := plan.options((name,)).reference) and ways and "reference" not in ways:
            yield fact(
                "reference_unused", attribute=name, reference=reference, against=sorted(map(str, ways))
            )
    judged = (group for f in findings if f.breach is not None for group in (f.group, f.reference or {}))
    named = dict.fromkeys(pair for group in judged for pair in group.items())
    if unknown := [(attribute, name) for attribute, name in named if name and means_unknown(name)]:
        yield fact("unknown_is_a_group", groups=unknown)


def _doubts(plan: Plan, findings: Sequence[Finding]) -> Iterator[Fact]:
    known = [finding for finding in findings if None not in finding.group.values()]

    def differs(f: Finding) -> bool:
        uneven = f.homogeneity_p is not None and f.homogeneity_p < 1 - plan.confidence
        return uneven and any(stratum.breach for stratum in (f.adjusted.strata if f.adjusted else ()))

    kinds = {
        "strata_differ": [f for f in known if differs(f)],
        "unknowns_could_reverse": [
            f for f in known if f.breach is False and f.unknown_bounds and not f.unknown_bounds.holds
        ],
        "recent_breach": sorted(
            (f for f in findings if f.recent and f.recent.breach), key=lambda f: bool(f.breach)
        ),
        "gap_widening": [
            f for f in known if f.breach is False and f.recent and f.recent.widening and not f.recent.breach
        ],
    }
    for code, some in kinds.items():
        # Where each of them fails, the findings themselves stand beside the verdict.
        is_told = code == "recent_breach" and all(finding.verdict == "fail" for finding in some)
        if some:
            yield fact(code, findings=some).at_most("info" if is_told else "caution")


def _methods(study: Study, rulings: Sequence[Ruling]) -> Iterator[Fact]:
    """Where a figure goes without what it usually has."""
    plan, checks = study.plan, [ruling.check for ruling in rulings]
    sides = [
        (study.estimates(study.covering(WHOLE, m), attributes), m)
        for attributes in plan.groupings_in(WHOLE)
        for m in plan.audited.metrics
    ]
    sides += [
        (side.groups, side.metric)
        for check in checks
        for side in (check.comparison.group, check.comparison.other)
    ]
    heavy = [
        metric.name for groups, metric in sides if groups.exists(metric) and groups.heavy_tailed(metric).any()
    ]
    if heavy:
        yield fact("heavy_tails", metrics=list(dict.fromkeys(heavy)))
    stand_ins = [
        finding
        for ruling in rulings
        if (span := span_of(ruling.check.comparison.estimate))
        for entry, finding in ruling.findings.items()
        if finding.breach is not None and not span.is_linear[entry]
    ]
    if stand_ins:
        yield fact("weighted_stands_in", findings=stand_ins)
    gaps = [
        f for r in rulings for f in r.findings.values() if plan.covariates and can_be_explained(r.check, f)
    ]
    if unexplained := [finding for finding in gaps if not finding.explanation]:
        yield fact("not_explained", findings=unexplained)
    if rough := [finding for finding in gaps if finding.explanation and finding.explanation.mix.low is None]:
        yield fact("explained_without_intervals", findings=rough)
    if plan.alternatives and not all(check.grouping.is_independent for check in checks):
        yield fact("alternatives_unpaired")


def _levelled_down(study: Study, rulings: Sequence[Ruling]) -> Iterator[Fact]:
    """Between the groups that were best and worst off under the champion."""
    if CHAMPION not in study.plan.models:
        return
    champion = study.plan.models[CHAMPION]
    known = {metric.name for metric in (*champion.metrics, *champion.class_metrics)}
    z = critical(study.plan.confidence)
    for check in {
        (r.check.test.metric, r.check.test.attributes, r.check.class_): r.check for r in rulings
    }.values():
        test, groups = check.test, np.flatnonzero(check.comparison.eligible)
        if not test.direction or len(groups) < 2 or test.metric.name not in known:
            continue
        change = study.comparison(
            WHOLE,
            replace(test, measure="change", against=CHAMPION, control=(), adjust=(), within=None),
            check.class_,
        )
        old, new = change.other.estimates, change.group.estimates
        pair = groups[np.argsort(np.nan_to_num(test.direction * old.value[groups]), kind="stable")[[0, -1]]]
        was_real = (
            old.take(pair[1:]).contrast(old.take(pair[:1]), "difference").z(0, test.direction, False)[0] >= z
        )
        fell = change.estimate_of(pair[1:], pair[1:], "change").z(0, -test.direction, False)[0] >= z
        then, now = old.value[pair], new.value[pair]
        if (
            was_real
            and fell
            and np.ptp(now) < _NARROWED * np.ptp(then)
            and levelled_down(then.tolist(), now.tolist(), test.direction)
        ):
            names = [check.grouping.group(entry) for entry in pair]
            yield fact(
                "levelled_down", metric=test.metric.name, groups=names, then=then.tolist(), now=now.tolist()
            )


def _waivers(plan: Plan, findings: Sequence[Finding], today: date) -> Iterator[Fact]:
    used = {finding.waiver for finding in findings}
    for place, waiver in enumerate(plan.policy.waivers):
        if waiver.expires < today or place not in used:
            yield fact("waiver_expired" if waiver.expires < today else "waiver_unused", place=place)
