"""Turns the spellings of an attribute into its groups."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from audit.config.schema import Attribute
from audit.errors import AuditError
from audit.tally.rows import UNPARSED
from audit.text import MISSING_WORDS, fold, listing, natural_order, quoted, trim

MISSING = -1


@dataclass(frozen=True)
class Groups:
    keys: tuple[str, ...]  # folded, in the order in which they are shown
    names: tuple[str, ...]
    codes: dict[str, int]  # each spelling's place in `keys`, or MISSING
    merged: dict[str, list[str]]  # groups that were spelled in several ways


def commonest(rows: Mapping[str, float]) -> str:
    trimmed: dict[str, float] = {}
    for text, n in rows.items():
        trimmed[trim(text)] = trimmed.get(trim(text), 0) + n
    return min(trimmed, key=lambda text: (-trimmed[text], text))


def fold_value(text: str, decimal_commas: bool) -> str:
    """Where decimals have commas, 1,0 is 1."""
    return fold(re.sub(r"^\s*(-?\d+),0{1,2}\s*$", r"\1", text) if decimal_commas else text)


def number_cure(value: str, otherwise: str) -> str:
    if re.fullmatch(r"\s*-?\d+([.,]\d+)*,\d+(\.\d+)?\s*", value):
        return "Its comma is unclear. Save numbers with a decimal point and no thousands separators."
    return otherwise


def find_groups(name: str, options: Attribute, rows: Mapping[str, float], decimal_commas: bool) -> Groups:
    """`rows` has each spelling in the data. Groups that only the config names are included."""
    unknown = {"", *map(fold, options.missing)}
    if options.bins:
        return _binned(name, options, rows, unknown | set(MISSING_WORDS))
    declared = {
        fold(text): fold(group) for group, texts in options.values.items() for text in (group, *texts)
    }
    folded = {text: fold_value(text, decimal_commas) for text in rows}
    folded = {text: key for text, key in folded.items() if key in declared or key not in unknown}
    if declared and (strays := sorted(text for text, key in folded.items() if key not in declared)):
        raise AuditError(
            f"The attribute {quoted(name)} holds {listing(strays)}, which its `values` do not list. "
            "Add each to a group there, or to `missing`."
        )
    spelled: dict[str, dict[str, float]] = {}
    for text, key in folded.items():
        spelled.setdefault(declared.get(key, key), {})[text] = rows[text]
    names = {options.key(group): group for group in options.population}
    names |= {key: commonest(texts) for key, texts in spelled.items()}
    names |= {fold(group): group for group in options.values}
    keys = list(dict.fromkeys([*map(fold, options.values), *sorted(names, key=natural_order)]))
    codes = dict.fromkeys(rows, MISSING) | {
        text: code for code, key in enumerate(keys) for text in spelled.get(key, ())
    }
    merged = {
        names[key]: sorted(spelled[key]) for key in keys if len(spelled.get(key, ())) > 1 and not declared
    }
    return Groups(tuple(keys), tuple(names[key] for key in keys), codes, merged)


def _binned(name: str, options: Attribute, rows: Mapping[str, float], unknown: set[str]) -> Groups:
    unparsed = sorted(text.removeprefix(UNPARSED) for text in rows if text.startswith(UNPARSED))
    if strays := [text for text in unparsed if fold(text) not in unknown]:
        raise AuditError(
            f"The attribute {quoted(name)} has `bins`, and holds {listing(strays)}, which is not a number. "
            + number_cure(strays[0], "Correct it, or list it in the attribute's `missing`.")
        )
    names = options.bin_names
    if strays := [group for group in options.population if fold(group) not in names]:
        raise AuditError(
            f"The population of {quoted(name)} names {listing(strays)}. Its bins are {listing(names)}."
        )
    codes = {text: MISSING if text.startswith(UNPARSED) else int(text) for text in rows}
    return Groups(tuple(names), tuple(names), codes, {})
