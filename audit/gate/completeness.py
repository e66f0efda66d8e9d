"""Whether the data could answer the question. What it could not must never look like a pass."""

from collections.abc import Iterator, Sequence
from datetime import date
from itertools import pairwise

import numpy as np

from audit import wording
from audit.catalog import METRICS
from audit.config.schema import Config
from audit.errors import AuditError
from audit.figures import percent, plural
from audit.gate.findings import Outcome
from audit.tally.cells import Array
from audit.tally.dates import Window
from audit.tally.sums import Tally
from audit.text import listing, quoted


def require_usable(config: Config, tally: Tally) -> None:
    """Faults of the config that only the data can show."""
    compared = {
        grouping
        for rule in config.rules
        for grouping in config.groupings_of(rule)
        if rule.limits.keys() - {"value"} and config.against(rule, grouping) == "reference"
    }
    for attributes in config.groupings:
        named, grouping = config.reference(attributes), tally.groupings[attributes]
        if not named or (len(attributes) > 1 and attributes not in compared):
            continue
        present = [key for key, n in zip(grouping.keys, grouping.n, strict=True) if n]
        # A group that `expect` watches has vanished, which is an incomplete audit and no fault of the config.
        watched = any(
            key in _expected(config).get(name, {}) for name, key in zip(attributes, named, strict=True)
        )
        if named not in present and not watched:
            typed = ", ".join(config.options_of(name).reference or "" for name in attributes)
            seen = [
                wording.group_name(grouping.group(i))
                for i in np.flatnonzero(grouping.known & (grouping.n > 0)).tolist()
            ]
            raise AuditError(
                f"The reference {quoted(typed)} of {wording.grouping_name(attributes)} is not in the data. "
                f"Groups seen: {listing(seen, 30)}. Name one of those, or use `against: best`."
            )
    for rule in config.rules:
        if "probability" in METRICS[rule.metric].needs and tally.score_range and not tally.has_probabilities:
            low, high = tally.score_range
            raise AuditError(
                f"{rule.metric} needs scores from 0 to 1, and these run from {low:g} to {high:g}. "
                "Rescale them, or use auc."
            )


def reasons(
    config: Config, tally: Tally, window: Window, today: date, outcomes: Sequence[Outcome]
) -> list[str]:
    if not tally.rows:
        return ["No rows are left after data.where and the window. Check both, and the feed."]
    return [
        *_unmet(config, tally),
        *_gaps(config, tally, window, today),
        *_vacuous(config, tally),
        *_unjudged(config, outcomes),
    ]


def _expected(config: Config) -> dict[str, dict[str, str]]:
    named = {config.attribute_name(typed) or typed: groups for typed, groups in config.expect.groups.items()}
    return {
        name: {config.options_of(name).key(group): group for group in groups}
        for name, groups in named.items()
    }


def _unmet(config: Config, tally: Tally) -> Iterator[str]:
    expect, excluded = config.expect, tally.rows - tally.rows_used
    if tally.rows_used < (expect.min_rows or 0):
        yield (
            f"Only {plural(tally.rows_used, 'row')} could be used, and expect.min_rows is "
            f"{expect.min_rows:,}. Check the feed."
        )
    if excluded / tally.rows > expect.max_excluded_share or not tally.rows_used:
        yield (
            f"{excluded:,} of {plural(tally.rows, 'row')} ({percent(excluded / tally.rows)}) could not be "
            "used, and "
            f"expect.max_excluded_share allows {percent(expect.max_excluded_share)}. "
            "Fill in the missing values, or raise it."
        )
    for name, groups in _expected(config).items():
        grouping = tally.groupings[name,]
        present = {key[0] for key, n in zip(grouping.keys, grouping.n, strict=True) if n}
        if absent := [typed for key, typed in groups.items() if key not in present]:
            yield (
                f"No rows have {name} {listing(absent)}, which expect.groups requires. "
                "Check the feed and the spelling."
            )


