"""Faults that lie between keys, which the schema cannot see."""

from collections.abc import Iterator

from audit.config.document import Problem
from audit.config.gate_checks import gate_problems
from audit.config.group_checks import group_problems
from audit.config.matching_checks import matching_problems
from audit.config.model_checks import model_problems
from audit.config.pay_reports import pay_problems
from audit.config.roles import columns, role_problems
from audit.config.rule_checks import metric_problem, rule_problems
from audit.config.schema import Config
from audit.config.sections import Rule
from audit.config.types import is_database

__all__ = ["columns", "problems"]


def problems(config: Config) -> Iterator[Problem]:
    every = (
        _data,
        model_problems,
        role_problems,
        group_problems,
        rule_problems,
        matching_problems,
        gate_problems,
        pay_problems,
        _report,
        _scan,
    )
    for check in every:
        yield from check(config)


def _data(config: Config) -> Iterator[Problem]:
    data = config.data
    if data.url_env and (data.path or data.engine or not data.table):
        yield ("data", "url_env"), "data.url_env goes with data.table, and with no path or engine."
    elif data.table and data.path and (data.engine or not is_database(data.path)):
        yield ("data", "table"), "give data.path or data.table, not both, unless the file is a database."
    elif data.table and not (data.url_env or data.engine or data.path):
        yield (
            ("data", "table"),
            "data.table needs data.url_env for PostgreSQL, `engine: spark`, or the path of a database file.",
        )
    if data.url_env or data.engine:
        for key in data.model_fields_set & {"sheet", "header_names", "skip_lines", "encoding"}:
            if getattr(data, key) != type(data).model_fields[key].default:
                yield ("data", key), f"data.{key} is for local files, not for PostgreSQL or Spark. Remove it."
    if join := data.join:
        if bool(join.path) == bool(join.table) and not is_database(join.path):
            yield ("data", "join"), "data.join needs either a path or a table."
        elif join.path and data.url_env:
            yield ("data", "join"), "data.join must be on the data's own engine. Give it a table."
    if not data.date:
        if config.trend:
            yield ("trend",), "trend needs dates. Name their column in data.date."
        if config.expect.max_gap_days:
            yield ("expect", "max_gap_days"), "max_gap_days needs dates. Name their column in data.date."


def _report(config: Config) -> Iterator[Problem]:
    for index, name in enumerate(config.report.metrics or ()):
        if message := metric_problem(config, name):
            yield ("report", "metrics", index), message
    if config.statute == "nyc_ll144" and config.min_group_share > 0.02:
        yield (
            ("min_group_share",),
            "Local Law 144 lets only a category under 2% of the data be set aside. Set min_group_share to "
            "0.02 or less.",
        )
    if not config.report.impact_tables:
        return
    rates = ("favorable_rate", "selection_rate")
    ratios = {
        at: rule for at, rule in enumerate(config.rules) if rule.metric in rates and "ratio" in rule.limits
    }
    if not ratios:
        yield ("report", "impact_tables"), "impact_tables needs a rule with a min_ratio on favorable_rate."
    elif not any(_is_impact_ratio(config, rule) for rule in ratios.values()):
        index, rule = next(iter(ratios.items()))
        yield (
            ("rules", index, "control" if rule.control else "against"),
            "impact_tables set each plain rate against the highest, so they need a rule with `against: best` "
            "and no control. Give this rule another `name`, and keep or add such a rule beside it.",
        )


def _is_impact_ratio(config: Config, rule: Rule) -> bool:
    groupings = filter(None, config.groupings_of(rule))
    return not config.held_fixed(rule) and all(
        config.against(rule, grouping) == "best" for grouping in groupings
    )


def _scan(config: Config) -> Iterator[Problem]:
    if not (scan := config.scan):
        return
    metric, path = config.metric(scan.metric), ("scan", "metric")
    if config.task == "regression":
        yield ("scan",), "scan works on rates, and a regression has none. Remove it."
    elif message := metric_problem(config, scan.metric, scan.class_):
        yield path, f"scan.metric: {message}"
    elif not metric.is_rate:
        yield path, f"scan works on rates, and {metric.name} is not one. Use one such as error_rate."
    elif not config.direction(metric):
        yield path, f"scan needs to know who is worse off on {metric.name}. Set positive_is."
    elif config.task not in metric.tasks and not scan.class_:
        yield path, f"{metric.name} is per class. Name one in scan.class."
    for key, rows in (("weight", "head counts"), ("cluster", "independent rows")):
        if getattr(config.data, key):
            yield (
                ("scan",),
                f"scan uses an exact test on {rows}, so it cannot go with data.{key}. Remove one.",
            )
