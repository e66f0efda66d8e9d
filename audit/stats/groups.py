"""Applies a metric of the catalog to the entries of a grouping, under the design of its rows."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from audit.catalog.metrics import (
    CELLS,
    METRICS,
    Confusion,
    Formula,
    Mean,
    Metric,
    Quantile,
    Rate,
    RatioOfSums,
    Special,
)
from audit.common.arrays import Floats, Indices, Mask, runs
from audit.common.text import fold
from audit.stats import ranking, shares, tails
from audit.stats.clusters import ClusteredMeans, ClusteredRates, Jackknife
from audit.stats.estimate import Estimates, Withheld
from audit.stats.matched import Flips
from audit.stats.means import Means, as_rate
from audit.stats.membership import UncertainGroups
from audit.stats.multiclass import macro_f1
from audit.stats.posterior import AT_ONCE, PosteriorDraws, draw_cells
from audit.stats.quantiles import Quantiles
from audit.stats.rates import Rates
from audit.stats.regression import r2
from audit.stats.strata import MeanStrata, RateStrata, Strata
from audit.tally.aggregates import Aggregates, Counts, Grouping, Stratified, cell_table, hits_and_misses
from audit.tally.scores.histogram import Histogram


class Context(NamedTuple):
    """All that the statistics know of the audit."""

    task: str = "binary"
    positive_is: str | None = None
    beta: float = 1.0
    confidence: float = 0.95
    is_weighted: bool = False


def split(cells: Counts, rate: Rate) -> tuple[Counts, Counts]:
    """A rate's numerator, and the remainder of its denominator."""
    hits, misses = hits_and_misses(rate)
    return cells.map(lambda v: v[..., hits].sum(axis=-1)), cells.map(lambda v: v[..., misses].sum(axis=-1))


