"""Every metric of every group, as records."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from audit.catalog import METRICS, Metric
from audit.config.schema import Config
from audit.records import ClassFigures, ConfusionCounts, Curves, Figure, Group, finite
from audit.stats.sample import Sample, Samples
from audit.tally.sums import Grouping, Tally

_AT_ONCE = 1_000  # groups whose redraws are in memory together


def find_beta(config: Config, tally: Tally) -> float:
    """The observed beta is that of the whole data set, so that all groups are scored alike."""
    if config.beta != "observed":
        return config.beta
    if config.task != "binary":
        return 1.0  # over all classes, predictions and labels are equally many
    return float(Sample(config, tally.groupings[()], 1).figures(METRICS["predicted_to_actual"]).value[0])


def describe_groups(
    config: Config,
    tally: Tally,
    samples: Samples,
    curves: Callable[[Grouping, int], Curves] | None = None,
) -> Iterator[Group]:
    metrics = [m for m in config.metrics() if tally.has_probabilities or "probability" not in m.needs]
    if config.score and not tally.score_range:
        metrics = [m for m in metrics if "score" not in m.needs]
    for sample in samples.values():
        grouping = sample.grouping
        own = [m for m in metrics if m.name != "representation" or config.population(grouping.attributes)]
        figures, counts = _figures(sample, own), _counts(sample)
        each_class = (replace(sample, class_=index) for index in range(len(tally.classes)))
        classes = {
            name: (_counts(one), _figures(one, config.metrics(per_class=True)))
            for name, one in zip(tally.classes, each_class, strict=True)
        }
        table = grouping.sums.counts.map(lambda values: values[:, :-1])
        labels = table.weight.sum(axis=2)
        baseline = labels.max(axis=1) / labels.sum(axis=1)
        classifies = bool(config.task != "regression" and config.label)
        for index, n in enumerate(grouping.n):
            yield Group(
                group=grouping.group(index),
                n=int(n),
                labelled=int(table.rows[index].sum()),
                counts=counts[index] if config.task == "binary" else None,
                metrics=figures[index],
                baseline_accuracy=finite(baseline[index]) if classifies else None,
                classes={
                    name: ClassFigures(counts=c[index], metrics=f[index]) for name, (c, f) in classes.items()
                }
                or None,
                confusion=table.rows[index].astype(int).tolist()
                if classes and classifies and config.prediction
                else None,
                curves=curves(grouping, index) if curves and len(grouping.attributes) < 2 else None,
            )


def _figures(sample: Sample, metrics: list[Metric]) -> list[dict[str, Figure]]:
    size = len(sample.n)
    parts = [replace(sample, part=(start, start + _AT_ONCE)) for start in range(0, size, _AT_ONCE)]
    parts = [sample] if len(parts) == 1 else parts  # itself, so that the rules find its redraws made
    columns: dict[str, list[Figure]] = {metric.name: [] for metric in metrics}

    def add(part: Sample, metric: Metric) -> None:
        figures = part.figures(metric)
        ends = np.where(np.isnan(figures.value), np.nan, figures.interval(sample.config.confidence))
        rows = zip(figures.value.tolist(), *ends.tolist(), strict=True)
        columns[metric.name] += [
            Figure(value=finite(v), low=finite(low), high=finite(high)) for v, low, high in rows
        ]

    for metric in metrics:
        if metric.is_share:
            add(sample, metric)
    while parts:
        part = parts.pop(0)
        for metric in metrics:
            if not metric.is_share:
                add(part, metric)
    return [{name: column[index] for name, column in columns.items()} for index in range(size)]


def _counts(sample: Sample) -> list[ConfusionCounts | None]:
    if not (sample.config.label and sample.config.has_decision):
        return [None] * len(sample.n)
    return [
        ConfusionCounts(tn=tn, fp=fp, fn=fn, tp=tp)
        for tn, fp, fn, tp in sample.cells.rows[:, :4].astype(int).tolist()
    ]
