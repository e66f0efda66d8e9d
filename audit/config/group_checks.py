"""Faults in what the rows are sorted by: attributes, intersections, segments and covariates."""

from collections.abc import Iterator
from itertools import pairwise

from audit.common.text import fold, listing, quoted, suggestion
from audit.config.document import KeyPath, Problem
from audit.config.roles import dimensions
from audit.config.schema import Config
from audit.config.sections import OTHER_GROUP, Attribute, Covariate
from audit.config.types import repeated

MOST_PROBABILITIES = 8  # the sums that are kept grow with the fourth power of this
MOST_COVARIATES = 50
_RISING = "bins must rise, as in [25, 45]."
# The options that each way of giving a row its groups, other than a plain column, leaves no room for.
_EXCLUDES = {
    "probabilities": ("members", "one_hot", "separator", "column", "bins", "values", "age_on"),
    "members": ("one_hot", "separator", "column", "bins", "values", "age_on"),
    "one_hot": ("separator", "column", "bins", "values", "age_on"),
    "separator": ("bins", "age_on"),
}


def group_problems(config: Config) -> Iterator[Problem]:
    for check in (_attributes, _shared_rows, _segments, _covariates):
        yield from check(config)


def unknown_attribute(config: Config, name: str, path: KeyPath) -> Iterator[Problem]:
    if config.attributes and not config.attribute_name(name):
        hint = suggestion(name, config.attributes)
        yield path, f"there is no attribute {quoted(name)}. {hint} Or add it: `{name}: {{column: ...}}`."


def _attributes(config: Config) -> Iterator[Problem]:
    if not config.attributes:
        yield ("attributes",), "attributes is required. Name at least one column, as in `attributes: [sex]`."
    if twice := repeated(map(fold, config.attributes)):
        yield ("attributes",), f"the attribute {listing(twice)} is named twice. Keep one."
    for name, options in config.attributes.items():
        for key, message in (*_attribute(options), *_membership(options)):
            yield ("attributes", name, key), f"{name}: {message}"
    for index, parts in enumerate(config.intersections):
        if len(set(map(fold, parts))) != len(parts) or len(parts) < 2:
            yield ("intersections", index), "an intersection has two or more attributes, as in [[sex, race]]."
        for part in parts:
            yield from unknown_attribute(config, part, ("intersections", index))
    for name in config.expect.groups:
        yield from unknown_attribute(config, name, ("expect", "groups", name))


def _rise(bins: tuple[float, ...] | None) -> bool:
    return all(low < high for low, high in pairwise(bins or ()))


def _attribute(options: Attribute) -> Iterator[tuple[str, str]]:
    if not _rise(options.bins):
        yield "bins", _RISING
    if options.bins and options.values:
        yield "values", "give bins or values, not both."
    spellings = [text for group, texts in options.values.items() for text in set(map(fold, (group, *texts)))]
    if twice := repeated([*spellings, *set(map(fold, options.missing))]):
        yield "values", f"{listing(twice)} stands for more than one group, or also for missing. Keep one."
    if twice := repeated(map(options.key, options.population)):
        yield "population", f"population names {listing(twice)} twice. Keep one."
    # Published shares are rounded, so they may add up to a little more than 1.
    if (total := sum(options.population.values())) > 1.02:
        yield "population", f"the population shares add up to {total:g}. They must not exceed 1."


def _kind(options: Attribute) -> str | None:
    return next((key for key in _EXCLUDES if getattr(options, key)), None)


def _membership(options: Attribute) -> Iterator[tuple[str, str]]:
    if not (kind := _kind(options)):
        return
    for key in _EXCLUDES[kind]:
        if getattr(options, key):
            yield key, f"give {kind} or {key}, not both."
    if options.overlaps and options.reference:
        yield "reference", "groups that overlap are each compared with the rest. Remove the reference."
    if kind == "separator":
        return
    groups: dict[str, str] = getattr(options, kind)
    for what, names in (("group", groups), ("column", groups.values())):
        if twice := repeated(map(fold, names)):
            yield kind, f"{kind} names the {what} {listing(twice)} twice. Give each group its own column."
    known = [*groups]
    if kind in ("probabilities", "one_hot"):
        known.append(OTHER_GROUP)
        if OTHER_GROUP in map(fold, groups):
            yield kind, f"{quoted(OTHER_GROUP)} is what the named groups leave over. Take it out."
        elif len(options.probabilities) > MOST_PROBABILITIES:
            yield (
                kind,
                f"probabilities has {len(groups)} groups, and the limit is {MOST_PROBABILITIES}. "
                f"Leave the smallest out: they then form the group {quoted(OTHER_GROUP)}.",
            )
    reference = [options.reference] if options.reference and not options.overlaps else []
    for key, named in (("reference", reference), ("population", [*options.population])):
        for group in (group for group in named if fold(group) not in map(fold, known)):
            yield key, f"{key} names {quoted(group)}, which is not in {kind}. {suggestion(group, known)}"