@dataclass(frozen=True)
class GroupEstimates:
    """A grouping's entries or, with `is_rest`, everyone known outside each."""

    grouping: Grouping
    context: Context
    class_: int | None = None  # against the other classes
    is_rest: bool = False
    _kept: dict[tuple[str, bool], Estimates] = field(default_factory=dict)  # shared with `rest`

    @cached_property
    def rest(self) -> "GroupEstimates":
        return replace(self, is_rest=True)

    @property
    def aggregates(self) -> Aggregates:
        return self.grouping.rest if self.is_rest else self.grouping.aggregates

    @cached_property
    def n(self) -> Floats:
        return self.aggregates.rows

    @cached_property
    def cells(self) -> Counts:
        return self._as_cells(self.aggregates.counts)

    def _as_cells(self, counts: Counts) -> Counts:
        """The last two axes, label and prediction, as the six CELLS."""
        *entries, labels, predictions = counts.rows.shape
        place = cell_table((labels, predictions), self.context.task == "multiclass", self.class_).ravel()
        return counts.map(lambda table: table.reshape(*entries, len(place)) @ np.eye(len(CELLS))[place])

    def rate(self, metric: Metric) -> Rate | None:
        return metric.rate(self.context.positive_is)

    def exists(self, metric: Metric) -> bool:
        """Whether the grouping has what the metric needs."""
        grouping = self.grouping
        if grouping.is_uncertain:
            return metric.is_rate or metric.is_mean or metric.name == "share"
        if metric.of_lists == "users":
            return not grouping.splits_lists
        if metric.name == "representation":
            return grouping.expected is not None
        if metric.reads_histograms:
            return bool(grouping.histograms) and bool(grouping.attributes or not metric.when_ruled)
        return "probability" not in metric.needs or grouping.aggregates.calibration is not None

    def of(self, metric: Metric) -> Estimates:
        if (metric.name, self.is_rest) not in self._kept:
            estimates = self._designed(metric)
            self._kept[metric.name, self.is_rest] = (
                Withheld(estimates, self.heavy_tailed(metric)) if self._is_guarded(metric) else estimates
            )
        return self._kept[metric.name, self.is_rest]

    def intervals(self, metrics: Sequence[Metric]) -> dict[str, Floats]:
        """(2, entries) each. All the metrics of a few entries go together, as they share their draws."""
        new = [metric for metric in metrics if metric.name not in self._ends]
        drawn = any(isinstance(metric.estimator, Formula) for metric in new)
        pieces = [np.arange(len(self.n))[run] for run in runs(len(self.n), AT_ONCE if drawn else 10**9)]
        ends = [
            [np.array(self.of(m).take(piece).interval(self.context.confidence)) for m in new]
            for piece in pieces
        ]
        for place, metric in enumerate(new):
            own = np.hstack([piece[place] for piece in ends])
            self._ends[metric.name] = np.where(np.isnan(self.of(metric).value), np.nan, own)
        return {metric.name: self._ends[metric.name] for metric in metrics}

    @cached_property
    def _ends(self) -> dict[str, Floats]:
        """Not a field, which `rest` would share."""
        return {}

    def _is_guarded(self, metric: Metric) -> bool:
        """A mean of independent rows allows for its own tail. Other figures of amounts need enough rows."""
        method = metric.estimator
        if isinstance(method, Quantile) or (self.grouping.is_independent and isinstance(method, Mean)):
            return False
        sums = self.grouping.aggregates.variables
        return any(name in sums and sums[name].powers.shape[1] for name in metric.variables)

    def _rows_for_an_interval(self, metric: Metric) -> Floats:
        """Given the skew of what the metric averages."""
        needed: Floats = np.zeros(len(self.n))
        for name in metric.variables if self._is_guarded(metric) else ():
            of_squares = isinstance(metric.estimator, Special) and name == "label"
            sums = self.grouping.aggregates.variables[name]
            needed = np.maximum(needed, tails.rows_for_an_interval(self.grouping, sums, of_squares))
        return needed

    def heavy_tailed(self, metric: Metric) -> Mask:
        if not self._is_guarded(metric):
            return np.zeros(len(self.n), bool)
        return self.aggregates.variables[metric.variables[0]].effective_n < self._rows_for_an_interval(metric)

    def _designed(self, metric: Metric) -> Estimates:
        grouping, method, size = self.grouping, metric.estimator, len(self.grouping)
        if not self.exists(metric):
            return Withheld(Rates(np.full(size, np.nan), np.full(size, np.nan)), np.ones(size, bool))
        if grouping.is_uncertain and not metric.is_share:
            assert grouping.further
            key = f"both sides of {metric.name}"
            if (key, False) not in self._kept:  # they must share one fit, to know how they vary together
                sums = grouping.further.membership(metric, self.class_)
                sides = UncertainGroups.with_rests(grouping, sums, metric.is_rate, self._bounds(metric))
                self._kept[key, False], self._kept[key, True] = sides
            return self._kept[key, self.is_rest]
        if grouping.is_independent and not isinstance(method, RatioOfSums):
            return self._independent(metric)
        jackknife = self._jackknife(metric)
        if jackknife is None:
            return Withheld(
                self._independent(metric), np.full(size, bool(grouping.attributes) or not metric.is_share)
            )
        if rate := self.rate(metric):
            return ClusteredRates.of_rates(
                Rates.of(*split(self.cells, rate)), jackknife, self.context.confidence
            )
        plain = self.aggregates.variables[metric.variables[0]].plain
        value = plain.mean[:, 0] / plain.mean[:, 1] if isinstance(method, RatioOfSums) else plain.mean[:, 0]
        value = np.where((plain.weight > 0) & np.isfinite(value), value, np.nan)
        means = ClusteredMeans.of_values(value, jackknife, self._bounds(metric))
        return means.root() if isinstance(method, Mean) and method.root else means

    def _jackknife(self, metric: Metric) -> Jackknife | None:
        grouping, size = self.grouping, len(self.grouping)
        if not (grouping.further and metric.is_jackknifed):
            return None
        return Jackknife(
            grouping.further.clusters(metric, self.class_), np.arange(size) + size * self.is_rest
        )

    def _bounds(self, metric: Metric) -> tuple[float, float]:
        is_probability = metric.variables == ("score",) and self.grouping.aggregates.calibration is not None
        return (0, 1) if is_probability else metric.bounds

    def _independent(self, metric: Metric) -> Estimates:
        method = metric.estimator
        if rate := self.rate(metric):
            return Rates.of(*split(self.cells, rate))
        if isinstance(method, Formula):
            return _formula(method, metric.bounds, self.cells, self.context.beta, self.seeds)
        if isinstance(method, Mean):
            sums = self.aggregates.variables[method.variable]
            means = Means.of(sums, self._bounds(metric))
            return as_rate(sums) if method.unit_interval else means.root() if method.root else means
        if isinstance(method, Quantile):
            return Quantiles.of(self.grouping, metric, self.cases(metric)[1], self.is_rest)
        assert isinstance(method, Special)
        return _SPECIAL[method.name](self)

    def strata(self, metric: Metric, aggregates: Aggregates) -> Strata:
        """From sums that are (entries, strata)."""
        if rate := self.rate(metric):
            return RateStrata.of(*split(self._as_cells(aggregates.counts), rate))
        sums = aggregates.variables[metric.variables[0]]
        strata = MeanStrata.of(sums, self._bounds(metric))
        is_ratio = isinstance(
            metric.estimator, RatioOfSums
        )  # its figures are right, and its variances are not
        return replace(strata, total=strata.total * sums.plain.mean[..., 1]) if is_ratio else strata

    def side_of(self, stratified: Stratified) -> Aggregates:
        if not self.is_rest:
            return stratified.aggregates
        return stratified.given_rest or stratified.aggregates.rest(
            self.grouping.known, self.grouping.slice_of
        )

    def cases(self, metric: Metric) -> tuple[Floats | None, Floats]:
        """Head counts: a rate's numerator, and the denominator that the size floors look at."""
        if rate := self.rate(metric):
            hits, misses = split(self.cells, rate)
            total = hits.rows + misses.rows
            return np.nan_to_num(
                self.of(metric).value
            ) * total if self.grouping.is_uncertain else hits.rows, total
        if metric.is_share:
            own, every = shares.parts_and_totals(self.grouping, metric.name == "representation", self.is_rest)
            return own.rows, every.rows
        if metric.name == "flip_rate":
            return self.flips.to_no + self.flips.to_yes, self.flips.pairs
        if metric.is_outcome or metric.of_lists:
            return None, self.aggregates.variables[metric.variables[0]].rows
        if "label" not in metric.needs:
            return None, self.n
        tn, fp, fn, tp = self.cells.rows.T[:4]
        negatives, positives = tn + fp, tp + fn
        if metric.when_ruled:
            tn, fp, fn, tp = self._opposite.cells.rows.T[:4]
            negatives, positives = (negatives, tp + fn) if metric.name == "bpsn_auc" else (tn + fp, positives)
        return None, np.minimum(negatives, positives) if "binary" in metric.tasks else negatives + positives

    @cached_property
    def flips(self) -> Flips:
        if not (self.grouping.attributes and self.grouping.further):
            return Flips(*np.zeros((3, len(self.n))))
        matches = self.grouping.further.matches(METRICS["selection_rate"], None, (), False)
        return Flips.of(matches.of(np.arange(len(self.n)), matches.reference))

    def deviation(self, metric: Metric) -> tuple[Floats, Floats]:
        """For each entry: the standard deviation of all the rows of its slice, and their effective number."""
        grouping = self.grouping
        sums = (grouping.everyone or grouping.aggregates).variables[metric.variables[0]]
        size = sums.effective_n
        deviation = np.sqrt(
            np.maximum(sums.plain.centred[:, 0, 0], 0) / sums.plain.weight * size / (size - 1)
        )
        if grouping.is_clustered and (jackknife := self._jackknife(metric)):
            size = np.zeros(len(size))  # a slice has at least the clusters of its largest group
            np.fmax.at(size, grouping.slice_of, jackknife.clusters)
        return deviation[grouping.slice_of], size[grouping.slice_of]

    @property
    def _opposite(self) -> "GroupEstimates":
        return replace(self, is_rest=not self.is_rest)

    @cached_property
    def seeds(self) -> list[str]:
        """Stored results depend on these."""
        names, keys = list(map(fold, self.grouping.attributes)), self.grouping.keys
        seeds = {
            key: json.dumps([names, key, self.class_, self.is_rest]) + self.grouping.seed for key in set(keys)
        }
        return [seeds[key] for key in keys]

    def by_slice(self) -> Iterator[tuple[list[Histogram], Mask]]:
        grouping = self.grouping
        ends = np.searchsorted(grouping.slice_of, np.arange(len(grouping.slices) + 1))
        runs = (run for run in map(slice, ends[:-1], ends[1:]) if run.stop > run.start)
        return ((grouping.histograms[run], grouping.known[run]) for run in runs)

    def histograms(self) -> Iterable[Histogram]:
        """Those of the rests come one at a time: each is nearly as large as the whole data set's."""
        if not self.is_rest:
            return self.grouping.histograms
        rests = (
            rest for histograms, known in self.by_slice() for rest in Histogram.each_rest(histograms, known)
        )
        return self.grouping.rest_histograms or rests

    def _auc(self) -> Estimates:
        if self.is_rest and not self.grouping.rest_histograms:
            return ranking.auc(
                [one for part in self.by_slice() for one in ranking.of_rests(*part)], self.seeds
            )
        return ranking.auc(map(ranking.delong, self.histograms()), self.seeds)

    def _auc_across(self, own_negatives: bool) -> Estimates:
        pairs = zip(self.histograms(), self._opposite.histograms(), strict=True)
        crossed = (Histogram.crossed(*(pair if own_negatives else pair[::-1])) for pair in pairs)
        return ranking.auc(map(ranking.delong, crossed), self.seeds)


