"""What a reader should know about the rows, the names and the labels before trusting the figures."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from audit.gate.study import Study
from audit.plan import AUDITED, CHAMPION, EVERYONE, WHOLE, Decision, Scope
from audit.result.records import Fact, Figure, Group, fact
from audit.stats.estimate import critical
from audit.tally.positions import NOTHING_RELEVANT, SCORED
from audit.tally.tally import Tally

_RARE_CLASS = 0.1
_FLATTERED_BY_IMBALANCE = {"accuracy", "error_rate", "accuracy_gain"}
_TOO_MANY_TO_BE_RIGHT = 30  # labelled rows
_DISAGREEMENT = 0.02  # of the rows: a few overrides, or scores that were rounded, are ordinary


def data_notes(study: Study, groups: Sequence[Group]) -> list[Fact]:
    tally = study.tally
    return [*_rows(tally, groups[0]), *_names(tally), *_labels(tally, groups), *_outputs(study, groups[0])]


def _largest_loss(tally: Tally) -> dict[str, Any] | None:
    """The group with the largest share of its rows excluded."""
    losses = []
    for name in tally.plan.attributes:
        ledger = tally.ledger(Scope(EVERYONE), (name,))
        lost, rows = ledger.in_groups(ledger.cells["excluded"] != ""), ledger.in_groups()
        losses += [(lost[at], rows[at], ledger.group(at)) for at in np.flatnonzero(lost).tolist()]
    if not losses:
        return None
    lost_rows, all_rows, group = max(losses, key=lambda loss: loss[0] / loss[1])
    return {"group": group, "lost": round(lost_rows), "cases": round(all_rows)}


def _rows(tally: Tally, whole: Group) -> Iterator[Fact]:
    plan = tally.plan
    if tally.excluded:
        yield fact("rows_excluded", excluded=tally.excluded, rows=tally.rows, worst=_largest_loss(tally))
    if tally.partial:
        yield fact("rows_partial", partial=tally.partial, rows=tally.rows_used)
    if plan.label and whole.labelled < whole.n:
        yield fact("unlabelled_rows", unlabelled=whole.n - whole.labelled, rows=whole.n)
    for name in plan.attributes:
        grouping, taken = tally.grouping(WHOLE, (name,)), tally.encoding.levels[name].taken_as_missing
        if n := round(grouping.n[~grouping.known].sum()):
            yield fact("missing_attribute", attribute=name, missing=n, rows=whole.n, spellings=taken)
        options = plan.dimensions[name].options
        present = {names[0] for names, n in zip(grouping.names, grouping.n, strict=True) if n}
        named = options.columns if whole.n else {}
        if absent := {group: column for group, column in named.items() if group not in present}:
            yield fact("group_empty", attribute=name, columns=absent)
    if plan.ranking and plan.ranking.relevance:
        lists = tally.used(EVERYONE, ()).spellings("whole_list")
        if unscored := round(lists.get(NOTHING_RELEVANT, 0)):
            found = fact("lists_unscored", unscored=unscored, lists=unscored + round(lists.get(SCORED, 0)))
            is_ruled = any(test.metric.of_lists == "users" for test in plan.tests)
            yield found if is_ruled else found.at_most("info")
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
        if levels.merged:
            yield fact("spellings_merged", attribute=tally.plan.dimensions[name].title, merged=levels.merged)


def _labels(tally: Tally, groups: Sequence[Group]) -> Iterator[Fact]:
    whole = groups[0]
    if whole.baseline_accuracy is None:
        return
    labels = tally.grouping(WHOLE, ()).aggregates.counts.weight[0, : len(tally.classes) or 2].sum(axis=1)
    if (share := labels.min() / labels.sum()) < _RARE_CLASS:
        rarest = tally.classes[labels.argmin()] if tally.classes else bool(labels.argmin())
        found = fact("imbalanced_labels", share=share, rarest=rarest, baseline=whole.baseline_accuracy)
        ruled = {test.metric.name for test in tally.plan.tests}
        yield found.at_most("info") if ruled and not ruled & _FLATTERED_BY_IMBALANCE else found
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
    wrong = next((whole.value_of(name) for name in ("error_rate", "mae") if name in whole.metrics), None)
    if wrong == 0 and whole.labelled >= _TOO_MANY_TO_BE_RIGHT:
        yield fact("prediction_equals_label", rows=whole.labelled)
    if CHAMPION in study.plan.models:
        yield from _champion(study)
    scores = tally.histograms(WHOLE.decision)
    if model.prediction and model.score and scores and scores.disagreement > _DISAGREEMENT:
        yield fact(
            "prediction_disagrees",
            prediction=model.prediction.column,
            score=model.score.column,
            share=scores.disagreement,
        )


def _champion(study: Study) -> Iterator[Fact]:
    tally, plan = study.tally, study.plan
    changes = [test for test in plan.tests if test.against == CHAMPION]
    if not changes:
        yield fact("champion_unused")
    champion = plan.models[CHAMPION]
    if not (champion.decides and plan.audited.decides and tally.rows_used):
        return
    cells = tally.used(Decision(beside=Decision(CHAMPION)), ())
    if plan.task == "regression":
        sums = [tally.variables.by_model[key] for key in (AUDITED, CHAMPION)]
        means = [
            tally.variables.plain_means(own.get("prediction") or own["capped prediction"], cells)
            for own in sums
        ]
        is_same = np.allclose(means[0], means[1], rtol=1e-12, atol=0)
    else:
        is_same = np.array_equal(cells["p"], tally.encoding.decided(cells, Decision(CHAMPION))["p"])
    # A champion that names only outcomes has the model's own decisions.
    is_own = (champion.prediction, champion.score) != (plan.audited.prediction, plan.audited.score)
    if len(cells) and is_same and is_own:
        yield fact("champion_equals_model")
