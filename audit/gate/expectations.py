"""Whether the rows that should have come did: enough of them, every group, and every day."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from audit.common.text import fold
from audit.plan import EVERYONE, Decision, Plan, Scope
from audit.result.records import Fact, Failed, GroupName, fact
from audit.tally.dates import Window
from audit.tally.tally import Tally

_LONGEST_USUAL_GAP = 7  # days between dates, in a feed that is expected to reach the end of its window
_LEAST_SILENCE = 5  # days, so that a long weekend is no stop
_USUAL_GAPS_OF_SILENCE = 3


class Occasion(NamedTuple):
    """When the audit runs, and what came before it."""

    today: date
    window: Window
    failed_before: Sequence[Failed] = ()


def unmet(tally: Tally, decision: Decision, occasion: Occasion) -> Iterator[Fact]:
    expect = tally.plan.policy.expect
    if tally.rows_used < (expect.min_rows or 0):
        yield fact("too_few_rows", used=tally.rows_used, least=expect.min_rows)
    excluded = _most_excluded(tally, decision)
    if excluded / tally.rows > expect.max_excluded_share or not tally.rows_used:
        excluded = excluded if tally.rows_used else tally.rows
        yield fact("too_many_excluded", excluded=excluded, rows=tally.rows, most=expect.max_excluded_share)
    yield from _absent_groups(tally)
    if expect.max_gap_days:
        yield from _gaps_in_dates(tally.days, occasion, expect.max_gap_days)
    else:
        yield from (one.blocking_if(tally.plan.policy.can_fail) for one in _stopped(tally.days, occasion))
    if vanished := [one.model_dump() for one in occasion.failed_before if _has_vanished(tally, one)]:
        yield fact("group_vanished", groups=vanished).blocking_if(tally.plan.policy.can_fail)


def expected_groups(plan: Plan) -> dict[str, dict[str, str]]:
    """By attribute, each group of `expect.groups` under its folded name."""
    groups = plan.policy.expect.groups
    return {name: {plan.options((name,)).key(group): group for group in groups[name]} for name in groups}


def _most_excluded(tally: Tally, decision: Decision) -> int:
    """The rows that no rule can use, or the most that any one failing rule cannot. Those that await their
    decision are expected."""
    views = {test.covering(decision) for test in tally.plan.tests if test.gates} or {EVERYONE}
    cells, encoding = tally.cells(()), tally.encoding
    is_due = ~encoding.in_process(cells, decision)
    return max(
        int(cells["n"][is_due & (encoding.decided(cells, view)["excluded"] != "")].sum()) for view in views
    )


def _absent_groups(tally: Tally) -> Iterator[Fact]:
    for name, groups in expected_groups(tally.plan).items():
        grouping = tally.grouping(Scope(tally.view(EVERYONE)), (name,))
        present = {key[0] for key, n in zip(grouping.keys, grouping.n, strict=True) if n}
        if absent := [typed for key, typed in groups.items() if key not in present]:
            yield fact("groups_absent", attribute=name, groups=absent)


def _gaps_in_dates(days: list[date], occasion: Occasion, most: int) -> Iterator[Fact]:
    window = occasion.window
    end = window.until or (occasion.today if window else None)
    marks = [day for day in (window.since, *days, end) if day]
    gaps = [((later - earlier).days, earlier, later) for earlier, later in pairwise(marks)]
    if not days:
        yield fact("no_dates")
    elif gaps and max(gaps)[0] > most:
        yield fact("gap_in_dates", earlier=max(gaps)[1], later=max(gaps)[2], most=most)


def _stopped(days: list[date], occasion: Occasion) -> Iterator[Fact]:
    """A regular feed whose last date is long before the end of its window."""
    if not occasion.window.until or len(days) < 2:
        return
    usual_gap = median((later - earlier).days for earlier, later in pairwise(days))
    due = min(occasion.window.until, occasion.today) - timedelta(days=1)
    allowed = max(_LEAST_SILENCE, _USUAL_GAPS_OF_SILENCE * usual_gap)
    if usual_gap <= _LONGEST_USUAL_GAP and (due - days[-1]).days > allowed:
        yield fact("feed_stopped", last=days[-1], due=due)


def _has_vanished(tally: Tally, failed: Failed) -> bool:
    """Whether it has no rows, or has shrunk by half to under the size floor. A grouping that is no longer
    audited, or a segment that is gone whole, has no group to miss."""
    plan = tally.plan
    attributes = next((one for one in plan.groupings if _folded(one) == _folded(failed.group)), None)
    columns = _folded(failed.segment or ())
    segmentation = next((one for one in [(), *plan.segmentations] if _folded(one) == columns), None)
    if attributes is None or segmentation is None:
        return False
    grouping = tally.grouping(Scope(tally.view(EVERYONE), segmentation), attributes)
    slices = [at for at, one in enumerate(grouping.slices) if _key(one.segment) == _key(failed.segment)]
    if not slices:
        return False
    entries = (grouping.slice_of == slices[0]).nonzero()[0].tolist()
    wanted = {fold(name): value for name, value in failed.group.items()}
    key = tuple(plan.options((name,)).key(wanted[fold(name)] or "") for name in attributes)
    rows = sum(grouping.n[entry] for entry in entries if grouping.keys[entry] == key)
    return bool(rows < min(max(plan.floors.rows, 1), failed.rows / 2))


def _folded(names: Sequence[str] | GroupName) -> set[str]:
    return set(map(fold, names))


def _key(segment: GroupName | None) -> dict[str, str | None]:
    return {fold(name): value and fold(value) for name, value in (segment or {}).items()}
