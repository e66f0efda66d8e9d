"""Faults that lie between keys, which the schema cannot see."""

from collections.abc import Iterator
from itertools import pairwise
from math import inf

from audit.catalog import METRICS
from audit.config.document import KeyPath
from audit.config.rule_checks import Problem, metric_problem, rule_problems
from audit.config.schema import Attribute, Config
from audit.text import fold, listing, quoted, suggestion


def problems(config: Config) -> Iterator[Problem]:
    for check in (_data, _outcomes, _roles, _attributes, rule_problems, _waivers, _extras):
        yield from check(config)


def columns(config: Config) -> list[tuple[str, str, KeyPath]]:
    """Each column that the config names outside `where`: its name, its role and the key that names it."""
    data, named = config.data, []
    for role in ("label", "prediction", "score"):
        if section := getattr(config, role):
            named.append((section.column, role, (role, "column")))
    plain = {"count": data.count, "weight": data.weight, "date": data.date and data.date.column}
    every: list[tuple[str, str, KeyPath]] = [*named]
    every += [(column, role, ("data", role)) for role, column in plain.items() if column]
    every += [
        (config.column_of(name), "attribute", ("attributes", name, "column")) for name in config.attributes
    ]
    for index, rule in enumerate(config.rules):
        if rule.control:
            every.append(
                (config.column_of(config.dimension(rule.control)), "attribute", ("rules", index, "control"))
            )
    return every + [(config.column_of(name), "attribute", ("scan", "columns")) for name in config.scanned]


def _data(config: Config) -> Iterator[Problem]:
    data = config.data
    if data.url_env and (data.path or data.engine or not data.table):
        yield ("data", "url_env"), "data.url_env goes with data.table, and with no path or engine."
    elif data.table and not (data.url_env or data.engine):
        yield ("data", "table"), "data.table needs data.url_env for PostgreSQL, or `engine: spark`."
    elif data.table and data.path:
        yield ("data", "table"), "give data.path or data.table, not both."
    if data.url_env or data.engine:
        for key in data.model_fields_set & {"sheet", "header_names", "skip_lines", "encoding"}:
            if getattr(data, key) != type(data).model_fields[key].default:
                yield ("data", key), f"data.{key} is for local files, not for PostgreSQL or Spark. Remove it."
    if join := data.join:
        if bool(join.path) == bool(join.table):
            yield ("data", "join"), "data.join needs either a path or a table."
        elif join.path and data.url_env:
            yield ("data", "join"), "data.join must be on the data's own engine. Give it a table."
    if not data.date:
        if config.trend:
            yield ("trend",), "trend needs dates. Name their column in data.date."
        if config.expect.max_gap_days:
            yield ("expect", "max_gap_days"), "max_gap_days needs dates. Name their column in data.date."


def _outcomes(config: Config) -> Iterator[Problem]:
    for role in ("label", "prediction"):
        if not (outcome := getattr(config, role)):
            continue
        if config.task != "binary" and (outcome.positive or outcome.negative):
            yield (role,), f"{role}.positive and negative are for a binary task. Remove them."
        elif outcome.negative and not outcome.positive:
            yield (role, "negative"), f"{role}.negative needs {role}.positive beside it."
        lists = (outcome.positive, outcome.negative, outcome.missing)
        if twice := _repeated([value for values in lists for value in set(map(fold, values))]):
            yield (role,), f"{role} gives {listing(twice)} two meanings. Keep one."
    if config.task != "binary" and not (config.label or config.prediction):
        yield ("task",), f"a {config.task} task needs a label, a prediction or both."
    if score := config.score:
        if config.task != "binary":
            yield ("score",), f"score is for a binary task. For {config.task}, name the column as prediction."
        if len(score.cutoffs) > 1:
            yield ("score",), f"score has more than one cut-off ({', '.join(score.cutoffs)}). Keep one."
        if score.cutoffs and config.prediction:
            yield ("score",), f"score takes no {score.cutoffs[0]} beside a prediction. Remove one of the two."
        if (score.top_k or score.top_share) and score.positive_when in ("above", "below"):
            yield ("score", "positive_when"), "top_k and top_share keep every tie. Use at_least or at_most."


def _roles(config: Config) -> Iterator[Problem]:
    roles: dict[str, str] = {}
    for column, role, path in columns(config):
        if (first := roles.setdefault(fold(column), role)) != role:
            use = {"rules": "control", "scan": "scan column"}.get(str(path[0]), role)
            yield path, f"the column {quoted(column)} is both {first} and {use}. A column has one role."


