"""Finds the protected attributes, and how to turn each one's values into groups."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from datetime import date
from math import floor, log10

import numpy as np

from audit.common.errors import AuditError
from audit.common.text import TRUE_WORDS, listing, means_unknown, quoted
from audit.config.sections import Attribute
from audit.source.lists import overlapping_list, written_items
from audit.starter import names
from audit.starter.draft import Draft, Options, ask, options
from audit.starter.profile import Profile, explained
from audit.starter.spelling import items, text
from audit.tally import limits

_GROUPS_IN_A_SHORT_REPORT = 16
_OLDEST = 120
_BY_VALUES = {
    "sex": {"male", "female", "man", "woman", "men", "women"},
    "race": {"white", "black", "asian", "hispanic", "caucasian", "african-american", "african american"},
}
_RACES = frozenset(
    {"white", "black", "hispanic", "latino", "asian", "api", "aapi", "aian", "native", "multi", "multiracial"}
)
_OUTPUT = (names.MODEL | names.PROBABILITY | names.SCORE) - {"p", "estimated"}


def kind_of(column: Profile) -> str | None:
    """The protected trait that the column holds, going by its name or else its values."""
    if column.named(names.NOT_THE_PERSON | _OUTPUT) or ("p" in column.words and column.is_probability):
        return None
    for kind, words in names.PROTECTED.items():
        if column.named(words):
            return kind
    if len(column) > 20 or column.words & {"color", "colour"}:
        return None
    if {"m", "f"} == {*column.spelled} and not column.words & {"charge", "degree"}:
        return "sex"
    return next((kind for kind, values in _BY_VALUES.items() if len(values & {*column.spelled}) >= 2), None)


def reserve_attributes(draft: Draft) -> None:
    """An attribute or a copy of one is no label, and the chance of being in a group is no score."""
    traits = [c for c in draft.free if kind_of(c) and not c.named(names.EVENT | names.DECISION)]
    # A decision that follows a group exactly is the gravest finding, and no copy.
    others = [
        c for c in draft.free if 1 < len(c) <= 20 and not c.named(names.MODEL | names.DECISION | names.FLAG)
    ]
    copies = [
        c
        for c in others
        if any(min(explained(c, t), explained(t, c)) == 1 for t in traits if len(t) == len(c))
    ]
    draft.taken |= {c.name for c in traits + copies}
    draft.taken |= {c.name for c in group_probabilities(draft).values()}


def group_probabilities(draft: Draft) -> dict[str, Profile]:
    """By group: columns such as p_white and p_black, whose sum is at most 1 in each row."""
    families: dict[frozenset[str], dict[str, Profile]] = {}
    for column in draft.columns:
        if column.is_probability and column.name not in draft.choices.columns:
            for word in column.words:
                families.setdefault(column.words - {word}, {})[_title(word)] = column
    classes = {key for c in draft.columns if len(c) <= 20 and not kind_of(c) for key in c.spelled}
    has_groups = draft.choices.attributes or any(kind_of(c) or c.named(names.GROUP) for c in draft.columns)
    for stem, members in families.items():
        groups = {group.lower() for group in members}
        is_named = groups & {*_RACES, "male", "female"}
        # Otherwise they are the chances of a model's classes, unless nothing else says who is who.
        is_unnamed = (
            not has_groups and not groups & {*classes, "0", "1", "yes", "true"} and stem & names.PROBABILITY
        )
        sums = np.nansum([column.numbers for column in members.values()], axis=0)
        if len(members) > 1 and (is_named or is_unnamed) and sums.max() <= 1.01 and np.median(sums) >= 0.5:
            return members
    return {}


def _title(word: str) -> str:
    in_full = [race for race in _RACES if len(word) == 3 and race.startswith(word)]  # as in pred.whi
    return word.upper() if word in ("api", "aapi", "aian") else min(in_full, default=word).title()


def settle_attributes(draft: Draft) -> None:
    columns = [draft.column(name) for name in draft.choices.attributes]
    spare: list[Profile] = []
    shares = group_probabilities(draft)
    if not columns:
        columns, spare = _protected(draft, list(shares.values()))
    columns = _without_one_hot(draft, columns)
    spare = [column for column in spare if column.name not in draft.used]
    if not (columns or shares or draft.attributes):
        columns = [_only_grouping(draft)]
    for column in columns:
        if listed_groups := _lists(column):
            draft.attributes[column.name] = listed_groups
        else:
            draft.attributes[column.name], draft.groups[column.name] = _grouping(
                column, draft.remarks, draft.is_layoff
            )
    draft.spare_attributes = {column.name: _lists(column) or _grouping(column, [])[0] for column in spare}
    if shares:
        words = {group.lower() for group in shares}
        trait = "race" if words & _RACES else "sex" if words <= {"male", "female"} else "group"
        pairs = ", ".join(f"{text(group)}: {text(column.name)}" for group, column in shares.items())
        listed = draft.spare_attributes if columns else draft.attributes
        listed[f"estimated_{trait}" if columns else trait] = {"probabilities": f"{{{pairs}}}"}
    draft.use(*columns, *(() if columns else shares.values()))
    draft.taken |= {column.name for column in spare}
    if born := next((c for c in draft.columns if c.named(names.BIRTH) and (c.is_date or c.is_whole)), None):
        age: Options = {"column": text(born.name), "age_on": str(date.today()), "bins": "[40]"}
        draft.spare_attributes.setdefault("age_from_birth", age)


def _without_one_hot(draft: Draft, chosen: list[Profile]) -> list[Profile]:
    """Makes one attribute of columns such as race_Black and race_White, where no row has two of them."""
    families: dict[str, list[Profile]] = {}
    for column in draft.columns if not draft.choices.attributes else ():
        if (
            column.is_yes_or_no
            and kind_of(column)
            and (parts := re.fullmatch(r"(\w+?)[_.: ]+(.+)", column.name))
        ):
            families.setdefault(parts[1], []).append(column)
    for stem, family in families.items():
        if (
            len(family) > 1
            and np.nansum([c.mapped(dict.fromkeys(TRUE_WORDS, 1)) for c in family], axis=0).max() == 1
        ):
            pairs = (f"{text(c.name[len(stem) :].lstrip('_.: '))}: {text(c.name)}" for c in family)
            draft.attributes[stem] = {"one_hot": f"{{{', '.join(pairs)}}}"}
            draft.use(*family)
    return [column for column in chosen if column.name not in draft.used]


def _protected(draft: Draft, shares: list[Profile]) -> tuple[list[Profile], list[Profile]]:
    """Those to audit, and those that would only lengthen the report."""
    roles = (draft.label, draft.prediction, draft.score)
    kinds = {c: kind for c in draft.columns if c not in roles and len(c) > 1 and (kind := kind_of(c))}
    usable = [c for c in kinds if c.name != draft.count and (len(c) <= 200 or _is_quantity(c, kinds[c]))]
    by_name = {kinds[c] for c in usable if c.named(names.PROTECTED[kinds[c]])}
    usable = [c for c in usable if c.named(names.PROTECTED[kinds[c]]) or kinds[c] not in by_name]
    usable = [c for c in usable if c not in shares]

    def preference(column: Profile) -> tuple[int, bool, bool, bool, int]:
        kind = list(names.PROTECTED).index(kinds[column])
        return kind, column.filled < 0.5, column.is_yes_or_no, column.is_numeric, len(column.words)

    chosen: list[Profile] = []
    spare: list[Profile] = []
    groups = 0
    for column in sorted(usable, key=preference):
        kin = [c for c in chosen if kinds[c] == kinds[column]]
        size = 3 if _is_quantity(column, kinds[column]) else len(column)
        if any(column.filled < 0.5 or _repeats(column, other) for other in kin):
            continue
        if kinds[column] in names.ALWAYS_AUDITED or not chosen or groups + size <= _GROUPS_IN_A_SHORT_REPORT:
            chosen.append(column)
            groups += size
        else:
            spare.append(column)
    return sorted(chosen, key=draft.columns.index), spare


def _repeats(column: Profile, other: Profile) -> bool:
    if column.is_probability or other.is_probability:
        return False
    if column.is_yes_or_no and other.is_yes_or_no:  # one column for each group
        return min(explained(column, other), explained(other, column)) > 0.99
    return max(explained(column, other), explained(other, column)) >= 0.7


def _only_grouping(draft: Draft) -> Profile:
    free = [c for c in draft.free if 2 <= len(c) <= 50 and not names.is_identifier(c)]
    named = [c for c in free if c.named(names.GROUP)]
    worded = [c for c in free if not c.is_numeric and not re.match(r"\d{4}-\d\d", c.texts[0])]
    fitting = named or worded
    if len(fitting) == 1:
        return fitting[0]
    problem = "No column is named as a protected attribute is, so init cannot tell whom to compare."
    if candidates := [*fitting, *(c for c in free if c not in fitting)]:
        ask(problem, options("attribute", candidates))
    raise AuditError(
        f"{problem} Name one with --attribute, among {listing((c.name for c in draft.free), 30)}. If the "
        "attributes are in another file, add data.join to a config of your own."
    )


def _is_quantity(column: Profile, kind: str | None) -> bool:
    """Whether the numbers measure something. Codes are names, and are never binned."""
    if column.is_probability:
        return True
    words = [key for key in column.texts if not re.search(r"\d", key)]
    if len(column.number_of) <= 12 or len(words) < len(column.texts) or len(words) > 3:
        return False
    if not all(number.is_integer() for number in column.number_of.values()):
        return True
    if kind == "age":
        real = column.number_of.keys() - _unknown_codes(column, kind)
        return not column.named(names.BANDED) or len(real) > 20
    if kind or column.named(names.CODED | names.BANDED | names.SEGMENT | names.IDENTIFIER):
        return False
    return len(column) > 30 or column.named(frozenset({"year", "years", "income", "hours", "tenure"}))


def _unknown_codes(column: Profile, kind: str | None) -> list[str]:
    """Numbers that stand for no answer, such as -1 and 8888."""
    numbers = column.number_of
    if column.is_yes_or_no or not numbers:
        return []
    below = [key for key, n in numbers.items() if n < 0]
    found = below if len(below) <= 3 and all(numbers[key].is_integer() for key in below) else []
    rest = sorted((n, key) for key, n in numbers.items() if key not in found)
    if not rest and not column.texts:
        return []
    in_years = kind == "age" and (bool(column.texts) or sum(n <= _OLDEST for n, _ in rest) > 0.6 * len(rest))
    nines = [(n, key) for n, key in rest if re.fullmatch(r"9+[6-9]|8{2,}|7{2,}", key)]
    ordinary = [n for n, key in rest if (n, key) not in nines]
    if in_years:
        found += [key for n, key in rest if n > _OLDEST]
        highest = max((n for n in ordinary if n <= _OLDEST), default=_OLDEST)
        found += [key for n, key in nines if max(highest + 12, 98) <= n <= _OLDEST]
        if len(rest) > 12 and rest[0][0] == 0 and rest[1][0] >= 10:
            found.append(rest[0][1])
    elif ordinary or column.texts:
        found += [key for n, key in nines if n >= 3 * max(ordinary, default=0)]
    return found


def _lists(column: Profile) -> Options | None:
    """The options of a column whose cells are lists of groups."""
    lists = {cell: written_items(cell) for cell in column.spelled.values()}
    are_single = all(each is not None and len(each) <= 1 for each in lists.values())
    if not (are_single or overlapping_list(lists)):
        return None
    found = {item for cell, each in lists.items() for item in ([cell] if each is None else each)}
    unknown = sorted(filter(means_unknown, found))
    return {"separator": '","', "missing": items(unknown) if unknown else None}


def _grouping(column: Profile, remarks: list[str], is_layoff: bool = False) -> tuple[Options, Profile]:
    """The attribute's options, and each row's group under them."""
    kind = kind_of(column)
    codes = _unknown_codes(column, kind)
    bins = None
    if _is_quantity(column, kind):
        unknown = [*column.texts, *codes]
        edges = [40.0] if is_layoff and kind == "age" else _edges(column, codes, kind)
        bins = f"[{', '.join(f'{edge:.15g}' for edge in edges)}]"
        bands = Attribute(bins=tuple(edges)).bin_names
        group_of = {key: bands[bisect_right(edges, number)] for key, number in column.number_of.items()}
    elif len(column) > limits.GROUPS_PER_ATTRIBUTE:
        raise AuditError(
            f"{quoted(column.name)} has over {limits.GROUPS_PER_ATTRIBUTE:,} groups, which is the limit. "
            "Is it an identifier?"
        )
    else:
        unknown, group_of = (
            [*(key for key in column.texts if means_unknown(column.spelled[key])), *codes],
            column.spelled,
        )
        if column.is_whole and kind != "age" and not column.is_yes_or_no:
            remarks.append(
                f"{column.name} holds codes, and each is a group. Name them in its `values`, and put any "
                "that means unknown in its `missing`."
            )
    missing = [*(column.spelled[key] for key in unknown), *(() if bins else column.blanks)]
    if missing:
        remarks.append(f"Guessed that in {column.name} these mean unknown: {listing(missing)}.")
    by_code = [*(None if key in unknown else group_of[key] for key in column.spelled), None]
    groups = Profile.of(column.name, [by_code[code] for code in column.codes], decimal_commas=False)
    return {"bins": bins, "missing": items(missing) if missing else None}, groups


def _edges(column: Profile, unknown: Sequence[str], kind: str | None) -> list[float]:
    numbers = column.mapped({key: n for key, n in column.number_of.items() if key not in unknown})
    numbers = np.sort(numbers[~np.isnan(numbers)])
    if column.is_probability and kind not in (None, "age", "skin"):  # the share of raters who saw the trait
        return [0.5]
    young, old = (numbers < 25).mean(), (numbers >= 45).mean()
    if kind == "age" and min(young, old) >= 0.05 and young + old <= 0.85 and numbers[-1] <= _OLDEST:
        return [25, 45]
    digits = 1 - floor(log10(numbers[-1] - numbers[0] or 1))
    thirds = {round(float(numbers[len(numbers) * third // 3]), digits + 1) for third in (1, 2)}
    # Where most rows have the lowest value, the only edge that splits them is just above it.
    above = [float(number) for number in numbers[numbers > numbers[0]][:1]]
    return sorted(edge for edge in thirds if edge > numbers[0]) or above or [float(numbers[0])]
