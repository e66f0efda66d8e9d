"""What a column of the sample holds, and how two columns go together."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise, repeat

import numpy as np
from numpy.typing import NDArray

from audit.common.arrays import dense_ranks
from audit.common.text import FALSE_WORDS, MISSING_WORDS, TRUE_WORDS, fold, means_unknown, trim
from audit.source.patterns import SIGN, SIGNED

Numbers = NDArray[np.float64]  # one for each row, NaN where there is none
Codes = NDArray[np.intp]
FEW = 200  # a column with more values than this is never a set of answers or groups
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d{1,3})?")
_SIGNED = re.compile(SIGNED)
_THOUSANDS = re.compile(r"-?\d{1,3}(,\d{3})+(\.\d+)?")


@dataclass(frozen=True, eq=False)
class Profile:
    name: str
    spelled: dict[str, str]  # each folded value, as it is written
    codes: Codes  # each row's place in `spelled`, or -1
    blanks: tuple[str, ...] = ()  # the spellings, such as NA, that were read as empty

    @classmethod
    def of(
        cls, name: str, texts: Sequence[str | None], decimal_commas: bool, rare: Iterable[str] = ()
    ) -> "Profile":
        """`rare` has values that the file holds and the sample may not."""
        distinct = sorted({*filter(None, texts), *rare})
        keys = {text: _key(text, decimal_commas, exact=len(distinct) <= FEW) for text in distinct}
        spelled: dict[str, str] = {}
        for text, key in keys.items():
            if key not in MISSING_WORDS:
                spelled.setdefault(key, trim(text))
        places = {key: place for place, key in enumerate(spelled)}
        code: dict[str | None, int] = {text: places.get(key, -1) for text, key in keys.items()}
        blanks = {key: trim(text) for text, key in keys.items() if key and key in MISSING_WORDS}
        codes = np.fromiter(map(code.get, texts, repeat(-1)), np.intp, len(texts))
        return cls(name, spelled, codes, tuple(blanks.values()))

    def __len__(self) -> int:
        return len(self.spelled)

    def __bool__(self) -> bool:
        return True

    def take(self, rows: Codes) -> "Profile":
        return replace(self, codes=self.codes[rows])

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(words_of(self.name))

    @cached_property
    def _terms(self) -> frozenset[str]:
        return self.words | {a + b for a, b in pairwise(words_of(self.name))}

    def named(self, vocabulary: frozenset[str]) -> bool:
        """Whether a word of the name, or two of them run together, is in the vocabulary."""
        return bool(self._terms & vocabulary)

    @cached_property
    def rows(self) -> dict[str, int]:
        counts = np.bincount(self.codes + 1, minlength=len(self) + 1)[1:]
        return dict(zip(self.spelled, counts.tolist(), strict=True))

    @cached_property
    def filled(self) -> float:
        return float((self.codes >= 0).mean())

    @cached_property
    def chance_of_a_match(self) -> float:
        """That two rows have the same value."""
        return float(((np.bincount(self.codes + 1) / len(self.codes)) ** 2).sum())

    @cached_property
    def number_of(self) -> dict[str, float]:
        return {key: float(key) for key in self.spelled if _NUMBER.fullmatch(key)}

    @cached_property
    def numbers(self) -> Numbers:
        return self.mapped(self.number_of)

    @cached_property
    def span(self) -> tuple[float, float]:
        return min(self.number_of.values()), max(self.number_of.values())

    @cached_property
    def texts(self) -> list[str]:
        return [key for key in self.spelled if key not in self.number_of]

    @cached_property
    def is_numeric(self) -> bool:
        """Numbers, and perhaps a word or two for unknown."""
        return bool(self.number_of) and len(self.texts) <= 3 and all(map(is_no_number, self.texts))

    @cached_property
    def is_whole(self) -> bool:
        return self.is_numeric and all(number.is_integer() for number in self.number_of.values())

    @property
    def is_probability(self) -> bool:
        return self.is_numeric and not self.is_whole and self.span[0] >= 0 and self.span[1] <= 1

    @cached_property
    def is_date(self) -> bool:
        return bool(self.spelled) and all(re.match(r"\d{4}-\d\d-\d\d", key) for key in self.spelled)

    @cached_property
    def is_yes_or_no(self) -> bool:
        return 0 < len(self) <= 10 and are_yes_or_no(self.spelled)

    def mapped(self, values: dict[str, float]) -> Numbers:
        return np.array([*(values.get(key, np.nan) for key in self.spelled), np.nan])[self.codes]


def words_of(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))


def are_yes_or_no(keys: Iterable[str]) -> bool:
    values = set(keys)
    return values <= {*TRUE_WORDS, *FALSE_WORDS, "0" if "0" in values else "-1"}


def _key(text: str, decimal_commas: bool, exact: bool) -> str:
    if not exact and text.replace(".", "", 1).isdigit():  # as most of a wide file's values are
        return text
    if _SIGNED.match(text):
        text = re.sub(rf"{SIGN}|[\s)]", "", text).replace("(", "-")
    if decimal_commas:
        text = re.sub(r"^\s*(-?\d+),(\d+)\s*$", r"\1.\2", text)
    elif "," in text and _THOUSANDS.fullmatch(text.strip()):
        text = text.replace(",", "")
    # Folding is slow, and matters only where values will be named in the config.
    return fold(text) if exact else text.strip().lower()


@dataclass(frozen=True)
class Link:
    """How a yes-or-no column goes with a number."""

    auc: float  # the chance that a yes has a higher number than a no
    z: float  # standard errors from 0.5
    smaller_side: int

    @property
    def is_cut(self) -> bool:
        """A cut-off gives the answers, but for the rounding of the number. Few rows can do so by chance."""
        return abs(self.auc - 0.5) >= 0.4995 and self.smaller_side >= 5

    @property
    def rises(self) -> bool:
        return self.z >= 2

    @property
    def falls(self) -> bool:
        return self.z <= -2

    @property
    def is_clear(self) -> bool:
        """Beyond chance even as the best of many columns, and large enough to matter."""
        return abs(self.z) >= 3 and abs(self.auc - 0.5) >= 0.05


def link(answers: Numbers, numbers: Numbers) -> Link:
    """The Mann-Whitney test, with ties."""
    answers, numbers = paired(answers, numbers)
    is_yes = answers == 1
    yes, no = int(is_yes.sum()), int((~is_yes).sum())
    _, places, ties = np.unique(numbers, return_inverse=True, return_counts=True)
    if not yes or not no or len(ties) < 2:
        return Link(0.5, 0, 0)
    ranks = (np.cumsum(ties) - (ties - 1) / 2)[places]
    auc = float(ranks[is_yes].mean() - ranks[~is_yes].mean()) / (yes + no) + 0.5
    error = float(ranks.var(ddof=1) / (yes * no * (yes + no))) ** 0.5
    return Link(auc, (auc - 0.5) / error, min(yes, no))


def paired(one: Numbers, other: Numbers) -> tuple[Numbers, Numbers]:
    both = ~(np.isnan(one) | np.isnan(other))
    return one[both], other[both]


def correlation(one: Numbers, other: Numbers) -> float:
    one, other = paired(one, other)
    if len(one) < 3 or not np.ptp(one) or not np.ptp(other):
        return 0
    return float(np.corrcoef(one / np.abs(one).max(), other / np.abs(other).max())[0, 1])


def distinct(columns: Sequence[Profile]) -> int:
    return int(dense_ranks(np.column_stack([c.codes for c in columns])).max()) + 1 if columns else 1


def explained(known: Profile, sought: Profile) -> float:
    """Goodman and Kruskal's lambda: the part of the wrong guesses at `sought` that `known` saves."""
    both = (known.codes >= 0) & (sought.codes >= 0)
    pairs, counts = np.unique(known.codes[both] * len(sought) + sought.codes[both], return_counts=True)
    right = np.zeros(len(known), dtype=np.intp)
    np.maximum.at(right, pairs // len(sought), counts)
    blind = np.bincount(sought.codes[both], minlength=1).max()
    return float((right.sum() - blind) / (both.sum() - blind)) if both.sum() > blind else 0


def is_no_number(text: str) -> bool:
    """Among numbers, NA can be no group."""
    return text in (*MISSING_WORDS, "inf", "-inf", "infinity") or means_unknown(text)
