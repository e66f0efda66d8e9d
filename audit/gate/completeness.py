"""Whether the data could answer the question. What it could not must never look like a pass."""

from collections.abc import Iterator, Sequence
from datetime import date
from itertools import pairwise

import numpy as np

from audit.arrays import Floats
from audit.errors import AuditError
from audit.gate.blanks import blanks
from audit.gate.findings import Ruling
from audit.plan import AUDITED, CHAMPION, WHOLE, Columns, Decision, Plan, Scope
from audit.result.records import Fact, fact
from audit.stats.estimate import critical
from audit.stats.membership import span_of
from audit.tally.aggregates import Names
from audit.tally.dates import Window
from audit.tally.tally import Tally
from audit.text import listing, quoted

_LOPSIDED = 0.9


def require_usable(tally: Tally) -> None:
    """Faults of the config that only the data can show."""
    plan = tally.plan
    compared = {test.attributes for test in plan.tests if test.against == "reference"}
    for attributes in plan.groupings:
        named, grouping = plan.reference(attributes), tally.grouping(WHOLE, attributes)
        if not named or (len(attributes) > 1 and attributes not in compared):
            continue
        present = {
            key: names for key, names, n in zip(grouping.keys, grouping.names, grouping.n, strict=True) if n
        }
        # A group that `expect` watches has vanished, which is an incomplete audit and no fault of the config.
        watched = any(
            key in _expected(plan).get(name, {}) for name, key in zip(attributes, named, strict=True)
        )
        if named not in present and not watched:
            typed = ", ".join(plan.options((name,)).reference or "" for name in attributes)
            seen = [", ".join(map(str, names)) for names in present.values() if None not in names]
            raise AuditError(
                f"The reference {quoted(typed)} of {' × '.join(attributes)} is not in the data. "
                f"Groups seen: {listing(seen, 30)}. Name one of those, or use `against: best`."
            )
    for test in (test for test in plan.tests if "probability" in test.metric.needs):
        for key, model in plan.models.items():
            is_tested = key != CHAMPION or test.against == key
            if (
                is_tested
                and model.score
                and (ends := tally.score_range(key))
                and not tally.has_probabilities(key)
            ):
                raise AuditError(
                    f"{test.metric.name} needs scores from 0 to 1, and those in "
                    f"{quoted(model.score.column)} run from {ends[0]:g} to {ends[1]:g}. Rescale them, or "
                    "use auc."
                )


def reasons(
    tally: Tally, decision: Decision, window: Window, today: date, rulings: Sequence[Ruling]
) -> list[Fact]:
    if not tally.rows:
        return [fact("no_rows")]
    found = [*_unmet(tally, decision), *_gaps(tally, window, today)]
    if tally.plan.policy.can_fail:
        gating = [ruling for ruling in rulings if ruling.check.test.severity == "fail"]
        found += [*_lost_groups(tally, decision), *_idle_cutoff(tally, decision), *_slips(tally)]
        found += [
            fact("column_empty", role=b.role, column=b.column) for b in blanks(tally) if b.empty == b.rows
        ]
        if rulings:
            found += [*_unjudged(tally.plan, gating), *_contradicted(gating)]
        elif tally.rows_used:
            found.append(fact("no_classes"))
    return found


def _expected(plan: Plan) -> dict[str, dict[str, str]]:
    groups = plan.policy.expect.groups
    return {name: {plan.options((name,)).key(group): group for group in groups[name]} for name in groups}


def _unmet(tally: Tally, decision: Decision) -> Iterator[Fact]:
    expect, excluded = tally.plan.policy.expect, sum(tally.excluded.values())
    if tally.rows_used < (expect.min_rows or 0):
        yield fact("too_few_rows", used=tally.rows_used, least=expect.min_rows)
    if excluded / tally.rows > expect.max_excluded_share or excluded == tally.rows:
        yield fact("too_many_excluded", excluded=excluded, rows=tally.rows, most=expect.max_excluded_share)
    for name, groups in _expected(tally.plan).items():
        grouping = tally.grouping(WHOLE, (name,))
        present = {key[0] for key, n in zip(grouping.keys, grouping.n, strict=True) if n}
        if absent := [typed for key, typed in groups.items() if key not in present]:
            yield fact("groups_absent", attribute=name, groups=absent)
    if (most := expect.max_unlabelled_share) is not None and (
        groups_over := [one for one in unlabelled(tally) if one[1] / one[2] > most]
    ):
        yield fact("groups_unlabelled", groups=groups_over, most=most)


