"""Pay gaps as the laws state them: men's figure less women's, as a share of men's."""

from audit.common.text import fold
from audit.result.index import Index
from audit.result.names import Names
from audit.result.records import Group


def sexes(index: Index, segment: Names | None = None) -> tuple[Group | None, list[Group]]:
    """The men, and the other known groups."""
    reference = index.result.config.reference(("sex",))
    known = [group for group in index.groups_by(["sex"], segment) if group.group["sex"] is not None]
    men = next((group for group in known if (fold(str(group.group["sex"])),) == reference), None)
    return men, [group for group in known if group is not men]


def gap(men: Group | None, others: Group | None, metric: str) -> float | None:
    theirs, own = (group.value_of(metric) if group else None for group in (men, others))
    return None if own is None or theirs is None or theirs <= 0 else 1 - own / theirs


def share_of_all(index: Index, group: Group, outcome: str) -> float | None:
    """The group's part of those who have the outcome, which it would have of each band too without a gap."""
    everyone = index.result.overall
    rows = (everyone.measured or {}).get(outcome) if everyone else None
    return (group.measured or {}).get(outcome, 0) / rows if rows else None
