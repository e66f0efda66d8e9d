"""What a reader should know about the rows, the names and the labels before trusting the figures."""

from collections.abc import Iterator, Sequence

import numpy as np

from audit.catalog import METRICS
from audit.gate.blanks import blanks
from audit.gate.completeness import is_on_another_scale, unlabelled
from audit.gate.study import Study
from audit.plan import WHOLE
from audit.result.records import Fact, Figure, Group, fact
from audit.stats.estimate import critical
from audit.stats.fisher import pooled_z
from audit.stats.groups import split
from audit.stats.rates import Rates
from audit.tally.tally import Tally
from audit.text import skeleton

_RARE_CLASS = 0.1
_DISAGREEMENT = 0.02  # of the rows: a few overrides, or scores that were rounded, are ordinary


def data_notes(study: Study, groups: Sequence[Group]) -> list[Fact]:
    tally = study.tally
    return [*_rows(tally, groups[0]), *_names(tally), *_labels(tally, groups), *_outputs(study, groups[0])]


def _rows(tally: Tally, whole: Group) -> Iterator[Fact]:
    plan = tally.plan
    if excluded := tally.excluded:
        losses = [
            one
            for name in plan.attributes
            for one in zip(*tally.losses((name,), WHOLE.decision), strict=True)
            if one[1]
        ]
        worst = max(losses, key=lambda one: one[1] / one[2], default=None)
        yield fact("rows_excluded", excluded=excluded, rows=tally.rows, worst=worst)
    if plan.label and whole.labelled < whole.n:
        yield fact("unlabelled_rows", unlabelled=whole.n - whole.labelled, rows=whole.n)
        # Against everyone else: a failed join, or labels that only the selected get, hits groups unevenly.
        for group, lacking, rows in unlabelled(tally):
            elsewhere = (whole.n - whole.labelled - lacking) / max(whole.n - rows, 1)
            if rows < whole.n and lacking / rows - elsewhere > plan.policy.expect.max_unjudged_share:
                yield fact("labels_uneven", group=group, unlabelled=lacking, rows=rows, elsewhere=elsewhere)
                break
    for name in plan.attributes:
        grouping, taken = tally.grouping(WHOLE, (name,)), tally.encoding.levels[name].taken_as_missing
        if n := round(grouping.n[~grouping.known].sum()):
            yield fact("missing_attribute", attribute=name, missing=n, rows=whole.n, spellings=taken)
        options = plan.dimensions[name].options
        present = {names[0] for names, n in zip(grouping.names, grouping.n, strict=True) if n}
        named = (options.members or options.probabilities) if whole.n else {}
        if absent := {group: column for group, column in named.items() if group not in present}:
            yield fact("group_empty", attribute=name, columns=absent)
    for blank in blanks(tally):
        if blank.empty < blank.rows or not plan.policy.can_fail:  # or else the audit is incomplete
            yield fact("many_blanks", **blank._asdict())
    if whole.selected in (0, whole.n) and whole.n:
        yield fact("one_decision", positive=bool(whole.selected))
    for column in tally.encoding.classes.never_positive if tally.rows else ():
        yield fact("positive_not_seen", column=column)
    if plan.audited.stages:
        cells = tally.cells(())
        if skipped := cells["n"][
            tally.encoding.progress(cells, plan.audited).skipped & (cells["excluded"] == "")
        ].sum():
            yield fact("stages_skipped", rows=round(skipped))
    if tally.clusters.count is not None and tally.rows_used:
        without = [m.name for m in plan.audited.metrics if m.name in whole.metrics and not m.is_jackknifed]
        yield fact("clustered", clusters=tally.clusters.count, without_intervals=without)


def _names(tally: Tally) -> Iterator[Fact]:
    for name, levels in tally.encoding.levels.items():
        dimension = tally.plan.dimensions[name]
        if levels.merged:
            yield fact("spellings_merged", attribute=dimension.title, merged=levels.merged)
        alike: dict[str, list[str]] = {}
        for group in levels.names if not dimension.options.bins else ():
            # In a number, a point or a minus sign is no slip.
            alike.setdefault(group if skeleton(group).isdecimal() else skeleton(group), []).append(group)
        if similar := [names for names in alike.values() if len(names) > 1]:
            yield fact("similar_groups", attribute=dimension.title, similar=similar)
    classes = tally.encoding.classes
    if classes.only_in_label and classes.only_in_prediction and not tally.plan.policy.can_fail:
        yield fact("classes_differ", label=classes.only_in_label, prediction=classes.only_in_prediction)


