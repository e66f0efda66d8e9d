"""What groups, rules, verdicts and periods are called."""

import re
from collections.abc import Mapping, Sequence
from datetime import timedelta
from functools import lru_cache

from audit.config.schema import Config
from audit.result.names import Names, grouping_name
from audit.result.records import DataFacts, EarlierRun

VERDICTS = {
    "fail": "Fail",
    "incomplete": "Incomplete",
    "warn": "Warning",
    "waived": "Waived",
    "pass": "Pass",
    "not_judged": "Not judged",
    "none": "No verdict",
}
AGAINST = {
    "reference": "the named reference",
    "best": "the best-off group",
    "rest": "everyone else",
    "champion": "the current model",
}
_LACKING = {"missing_champion": "output of the current model"}
_MONTHS = "January February March April May June July August September October November December"
_NUMBER = r"-?\d+(?:\.\d+)?"
_CODE = re.compile(rf"(?i){_NUMBER}|[a-z]|yes|no|true|false")
_BIN = re.compile(f"(?:({_NUMBER})-)?<({_NUMBER})")


@lru_cache(maxsize=4096)
def readable(name: str) -> str:
    """A bin as people write it. A narrow one may well hold fractions, so it keeps its open end."""
    if not (found := _BIN.fullmatch(name)):
        return name
    low, high = found.groups()
    if low is None:
        return f"under {high}"
    if "." in name or int(high) - int(low) < 5:
        return f"{low} to under {high}"
    return f"{low} to {int(high) - 1}"


def label(group: Names) -> str:
    """A group's name for readers. A code, such as 2 or yes, goes with its attribute."""
    if None in group.values():
        return f"{' or '.join(group)} unknown"
    parts = (
        f"{attribute} {name}" if _CODE.fullmatch(str(name)) else readable(str(name))
        for attribute, name in group.items()
    )
    return ", ".join(parts) or "Everyone"


def full_label(group: Names) -> str:
    """With its attribute, for a list that mixes attributes."""
    if not group or None in group.values():
        return label(group)
    return f"{grouping_name(group)}: {', '.join(readable(str(name)) for name in group.values())}"


def segment_label(segment: Names) -> str:
    parts = (f"no {column}" if name is None else label({column: name}) for column, name in segment.items())
    return ", ".join(parts)


def column_name(name: str) -> str:
    """Marked off, so that a sentence can hold any column."""
    return f"“{name}”"


def where(group: Names) -> str:
    if None in group.values():
        return f"where {' or '.join(group)} is missing"
    return where_segment(group) if group else "overall"


def where_segment(segment: Names) -> str:
    """A segment with an empty value is one of its own, so each column is named."""
    return "where " + " and ".join(
        f"{name} is {'empty' if value is None else readable(value)}" for name, value in segment.items()
    )


def some(parts: Sequence[str], most: int) -> str:
    return "; ".join(parts[:most]) + (f"; and {len(parts) - most:,} more" if len(parts) > most else "")


def series(parts: Sequence[str], most: int = 4) -> str:
    """As "a, b and c"."""
    parts = [*parts[:most], f"{len(parts) - most:,} more"] if len(parts) > most else parts
    comma = "; " if any(", " in part for part in parts) else ", "
    return f"{comma.join(parts[:-1])} and {parts[-1]}" if len(parts) > 1 else "".join(parts)


def capital(text: str) -> str:
    """A name such as iPhone keeps its spelling."""
    first = text.partition(" ")[0]
    return text[:1].upper() + text[1:] if first.islower() and "_" not in first else text


def lower(title: str) -> str:
    plain = title[1:2].islower() and not title.startswith(("Matthews", "Brier"))
    return title[0].lower() + title[1:] if plain else title


def exclusions(excluded: Mapping[str, int]) -> str:
    return ", ".join(
        f"{n:,} with no {_LACKING.get(why) or why.removeprefix('missing_')}" for why, n in excluded.items()
    )


def dates(data: DataFacts | EarlierRun) -> str:
    """The window or, with none, the span of the data, as a clause. Both days are included."""
    first, last = data.since, data.until and data.until - timedelta(days=1)
    if isinstance(data, DataFacts) and not (first or last):
        first, last = data.first_date, data.last_date
    return (f" from {first}" if first else "") + (f" through {last}" if last else "")


def period_name(period: str) -> str:
    month = re.fullmatch(r"(\d{4})-(0[1-9]|1[0-2])", period)
    return f"{_MONTHS.split()[int(month[2]) - 1]} {month[1]}" if month else period


def in_period(period: str) -> str:
    return f"{'on' if re.fullmatch(r'[0-9-]{10}', period) else 'in'} {period_name(period)}"


def title(config: Config) -> str:
    return config.title or config.model.name or ("Untitled audit" if config.name == "audit" else config.name)


def sentences(*parts: str | None) -> str:
    """Those that are not empty."""
    return " ".join(part for part in parts if part)


def natural_places(names: Sequence[str | None]) -> list[int] | None:
    """The order of names that are all ranges of numbers, such as "under 40", "40-59" and "60+"."""
    keys = []
    for name in names:
        if name is None:
            keys.append((float("inf"), 0))
        elif number := re.search(r"(?:^<?-)?\d[\d,]*(?:\.\d+)?", name):
            before = name[: number.start()].lower() + number[0]
            side = bool(re.search(r">|over|above|greater|more", before)) - bool(
                re.search(r"<|under|below|less|up to", before)
            )
            keys.append((float(number[0].strip("<").replace(",", "")), side))
        else:
            return None
    return sorted(range(len(keys)), key=keys.__getitem__)
