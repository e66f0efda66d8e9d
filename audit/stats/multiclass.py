"""Macro F1, from a group's whole confusion matrix."""

from collections.abc import Sequence

import numpy as np

from audit.common.arrays import Floats
from audit.stats.posterior import PosteriorDraws, draw_cells
from audit.stats.rates import wilson
from audit.tally.aggregates import Counts

_FEWEST_PER_CLASS = 5  # rows, on average. With one row a class, coverage is under 50%


def macro_f1(table: Counts, seeds: Sequence[str]) -> PosteriorDraws:
    """Wilson, on the size that the spread of the draws implies.

    A class of few rows has too low an F1 on average, so the upper end also allows for that.
    """
    sides = table.weight.sum(axis=1) + table.weight.sum(axis=2)
    scores = np.nan_to_num(2 * np.diagonal(table.weight, axis1=1, axis2=2) / sides)
    value = (scores.sum(axis=1) / (sides > 0).sum(axis=1))[:, None]
    drawn = (_draw(table, group, seed) for group, seed in enumerate(seeds))
    mean, variance = np.array([(d.mean(), d.var()) for d in drawn]).reshape(-1, 2).T[:, :, None]
    per_class = table.weight.sum(axis=(1, 2)) ** 2 / table.squared.sum(axis=(1, 2)) / (sides > 0).sum(axis=1)
    # Draws from n rows have n / (n + 1) of the true variance.
    kept = np.where(per_class.round(6) >= _FEWEST_PER_CLASS, per_class / (per_class + 1), np.nan)
    size, bias = mean * (1 - mean) / variance * kept[:, None], 2 * np.maximum(value - mean, 0)
    return PosteriorDraws.of_bound(
        value[:, 0],
        lambda at, z: wilson(np.minimum(value[at] + bias[at] * (z > 0), 1), size[at], z),
        seeds,
        per_class,
    )


def _draw(table: Counts, group: int, seed: str) -> Floats:
    """Draws the occupied cells. A prior of one right and one wrong case is spread over the classes."""
    weight = table.weight[group]
    classes = np.flatnonzero(weight.sum(axis=0) + weight.sum(axis=1))
    label, prediction = np.nonzero(weight)
    label, prediction = label[label != prediction], prediction[label != prediction]
    cells = table.map(
        lambda v: np.concatenate(
            [v[group, classes, classes], np.zeros(len(classes)), v[group, label, prediction]]
        )[None]
    )
    prior = np.repeat([1 / max(len(classes), 2), 0], [2 * len(classes), len(label)])
    right, wrong, confused = np.split(
        draw_cells(cells, [seed], prior)[:, 0], [len(classes), 2 * len(classes)]
    )
    involved = (label == classes[:, None]) | (prediction == classes[:, None])
    return (2 * right / (2 * right + 2 * wrong + involved @ confused)).sum(axis=0) / len(classes)
