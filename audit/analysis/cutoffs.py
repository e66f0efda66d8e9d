"""How each rule's figure, and what it costs, would move with the one cut-off that all groups share."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from audit.catalog.metrics import METRICS
from audit.common.arrays import Floats, whole
from audit.gate.checks import Check
from audit.gate.comparisons import Comparison
from audit.gate.findings import Ruling, listed
from audit.gate.study import Study
from audit.plan import WHOLE, Columns, Plan
from audit.result.records import PARITY, Headcount, ScoreFacts, Series, Sweep
from audit.stats import curves
from audit.stats.groups import GroupEstimates

_MOST_SERIES = 6


def score_edges(study: Study) -> Floats | None:
    ends = study.tally.score_range()
    return None if ends is None else curves.score_edges(study.tally.grouping(WHOLE, ()).histograms[0], *ends)


def score_facts(study: Study, edges: Floats, rulings: Sequence[Ruling]) -> ScoreFacts:
    model, tally = study.plan.audited, study.tally
    assert model.score
    inclusive, whole = (
        model.score.comparison in ("at_least", "at_most"),
        tally.grouping(WHOLE, ()).histograms[0],
    )
    cutoffs = [] if model.cutoff is None else curves.trial_cutoffs(whole, inclusive).tolist()

    @cache
    def moved(attributes: Columns) -> list[GroupEstimates]:
        grouping = tally.grouping(WHOLE, attributes)
        return [
            GroupEstimates(curves.at_cutoff(grouping, cutoff, inclusive), study.context) for cutoff in cutoffs
        ]

    # The histograms know nothing of strata, probabilities or a champion.
    movable = [
        check
        for check in (ruling.check for ruling in rulings if cutoffs and ruling.check.scope == WHOLE)
        if "decision" in check.test.metric.needs and check.grouping.histograms
        if not check.test.is_adjusted and check.test.measure != "change"
    ]
    sweeps = (_sweep(check, moved(check.test.attributes)) for check in movable)
    return ScoreFacts(
        cutoff=model.cutoff,
        edges=edges.tolist(),
        cutoffs=tuple(cutoffs),
        sweeps=tuple(sweep for sweep in sweeps if sweep.series),
        costs=tuple(headcounts(study.plan, everyone)[0] for everyone in moved(())),
    )


def _sweep(check: Check, trials: Sequence[GroupEstimates]) -> Sweep:
    comparison, test = check.comparison, check.test

    def under(groups: GroupEstimates) -> Comparison:
        side = replace(comparison.group, groups=groups)
        return replace(
            comparison,
            group=side,
            other=replace(side, groups=groups.rest) if test.against == "rest" else side,
        )

    moved, now = [under(groups) for groups in trials], _figures(comparison, floors=False)
    values = np.array([_figures(one) for one in moved]).T
    breaches = np.array(
        [check.side_of(own, one.difference.value) for own, one in zip(values.T, moved, strict=True)]
    ).T
    excess = np.nan_to_num(np.max([side * (now - limit) for side, limit in test.limits.items()], axis=0))
    shown = np.flatnonzero(
        comparison.eligible & (~comparison.is_reference | (test.against == "best"))
    ).tolist()
    worst = sorted(sorted(shown, key=lambda entry: -excess[entry])[:_MOST_SERIES])
    series = tuple(
        Series(
            group=check.grouping.group(entry),
            values=tuple(listed(values[entry])),
            breaches=(breaches[entry] != 0).tolist(),
        )
        for entry in worst
    )
    return Sweep(rule=test.rule, measure=test.measure, attributes=check.grouping.attributes, series=series)


def _figures(comparison: Comparison, floors: bool = True) -> Floats:
    """The best group is level with itself, unless that is none of none."""
    is_level = comparison.is_reference & ~np.isnan(comparison.group.estimates.value)
    if comparison.measure == "ratio" and comparison.direction >= 0:
        is_level &= comparison.group.estimates.value != 0
    values = np.where(comparison.meets_floors | (not floors), comparison.value, np.nan)
    return np.where(is_level, PARITY.get(comparison.measure, np.nan), values)


def headcounts(plan: Plan, groups: GroupEstimates) -> list[Headcount]:
    decides = plan.task == "binary" and plan.audited.decides

    def counted(metric: str, part: int, exists: object) -> Sequence[int | None]:
        if not (decides and exists):
            return [None] * len(groups.n)
        return whole(np.asarray(groups.cases(METRICS[metric])[part])).tolist()

    columns = (
        counted("selection_rate", 0, True),
        counted("recall", 0, plan.label),
        counted("recall", 1, plan.label),
    )
    rows = zip(groups.n.tolist(), *columns, counted("false_positive_rate", 0, plan.label), strict=True)
    return [
        Headcount(
            group=groups.grouping.group(entry),
            n=round(n),
            selected=a,
            found=b,
            positives=c,
            wrongly_flagged=d,
        )
        for entry, (n, a, b, c, d) in enumerate(rows)
    ]
