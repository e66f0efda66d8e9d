"""The share of all the rows that a rule left unjudged, and the groups that they are in."""

from collections.abc import Iterator, Sequence

import numpy as np

from audit.common.arrays import Floats
from audit.gate.findings import Ruling
from audit.plan import CHAMPION, Columns, Plan, Scope
from audit.result.records import Fact, GroupName, fact

_MOST_NAMED = 20


def unjudged(plan: Plan, rulings: Sequence[Ruling]) -> Iterator[Fact]:
    # Each kind of limit stands alone: a judged `min` says nothing about a ratio that could not be judged.
    together: dict[tuple[Scope, str, Columns, str], list[Ruling]] = {}
    for ruling in rulings:
        test = ruling.check.test
        together.setdefault((ruling.check.scope, test.rule, test.attributes, test.measure), []).append(ruling)
    facts, most = {}, plan.policy.expect.max_unjudged_share
    for (scope, rule, attributes, _), classes in together.items():
        check, grouping = classes[0].check, classes[0].check.grouping
        judged = np.sum([_judged_rows(ruling, len(classes) > 1) for ruling in classes], axis=0)
        subject = {
            "rule": rule,
            "metric": check.test.metric.name,
            "attributes": attributes,
            "segmentation": scope.segmentation,
            "stage": plan.stage_name(scope.decision),
        }
        if not any((ruling.evidence.judged & grouping.known).any() for ruling in classes):
            groups = _largest(classes[0], grouping.n)
            facts[scope, rule, attributes] = fact(
                "none_judged", **subject, cause=_cause(classes[0]), groups=groups
            )
            continue
        in_all = judged.sum()
        if grouping.given_rest:
            in_all = sum(_judged_among_overlapping(ruling, len(classes) > 1) for ruling in classes)
        share = 1 - in_all / (grouping.everyone or grouping.aggregates).rows.sum()
        if share > most + 1e-12:
            groups = _largest(classes[0], grouping.n - judged)
            found = fact("rows_unjudged", **subject, share=float(share), most=most, groups=groups)
            facts.setdefault((scope, rule, attributes), found)
    yield from facts.values()


def _largest(ruling: Ruling, rows: Floats) -> list[GroupName]:
    """The groups with the most of those rows, over all the segments."""
    grouping, totals = ruling.check.grouping, dict[tuple[str | None, ...], float]()
    for entry in np.flatnonzero(rows >= 0.5).tolist():
        totals[grouping.names[entry]] = totals.get(grouping.names[entry], 0) + round(rows[entry])
    largest = sorted(totals, key=lambda names: -totals[names])[:_MOST_NAMED]
    return [dict(zip(grouping.attributes, names, strict=True)) for names in largest]


def _cause(ruling: Ruling) -> str:
    grouping, against = ruling.check.grouping, ruling.check.test.against
    most_groups = grouping.per_slice(grouping.known & (grouping.n > 0)).max(initial=0)
    if against not in (None, CHAMPION) and most_groups < 2:
        return "one_group"
    reasons = {finding.not_judged for finding in ruling.findings.values()}
    return next((why for why in ("not_comparable", "too_small") if why in reasons), "undefined")


def _rows(counts: Floats, class_: int | None) -> Floats:
    """With a finding for each class, a row is judged if that of its own class is."""
    if class_ is None:
        return counts.sum(axis=(-2, -1))
    return counts[..., class_, :].sum(axis=-1) + counts[..., -1, class_]


def _judged_rows(ruling: Ruling, by_class: bool) -> Floats:
    """For each entry. A reference's rows are judged if someone is compared with them."""
    check, comparison, grouping = ruling.check, ruling.check.comparison, ruling.check.grouping
    class_ = check.class_ if by_class else None
    taking_part = ruling.evidence.judged & grouping.known
    if comparison.against in ("reference", "best"):
        taking_part[comparison.reference[taking_part]] = True
    if not (stratified := comparison.group.stratified):
        return _rows(grouping.aggregates.counts.rows, class_) * taking_part * (1 - comparison.share_lost)
    compared = comparison.share_compared(taking_part) * _rows(stratified.aggregates.counts.rows, class_)
    return compared.sum(axis=1) * taking_part


def _judged_among_overlapping(ruling: Ruling, by_class: bool) -> float:
    """The known rows, less those that may be in no judged group."""
    grouping, class_ = ruling.check.grouping, ruling.check.class_ if by_class else None
    judged = ruling.evidence.judged & grouping.known
    rows = _rows(grouping.aggregates.counts.rows, class_)
    known = _rows((grouping.aggregates + grouping.rest).counts.rows, class_)
    each, most = np.zeros((2, len(grouping.slices)))
    np.maximum.at(each, grouping.slice_of, known * judged)
    np.maximum.at(most, grouping.slice_of, rows * judged)
    return float(np.maximum(each - grouping.per_slice(rows * (grouping.known & ~judged)), most).sum())