def _vacuous(config: Config, tally: Tally) -> Iterator[str]:
    """A slip in the config can give everyone one outcome, and then all groups are equal."""
    if not any(rule.severity == "fail" for rule in config.rules):
        return
    threshold = config.score and config.score.threshold
    decides = any("decision" in METRICS[rule.metric].needs for rule in config.rules)
    if decides and isinstance(threshold, float) and tally.score_range:
        low, high = tally.score_range
        if not low <= threshold <= high:
            yield (
                f"The scores run from {low:g} to {high:g}, so the threshold of {threshold:g} decides "
                "nothing. Check its scale."
            )
    named = [o for o in (config.label, config.prediction) if o and o.positive and not o.negative]
    shared = len(tally.never_positive) < bool(config.label) + bool(
        config.prediction and not config.prediction.positive
    )
    for outcome in named:
        # A prediction that shares the label's values can show that the spelling is right.
        if outcome.column in tally.never_positive and not (outcome is config.label and shared):
            yield (
                f"No row of {quoted(outcome.column)} is {listing(outcome.positive)}, the value named as "
                "positive. "
                "Check its spelling or, if it is right, name the other value as negative."
            )


def _gaps(config: Config, tally: Tally, window: Window, today: date) -> Iterator[str]:
    if not (most := config.expect.max_gap_days):
        return
    end = window.until or (today if window else None)
    days = [day for day in (window.since, *tally.days, end) if day]
    gaps = [((later - earlier).days, earlier, later) for earlier, later in pairwise(days)]
    if not tally.days:
        yield "No row has a date, so expect.max_gap_days cannot be met. Check data.date."
    elif gaps and max(gaps)[0] > most:
        length, earlier, later = max(gaps)
        yield (
            f"The data has a gap of {length:,} days, from {earlier} to {later}, and expect.max_gap_days is "
            f"{most:,}. Check the feed."
        )


def _unjudged(config: Config, outcomes: Sequence[Outcome]) -> Iterator[str]:
    # Each kind of limit stands alone: a judged `min` says nothing about a ratio that could not be judged.
    together: dict[tuple[str, tuple[str, ...], str], list[Outcome]] = {}
    for outcome in outcomes:
        check = outcome.check
        if check.rule.severity == "fail":
            together.setdefault((check.rule.title, check.grouping.attributes, check.measure), []).append(
                outcome
            )
    messages = {}
    for (rule, attributes, _), classes in together.items():
        title = wording.rule_title(rule, classes[0].check.rule.metric)
        subject = f"The rule {quoted(title)} on {wording.grouping_name(attributes)}"
        rows = classes[0].check.grouping.n.sum()
        share = 1 - sum(_judged_rows(outcome, len(classes) > 1) for outcome in classes) / rows
        if not any((outcome.evidence.judged & outcome.check.grouping.known).any() for outcome in classes):
            messages[rule, attributes] = f"{subject} could judge no group: {_cause(classes[0])}"
        elif share > config.expect.max_unjudged_share + 1e-12:
            messages.setdefault(
                (rule, attributes),
                f"{subject} left {percent(share)} of the rows unjudged, and expect.max_unjudged_share allows "
                f"{percent(config.expect.max_unjudged_share)}. "
                "They are in the missing group, in strata with nobody to compare, or in groups whose "
                "findings say why they were not judged. "
                "Fill in the attribute, merge groups or add data.",
            )
    yield from messages.values()
    if not outcomes and any(rule.severity == "fail" for rule in config.rules):
        yield "No rule could be applied, as no row has a class. Check the label and the prediction."


def _cause(outcome: Outcome) -> str:
    check = outcome.check
    if check.against and check.grouping.known.sum() < 2:
        return "there are fewer than two groups to compare. Check the attribute's column and any filter."
    if any(finding.reason == "too_small" for finding in outcome.findings):
        return (
            "the groups are under the size floors. "
            "Add data, merge groups, or lower min_group_size and min_denominator."
        )
    return (
        "its figure is undefined for them, or they are set aside. "
        "Check that the data has the cases that the metric needs."
    )


def _judged_rows(outcome: Outcome, by_class: bool) -> float:
    """With a finding for each class, a row is judged if that of its own class is."""
    check, grouping = outcome.check, outcome.check.grouping
    judged = outcome.evidence.judged & grouping.known
    counts = (
        grouping.strata[check.own.control].rows if check.own.control else grouping.sums.counts.rows[:, None]
    )
    rows: Array = counts.sum(axis=(2, 3))
    if by_class:
        own = check.sample.class_
        rows = counts[:, :, own].sum(axis=2) + counts[:, :, -1, own]
    covered = np.broadcast_to(judged[:, None], rows.shape).copy()
    if check.own.control and check.theirs is not None:
        covered &= check.other.comparable.total[check.theirs] > 0
    if check.reference is not None:
        present = covered & (check.own.comparable.total > 0) if check.own.control else covered
        covered[check.reference] = present.any(axis=0)
    return float(rows[covered].sum())
