"""Weighted means and centred sums of squares, which stay exact where raw sums of squares would not."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np

from audit.config.schema import Config
from audit.source.dialect import Dialect
from audit.tally.cells import Array, Cells


@dataclass(frozen=True)
class Moments:
    """For each group: total weight, the means of some variables, and their centred cross-products."""

    weight: Array  # (groups,)
    mean: Array  # (groups, variables)
    centred: Array  # (groups, variables, variables)

    def take(self, index: Array | slice) -> "Moments":
        return Moments(self.weight[index], self.mean[index], self.centred[index])

    def pooled(self, group: Array, size: int) -> "Moments":
        """Merges entries into `size` groups."""
        variables = self.mean.shape[1]
        weight = np.bincount(group, self.weight, size)
        # Sums are taken about the mean of each group's heaviest entry, so that a constant stays one.
        order = np.argsort(self.weight, kind="stable")
        origin, shift = np.zeros((size, variables)), np.zeros((size, variables))
        origin[group[order]] = self.mean[order]
        np.add.at(shift, group, self.weight[:, None] * (self.mean - origin[group]))
        mean = origin + _over(shift, weight[:, None])
        gap = self.mean - mean[group]
        centred = np.zeros((size, variables, variables))
        np.add.at(
            centred, group, self.centred + self.weight[:, None, None] * gap[:, :, None] * gap[:, None, :]
        )
        return Moments(weight, mean, centred)

    def rest(self, known: Array) -> "Moments":
        """For each group, all the other known groups together."""
        own = Moments(self.weight * known, self.mean, self.centred * known[:, None, None])
        backward = slice(None, None, -1)
        return own._before()._plus(own.take(backward)._before().take(backward))

    def _before(self) -> "Moments":
        """For each entry, all earlier ones together. The reach doubles at each step."""
        earlier, reach = self._moved(1), 1
        while reach < len(self.weight):
            earlier, reach = earlier._plus(earlier._moved(reach)), 2 * reach
        return earlier

    def _moved(self, steps: int) -> "Moments":
        parts = (self.weight, self.mean, self.centred)
        return Moments(*(np.concatenate([np.zeros_like(part[:steps]), part[:-steps]]) for part in parts))

    def _plus(self, other: "Moments") -> "Moments":
        weight, gap = self.weight + other.weight, other.mean - self.mean
        part = _over(other.weight, weight)
        mean = np.where(self.weight[:, None] > 0, self.mean + part[:, None] * gap, other.mean)
        between = (self.weight * part)[:, None, None] * gap[:, :, None] * gap[:, None, :]
        return Moments(weight, mean, self.centred + other.centred + between)


def variables(config: Config, dialect: Dialect, origin: float) -> dict[str, list[str]]:
    """The SQL of each set of variables. `origin` lies near the labels, and keeps their squares small."""
    if config.score:
        # PostgreSQL stops at a product that is too small for a double.
        square = f"CASE WHEN ABS(score) < {dialect.number(1e-100)} THEN 0 ELSE score * score END"
        brier = {"brier0": [square], "brier1": ["(1 - score) * (1 - score)"]}
        return {"score": ["score"]} | (brier if config.label else {})
    if config.task != "regression":
        return {}
    sets = {"label": ["actual"]} if config.label else {}
    if config.prediction:
        sets["prediction"] = ["predicted"]
    if config.label and config.prediction:
        error, label = "(predicted - actual)", f"(actual - {dialect.number(origin)})"
        sets |= {
            "error": [error],
            "absolute_error": [f"ABS{error}"],
            "fit": [f"{error} * {error}", label, f"{label} * {label}"],
        }
    return sets


def layers(config: Config) -> dict[str, str | None]:
    """The weights that moments are taken with. None is a weight of 1 for each row."""
    if config.data.weight:
        return {"w": "n * w", "w2": "n * w * w"}
    return {"w": "n" if config.data.count else None}


def aggregates(config: Config, sets: dict[str, list[str]]) -> dict[str, str]:
    """Engines have a stable covariance but no weighted one. `of_cells` builds the one from the other."""
    sql = {"records": "COUNT(*)"} if sets else {}
    for name, terms in sets.items():
        for i, x in enumerate(terms):
            sql[f"{name}_mean{i}"] = f"AVG({x})"
        for layer, v in layers(config).items():
            for i, j in combinations_with_replacement(range(len(terms)), 2):
                sql[f"{name}_{layer}_{i}_{j}"] = (
                    f"COVAR_POP({f'{v} * ' if v else ''}({terms[i]}), {terms[j]})"
                )
                if v:
                    sql[f"{name}_{layer}_{j}"] = f"COVAR_POP({v}, {terms[j]})"
    return sql


def of_cells(cells: Cells, name: str, size: int, layer: str) -> Moments:
    """With r records and plain means m: Σv(x−m) = r·cov(v, x), and Σv(x−m)(y−m') = r·cov(vx, y) −
    m·Σv(y−m')."""
    records, weight = cells["records"], cells[layer]
    plain = np.stack([cells[f"{name}_mean{i}"] for i in range(size)], axis=1)
    keys: Sequence[str] = [f"{name}_{layer}_{i}" for i in range(size)]
    first = np.stack([records * cells[key] if key in cells else 0 * records for key in keys], axis=1)
    shift = _over(first, weight[:, None])
    centred = np.zeros((len(cells), size, size))
    for i, j in combinations_with_replacement(range(size), 2):
        about_plain = records * cells[f"{name}_{layer}_{i}_{j}"] - plain[:, i] * first[:, j]
        centred[:, i, j] = centred[:, j, i] = about_plain - shift[:, i] * first[:, j]
    present = ~np.isnan(plain[:, 0]) & (weight > 0)
    return Moments(
        weight * present, *(np.nan_to_num((values.T * present).T) for values in (plain + shift, centred))
    )


def _over(top: Array, bottom: Array) -> Array:
    return np.divide(top, bottom, out=np.zeros_like(top), where=bottom > 0)
