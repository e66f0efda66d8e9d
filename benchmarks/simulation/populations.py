"""Synthetic populations whose figures are known exactly, and tallies of groups drawn from them."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any, cast

import numpy as np

from audit.config.schema import Config
from audit.gate.study import Study
from audit.plan import Decision, Plan
from audit.plan.compiler import compile_plan
from audit.tally.aggregates import Aggregates, Counts, Grouping, Key, Slice, Stratified, VariableSums
from audit.tally.moments import Moments
from audit.tally.scores.histogram import Histogram
from audit.tally.tally import Tally

Array = np.ndarray[Any, Any]
REFERENCE, CONTROL = "a", "job"


@dataclass(frozen=True)
class Drawn:
    sums: Aggregates
    within: Aggregates | None = None  # the strata of the control
    histograms: tuple[Histogram, ...] = ()


@dataclass(frozen=True)
class Audits:
    """Stands in for a tally. Each audit is a period, and so a family of its own."""

    drawn: Drawn
    groups: int
    plan: Plan

    def grouping(self, *_: object) -> Grouping:
        """The first group is the reference. Naming the others by their audit reseeds their draws."""
        entries = np.arange(len(self.drawn.sums.rows))
        keys: list[Key] = [(f"b{entry}" if entry % self.groups else REFERENCE,) for entry in entries]
        return Grouping(
            attributes=("g",),
            keys=keys,
            names=keys,
            aggregates=self.drawn.sums,
            slice_of=entries // self.groups,
            slices=[Slice(period=str(first)) for first in entries[:: self.groups]],
            expected=np.full(len(keys), 1 / self.groups),
            histograms=list(self.drawn.histograms),
        )

    def view(self, decision: Decision) -> Decision:
        """No row lacks anything."""
        return Decision(decision.model)

    def strata(self, *_: object) -> Stratified:
        assert self.drawn.within
        return Stratified(self.drawn.within, lambda place: {CONTROL: str(place)})

    def study(self) -> Study:
        return Study(cast(Tally, self))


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
        return Drawn(Aggregates(strata.map(lambda values: values.sum(axis=1))), Aggregates(strata))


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
            squared = plain if (self.weight == 1).all() else _moments(terms, w**2)
            # The guard against heavy tails watches a regression's variables alone.
            powers = _powers(terms[0], w, 0 if self.scored else 7 if name == "label" else 4)
            moments[name] = VariableSums(
                np.full(len(y), y.shape[1]), plain, squared, powers, np.zeros(len(y))
            )
        cell = 2 * y.astype(int) if self.scored else np.zeros_like(index)
        counts = Counts(*(_add(cell, w**p, 6).reshape(-1, 3, 2) for p in range(3)))
        if not self.scored:
            return Drawn(Aggregates(counts, moments))
        tenth = np.minimum(x * 10, 9).astype(int)
        calibration = np.stack([_add(tenth, part, 10) for part in (w, w**2, w * x, w * y)], axis=-1)
        return Drawn(Aggregates(counts, moments, calibration), None, tuple(map(self._histogram, index)))

    def _histogram(self, index: Array) -> Histogram:
        index, repeats = np.unique(index, return_counts=True)
        rows = np.eye(3)[self.label[index].astype(int)] * repeats[:, None]
        score, weight = self.output[index], self.weight[index, None]
        return Histogram(score, score, rows, rows * weight, rows * weight**2, True)


Population = Table | Rows


def draw_audits(
    rng: np.random.Generator, groups: Sequence[tuple[Population, int]], audits: int, plan: Plan
) -> Study:
    """Each of `groups` is a population and a size."""
    drawn = _woven([population.draw(rng, size, audits) for population, size in groups])
    return Audits(drawn, len(groups), plan).study()


def _woven(parts: Sequence[Any]) -> Any:
    """From a record for each group, with an entry for each audit, to one that is in order of audit."""
    first = parts[0]
    if isinstance(first, np.ndarray):
        return np.stack(parts, axis=1).reshape(len(parts) * len(first), *first.shape[1:])
    if isinstance(first, tuple):
        return tuple(one for audit in zip(*parts, strict=True) for one in audit)
    if isinstance(first, dict):
        return {name: _woven([part[name] for part in parts]) for name in first}
    if is_dataclass(first) and not isinstance(first, type):
        return replace(
            first, **{f.name: _woven([getattr(part, f.name) for part in parts]) for f in fields(first)}
        )
    return None


def plan_for(task: str = "binary", rules: Sequence[dict[str, Any]] = ()) -> Plan:
    config = {"task": task, "label": "y", "prediction": "p", "positive_is": "favorable", "beta": 2}
    attributes = {"g": {"reference": REFERENCE, "population": {REFERENCE: 0.5}}}
    return compile_plan(Config.model_validate(config | {"attributes": attributes, "rules": rules}))


def _powers(values: Array, weight: Array, count: int) -> Array:
    sums = np.empty((len(values), count))
    for power in range(count):
        sums[:, power], weight = weight.sum(axis=1), weight * values
    return sums


def _moments(terms: list[Array], weight: Array) -> Moments:
    values, total = np.stack(terms, axis=1), weight.sum(axis=1)
    mean = np.einsum("gvn,gn->gv", values, weight) / total[:, None]
    gaps = values - mean[:, :, None]
    return Moments(total, mean, np.einsum("gvn,gun->gvu", gaps * weight[:, None], gaps))


def _add(cell: Array, values: Array, cells: int) -> Array:
    flat = cell + cells * np.arange(len(cell))[:, None]
    return np.bincount(flat.ravel(), values.ravel(), cells * len(cell)).reshape(-1, cells)
