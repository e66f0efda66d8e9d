"""Where each gap comes from: what each column accounts for, and which stand in for a group."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from audit.catalog.metrics import RatioOfSums
from audit.common.arrays import Floats
from audit.gate.checks import Check
from audit.gate.findings import Ruling
from audit.gate.study import Study
from audit.plan import WHOLE, Columns
from audit.result.records import Explanation, Figure, Finding, Leaning, Proxy, finite
from audit.stats.estimate import critical
from audit.stats.explain import Crossing, proxy_strength
from audit.tally.layout import level_names

MOST_COLUMNS = 6
_FEW_ROWS = 200_000  # up to here, one query crosses all the columns


def can_be_explained(check: Check, finding: Finding) -> bool:
    metric = check.test.metric
    is_average = metric.is_rate or metric.is_mean or isinstance(metric.estimator, RatioOfSums)
    is_plain = not check.comparison.joint
    return bool(finding.breach) and is_average and is_plain and check.test.against not in (None, "champion")


def explained(study: Study, ruling: Ruling) -> Ruling:
    findings = dict(ruling.findings)
    for entry, finding in ruling.findings.items():
        if study.plan.covariates and can_be_explained(ruling.check, finding):
            findings[entry] = finding.model_copy(update={"explanation": _explain(study, ruling, entry)})
    return replace(ruling, findings=findings)


def _explain(study: Study, ruling: Ruling, entry: int) -> Explanation | None:
    check, plan = ruling.check, study.plan
    titles = {name: dimension.title for name, dimension in plan.dimensions.items()}
    given = {
        titles[name] for name in (*check.test.attributes, *check.test.control, *check.scope.segmentation)
    }
    columns = tuple(name for name in plan.covariates if titles[name] not in given)
    crossing_of = _crossings(study, check, entry, columns)

    def accounted_for(name: str) -> float:
        crossing, places = crossing_of((name,))
        return crossing.gap(()) - crossing.gap(places)

    alone, chosen = {name: accounted_for(name) for name in columns}, list[str]()
    # Rounded, so that the last digits of a sum do not decide between two columns that say the same.
    for name in sorted(columns, key=lambda name: -abs(float(f"{np.nan_to_num(alone[name]):.9e}"))):
        if len(chosen) < MOST_COLUMNS:
            crossing, places = crossing_of((*chosen, name))
            if crossing.unmatched(places)[0] <= plan.policy.expect.max_unjudged_share + 1e-12 and np.isfinite(
                alone[name]
            ):
                chosen.append(name)
    if not chosen:
        return None

    crossing, places = crossing_of(tuple(chosen))
    parts, unmatched = crossing.decompose(places), crossing.unmatched(places)
    gap, remaining = _intervals(study, ruling, entry, tuple(chosen))
    z = np.nan if np.isnan(gap).any() else critical(plan.confidence)

    def figure(value: float, ends: Sequence[float] | Floats) -> Figure:
        return Figure(value=finite(value), low=finite(ends[0]), high=finite(ends[1]))

    def with_margin(value: float, error: float) -> Figure:
        return figure(value, (value - z * error, value + z * error))

    return Explanation(
        gap=figure(parts.gap, gap),
        remaining=figure(parts.remaining, remaining),
        mix=with_margin(*parts.mix),
        parts={titles[name]: with_margin(*part) for name, part in zip(chosen, parts.parts, strict=True)},
        not_comparable=parts.not_comparable,
        unmatched_share=max(unmatched[0], 0),
        reference_unmatched_share=max(unmatched[1], 0),
        left_out={titles[name]: finite(alone[name]) for name in columns if name not in chosen},
        leanings=dict(_leanings(study, crossing, dict(zip(chosen, places, strict=True)))),
    )


def _leanings(study: Study, crossing: Crossing, places: dict[str, int]) -> Iterator[tuple[str, Leaning]]:
    for name, place in places.items():
        code, numbers = crossing.leaning(place)
        if np.isfinite(numbers).all():
            ((title, level),) = level_names(study.tally.encoding, (name,), [code]).items()
            share, reference_share, figure, other_figure = numbers
            yield (
                title,
                Leaning(
                    level=level,
                    share=share,
                    reference_share=reference_share,
                    figure=figure,
                    other_figure=other_figure,
                ),
            )


def _crossing(study: Study, check: Check, entry: int, columns: Columns) -> Crossing:
    comparison, test = check.comparison, check.test
    reference = None if test.against == "rest" else int(comparison.reference[entry])
    sides, codes = study.tally.two_sides(
        study.covering(check.scope, test.metric), test.attributes, entry, reference, (*test.control, *columns)
    )
    return Crossing(comparison.group.groups.strata(test.metric, sides), codes, len(test.control))


def _crossings(
    study: Study, check: Check, entry: int, columns: Columns
) -> Callable[[Columns], tuple[Crossing, list[int]]]:
    """For any of the columns: a crossing that holds them, and their places in it."""
    at_once = len(columns) <= MOST_COLUMNS or study.tally.rows <= _FEW_ROWS
    whole = _crossing(study, check, entry, columns) if at_once else None

    def of(some: Columns) -> tuple[Crossing, list[int]]:
        held = columns if whole else tuple(name for name in columns if name in some)
        return whole or _crossing(study, check, entry, held), [
            len(check.test.control) + held.index(name) for name in some
        ]

    return of


def _intervals(study: Study, ruling: Ruling, entry: int, chosen: Columns) -> tuple[Floats, Floats]:
    """Of the gap and of what remains. They take each row to be independent, and its group to be known."""
    check, confidence = ruling.check, study.plan.confidence
    grouping, own = check.grouping, np.array([entry])
    gap = np.ravel(
        check.comparison.estimate_of(own, check.comparison.reference[own], "difference").interval(confidence)
    )
    if (
        not grouping.is_independent
        or isinstance(check.test.metric.estimator, RatioOfSums)
        or np.isnan(gap).any()
    ):
        return np.full(2, np.nan), np.full(2, np.nan)
    strata = _crossing(
        study, check, entry, tuple(name for name in study.plan.covariates if name in chosen)
    ).strata
    return gap, np.ravel(
        strata.take(np.array([0])).contrast(strata.take(np.array([1])), "difference").interval(confidence)
    )


def find_proxies(study: Study) -> list[Proxy]:
    plan, proxies = study.plan, []
    for attribute in plan.attributes:
        groups = study.estimates(WHOLE, (attribute,))
        for name in (name for name in plan.covariates if plan.dimensions[name].title != attribute):
            stratified = study.tally.strata(WHOLE, (attribute,), (name,), False)
            members = stratified.aggregates.rows
            strength = proxy_strength(members, members + groups.rest.side_of(stratified).rows)
            proxies += [
                Proxy(
                    column=plan.dimensions[name].title,
                    group=groups.grouping.group(entry),
                    strength=strength[entry],
                )
                for entry in np.flatnonzero(groups.grouping.known & np.isfinite(strength)).tolist()
            ]
    return sorted(proxies, key=lambda proxy: -round(proxy.strength, 9))
