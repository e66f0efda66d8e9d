"""Gaps that the data show, and that no finding of a failing rule does."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from audit.common.arrays import Mask
from audit.gate import pooled
from audit.gate.checks import Check
from audit.gate.evidence import test_together
from audit.gate.findings import Ruling
from audit.gate.study import Study
from audit.gate.unknowns import unknown_bounds
from audit.result.records import PARITY, Fact, Finding, fact, finite
from audit.stats.adjusted.model import Model
from audit.stats.estimate import critical
from audit.stats.membership import span_of

_STRONG, _USELESS = 0.7, 0.1  # of probabilities, where 1 is certainty


def gaps(study: Study, rulings: Sequence[Ruling]) -> Iterator[Fact]:
    gating = [ruling for ruling in rulings if ruling.check.test.gates and len(ruling.check.grouping)]
    if study.plan.floors.yield_to_evidence:
        yield from pooled.together(study, gating)
    yield from _beside_no_reference(study, gating)
    yield from _in_one_stratum(study, gating)
    yield from _once_for_each_rule([one for ruling in gating for one in _not_comparable(study, ruling.check)])
    yield from _once_for_each_rule([one for ruling in gating for one in _among_the_zeros(study, ruling)])
    yield from _once_for_each_rule([one for ruling in gating for one in _in_the_missing_group(study, ruling)])
    if passes := [finding for ruling in gating for finding in _on_weak_probabilities(study, ruling)]:
        yield fact("probabilities_too_weak", findings=passes)
    late = (finding for ruling in gating for finding in ruling.findings.values() if finding.verdict == "pass")
    if untested := [finding for finding in late if finding.recent and finding.recent.untested]:
        yield fact("recent_not_watched", findings=untested).blocking_if(study.plan.policy.gate.recent)


def against_the_best(check: Check) -> list[Check]:
    """The same check with the best-off group as the reference. With no known better side, the side that the
    rule limits is taken to be the worse one."""
    test, comparison = check.test, check.comparison
    checks = []
    for better in (test.direction,) if test.direction else [-side for side in test.limits]:
        if -better in test.limits:
            best = replace(comparison, other=comparison.group, against="best", direction=better)
            one_sided = replace(test, against="best", limits={-better: test.limits[-better]})
            checks.append(Check(one_sided, best, check.scope))
    return checks


def _beside_no_reference(study: Study, rulings: Sequence[Ruling]) -> Iterator[Fact]:
    """In a segment where the named reference is absent or too small, the other groups may still differ."""
    trials: list[tuple[Check, Mask]] = []
    for ruling in rulings:
        check, comparison = ruling.check, ruling.check.comparison
        if comparison.against == "reference":
            has_reference = np.append(comparison.eligible, False)[comparison.reference]
            is_left = comparison.eligible & ~has_reference & ~ruling.evidence.judged
            trials += [(best, is_left) for best in against_the_best(check) if is_left.any()]
    found = []
    for check, entry in _clear_breaches(study, trials):
        segment = check.grouping.slices[check.grouping.slice_of[entry]].segment
        found.append(fact("reference_absent", **_gap(study, check, entry), segment=segment))
    yield from _once_for_each_rule(found)


def _in_one_stratum(study: Study, rulings: Sequence[Ruling]) -> Iterator[Fact]:
    """Each stratum of a control is judged as a segment would be, for the groups that pass on average."""
    trials: list[tuple[Check, Mask]] = []
    for whole in (ruling.check for ruling in rulings if ruling.check.test.control):
        test, segmentation = replace(whole.test, control=()), whole.scope.segmentation
        if test.measure == "smd":  # in the standard deviations of the finding, not in a stratum's own
            deviation = float(np.nanmax(whole.comparison.group.groups.deviation(test.metric)[0], initial=0))
            limits = {side: limit * deviation for side, limit in test.limits.items()}
            test = replace(test, measure="difference", limits=limits)
        strata = tuple(name for name in whole.test.control if name not in segmentation)
        scope = whole.scope._replace(segmentation=(*segmentation, *strata))
        check = Check(test, study.comparison(scope, test, whole.class_), scope)
        passing = set(map(whole.grouping.identity, np.flatnonzero(whole.breached_side == 0).tolist()))
        wholes = (
            check.grouping.identity(entry)[: 1 + len(segmentation)] for entry in range(len(check.grouping))
        )
        trials.append((check, np.array([identity in passing for identity in wholes], bool)))
    found = []
    for check, entry in _clear_breaches(study, trials):
        stratum = check.grouping.slices[check.grouping.slice_of[entry]].segment
        found.append(fact("stratum_beyond_limit", **_gap(study, check, entry), segment=stratum))
    yield from _once_for_each_rule(found)


def _not_comparable(study: Study, check: Check) -> Iterator[Fact]:
    """Groups of some size that a regression cannot compare. Against the best, any two could hide a gap."""
    comparison, grouping, model = check.comparison, check.grouping, check.comparison.joint
    if not isinstance(model, Model):
        return
    own = np.flatnonzero(comparison.eligible & (comparison.reference >= 0))
    reference = comparison.reference[own]
    if comparison.against == "best":
        own, reference = comparison.pairs(np.flatnonzero(comparison.eligible), comparison.eligible)
        is_behind = (
            comparison.direction * (comparison.figures[0][own] - comparison.figures[0][reference]) <= 0
        )
        is_told = is_behind | ~model.is_comparable(reference, own)
        own, reference = own[is_told], reference[is_told]
    for entry, other, obstacle in zip(own, reference, model.obstacles(own, reference), strict=True):
        if obstacle:
            gap = _gap(study, check, entry) | {"reference": None if other == entry else grouping.group(other)}
            segment = grouping.slices[grouping.slice_of[entry]].segment
            yield fact("not_comparable", **gap, segment=segment, cause=obstacle.cause, column=obstacle.column)


def _among_the_zeros(study: Study, ruling: Ruling) -> Iterator[Fact]:
    """A fit on logarithms leaves out amounts of zero. These are the passes that they would reverse."""
    check, comparison, model = ruling.check, ruling.check.comparison, ruling.check.comparison.joint
    if not (isinstance(model, Model) and model.design.not_positive.any()):
        return
    place, first, second = model.places(comparison.entries, comparison.reference)
    positive = model.side_rows / (model.side_rows + model.design.not_positive)
    shares = positive[place, first], positive[place, second]
    with_zeros = check.side_of(comparison.value * shares[0] / shares[1], np.full(len(place), np.inf))
    passes = ruling.evidence.judged & check.grouping.known & (check.breached_side == 0)
    for entry in np.flatnonzero(passes & (with_zeros != 0)).tolist():
        segment = check.grouping.slices[check.grouping.slice_of[entry]].segment
        zeros = [float(1 - share[entry]) for share in shares]
        yield fact("zeros_hide_gap", **_gap(study, check, entry), segment=segment, zeros=zeros)


def _clear_breaches(study: Study, trials: Sequence[tuple[Check, Mask]]) -> Iterator[tuple[Check, int]]:
    """Of each check's chosen entries, those that are worse off and clearly beyond the limit, allowing for
    all of these checks. The largest group comes first."""
    evidences = test_together([check for check, _ in trials], study.plan.confidence)
    for evidence, (check, chosen) in zip(evidences, trials, strict=True):
        is_harm = check.breached_side != check.test.direction
        entries = np.flatnonzero(chosen & evidence.beyond_limit & is_harm & check.grouping.known)
        yield from (
            (check, entry)
            for entry in entries[np.argsort(-check.grouping.n[entries], kind="stable")].tolist()
        )


def _in_the_missing_group(study: Study, ruling: Ruling) -> Iterator[Fact]:
    """Rows of unknown group that are clearly worse off, and enough to make a passing group breach."""
    check, comparison, grouping = ruling.check, ruling.check.comparison, ruling.check.grouping
    is_missing = ~grouping.known & ~np.isnan(comparison.value) & (check.breached_side != check.test.direction)
    for side in check.test.limits:
        for entry in np.flatnonzero(is_missing & (check.breached_side == side)).tolist():
            own = np.array([entry])
            is_clear = check.breach_z(own, comparison.reference[own], side, True) >= critical(
                study.plan.confidence
            )
            if is_clear and (at_risk := np.flatnonzero(_could_be_reversed(ruling, entry))).size:
                smallest = grouping.group(at_risk[np.argmin(grouping.n[at_risk])])
                segment = grouping.slices[grouping.slice_of[entry]].segment
                yield fact(
                    "missing_group_differs", **_gap(study, check, entry), segment=segment, at_risk=smallest
                )


def _could_be_reversed(ruling: Ruling, missing: int) -> Mask:
    """The passing groups of the slice that would breach if rows of the missing group were theirs."""
    check, comparison, grouping = ruling.check, ruling.check.comparison, ruling.check.grouping
    passes = (ruling.evidence.judged & (check.breached_side == 0)) | comparison.is_reference
    passes &= grouping.known & (grouping.slice_of == grouping.slice_of[missing])
    if comparison.against == "reference":
        passes &= ~comparison.is_reference
    # A figure with no exact bounds is taken to be the mean of the group's and the missing group's.
    cases = comparison.group.cases[1]
    part = cases[missing] / (cases + cases[missing])
    value, gap = (
        (1 - part) * np.where(comparison.is_reference, parity, figure) + part * figure[missing]
        for figure, parity in (
            (comparison.value, PARITY.get(check.test.measure, 0)),
            (comparison.difference.value, 0),
        )
    )
    would_breach = check.side_of(value, gap) != 0
    for entry, bounds in unknown_bounds(ruling.evidence).items():
        would_breach[entry] = not bounds.holds
    return passes & would_breach


def _on_weak_probabilities(study: Study, ruling: Ruling) -> Iterator[Finding]:
    """Passes that rest on the weighted estimate, which hides a gap unless the probabilities are strong, or
    on probabilities that say next to nothing."""
    check, comparison = ruling.check, ruling.check.comparison
    if not (span := span_of(comparison.estimate)):
        return
    strengths = study.tally.membership_strengths(check.test.attributes[0])
    scale = comparison.group.groups.deviation(comparison.metric)[0] if check.test.measure == "smd" else 1
    z = np.fmax.reduce(
        [span.linear.z(limit * scale, side, True) for side, limit in check.test.limits.items()]
    )
    for entry, finding in ruling.findings.items():
        if finding.breach is not False or not check.grouping.known[entry]:
            continue
        strength = strengths.get(str(check.grouping.names[entry][0]), min(strengths.values(), default=0))
        is_contradicted = z[entry] >= critical(study.plan.confidence)
        stands_in = not span.is_linear[entry] and (strength < _STRONG or is_contradicted)
        if stands_in or (strength < _USELESS and not finding.conclusive):
            yield finding


def _gap(study: Study, check: Check, entry: int) -> dict[str, Any]:
    """What a note tells of a comparison that has no finding."""
    comparison, grouping, test = check.comparison, check.grouping, check.test
    names_another = comparison.against in ("reference", "best")
    return {
        "rule": test.rule,
        "metric": test.metric.name,
        "stage": study.plan.stage_name(check.scope.decision),
        "group": grouping.group(entry),
        "reference": grouping.group(comparison.reference[entry]) if names_another else None,
        "figures": [finite(figure[entry]) for figure in comparison.figures[: 2 if comparison.against else 1]],
    }


def _once_for_each_rule(facts: Sequence[Fact]) -> Iterator[Fact]:
    """The first of each rule, with the number of the others."""
    by_rule: dict[str, list[Fact]] = {}
    for one in facts:
        by_rule.setdefault(one.values["rule"], []).append(one)
    for first, *others in by_rule.values():
        yield first._replace(values=first.values | {"others": len(others)})
