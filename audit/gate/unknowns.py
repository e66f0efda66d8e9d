"""What a comparison of rates could be, whichever groups the rows of unknown group are in (Manski 1989)."""

import numpy as np

from audit.common.arrays import Floats, Indices, largest_by
from audit.gate.comparisons import Side
from audit.gate.evidence import Evidence
from audit.result.records import UnknownBounds, finite
from audit.stats.estimate import Estimate
from audit.stats.groups import split
from audit.stats.rates import Rates
from audit.tally.aggregates import Counts


def unknown_bounds(evidence: Evidence) -> dict[int, UnknownBounds]:
    check, comparison, grouping = evidence.check, evidence.check.comparison, evidence.check.grouping
    rate, measure = comparison.group.groups.rate(comparison.metric), check.test.measure
    if not rate or comparison.is_adjusted or measure == "change" or grouping.is_uncertain:
        return {}

    def unknown(counts: Counts) -> Counts:
        return counts.map(lambda values: grouping.per_slice(values * ~grouping.known)[grouping.slice_of])

    stray_hits, stray_misses = map(unknown, split(comparison.group.groups.cells, rate))
    entries = np.flatnonzero(check.has_test & grouping.known & ((stray_hits + stray_misses).rows > 0))
    if not len(entries):
        return {}

    def extremes(side: Side) -> tuple[Rates, Rates]:
        hits, misses = split(side.groups.cells, rate)
        return Rates.of(hits, misses + stray_misses), Rates.of(hits + stray_hits, misses)

    def end(own: Rates, other: Rates) -> tuple[Estimate, Floats]:
        """Against the best, with the rival who leaves each group worst off."""

        def of(first: Indices, second: Indices, measure: str) -> Estimate:
            return (
                own.take(first)
                if measure == "value"
                else own.take(first).contrast(other.take(second), measure)
            )

        reference = comparison.reference[entries]
        if comparison.against == "best":
            first, rival = comparison.pairs(entries, comparison.contenders)
            reference = rival[
                largest_by(first, comparison.direction * other.value[rival], len(grouping))[entries]
            ]
        return of(entries, reference, measure), of(entries, reference, "difference").value

    (least, most), (others_least, others_most) = extremes(comparison.group), extremes(comparison.other)
    (lowest, lowest_gap), (highest, highest_gap) = end(least, others_most), end(most, others_least)
    side = check.breached_side[entries]
    holds = (check.side_of(lowest.value, lowest_gap) == side) & (
        check.side_of(highest.value, highest_gap) == side
    )
    low, high = lowest.interval(evidence.confidence)[0], highest.interval(evidence.confidence)[1]
    figures = np.array([lowest.value, highest.value, low, high])
    figures[2:] = (
        np.nan if grouping.is_clustered else figures[2:]
    )  # these intervals take rows to be independent
    return {
        entry: UnknownBounds(lowest=finite(a), highest=finite(b), low=finite(c), high=finite(d), holds=same)
        for entry, (a, b, c, d), same in zip(
            entries.tolist(), figures.T.tolist(), holds.tolist(), strict=True
        )
    }