def _labels(tally: Tally, groups: Sequence[Group]) -> Iterator[Fact]:
    whole = groups[0]
    if whole.baseline_accuracy is None:
        return
    labels = tally.grouping(WHOLE, ()).aggregates.counts.weight[0, : len(tally.classes) or 2].sum(axis=1)
    if (share := labels.min() / labels.sum()) < _RARE_CLASS:
        rarest = tally.classes[labels.argmin()] if tally.classes else bool(labels.argmin())
        yield fact("imbalanced_labels", share=share, rarest=rarest, baseline=whole.baseline_accuracy)
    accuracy = whole.value_of("accuracy")
    if accuracy is not None and accuracy <= whole.baseline_accuracy + 1e-12:
        yield fact("no_better_than_baseline", accuracy=accuracy, baseline=whole.baseline_accuracy)
    for attributes in tally.plan.groupings:
        known = [
            g for g in groups if tuple(g.group) == attributes and None not in g.group.values() and g.labelled
        ]
        for class_ in tally.classes or [None]:
            rates = [
                ((g.classes[class_] if g.classes and class_ else g).metrics["prevalence"], g.group)
                for g in known
            ]
            defined = [(rate, group) for rate, group in rates if rate.low is not None]
            reach = _reach(len(defined), tally.plan.confidence)
            high = max(defined, key=lambda pair: _end(pair[0], -reach), default=None)
            low = min(defined, key=lambda pair: _end(pair[0], reach), default=None)
            if high and low and _end(high[0], -reach) > _end(low[0], reach):
                yield fact(
                    "base_rates_differ",
                    class_=class_,
                    ends=[(rate.value, group) for rate, group in (high, low)],
                )
                return


def _reach(groups: int, confidence: float) -> float:
    """How far to stretch intervals, or among many groups the two extremes would always seem to differ."""
    pairs = max(groups * (groups - 1) / 2, 1)
    return max(1.0, critical(1 - (1 - confidence) / pairs) / critical(confidence) / 2**0.5)


def _end(rate: Figure, reach: float) -> float:
    value, end = rate.value or 0, (rate.high if reach > 0 else rate.low) or 0
    return value + abs(reach) * (end - value)


def _outputs(study: Study, whole: Group) -> Iterator[Fact]:
    """Signs that a column is not what the config takes it for."""
    tally, model = study.tally, study.plan.audited
    auc = whole.metrics.get("auc")
    if model.score and auc and auc.value is not None and (auc.value if auc.high is None else auc.high) < 0.5:
        yield fact("looks_reversed", column=model.score.column, auc=auc.value)
    elif (column := model.prediction or model.score) and _runs_against_the_label(study, whole):
        yield fact("looks_reversed", column=column.column, auc=None)
    if is_on_another_scale(tally):
        yield fact("threshold_scale", cutoff=model.cutoff, ends=tally.score_range())
    scores = tally.histograms(WHOLE.decision)
    if model.prediction and model.score and scores and scores.disagreement > _DISAGREEMENT:
        yield fact(
            "prediction_disagrees",
            prediction=model.prediction.column,
            score=model.score.column,
            share=scores.disagreement,
        )


def _runs_against_the_label(study: Study, whole: Group) -> bool:
    everyone, z = study.estimates(WHOLE, ()), critical(study.plan.confidence)
    if whole.counts:
        rates = (everyone.rate(METRICS[name]) for name in ("recall", "false_positive_rate"))
        found, false = (Rates.of(*split(everyone.cells, rate)) for rate in rates if rate)
        return bool(pooled_z(found.rate, found.effective_n, false.rate, false.effective_n)[0] < -z)
    sums = everyone.aggregates.variables
    if not {"label", "prediction", "error"} <= set(sums):
        return False
    label, prediction, error = (
        sums[name].plain.centred[0, 0, 0] / sums[name].plain.weight[0]
        for name in ("label", "prediction", "error")
    )
    correlation = (label + prediction - error) / (2 * np.sqrt(label * prediction))
    return whole.labelled == whole.n and bool(correlation * np.sqrt(whole.n) < -z)
