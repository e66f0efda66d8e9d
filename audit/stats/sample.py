"""Applies a metric of the catalog to the groups of a grouping."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial

import numpy as np

from audit.catalog import CELLS, Confusion, Formula, Mean, Metric, Rate
from audit.config.schema import Config
from audit.stats import ranking
from audit.stats.estimate import Figures
from audit.stats.means import UNSTEADY, Means, as_rate, variance_of_mean
from audit.stats.multiclass import macro_f1
from audit.stats.rates import Rates
from audit.stats.redraws import Redraws, redraw_cells
from audit.stats.shares import Shares
from audit.stats.strata import Strata
from audit.tally.cells import Array
from audit.tally.histogram import Histogram
from audit.tally.sums import Counts, Grouping, Groupings, Sums
from audit.text import fold


def binary_cells(counts: Counts, config: Config, class_: int | None) -> Counts:
    """The last two axes, label and prediction, as the six CELLS."""

    def cells(table: Array) -> Array:
        if config.task != "multiclass":
            return table.reshape(*table.shape[:-2], len(CELLS))
        classes = table.shape[-1]
        label, prediction = np.indices((classes + 1, classes))
        if class_ is None:  # of all classes: right is tp and wrong is fn
            cell = np.where(label == classes, 4, 2 + (label == prediction))
        else:
            cell = np.where(label == classes, 4, 2 * (label == class_)) + (prediction == class_)
        return table.reshape(*table.shape[:-2], cell.size) @ np.eye(len(CELLS))[cell.ravel()]

    return counts.map(cells)


def split(cells: Counts, rate: Rate) -> tuple[Counts, Counts]:
    """A rate's numerator, and the remainder of its denominator."""
    hits = [CELLS.index(name) for name in rate.numerator.split()]
    misses = [CELLS.index(name) for name in rate.denominator.split() if CELLS.index(name) not in hits]
    return cells.map(lambda values: values[..., hits].sum(axis=-1)), cells.map(
        lambda values: values[..., misses].sum(axis=-1)
    )


