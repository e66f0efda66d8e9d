"""Groups by the names that audit.json and the tables give them."""

from collections.abc import Iterable, Mapping

Group = Mapping[str, str | None]


MISSING = "(missing)"


def group_name(group: Group) -> str:
    """As audit.json has it."""
    if None in group.values():
        return MISSING
    return ", ".join(map(str, group.values())) or "Everyone"


def grouping_name(attributes: Iterable[str]) -> str:
    return " × ".join(attributes) or "the whole data set"
