"""Turns the spellings of a dimension into its levels: an attribute's groups, or a control's strata."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from audit.common.errors import AuditError
from audit.common.text import MISSING_WORDS, fold, listing, natural_order, quoted, trim
from audit.config.sections import OTHER_GROUP
from audit.plan import Dimension
from audit.source.lists import overlapping_list, written_items
from audit.source.patterns import SIGNED
from audit.tally.rows import ITEM, NO_LIST, UNPARSED

MISSING = -1
Spellings = Mapping[str, float]  # each text with its rows


@dataclass(frozen=True)
class Levels:
    keys: tuple[str, ...]  # folded, in the order in which they are shown
    names: tuple[str, ...]
    codes: dict[str, int]  # each spelling's place in `keys`, or MISSING
    merged: dict[str, list[str]] = field(default_factory=dict)  # those that were spelled in several ways
    # Where groups overlap: the groups of each spelling. Its code then only says whether it is known.
    members: dict[str, tuple[int, ...]] = field(default_factory=dict)
    taken_as_missing: tuple[str, ...] = ()


def commonest(rows: Spellings) -> str:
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
    if re.fullmatch(SIGNED, value):
        return "Write all the column's values with the same currency or percent sign, or with none."
    return otherwise


def find_levels(dimension: Dimension, rows: Spellings, decimal_commas: bool) -> Levels:
    """Groups that only the config names are included."""
    options = dimension.options
    if options.probabilities:
        names = (*options.probabilities, OTHER_GROUP)
        return Levels(tuple(map(fold, names)), names, {text: 0 if text else MISSING for text in rows})
    if options.members:
        members = {text: tuple(place for place, mark in enumerate(text) if mark == "1") for text in rows}
        codes = {text: 0 if text.strip(UNPARSED) else MISSING for text in rows}
        return Levels(tuple(map(fold, options.members)), tuple(options.members), codes, members=members)
    if options.one_hot:
        return _one_hot(dimension, rows)
    if options.separator:
        return _separated(dimension, options.separator, rows)
    if options.bins:
        return _binned(dimension, rows)
    if not options.values and (written := overlapping_list(rows)):
        raise AuditError(
            f"{quoted(dimension.title)} holds lists, such as {quoted(written)}. To make each item a group, "
            'audit it as an attribute with `separator: ","`. To make each list one, name them in `values`.'
        )
    return _named(dimension, rows, decimal_commas)


def _named(dimension: Dimension, rows: Spellings, decimal_commas: bool) -> Levels:
    options = dimension.options
    unknown = {"", *map(fold, options.missing)}
    declared = {
        fold(text): fold(group) for group, texts in options.values.items() for text in (group, *texts)
    }
    folded = {text: fold_value(text, decimal_commas) for text in rows}
    folded = {
        text: declared.get(key, key) for text, key in folded.items() if key in declared or key not in unknown
    }
    every = {*folded.values(), *declared.values()}
    nameless = set(filter(dimension.is_unknown, every)) if dimension.is_unknown else set()
    spelled: dict[str, dict[str, float]] = {}
    for text, key in folded.items():
        spelled.setdefault(key, {})[text] = rows[text]
    listed = {*declared.values(), *nameless}
    if declared and (strays := sorted(text for text, key in folded.items() if key not in listed)):
        raise AuditError(
            f"The attribute {quoted(dimension.title)} holds {listing(strays)}, which its `values` do not "
            "list. Add each to a group there, or to `missing`."
        )
    names = {options.key(group): group for group in options.population}
    names |= {key: commonest(texts) for key, texts in spelled.items()}
    names |= {fold(group): group for group in options.values}
    ordered = dict.fromkeys([*map(fold, options.values), *sorted(names, key=natural_order)])
    keys = [key for key in ordered if key not in nameless]
    codes = {text: code for code, key in enumerate(keys) for text in spelled.get(key, ())}
    merged = {
        names[key]: sorted(spelled[key]) for key in keys if len(spelled.get(key, ())) > 1 and not declared
    }
    return Levels(
        tuple(keys),
        tuple(names[key] for key in keys),
        dict.fromkeys(rows, MISSING) | codes,
        merged,
        taken_as_missing=tuple(names[key] for key in ordered if key in nameless and key in spelled),
    )


def _one_hot(dimension: Dimension, rows: Spellings) -> Levels:
    """A row with a no in every column is in the group that was left out. An empty cell leaves that open."""
    names, codes = (*dimension.options.one_hot, OTHER_GROUP), {}
    for marks in sorted(rows):
        groups = [name for name, mark in zip(names, marks, strict=False) if mark == "1"]
        if len(groups) > 1:
            raise AuditError(
                f"Some rows are marked as {listing(groups)} at once, and the one_hot groups of "
                f"{quoted(dimension.title)} exclude each other. Correct them or, if groups overlap, use "
                "`members`."
            )
        if groups:
            codes[marks] = names.index(groups[0])
        else:
            codes[marks] = MISSING if UNPARSED in marks else len(names) - 1
    return Levels(tuple(map(fold, names)), names, codes)


def _separated(dimension: Dimension, separator: str, rows: Spellings) -> Levels:
    """An empty cell is in no group. One that only holds words for unknown is missing."""
    split = {text: _split(text, separator) for text in rows if text != NO_LIST}
    items = {text: [item for item in map(trim, parts) if item] for text, parts in split.items()}
    counted: dict[str, float] = {}
    for text, own in items.items():
        for item in own:
            counted[item] = counted.get(item, 0) + rows[text]
    levels = _named(dimension, counted, False)
    members = {
        text: tuple(sorted({levels.codes[item] for item in own} - {MISSING})) for text, own in items.items()
    }
    codes = {text: 0 if text in items and (members[text] or not items[text]) else MISSING for text in rows}
    return replace(levels, codes=codes, members=members)


def _split(text: str, separator: str) -> list[str]:
    if text.startswith(ITEM):
        return text.split(ITEM)
    # Beside another separator, [18, 25] is a name.
    may_be_list = separator.strip() == "," or re.fullmatch(r"\s*.(['\"].*)?.\s*", text, re.DOTALL)
    items = written_items(text) if may_be_list else None
    return text.split(separator) if items is None else items


def _binned(dimension: Dimension, rows: Spellings) -> Levels:
    options, name = dimension.options, quoted(dimension.title)
    unknown = {*MISSING_WORDS, *map(fold, options.missing)}
    unparsed = sorted(text.removeprefix(UNPARSED) for text in rows if text.startswith(UNPARSED))
    if strays := [text for text in unparsed if fold(text) not in unknown]:
        raise AuditError(
            f"The attribute {name} has `bins`, and holds {listing(strays)}, which is not a number. "
            + number_cure(strays[0], "Correct it, or list it in the attribute's `missing`.")
        )
    names = options.bin_names
    if strays := [group for group in options.population if fold(group) not in names]:
        raise AuditError(f"The population of {name} names {listing(strays)}. Its bins are {listing(names)}.")
    codes = {text: MISSING if text.startswith(UNPARSED) else int(text) for text in rows}
    return Levels(tuple(names), tuple(names), codes)