@dataclass(frozen=True)
class Sample:
    """A grouping's groups or, with `is_rest`, everyone known outside each. `class_` is against the others."""

    config: Config
    grouping: Grouping
    beta: float
    class_: int | None = None
    is_rest: bool = False
    part: tuple[int, int] | None = None  # a run of the groups, to bound the memory of the redraws

    @cached_property
    def rest(self) -> "Sample":
        return replace(self, is_rest=True)

    @cached_property
    def sums(self) -> Sums:
        sums = self.grouping.sums.rest(self.grouping.known) if self.is_rest else self.grouping.sums
        return sums.take(self._run)

    @cached_property
    def n(self) -> Array:
        return self.sums.counts.rows.sum(axis=(1, 2))

    @cached_property
    def cells(self) -> Counts:
        return binary_cells(self.sums.counts, self.config, self.class_)

    def figures(self, metric: Metric) -> Figures:
        """Kept, so that all the checks on a metric share its redraws."""
        if metric.name not in self._kept:
            self._kept[metric.name] = self._figures(metric)
        return self._kept[metric.name]

    @cached_property
    def _kept(self) -> dict[str, Figures]:
        return {}

    def _figures(self, metric: Metric) -> Figures:
        method, rate = metric.method, metric.rate(self.config.positive_is)
        if rate:
            return Rates.of(*split(self.cells, rate))
        if isinstance(method, Formula):
            tn, fp, fn, tp = self.cells.weight.T[:4]
            # The draws must not refer to this sample, or its memory would wait for the cycle collector.
            positive, redrawn, beta = tp + fn > tn + fp, self._redrawn, self.beta
            value = method.of(Confusion(tn, fp, fn, tp, self.beta, positive))
            return Redraws(
                np.clip(np.where(np.isfinite(value), value, np.nan), *metric.bounds),
                lambda: method.of(Confusion._make([*redrawn(), beta, positive[:, None]])),
            )
        if isinstance(method, Mean):
            moments = self.sums.moments[method.variable]
            if metric.name == "brier":
                return as_rate(*moments)
            is_probability = self.sums.calibration is not None
            return Means.of(*moments, (0, 1) if is_probability else metric.bounds)
        return getattr(self, f"_{metric.name}")()

    def strata(self, metric: Metric, control: str) -> Strata:
        rate = metric.rate(self.config.positive_is)
        assert rate, "the config's checks allow a control on rates only"
        counts = self.grouping.strata[control]
        counts = counts.rest(self.grouping.known) if self.is_rest else counts
        return Strata.of(*split(binary_cells(counts, self.config, self.class_), rate))

    def cases(self, metric: Metric) -> tuple[Array | None, Array]:
        """Head counts: a rate's numerator, and the denominator that the size floors look at."""
        if rate := metric.rate(self.config.positive_is):
            hits, misses = split(self.cells, rate)
            return hits.rows, hits.rows + misses.rows
        if metric.is_share:
            shares = self._shares(metric.name == "representation")
            return shares.own.rows, np.full(len(self.n), shares.total_rows)
        if "label" not in metric.needs:
            return None, self.n
        tn, fp, fn, tp = self.cells.rows.T[:4]
        return None, np.minimum(tp + fn, tn + fp) if "binary" in metric.tasks else tn + fp + fn + tp

    @property
    def _run(self) -> slice:
        return slice(*self.part or (None,))

    @cached_property
    def _seeds(self) -> list[str]:
        names = list(map(fold, self.grouping.attributes))
        return [json.dumps([names, key, self.class_, self.is_rest]) for key in self.grouping.keys[self._run]]

    @cached_property
    def _redrawn(self) -> Callable[[], Array]:
        return cache(partial(redraw_cells, self.cells.map(lambda values: values[:, :4]), self._seeds))

    def _shares(self, of_population: bool) -> Shares:
        grouping, known = self.grouping, self.grouping.known
        among, expected = np.ones(len(known), bool), np.ones(len(known))
        if of_population:
            population = self.config.population(grouping.attributes)
            among, expected = (
                known,
                np.array([population.get(key[0] or "", np.nan) if key else np.nan for key in grouping.keys]),
            )
            if self.is_rest:
                expected = expected[known].sum() - np.nan_to_num(expected)
        sizes = grouping.sums.counts.map(lambda values: values.sum(axis=(1, 2)))
        return Shares.of(sizes, among, expected, grouping.attributes, known if self.is_rest else None)

    def _share(self) -> Figures:
        return self._shares(False)

    def _representation(self) -> Figures:
        return self._shares(True)

    def _histograms(self) -> Iterable[Histogram]:
        """Those of the rest come one at a time: each is nearly as large as the whole data set's."""
        if self.is_rest:
            return Histogram.each_rest(self.grouping.sums.histograms, self.grouping.known)
        return self.sums.histograms

    def _auc(self) -> Figures:
        return ranking.auc(self._histograms(), self._seeds)

    def _average_precision(self) -> Figures:
        return ranking.average_precision(self._histograms())

    def _calibration_error(self) -> Figures:
        assert self.sums.calibration is not None
        return ranking.calibration_error(self.sums.calibration, self._seeds)

    def _rmse(self) -> Figures:
        return Means.of(*self.sums.moments["fit"], (0, np.inf)).root()

    def _r2(self) -> Figures:
        """The delta method on log(1 − R²). The variables are e², and z and z² for z the shifted label."""
        (fit, squared), label = self.sums.moments["fit"], self.sums.moments["label"][0]
        spread = label.centred[:, 0, 0] / label.weight
        spread = np.where(spread > (1e-14 * label.mean[:, 0]) ** 2, spread, np.nan)
        unexplained, offset = fit.mean[:, 0] / spread, fit.mean[:, 1]
        gradient = np.column_stack(
            [np.nan_to_num(1 / fit.mean[:, 0], posinf=0), 2 * offset / spread, -1 / spread]
        )
        variance, size = variance_of_mean(fit, squared, gradient)
        # Far from the shift, the fourth moments have no digits left. The factor stands in for Student's t.
        error = np.sqrt(
            np.where((offset**2 < 1e10 * spread) & (size > 4), variance * size / (size - 4), np.nan)
        )
        return Redraws.of_bound(
            1 - unexplained,
            lambda z: 1 - unexplained[:, None] * np.exp(-z * error[:, None]),
            self._seeds,
            size / UNSTEADY,
        )

    def _macro_f1(self) -> Figures:
        return macro_f1(self.sums.counts.map(lambda values: values[:, :-1]), self._seeds)


Samples = dict[tuple[str, ...], Sample]


def samples_of(config: Config, groupings: Groupings, beta: float) -> Samples:
    return {attributes: Sample(config, grouping, beta) for attributes, grouping in groupings.items()}