def unlabelled(tally: Tally) -> list[tuple[Names, int, int]]:
    """Each sizeable group with its rows that have no label and all its rows, the largest share first."""
    plan, found = tally.plan, []
    for attributes in plan.groupings if plan.label else ():
        grouping = tally.grouping(WHOLE, attributes)
        lacking = grouping.aggregates.counts.rows[:, -1].sum(axis=-1)
        large = (grouping.n >= plan.floors.rows) & (grouping.n / grouping.slice_rows >= plan.floors.share)
        for entry in np.flatnonzero(grouping.known & large & (lacking >= 0.5)).tolist():
            found.append((grouping.group(entry), round(lacking[entry]), round(grouping.n[entry])))
    return sorted(found, key=lambda one: (len(one[0]), -one[1] / one[2]))


def _gaps(tally: Tally, window: Window, today: date) -> Iterator[Fact]:
    if not (most := tally.plan.policy.expect.max_gap_days):
        return
    end = window.until or (today if window else None)
    days = [day for day in (window.since, *tally.days, end) if day]
    gaps = [((later - earlier).days, earlier, later) for earlier, later in pairwise(days)]
    if not tally.days:
        yield fact("no_dates")
    elif gaps and max(gaps)[0] > most:
        yield fact("gap_in_dates", earlier=max(gaps)[1], later=max(gaps)[2], most=most)


def _lost_groups(tally: Tally, decision: Decision) -> Iterator[Fact]:
    """A small share of all the rows may be most of one group's, or of one segment's."""
    plan, most = tally.plan, tally.plan.policy.expect.max_unjudged_share
    if not (tally.excluded and tally.rows_used):
        return
    gated = dict.fromkeys(
        test.attributes for test in plan.tests if test.severity == "fail" and test.attributes
    )
    lost_groups = []
    for columns in dict.fromkeys([*gated, *plan.segmentations]):
        groups, lost, rows = tally.losses(columns, decision)
        large = (rows >= plan.floors.rows) & (rows / tally.rows >= plan.floors.share)
        for entry in np.flatnonzero(large & (lost > (most + 1e-12) * rows)).tolist():
            if None not in groups[entry].values():
                lost_groups.append((groups[entry], round(lost[entry]), round(rows[entry])))
    if lost_groups:
        yield fact(
            "groups_excluded",
            groups=sorted(lost_groups, key=lambda one: (len(one[0]), -one[1] / one[2])),
            most=most,
        )


def _idle_cutoff(tally: Tally, decision: Decision) -> Iterator[Fact]:
    """A slip in the config can give everyone one outcome, and then all groups are equal."""
    plan, model = tally.plan, tally.plan.models[decision.model]
    cutoff, ends = (
        model.cutoff if decision.cutoff is None else decision.cutoff,
        tally.score_range(decision.model),
    )
    if cutoff is None or not (
        ends and model.score and any("decision" in test.metric.needs for test in plan.tests)
    ):
        return
    negative, positive = tally.grouping(Scope(decision), ()).aggregates.counts.rows[0].sum(axis=0)
    if not (negative and positive):
        key = "threshold" if decision.cutoff is not None else model.score.cutoffs[0]
        yield fact(
            "idle_cutoff", key=key, score=model.score, cutoff=cutoff, ends=ends, positive=bool(positive)
        )
    elif (
        decision.cutoff is None
        and is_on_another_scale(tally, decision.model)
        and max(negative, positive) >= _LOPSIDED * (negative + positive)
    ):
        yield fact("threshold_scale", cutoff=cutoff, ends=ends)


def is_on_another_scale(tally: Tally, model: str = AUDITED) -> bool:
    """A threshold that suits probabilities, on scores that look like percentages."""
    score, ends = tally.plan.models[model].score, tally.score_range(model)
    threshold = score.threshold if score else None
    return bool(ends and isinstance(threshold, float) and 0 < threshold < 1 and ends[0] >= 0 and ends[1] > 10)


def _slips(tally: Tally) -> Iterator[Fact]:
    classes, label, prediction = tally.encoding.classes, tally.plan.label, tally.plan.audited.prediction
    others = [model.prediction for key, model in tally.plan.models.items() if key == CHAMPION]
    # A prediction that shares the label's values can show that the spelling is right.
    shared = bool(prediction and not prediction.positive and prediction.column not in classes.never_positive)
    for column in (label, prediction, *others):
        unseen = (
            column and column.positive and not column.negative and column.column in classes.never_positive
        )
        if column and unseen and not (column is label and shared):
            yield fact("never_positive", column=column.column, positive=column.positive)
    if classes.only_in_label and classes.only_in_prediction:
        yield fact("classes_differ", label=classes.only_in_label, prediction=classes.only_in_prediction)


