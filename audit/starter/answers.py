"""Reads a column as yes or no: which values are positive, which negative, and which say nothing."""

from dataclasses import dataclass, replace
from functools import cached_property

from audit.common.text import TRUE_WORDS, means_unknown
from audit.starter import names
from audit.starter.profile import Numbers, Profile, are_yes_or_no, words_of


@dataclass(frozen=True, eq=False)
class Answers:
    column: Profile
    positive: tuple[str, ...]
    negative: tuple[str, ...]
    is_chosen: bool = False  # by a flag

    @cached_property
    def values(self) -> Numbers:
        return self.column.mapped(dict.fromkeys(self.positive, 1.0) | dict.fromkeys(self.negative, 0.0))

    @property
    def missing(self) -> list[str]:
        return [key for key in self.column.spelled if key not in self.positive + self.negative]

    @property
    def is_yes_or_no(self) -> bool:
        return are_yes_or_no(self.positive + self.negative)

    @property
    def is_usual(self) -> bool:
        """Whether a config reads the column this way without being told."""
        return self.is_yes_or_no and set(self.positive) == {*self.positive, *self.negative} & {*TRUE_WORDS}

    @property
    def merit(self) -> int:
        """Whether a positive sounds good for the person (1), bad (-1), or neither."""
        if self.is_yes_or_no:
            return names.merit(" ".join(words_of(self.column.name))) * (1 if self.is_usual else -1)
        gap = sum(map(names.merit, self.positive)) - sum(map(names.merit, self.negative))
        return (gap > 0) - (gap < 0)

    def flipped(self) -> "Answers":
        return replace(self, positive=self.negative, negative=self.positive)


def meaningful(column: Profile) -> list[str]:
    """The values that are an answer. "Declined" is one here, though as a person's race it is not."""
    if len(column) <= 2:
        return list(column.spelled)
    keys = [
        key
        for key in column.spelled
        if not names.is_undecided(key)
        and (key in ("declined", "decline", "refused") or not means_unknown(key))
    ]
    codes = [key for key in keys if key in ("-1", "-9", "-99", "9", "99", "999")]
    rare = sum(column.rows[key] for key in codes) < 0.1 * len(column.codes)
    return [key for key in keys if key not in codes] if rare and {*keys} - {*codes} == {"0", "1"} else keys


def read_answers(column: Profile, positive_is: str | None = None) -> Answers | None:
    """None where the values do not fall into two kinds."""
    if not 0 < len(column) <= 12 or column.is_probability:
        return None
    keys = meaningful(column)
    if not keys:
        return None
    if are_yes_or_no(keys):
        positive = [key for key in keys if key in TRUE_WORDS]
    elif len(keys) == 2:
        positive = [min(keys, key=lambda key: _rank(column, key, positive_is))]
    elif {names.merit(key) for key in keys} == {1, -1}:
        positive = [key for key in keys if (names.merit(key) < 0) == (positive_is == "adverse")]
    else:
        return None
    return Answers(column, tuple(positive), tuple(key for key in keys if key not in positive))


def _rank(column: Profile, key: str, positive_is: str | None) -> tuple[int, bool, int, int, str]:
    """First the value that fits `positive_is`, then the one that is no negation, then the rarer."""
    fit = names.merit(key) * (-1 if positive_is == "adverse" else 1)
    return -fit * bool(positive_is), names.is_negated(key), -fit, column.rows[key], key
