"""When two pieces of users' text are the same, and how to quote them in a message."""

import difflib
import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from functools import lru_cache

MISSING_WORDS = ("", "na", "n/a", "nan", "null")
TRUE_WORDS = ("1", "true", "yes", "y", "t")
FALSE_WORDS = ("0", "false", "no", "n", "f")

# Needs a point or a signed exponent, so that codes such as 01 and 1E5 stay as they are.
_DECIMAL = re.compile(r"-?(0|[1-9][0-9]{0,24})(\.[0-9]{1,24}(e[+-]?[0-9]{1,2})?|e[+-][0-9]{1,2})")
_UNKNOWN = re.compile(
    r"^(nan|null|unk|blank|missing|refused?|withheld|opt(ed)? out|no (answer|response|data|information))$"
    r"|^(race |sex |gender |ethnicity )?(un(known|specified|disclosed|reported|declared|identified|stated"
    r"|determined|available|answered|recorded))( (race|sex|gender|ethnicity|or .*|not .*|declined?.*))?$"
    r"|\bdeclin(e|ed|es)\b|\b(dont|do not) know$|\brefused? to\b"
    r"|\b(prefers?|rather|choose|chose|wish|wishes) not\b|\b(dont|do not|did not|does not) (wish|want)\b"
    r"|\bnot (self )?(known|specified|disclosed?|reported|provided|stated|available|applicable|given"
    r"|answer(ed)?|identif(y|ied)|recorded|collected|indicated|declared)( by .*)?$"
)
# What spreadsheets, databases and statistics programs write for no value.
_MARKER = re.compile(r"#(n/a|null!?|value!|ref!|name\?|div/0!|num!)|[.?\-–—]{1,3}|<na>|\\n")
_BESIDE_UNKNOWN = ("invalid", "na", "none", "illegible", "unclear", "error", "empty")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def trim(text: str) -> str:
    return text.strip().strip("\ufeff\u200b").strip()


@lru_cache(2**14)
def fold(text: str) -> str:
    """The form in which column names and values are compared."""
    folded = trim(unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold()))
    if _DECIMAL.fullmatch(folded):
        number = f"{Decimal(folded):f}"
        number = number.rstrip("0").rstrip(".") if "." in number else number
        return "0" if number == "-0" else number
    return folded


def means_unknown(name: str) -> bool:
    """Whether a group's name says that the group is not known, as "Decline to self-identify" does. "None",
    "Other" and "NA" can be real groups."""
    if says_unknown(name) or _MARKER.fullmatch(fold(name)):
        return True
    parts = re.split(r"[/,;|&()]| or | and | - ", fold(name).replace("n/a", "unknown"))
    rest = [trim(part) for part in parts if trim(part) and not says_unknown(part)]
    return any(map(says_unknown, parts)) and all(part in _BESIDE_UNKNOWN for part in rest)


def says_unknown(name: str) -> bool:
    """Whether the name is a single phrase for unknown."""
    words = " ".join(re.findall(r"[^\W_]+", fold(name).replace("'", "").replace("’", "")))
    return fold(name) in ("?", "-", "--", "n/a", "n.a.") or _UNKNOWN.search(words) is not None


def natural_order(text: str) -> list[tuple[int, str]]:
    """A sort key that puts 9 before 10."""
    return [(len(part) if part.isdecimal() else 10**6, part) for part in re.findall(r"\d+|\D+", text)]


def printable(text: str) -> str:
    """One line with no control characters, so that a name cannot steer a terminal or a CI runner."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def quoted(text: str) -> str:
    return f'"{printable(text if len(text) <= 80 else text[:77] + "...")}"'


def listing(values: Iterable[str], most: int = 12) -> str:
    every = list(values)
    shown = ", ".join(map(quoted, every[:most]))
    return f"{shown} and {len(every) - most:,} more" if len(every) > most else shown or "none"


def nearest(name: str, valid: Iterable[str]) -> str | None:
    by_fold = {fold(option): option for option in valid}
    close = difflib.get_close_matches(fold(name), by_fold, n=1)
    return by_fold[close[0]] if close else None


def suggestion(name: str, valid: Iterable[str]) -> str:
    options = list(valid)
    close = nearest(name, options)
    return f"Did you mean {quoted(close)}?" if close else f"Choose from {listing(options, 30)}."
