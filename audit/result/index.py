"""One index over a result: its groups and findings, by scope."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple, TypeVar

from audit.result.model import Result
from audit.result.names import Names
from audit.result.records import Figure, Finding, Group, GroupName

T = TypeVar("T")
Key = frozenset[tuple[str, str | None]]


class GroupTable(NamedTuple):
    """The groups of one scope. Scopes overlap, so their rows must not be added up."""

    kind: str  # whole, stage, segment, segment_stage, champion or period
    groups: tuple[Group, ...]
    segment: GroupName | None = None
    stage: str | None = None
    period: str | None = None


def key(names: Names | None) -> Key:
    """A group or a segment, whatever the order of its columns."""
    return frozenset((names or {}).items())


def grouped(items: Iterable[T], by: Callable[[T], Hashable]) -> list[list[T]]:
    """The items that have the same `by`, in the order in which each first occurs."""
    groups: dict[Hashable, list[T]] = {}
    for item in items:
        groups.setdefault(by(item), []).append(item)
    return list(groups.values())


def limit_of(finding: Finding) -> tuple[object, ...]:
    """What the findings of one limit share, whatever their group and scope."""
    return finding.rule, finding.measure, finding.class_


def check_of(finding: Finding) -> tuple[object, ...]:
    """What a finding shares with those of the other groups of its attribute, in the same scope."""
    return *limit_of(finding), finding.stage, key(finding.segment), frozenset(finding.group)


def figure_of(group: Group | None, metric: str, class_: str | None = None) -> Figure | None:
    own = (group.classes or {}).get(class_) if group and class_ else group
    return own.metrics.get(metric) if own else None


def group_tables(result: Result) -> Iterator[GroupTable]:
    yield GroupTable("whole", result.groups)
    for stage in result.stages or ():
        yield GroupTable("stage", stage.groups, stage=stage.stage)
    for segment in result.segments or ():
        yield GroupTable("segment", segment.groups, segment.segment)
        for stage in segment.stages or ():
            yield GroupTable("segment_stage", stage.groups, segment.segment, stage.stage)
    if result.champion:
        yield GroupTable("champion", result.champion)
    for period in result.periods or ():
        yield GroupTable("period", period.groups, period=period.period)


def family_of(finding: Finding) -> tuple[object, ...]:
    """One limit on one group, in whatever segment or stage."""
    return limit_of(finding), key(finding.group)


class Index:
    def __init__(self, result: Result) -> None:
        self.result = result

    @cached_property
    def _groups(self) -> dict[tuple[Key, str | None, str | None], dict[Key, Group]]:
        return {
            (key(table.segment), table.stage, table.period): {key(one.group): one for one in table.groups}
            for table in group_tables(self.result)
            if table.kind != "champion"
        }

    def group(
        self, names: Names, segment: Names | None = None, stage: str | None = None, period: str | None = None
    ) -> Group | None:
        """None where it has no rows there, or a public edition withholds it."""
        return self._groups.get((key(segment), stage, period), {}).get(key(names))

    def groups_by(self, attributes: Iterable[str], segment: Names | None = None) -> list[Group]:
        wanted = set(attributes)
        every = self._groups.get((key(segment), None, None), {}).values()
        return [group for group in every if set(group.group) == wanted]

    def group_of(self, finding: Finding) -> Group | None:
        return self.group(finding.group, finding.segment, finding.stage)

    @cached_property
    def _checks(self) -> dict[tuple[object, ...], list[Finding]]:
        return {check_of(own[0]): own for own in grouped(self.result.findings, check_of)}

    def siblings(self, finding: Finding) -> list[Finding]:
        """The same check on each group of the same attributes."""
        return self._checks.get(check_of(finding), [])

    @cached_property
    def _families(self) -> dict[tuple[object, ...], list[Finding]]:
        return {family_of(own[0]): own for own in grouped(self.result.findings, family_of)}

    def in_every_scope(self, finding: Finding) -> list[Finding]:
        """The same limit on the same group: in the whole, and in each segment and stage."""
        return self._families.get(family_of(finding), [])

    @cached_property
    def _by_period(self) -> dict[str, dict[str, Finding]]:
        found: dict[str, dict[str, Finding]] = {}
        for period in self.result.periods or ():
            for finding in period.findings:
                found.setdefault(finding.id, {})[period.period] = finding
        return found

    def over_time(self, finding: Finding) -> dict[str, Finding]:
        """The same finding by period, oldest first. It has none where its group was the best off."""
        return self._by_period.get(finding.id, {})
