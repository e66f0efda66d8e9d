"""Groups by the names that audit.json and the tables give them."""

from collections.abc import Iterable, Mapping

Names = Mapping[str, str | None]  # of a group, a segment or a stratum, by column


MISSING = "(missing)"


def group_name(group: Names) -> str:
    """As audit.json has it."""
    if None in group.values():
        return MISSING
    return ", ".join(map(str, group.values())) or "Everyone"


def grouping_name(attributes: Iterable[str]) -> str:
    return " × ".join(attributes) or "the whole data set"