def _shared_rows(config: Config) -> Iterator[Problem]:
    """Refuses whatever needs each row to be in one group, for an attribute where it is not."""
    kinds = {name: kind for name, options in config.attributes.items() if (kind := _kind(options))}
    kinds = {name: kind for name, kind in kinds.items() if kind != "one_hot"}

    def because(name: str) -> str:
        return f"{name} has `{kinds[name]}`, so a row is in no single group of it"

    for index, parts in enumerate(config.intersections):
        for name in (name for name in map(config.attribute_name, parts) if name and name in kinds):
            yield ("intersections", index), f"{because(name)}, which intersections need. Remove this one."
    for name, role, path in dimensions(config):
        if name in kinds and role != "attribute":
            cure = "Name other columns in scan.columns" if path[0] == "scan" else "Name another column"
            yield path, f"{because(name)}, and it can be no {role}. {cure}."
    for name in (name for name, kind in kinds.items() if kind == "probabilities"):
        for key in (key for key in ("weight", "cluster") if getattr(config.data, key)):
            yield (
                ("attributes", name, "probabilities"),
                f"{name}: probabilities cannot go with data.{key}, since their intervals take rows to be "
                "independent and of equal weight. Remove one.",
            )


def _segments(config: Config) -> Iterator[Problem]:
    for index, typed in enumerate(config.segments):
        path, names = ("segments", index), [config.dimension(name) for name in typed]
        if not (names and all(names)):
            yield path, "an entry of segments is empty. Give a column, or a list such as [job, site]."
        elif twice := repeated(map(fold, names)):
            yield path, f"an entry of segments names {listing(twice)} twice. Keep one."
        elif config.attributes and set(config.attributes) <= set(names):
            yield (
                path,
                f"a segment by {' and '.join(names)} holds one group, with none to compare it with. "
                "Segment by another column than the attribute, such as the job.",
            )


def _covariates(config: Config) -> Iterator[Problem]:
    scanned = config.scan.columns or () if config.scan else ()
    lists: dict[KeyPath, tuple[str | Covariate, ...]] = {("explain",): config.explain}
    lists |= {("rules", index, "adjust"): rule.adjust for index, rule in enumerate(config.rules)}
    for path, entries in (lists | {("scan", "columns"): scanned}).items():
        seen: dict[str, tuple[float, ...] | None] = {}
        for index, entry in enumerate(entries):
            column, bins = (entry, None) if isinstance(entry, str) else (entry.column, entry.bins)
            if not _rise(bins):
                yield (*path, index, "bins"), f"{column}: {_RISING}"
            if seen.setdefault(fold(config.dimension(column)), bins) != bins:
                yield (*path, index), f"{path[-1]} names {quoted(column)} twice, with other bins. Keep one."
    if len(config.explain) > MOST_COVARIATES:
        yield (
            ("explain",),
            f"explain has {len(config.explain)} columns, and the limit is {MOST_COVARIATES}. Keep fewer.",
        )
    compared = {fold(rule.metric) for rule in config.rules if rule.compares_groups}
    outcomes = {fold(outcome.column) for name, outcome in config.outcomes.items() if fold(name) in compared}
    for index, covariate in enumerate(config.explain):
        name = config.dimension(covariate.column)
        if [name] == [*config.attributes] or fold(config.column_of(name)) in outcomes:
            what = "attribute" if name in config.attributes else "outcome"
            yield (
                ("explain", index),
                f"{quoted(covariate.column)} is the {what} itself, so it cannot explain a gap. Take it out.",
            )
