"""A result, divided by attribute and intersection."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from audit import words
from audit.report.blocks import cut_line, key
from audit.result import Result
from audit.result.records import Finding, Group
from audit.words.names import natural_places


@dataclass(frozen=True)
class Part:
    """One grouping's share of a result. `worst_first` orders its groups for a list that must be cut."""

    attributes: tuple[str, ...]
    anchor: str
    groups: list[Group] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)  # on all the rows
    scoped: list[Finding] = field(default_factory=list)  # in a segment, or at a stage

    @property
    def name(self) -> str:
        return words.grouping_name(self.attributes)

    @cached_property
    def worst_first(self) -> list[int]:
        ranks: dict[Any, int] = {}
        for rank, finding in enumerate(words.concerns(self.findings)):
            for group in filter(None, (finding.group, finding.reference)):
                ranks.setdefault(key(group), rank)
        places = [(ranks.get(key(group.group), len(self.findings)), -group.n) for group in self.groups]
        return sorted(range(len(places)), key=places.__getitem__)

    def some(self, most: int) -> tuple[list[Group], str]:
        if len(self.groups) <= most:
            return self.groups, ""
        order = "those with the worst findings first, then the largest"
        order = order if words.concerns(self.findings) else "the largest first"
        shown = [self.groups[index] for index in self.worst_first[:most]]
        return shown, cut_line(most, len(self.groups), "groups", order)


def parts_of(result: Result) -> list[Part]:
    """The whole data set, then each attribute and intersection."""
    every = {
        frozenset(attributes): Part(attributes, f"groups-{index}")
        for index, attributes in enumerate([(), *result.config.groupings])
    }

    def part(group: words.Group) -> Part:
        return every.setdefault(frozenset(group), Part(tuple(group), f"groups-{len(every)}"))

    for group in result.groups:
        part(group.group).groups.append(group)
    for finding in result.findings:
        own = part(finding.group)
        (own.scoped if finding.segment or finding.stage else own.findings).append(finding)
    for own in every.values():
        if places := in_natural_order([group.group for group in own.groups]):
            own.groups[:] = [own.groups[place] for place in places]
    return list(every.values())


def in_natural_order(groups: list[words.Group] | list[dict[str, str | None]]) -> list[int] | None:
    """None unless the groups are ranges of one attribute."""
    if any(len(group) != 1 for group in groups):
        return None
    return natural_places([name for group in groups for name in group.values()])


def part_of(finding: Finding, parts: list[Part]) -> Part:
    return next(part for part in parts if set(part.attributes) == set(finding.group))


def check_anchor(finding: Finding, part: Part, result: Result) -> str:
    number = [rule.title for rule in result.config.rules].index(finding.rule)
    return f"{part.anchor}-{number}-{''.join(filter(str.isalnum, finding.measure))}"


def link(finding: Finding, parts: list[Part], result: Result) -> str:
    """The anchor of the place that has a finding in full."""
    part = part_of(finding, parts)
    return (
        f"{part.anchor}-scoped" if finding.segment or finding.stage else check_anchor(finding, part, result)
    )