def _attributes(config: Config) -> Iterator[Problem]:
    if not config.attributes:
        yield ("attributes",), "attributes is required. Name at least one column, as in `attributes: [sex]`."
    if twice := _repeated([fold(name) for name in config.attributes]):
        yield ("attributes",), f"the attribute {listing(twice)} is named twice. Keep one."
    for name, options in config.attributes.items():
        for key, message in _attribute(options):
            yield ("attributes", name, key), f"{name}: {message}"
    for index, parts in enumerate(config.intersections):
        if len(set(map(fold, parts))) != len(parts) or len(parts) < 2:
            yield ("intersections", index), "an intersection has two or more attributes, as in [[sex, race]]."
        for part in parts:
            yield from _unknown_attribute(config, part, ("intersections", index))
    for name in config.expect.groups:
        yield from _unknown_attribute(config, name, ("expect", "groups", name))


def _attribute(options: Attribute) -> Iterator[tuple[str, str]]:
    if any(low >= high for low, high in pairwise(options.bins)):
        yield "bins", "bins must rise, as in [25, 45]."
    if options.bins and options.values:
        yield "values", "give bins or values, not both."
    spellings = [text for group, texts in options.values.items() for text in set(map(fold, (group, *texts)))]
    if twice := _repeated(spellings + list(set(map(fold, options.missing)))):
        yield "values", f"{listing(twice)} stands for more than one group, or also for missing. Keep one."
    if twice := _repeated([options.key(group) for group in options.population]):
        yield "population", f"population names {listing(twice)} twice. Keep one."
    # Published shares are rounded, so they may add up to a little more than 1.
    if (total := sum(options.population.values())) > 1.02:
        yield "population", f"the population shares add up to {total:g}. They must not exceed 1."


def _unknown_attribute(config: Config, name: str, path: KeyPath) -> Iterator[Problem]:
    if config.attributes and not config.attribute_name(name):
        hint = suggestion(name, config.attributes)
        yield path, f"there is no attribute {quoted(name)}. {hint} Or add it: `{name}: {{column: ...}}`."


def _waivers(config: Config) -> Iterator[Problem]:
    for index, waiver in enumerate(config.waivers):
        path = ("waivers", index)
        if not (rule := config.rule_named(waiver.rule)):
            hint = suggestion(waiver.rule, [rule.title for rule in config.rules])
            yield path, f"the waiver names no rule: {quoted(waiver.rule)}. {hint}"
        elif waiver.up_to is not None and not waiver.measure and len(rule.limits) > 1:
            yield path, f"up_to could mean {' or '.join(rule.limits)}. Say which in the waiver's `measure`."
        elif waiver.up_to is not None:
            measure, (low, high) = waiver.measure or next(iter(rule.limits)), METRICS[rule.metric].bounds
            possible = {"value": (low, high), "ratio": (0, inf), "difference": (low - high, high - low)}[
                measure
            ]
            if not possible[0] <= waiver.up_to <= possible[1]:
                yield (
                    (*path, "up_to"),
                    f"up_to: {waiver.up_to:g} is no possible {measure} of {rule.metric}, so it would cap "
                    "nothing. Write 25 points as 0.25.",
                )
        for name in waiver.group or ():
            yield from _unknown_attribute(config, name, (*path, "group"))


def _extras(config: Config) -> Iterator[Problem]:
    for name in config.report.metrics or ():
        if message := metric_problem(config, METRICS[name]):
            yield ("report", "metrics"), message
    if config.report.impact_tables and not any(
        rule.metric in ("favorable_rate", "selection_rate") and "ratio" in rule.limits
        for rule in config.rules
    ):
        yield ("report", "impact_tables"), "impact_tables needs a rule with a min_ratio on favorable_rate."
    if not (scan := config.scan):
        return
    metric, path = METRICS[scan.metric], ("scan", "metric")
    if config.task == "regression":
        yield ("scan",), "scan works on rates, and a regression has none. Remove it."
    elif message := metric_problem(config, metric, scan.class_):
        yield path, f"scan.metric: {message}"
    elif not metric.rate(config.positive_is):
        yield path, f"scan works on rates, and {metric.name} is not one. Use one such as error_rate."
    elif not config.direction(metric):
        yield path, f"scan needs to know who is worse off on {metric.name}. Set positive_is."
    elif config.task not in metric.tasks and not scan.class_:
        yield path, f"{metric.name} is per class. Name one in scan.class."
    if config.data.weight:
        yield (
            ("scan",),
            "scan uses an exact test on head counts, so it cannot go with data.weight. Remove one.",
        )


def _repeated(values: list[str]) -> list[str]:
    ordered = sorted(values)
    return sorted({value for value, following in pairwise(ordered) if value == following})
