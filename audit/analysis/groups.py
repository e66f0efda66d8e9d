"""Each group's figures, in any scope."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np

from audit.catalog.metrics import METRICS, Metric
from audit.common.arrays import Floats, whole
from audit.gate.findings import listed
from audit.gate.study import Study
from audit.plan import CHAMPION, WHOLE, Columns, Decision, Scope
from audit.result.records import (
    ClassFigures,
    ConfusionCounts,
    Curves,
    Figure,
    Flips,
    Group,
    Membership,
    Segment,
    Stage,
)
from audit.stats import curves
from audit.stats.estimate import Interval
from audit.stats.groups import GroupEstimates
from audit.stats.quantiles import Edges, band_shares
from audit.stats.rates import Rates
from audit.tally.aggregates import Grouping


def describe(study: Study, scope: Scope, score_edges: Floats | None = None) -> list[tuple[Group, ...]]:
    """For each slice of the scope: everyone, and then the groups of each grouping."""
    slices: list[list[Group]] = [[] for _ in study.tally.grouping(scope, ()).slices]
    is_brief = study.tally.is_brief(scope)
    bands = _bands(study, scope)
    for attributes in study.plan.groupings_in(scope):
        groups = _groups(study, scope, attributes, is_brief, score_edges)
        if own := bands.get(attributes):
            shares = _by_entry(own, len(groups))
            groups = [g.model_copy(update={"bands": one}) for g, one in zip(groups, shares, strict=True)]
        for place, group in zip(
            study.tally.grouping(scope, attributes).slice_of.tolist(), groups, strict=True
        ):
            slices[place].append(group)
    return list(map(tuple, slices))


def stages(study: Study, segmentation: Columns = ()) -> list[tuple[Stage, ...] | None]:
    """For each slice of the segmentation."""
    scopes = [s for s in study.plan.scopes() if s.decision.stage and s.segmentation == segmentation]
    each = [
        [Stage(stage=str(scope.decision.stage), groups=groups) for groups in describe(study, scope)]
        for scope in scopes
    ]
    return [
        tuple(one[at] for one in each) or None
        for at in range(len(study.tally.slicing(segmentation, False).slices))
    ]


def segments(study: Study) -> list[Segment]:
    return [
        Segment(segment=one.segment or {}, groups=groups, stages=own_stages)
        for columns in study.plan.segmentations
        for one, groups, own_stages in zip(
            study.tally.slicing(columns, False).slices,
            describe(study, Scope(segmentation=columns)),
            stages(study, columns),
            strict=True,
        )
    ]


def memberships(study: Study) -> list[Membership]:
    return [
        Membership(attribute=name, group=group, strength=strength)
        for name in study.plan.attributes
        for group, strength in study.tally.membership_strengths(name).items()
    ]


def _groups(
    study: Study, scope: Scope, attributes: Columns, is_brief: bool, edges: Floats | None
) -> list[Group]:
    """A group holds all its rows that are used, and each figure those that have what it needs."""
    plan, model = study.plan, study.plan.models[scope.decision.model]
    ruled = {test.metric.name for test in plan.tests}

    def estimates(metric: Metric, class_: int | None = None) -> GroupEstimates:
        return study.estimates(study.covering(scope, metric), attributes, class_)

    everyone, decided = estimates(METRICS["share"]), estimates(METRICS["selection_rate"])
    grouping, size = everyone.grouping, len(everyone.grouping)

    def is_shown(metric: Metric) -> bool:
        is_optional = is_brief or (metric.when_ruled and not grouping.given_rest)
        has_input = "score" not in metric.needs or bool(study.tally.score_range(model.key))
        return (metric.name in ruled or not is_optional) and has_input and estimates(metric).exists(metric)

    def figures(metrics: Sequence[Metric], class_: int | None = None) -> list[dict[str, Figure]]:
        columns: dict[str, list[Figure]] = {}
        for _, alike in groupby(metrics, lambda metric: study.covering(scope, metric)):
            together = list(alike)
            columns |= _figures(estimates(together[0], class_), together)
        return _by_entry(columns, size)

    metrics = list(filter(is_shown, plan.metrics_in(scope)))
    labelled = decided.aggregates.counts.map(lambda values: values[:, :-1])
    # Expected counts would give back the weighted estimate, which is not the figure shown.
    classifies = bool(plan.task != "regression" and plan.label) and not grouping.is_uncertain
    fields: dict[str, Sequence[Any]] = {
        "group": [grouping.group(entry) for entry in range(size)],
        "n": _whole(grouping.n),
        "labelled": _whole(grouping.aggregates.counts.rows[:, :-1].sum(axis=(1, 2))),
        "counts": _counts(decided, classifies and model.decides and plan.task == "binary"),
        "metrics": figures(metrics),
    }
    if decided is not everyone:
        fields["decided"] = _whole(decided.n)
    if classifies:
        labels = labelled.weight.sum(axis=2)
        fields["baseline_accuracy"] = listed(labels.max(axis=1) / labels.sum(axis=1))
    if plan.task == "binary" and model.decides:
        fields["selected"] = _whole(np.asarray(decided.cases(METRICS["selection_rate"])[0]))
    if scope.decision.model == CHAMPION and "selected" in fields and not grouping.is_uncertain:
        table = study.tally.paired(scope._replace(decision=Decision()), scope.decision, attributes, None)[0]
        fields["reversed"] = _whole(table.rows[:, np.arange(6) ^ 1, np.arange(6)])
    if METRICS["flip_rate"] in metrics and attributes:
        fields["flips"] = _flips(decided)
    if study.tally.classes:
        class_metrics, by_class = list(filter(is_shown, model.class_metrics)), {}
        for index, name in enumerate(study.tally.classes):
            counts = _counts(estimates(METRICS["selection_rate"], index), classifies and model.decides)
            pairs = zip(counts, figures(class_metrics, index), strict=True)
            by_class[name] = [ClassFigures(counts=own, metrics=values) for own, values in pairs]
        fields["classes"] = _by_entry(by_class, size)
        if classifies and model.prediction:
            fields["confusion"] = _whole(labelled.rows)
    scored = estimates(METRICS["auc"]).grouping if edges is not None else None
    if edges is not None and scored and scored.histograms and len(attributes) < 2:
        fields["curves"] = [_curves(scored, entry, edges) for entry in range(size)]
    capped, measured = {}, {}
    for metric in (metric for metric in metrics if metric.is_outcome or metric.cap is not None):
        sums = estimates(metric).aggregates.variables[metric.variables[0]]
        if metric.cap is not None:
            capped[metric.name] = np.nan_to_num(sums.capped / sums.rows).tolist()
        if metric.is_outcome:
            measured[metric.name] = _whole(sums.rows)
    fields |= {
        name: _by_entry(own, size) for name, own in (("capped", capped), ("measured", measured)) if own
    }
    return [Group(**one) for one in _by_entry(fields, size)]


def _bands(study: Study, scope: Scope) -> dict[Columns, dict[str, list[tuple[Figure, ...]]]]:
    """By grouping and outcome, each entry's shares."""
    found: dict[Columns, dict[str, list[tuple[Figure, ...]]]] = {}
    if scope.by_period or scope.decision != WHOLE.decision or not study.tally.rows_used:
        return found
    for metric in (metric for metric in study.plan.audited.metrics if metric.bands):
        own = study.covering(scope, metric)
        edges = Edges.of(study.tally.grouping(own, ()), metric)
        for attributes in study.plan.groupings_in(scope)[1:]:
            if not (grouping := study.tally.grouping(own, attributes)).is_uncertain:
                shares = band_shares(grouping, edges, metric)
                each = [_as_figures(band.value, band.interval(study.plan.confidence)) for band in shares]
                found.setdefault(attributes, {})[metric.name] = list(zip(*each, strict=True))
    return found


