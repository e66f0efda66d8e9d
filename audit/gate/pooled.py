"""Groups or segments that are each too small to judge, tested together."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from audit.common.arrays import Indices, Mask
from audit.gate.checks import Check
from audit.gate.findings import Ruling
from audit.gate.study import Study
from audit.plan import CHAMPION, Pool, Scope, Test
from audit.result.records import Fact, fact, finite
from audit.stats.estimate import critical_among
from audit.tally.layout import POOLED


class _Trial(NamedTuple):
    code: str
    check: Check
    entry: int
    values: dict[str, Any]


def together(study: Study, rulings: Sequence[Ruling]) -> Iterator[Fact]:
    """These tests are corrected among themselves, and count only where they are significant."""
    trials = [trial for r in rulings for trial in (*_of_groups(study, r), *_of_segments(study, r))]
    chances = sum(_chances(trial) for trial in trials)
    needed, told = critical_among(chances, study.plan.confidence), set()
    for code, check, entry, values in trials:
        comparison, test, side = check.comparison, check.test, int(check.breached_side[entry])
        own = np.array([entry])
        if not (
            side and check.has_test[entry] and check.harm_z(own, comparison.reference[own], side) >= needed
        ):
            continue
        if (subject := (code, test.rule, test.attributes)) not in told:
            told.add(subject)
            figures = [
                finite(figure[entry]) for figure in comparison.compared_figures[: 2 if test.against else 1]
            ]
            rule = {
                "rule": test.rule,
                "metric": test.metric.name,
                "stage": study.plan.stage_name(check.scope.decision),
            }
            yield fact(code, **rule, **values, rows=round(check.grouping.n[entry]), figures=figures)


def _chances(trial: _Trial) -> int:
    """The data chose the best, so each other group had its chance."""
    grouping = trial.check.grouping
    if trial.check.test.against != "best":
        return 1
    return max(
        int(grouping.per_slice(trial.check.comparison.eligible)[grouping.slice_of[trial.entry]]) - 1, 1
    )


def _too_small(ruling: Ruling) -> Mask:
    comparison, grouping = ruling.check.comparison, ruling.check.grouping
    if grouping.is_uncertain or not grouping.attributes:
        return np.zeros(len(grouping), bool)
    is_left = grouping.known & ~comparison.set_aside & ~ruling.evidence.judged & ~comparison.is_reference
    return is_left & ~comparison.meets_floors & (comparison.group.cases[1] > 0)


def _check(study: Study, whole: Check, scope: Scope, test: Test) -> Check:
    return Check(test, study.comparison(scope, test, whole.class_), scope)


def _of_groups(study: Study, ruling: Ruling) -> Iterator[_Trial]:
    """In each slice that has two small groups or more."""
    check, grouping = ruling.check, ruling.check.grouping
    small = _too_small(ruling)
    small &= grouping.per_slice(small)[grouping.slice_of] > 1
    if not (small & (check.breached_side != 0)).any():
        return
    table = study.tally.layout(check.scope, check.test.attributes).table
    scope = check.scope._replace(pool=Pool(groups=_rows_of(table[small])))
    pooled = _check(study, check, scope, check.test)
    for entry in np.flatnonzero(
        study.tally.layout(scope, check.test.attributes).table[:, 1] == POOLED
    ).tolist():
        place = pooled.grouping.slice_of[entry]
        members = np.flatnonzero(small & (grouping.slice_of == place))
        members = members[np.argsort(-grouping.n[members], kind="stable")]
        values = {
            "groups": list(map(grouping.group, members.tolist())),
            "segment": grouping.slices[place].segment,
        }
        yield _Trial("small_groups_differ", pooled, entry, values)


def _of_segments(study: Study, ruling: Ruling) -> Iterator[_Trial]:
    """For each group, the segments in which it could not be judged. It is compared within each, where its
    figure allows that, since the groups may be spread differently over them."""
    check, grouping, test = ruling.check, ruling.check.grouping, ruling.check.test
    if not check.scope.segmentation:
        return
    layout, small = study.tally.layout(check.scope, test.attributes), _too_small(ruling)
    is_plain = grouping.is_independent and not grouping.given_rest
    if test.adjust:
        test = replace(test, adjust=tuple(dict.fromkeys((*test.adjust, *check.scope.segmentation))))
    elif (
        is_plain
        and not check.comparison.joint
        and test.against not in (None, CHAMPION)
        and (test.metric.is_rate or test.metric.is_mean)
    ):
        test = replace(test, control=tuple(dict.fromkeys((*test.control, *check.scope.segmentation))))
    by_group: dict[tuple[str | None, ...], list[int]] = {}
    for entry in np.flatnonzero(small).tolist():
        by_group.setdefault(grouping.keys[entry], []).append(entry)
    checks: dict[Pool, Check] = {}
    for key, entries in by_group.items():
        may_breach = (check.breached_side[entries] != 0) | (check.comparison.reference[entries] < 0)
        if len(entries) < 2 or not may_breach.any():
            continue
        pool = Pool(segments=_rows_of(layout.slicing.table[grouping.slice_of[entries]]))
        if pool not in checks:
            checks[pool] = _check(study, check, check.scope._replace(pool=pool), test)
        values = {
            "group": grouping.group(entries[0]),
            "segments": len(entries),
            "by": check.scope.segmentation,
        }
        yield _Trial("small_segments_differ", checks[pool], checks[pool].grouping.keys.index(key), values)


def _rows_of(table: Indices) -> frozenset[tuple[int, ...]]:
    return frozenset(map(tuple, table.tolist()))