def _formula(
    method: Formula, bounds: tuple[float, float], cells: Counts, beta: float, seeds: list[str]
) -> Estimates:
    tn, fp, fn, tp = cells.weight.T[:4]
    positive = tp + fn > tn + fp

    def draw(entries: Indices) -> Floats:
        drawn = draw_cells(cells.map(lambda values: values[entries, :4]), [seeds[at] for at in entries])
        return method.of(Confusion._make([*drawn, beta, positive[entries, None]]))

    value = method.of(Confusion(tn, fp, fn, tp, beta, positive))
    return PosteriorDraws(
        np.clip(np.where(np.isfinite(value), value, np.nan), *bounds), np.arange(len(tn)), draw
    )


_SPECIAL: dict[str, Callable[[GroupEstimates], Estimates]] = {
    "share": lambda e: shares.Shares.of(e.grouping, False, e.is_rest),
    "representation": lambda e: shares.Shares.of(e.grouping, True, e.is_rest),
    "auc": GroupEstimates._auc,
    "bpsn_auc": partial(GroupEstimates._auc_across, own_negatives=True),
    "bnsp_auc": partial(GroupEstimates._auc_across, own_negatives=False),
    "average_precision": lambda e: ranking.average_precision(e.histograms()),
    "calibration_error": lambda e: ranking.calibration_error(np.asarray(e.aggregates.calibration), e.seeds),
    "flip_rate": lambda e: Rates((e.flips.to_no + e.flips.to_yes) / e.flips.pairs, e.flips.pairs),
    "macro_f1": lambda e: macro_f1(e.aggregates.counts.map(lambda values: values[:, :-1]), e.seeds),
    "r2": lambda e: r2(e.aggregates.variables["fit"], e.aggregates.variables["label"], e.seeds),
}