def _flips(estimates: GroupEstimates) -> list[Flips | None]:
    pairs, *ways = estimates.flips
    rates = [Rates(flipped / pairs, pairs) for flipped in ways]
    to_no, to_yes = (_as_figures(one.value, one.interval(estimates.context.confidence)) for one in rates)
    return [
        Flips(pairs=n, to_no=no, to_yes=yes) if n else None
        for n, no, yes in zip(_whole(pairs), to_no, to_yes, strict=True)
    ]


def _as_figures(values: Floats, ends: Interval | Floats) -> list[Figure]:
    rows = zip(*map(listed, (values, *np.where(np.isnan(ends).any(axis=0), np.nan, ends))), strict=True)
    return [Figure(value=value, low=low, high=high) for value, low, high in rows]


def _by_entry(columns: dict[str, Any], size: int) -> list[dict[str, Any]]:
    return [{name: column[entry] for name, column in columns.items()} for entry in range(size)]


def _whole(counts: Floats) -> list[Any]:
    return whole(counts).tolist()


def _figures(estimates: GroupEstimates, metrics: Sequence[Metric]) -> dict[str, list[Figure]]:
    ends = estimates.intervals(metrics)
    return {metric.name: _as_figures(estimates.of(metric).value, ends[metric.name]) for metric in metrics}


def _counts(estimates: GroupEstimates, exist: bool) -> list[ConfusionCounts | None]:
    cells = _whole(estimates.cells.rows[:, :4])
    return [ConfusionCounts(tn=tn, fp=fp, fn=fn, tp=tp) if exist else None for tn, fp, fn, tp in cells]


def _curves(grouping: Grouping, entry: int, edges: Floats) -> Curves:
    histogram, bins = grouping.histograms[entry], grouping.aggregates.calibration
    return Curves(
        roc=curves.roc(histogram).round(4).tolist(),
        calibration=() if bins is None else curves.calibration(bins[entry]).round(4).tolist(),
        distribution=curves.distribution(histogram, edges).round(4).tolist(),
    )
