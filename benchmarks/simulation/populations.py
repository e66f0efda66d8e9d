"""Synthetic populations whose figures are known exactly, and tallies of groups drawn from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from audit.config.schema import Config
from audit.tally.cells import Array
from audit.tally.histogram import Histogram
from audit.tally.moments import Moments
from audit.tally.sums import Counts, Grouping, Sums

REFERENCE, CONTROL = "a", "job"


@dataclass(frozen=True)
class Drawn:
    sums: Sums
    strata: Counts | None = None

    def grouping(self, run: slice = slice(None), tag: int = 0) -> Grouping:
        """The first group is the reference. `tag` renames the others, and so reseeds their redraws."""
        sums = self.sums.take(run)
        keys: list[Any] = [(REFERENCE,), *((f"b{tag}-{i}",) for i in range(1, len(sums.counts.rows)))]
        strata = {CONTROL: self.strata.map(lambda values: values[run])} if self.strata else {}
        return Grouping(("g",), keys, keys, sums, strata)


@dataclass(frozen=True)
class Table:
    """A chance and a weight for each cell of (weight level, stratum, label, prediction)."""

    chance: Array
    weight: Array

    def draw(self, rng: np.random.Generator, size: int, groups: int) -> Drawn:
        return self._tally(rng.multinomial(size, self.chance.ravel(), groups).reshape(-1, *self.chance.shape))

    def whole(self) -> Drawn:
        return self._tally(1e9 * self.chance[None])

    def _tally(self, rows: Array) -> Drawn:
        no_label = [(0, 0), (0, 0), (0, 1), (0, 0)]
        strata = Counts(*(np.pad((rows * self.weight**power).sum(axis=1), no_label) for power in range(3)))
        return Drawn(Sums(strata.map(lambda values: values.sum(axis=1))), strata)


@dataclass(frozen=True)
class Rows:
    """Rows to draw from with replacement. With `scored`, `output` is a score, and falls from row to row."""

    label: Array
    output: Array
    weight: Array
    scored: bool

    def draw(self, rng: np.random.Generator, size: int, groups: int) -> Drawn:
        return self._tally(np.sort(rng.integers(len(self.label), size=(groups, size))))

    def whole(self) -> Drawn:
        return self._tally(np.arange(len(self.label))[None])

    def _tally(self, index: Array) -> Drawn:
        y, x, w = self.label[index], self.output[index], self.weight[index]
        error = x - y
        variables = (
            {"score": [x], "brier": [error**2]}
            if self.scored
            else {"prediction": [x], "label": [y], "error": [error]}
            | {"absolute_error": [np.abs(error)], "fit": [error**2, y, y**2]}
        )
        moments = {}
        for name, terms in variables.items():
            plain = _moments(terms, w)
            moments[name] = plain, plain if (self.weight == 1).all() else _moments(terms, w**2)
        cell = 2 * y.astype(int) if self.scored else np.zeros_like(index)
        counts = Counts(*(_add(cell, w**p, 6).reshape(-1, 3, 2) for p in range(3)))
        if not self.scored:
            return Drawn(Sums(counts, moments))
        tenth = np.minimum(x * 10, 9).astype(int)
        calibration = np.stack([_add(tenth, part, 10) for part in (w, w**2, w * x, w * y)], axis=-1)
        histograms = [self._histogram(own) for own in index]
        return Drawn(Sums(counts, moments, calibration, histograms))

    def _histogram(self, index: Array) -> Histogram:
        index, repeats = np.unique(index, return_counts=True)
        rows = np.eye(3)[self.label[index].astype(int)] * repeats[:, None]
        score, weight = self.output[index], self.weight[index, None]
        return Histogram(score, score, rows, rows * weight, rows * weight**2, True)


Population = Table | Rows


def draw_audits(
    rng: np.random.Generator, groups: Sequence[tuple[Population, int]], audits: int
) -> list[Grouping]:
    """A grouping for each audit. Each of `groups` is a population and a size."""
    drawn = [population.draw(rng, size, audits) for population, size in groups]

    def weave(arrays: Sequence[Any]) -> Array:
        return np.stack(arrays, axis=1).reshape(-1, *arrays[0].shape[1:])

    def woven(records: Sequence[Any]) -> Any:
        return type(records[0])(*(weave([vars(r)[name] for r in records]) for name in vars(records[0])))

    sums = [one.sums for one in drawn]
    histograms = [h for audit in zip(*(s.histograms for s in sums), strict=True) for h in audit]
    together = Drawn(
        Sums(
            woven([s.counts for s in sums]),
            {
                name: (woven([s.moments[name][0] for s in sums]), woven([s.moments[name][1] for s in sums]))
                for name in sums[0].moments
            },
            None if sums[0].calibration is None else weave([s.calibration for s in sums]),
            histograms,
        ),
        drawn[0].strata and woven([one.strata for one in drawn]),
    )
    size = len(groups)
    return [together.grouping(slice(i * size, (i + 1) * size), i) for i in range(audits)]


def config_for(task: str = "binary", **settings: Any) -> Config:
    return Config.model_validate(
        {"task": task, "label": "y", "prediction": "p", "positive_is": "favorable", "beta": 2}
        | {"attributes": {"g": {"reference": REFERENCE}}}
        | settings
    )


def _moments(terms: list[Array], weight: Array) -> Moments:
    values, total = np.stack(terms, axis=1), weight.sum(axis=1)
    mean = np.einsum("gvn,gn->gv", values, weight) / total[:, None]
    gaps = values - mean[:, :, None]
    return Moments(total, mean, np.einsum("gvn,gun->gvu", gaps * weight[:, None], gaps))


def _add(cell: Array, values: Array, cells: int) -> Array:
    flat = cell + cells * np.arange(len(cell))[:, None]
    return np.bincount(flat.ravel(), values.ravel(), cells * len(cell)).reshape(-1, cells)