def _unjudged(plan: Plan, rulings: Sequence[Ruling]) -> Iterator[Fact]:
    # Each kind of limit stands alone: a judged `min` says nothing about a ratio that could not be judged.
    together: dict[tuple[Scope, str, Columns, str], list[Ruling]] = {}
    for ruling in rulings:
        test = ruling.check.test
        together.setdefault((ruling.check.scope, test.rule, test.attributes, test.measure), []).append(ruling)
    facts, most = {}, plan.policy.expect.max_unjudged_share
    for (scope, rule, attributes, _), classes in together.items():
        check = classes[0].check
        subject: dict[str, object] = {
            "rule": rule,
            "metric": check.test.metric.name,
            "attributes": attributes,
        }
        subject |= {"segmentation": scope.segmentation, "stage": plan.stage_name(scope.decision)}
        if not any((ruling.evidence.judged & ruling.check.grouping.known).any() for ruling in classes):
            facts[scope, rule, attributes] = fact("none_judged", **subject, cause=_cause(classes[0]))
            continue
        rows = (check.grouping.everyone or check.grouping.aggregates).rows.sum()
        share = 1 - sum(_judged_rows(ruling, len(classes) > 1) for ruling in classes) / rows
        if share > most + 1e-12:
            facts.setdefault(
                (scope, rule, attributes), fact("rows_unjudged", **subject, share=share, most=most)
            )
    yield from facts.values()


def _cause(ruling: Ruling) -> str:
    grouping, against = ruling.check.grouping, ruling.check.test.against
    if (
        against not in (None, CHAMPION)
        and grouping.per_slice(grouping.known & (grouping.n > 0)).max(initial=0) < 2
    ):
        return "one_group"
    return (
        "too_small"
        if any(finding.not_judged == "too_small" for finding in ruling.findings.values())
        else "undefined"
    )


def _judged_rows(ruling: Ruling, by_class: bool) -> float:
    """With a finding for each class, a row is judged if that of its own class is."""
    check, comparison, grouping = ruling.check, ruling.check.comparison, ruling.check.grouping
    judged = ruling.evidence.judged & grouping.known
    taking_part = judged.copy()
    if comparison.against in ("reference", "best"):
        taking_part[comparison.reference[judged]] = True

    def rows_of(counts: Floats) -> Floats:
        return (
            counts[..., check.class_, :].sum(axis=-1) + counts[..., -1, check.class_]
            if by_class
            else counts.sum(axis=(-2, -1))
        )

    if grouping.given_rest:  # overlapping groups: the known rows, less those that may be in no judged group
        rows, known = (
            rows_of(grouping.aggregates.counts.rows),
            rows_of((grouping.aggregates + grouping.rest).counts.rows),
        )
        each, most = np.zeros((2, len(grouping.slices)))
        np.maximum.at(each, grouping.slice_of, known * judged)
        np.maximum.at(most, grouping.slice_of, rows * judged)
        return float(np.maximum(each - grouping.per_slice(rows * (grouping.known & ~judged)), most).sum())
    if not (stratified := comparison.group.stratified):
        return float(rows_of(grouping.aggregates.counts.rows)[taking_part].sum())

    def partners(values: Floats, others: Floats) -> Floats:
        """In each stratum, what an entry is compared with."""
        every = np.zeros((len(grouping.slices), values.shape[1]))
        np.add.at(every, grouping.slice_of, values * taking_part[:, None])
        has_one = (comparison.against != "best") & ~comparison.is_reference
        return np.where(has_one[:, None], others[comparison.reference], every[grouping.slice_of] - values)

    own, other = comparison.group, comparison.other
    share = own.compared(
        comparison.entries,
        partners(own.stratum_rows, other.stratum_rows),
        partners(own.strata.cases, other.strata.cases),
    )
    return float((share * rows_of(stratified.aggregates.counts.rows))[taking_part].sum())


def _contradicted(rulings: Sequence[Ruling]) -> Iterator[Fact]:
    """A weighted estimate that stands in for an impossible linear one must not pass over its breach."""
    for ruling in rulings:
        check, comparison = ruling.check, ruling.check.comparison
        if not (span := span_of(comparison.estimate)):
            continue
        scale = comparison.group.groups.deviation(comparison.metric)[0] if check.test.measure == "smd" else 1
        z = np.fmax.reduce(
            [span.linear.z(limit * scale, side, True) for side, limit in check.test.limits.items()]
        )
        doubtful = ~span.is_linear & (z >= critical(ruling.evidence.confidence)) & check.grouping.known
        if passes := [f for entry, f in ruling.findings.items() if doubtful[entry] and f.breach is False]:
            yield fact("estimators_disagree", findings=passes)
