"""What a finding under a control also tells: its adjusted figures, and each stratum's own."""

import numpy as np

from audit.gate.checks import Check
from audit.result.records import Adjusted, Cases, Stratum, finite
from audit.stats.estimate import contrast
from audit.stats.strata import RateStrata, Strata

_MOST_STRATA = 12


def adjusted(check: Check, with_strata: bool) -> dict[int, tuple[Adjusted, float | None]]:
    """For each entry that has a reference: the adjusted figures, and the p-value of their homogeneity."""
    comparison = check.comparison
    if not (stratified := comparison.group.stratified):
        return _joint(check) if comparison.joint and check.test.measure != "value" else {}
    reference, measure = comparison.reference, check.test.measure
    first, second = comparison.group.strata, comparison.other.strata.take(reference)
    shared, homogeneity = first.weights(second) > 0, first.homogeneity_p(second)
    values = contrast(first.mean, second.mean, measure)
    if measure == "smd":
        values = values / comparison.group.groups.deviation(comparison.metric)[0][:, None]
    large = comparison.group.suffices(comparison.group.stratum_rows, first.cases)
    large &= comparison.other.suffices(comparison.other.stratum_rows[reference], second.cases)
    breach = large & (check.side_of(values.ravel(), (first.mean - second.mean).ravel()) != 0).reshape(
        values.shape
    )
    rows = comparison.compared_sizes(comparison.entries, reference)[0][0]
    means, figures = (first.mean, second.mean), comparison.compared_figures

    def stratum(entry: int, place: int) -> Stratum:
        return Stratum(
            stratum=stratified.names(place),
            cases=_cases(first, entry, place),
            reference_cases=_cases(second, entry, place),
            group_value=finite(means[0][entry, place]),
            reference_value=finite(means[1][entry, place]),
            value=finite(values[entry, place]),
            breach=bool(breach[entry, place]),
        )

    def of(entry: int) -> Adjusted:
        places = np.flatnonzero(shared[entry])
        first_few = places[np.lexsort([-first.cases[entry, places], ~breach[entry, places]])][
            : _MOST_STRATA * with_strata
        ]
        return Adjusted(
            group_value=finite(figures[0][entry]),
            reference_value=finite(figures[1][entry]),
            rows_compared=round(rows[entry]),
            strata_count=len(places),
            strata=tuple(stratum(entry, place) for place in first_few.tolist()),
        )

    return {
        entry: (of(entry), finite(homogeneity[entry])) for entry in np.flatnonzero(reference >= 0).tolist()
    }


def _joint(check: Check) -> dict[int, tuple[Adjusted, float | None]]:
    comparison, found = check.comparison, dict[int, tuple[Adjusted, float | None]]()
    own, other = comparison.compared_figures
    rows = comparison.compared_sizes(comparison.entries, comparison.reference)[0][1]
    for entry in np.flatnonzero(~np.isnan(comparison.value)).tolist():
        figures = {"group_value": finite(own[entry]), "reference_value": finite(other[entry])}
        found[entry] = Adjusted(**figures, rows_compared=round(rows[entry]), strata_count=0, strata=()), None
    return found


def _cases(strata: Strata, entry: int, place: int) -> Cases:
    count = int(strata.hits[entry, place]) if isinstance(strata, RateStrata) else None
    return Cases(count=count, total=int(strata.cases[entry, place]))
