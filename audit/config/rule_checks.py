"""Refuses a rule that cannot be computed, or that could never fail."""

from collections.abc import Iterator

from audit.catalog import METRICS, Metric, is_per_class
from audit.config.document import KeyPath
from audit.config.schema import OVERALL, Config, Rule
from audit.text import fold, quoted, suggestion

Problem = tuple[KeyPath, str]

_NEEDS = {
    "label": "a label. Name the column of true outcomes in `label`",
    "decision": "a prediction. Name its column in `prediction`, or give `score` a threshold",
    "score": "a score. Name its column in `score`",
    "probability": "a score that is the chance of a positive, which positive_when says it is not",
    "positive_is": "to know what a positive means for the person. Set positive_is: favorable or adverse",
    "population": "expected shares. Give an attribute a `population`",
}


def metric_problem(config: Config, metric: Metric, class_: str | None = None) -> str | None:
    per_class = config.task == "multiclass" and is_per_class(metric)
    if config.task not in metric.tasks.split() and not per_class:
        return (
            f"{metric.name} is a metric for `task: "
            f"{metric.tasks.split()[0]}`, and this task is {config.task}."
        )
    if class_ and not per_class:
        return f"`class` is for per-class metrics under `task: multiclass`. Remove it from {metric.name}."
    lacking = config.lacks(metric)
    return f"{metric.name} needs {_NEEDS[lacking[0]]}." if lacking else None


def rule_problems(config: Config) -> Iterator[Problem]:
    names = set()
    for index, rule in enumerate(config.rules):
        if fold(rule.title) in names:
            yield ("rules", index), f"two rules are named {quoted(rule.title)}. Give one another `name`."
        names.add(fold(rule.title))
        if message := metric_problem(config, METRICS[rule.metric], rule.class_):
            yield ("rules", index, "metric"), message
            continue
        for check in (_limits, _options, _scope):
            for key, message in check(config, rule):
                yield ("rules", index, key), message


def _limits(_config: Config, rule: Rule) -> Iterator[tuple[str, str]]:
    metric = METRICS[rule.metric]
    lowest, highest = metric.bounds
    if not rule.limits:
        yield (
            "metric",
            f"the rule on {metric.name} has no limit. Add min, max, min_ratio, max_ratio or max_difference.",
        )
    scale = f"{metric.name} runs from {lowest:g} to {highest:g}"
    outside = [
        k for k in ("min", "max") if (v := getattr(rule, k)) is not None and not lowest <= v <= highest
    ]
    for key in outside:
        yield key, f"{key}: {getattr(rule, key):g} is out of range: {scale}. Write 10% as 0.1."
    if "value" in rule.limits and rule.min in (None, lowest) and rule.max in (None, highest):
        yield "min" if rule.max is None else "max", f"this min or max could never fail: {scale}. Tighten it."
    for key in ("max_difference", "ignore_gap_below"):
        if (getattr(rule, key) or 0) >= highest - lowest:
            yield key, f"with this {key} the rule could never fail: {scale}. Write 10 points as 0.1."
    for low, high in (("min", "max"), ("min_ratio", "max_ratio")):
        if None not in (getattr(rule, low), getattr(rule, high)) and getattr(rule, low) > getattr(rule, high):
            yield low, f"{low} is above {high}, so nothing could pass. Swap them."
    if "ratio" in rule.limits and metric.signed:
        yield "metric", f"{metric.name} can be negative, so a ratio of it means nothing. Use max_difference."
    if rule.min_ratio == 0 and rule.max_ratio is None:
        yield "min_ratio", "min_ratio: 0 could never fail. Raise it."


def _options(config: Config, rule: Rule) -> Iterator[tuple[str, str]]:
    compares = bool(rule.limits.keys() - {"value"})
    is_rate = METRICS[rule.metric].rate(config.positive_is)
    if rule.ignore_gap_below and "ratio" not in rule.limits:
        yield "ignore_gap_below", "ignore_gap_below goes with min_ratio or max_ratio. Add one, or remove it."
    if rule.control and not is_rate:
        yield "control", f"control works on rates, and {rule.metric} is not one. Remove it."
    elif rule.control and not compares:
        yield "control", "control changes how groups are compared. Add a ratio or difference limit."
    if rule.adverse_impact and (rule.control or not (is_rate and "ratio" in rule.limits)):
        yield (
            "adverse_impact",
            "adverse_impact goes with a ratio limit on a rate, with no control. Remove it.",
        )


def _scope(config: Config, rule: Rule) -> Iterator[tuple[str, str]]:
    for typed in rule.by or ():
        if config.grouping(typed) is None:
            unknown = [part for part in typed if not config.attribute_name(part)]
            if unknown:
                hint = suggestion(unknown[0], [*config.attributes, OVERALL])
                yield "by", f"there is no attribute {quoted(unknown[0])}. {hint}"
            else:
                yield "by", f"[{', '.join(typed)}] is not among the intersections. Add it there."
    groupings = config.groupings_of(rule)
    if not groupings and not rule.by and config.attributes:
        yield "by", f"the rule {quoted(rule.title)} applies to no attribute. Name one in `by`."
    if groupings == [()] and "value" in rule.limits and len(rule.limits) > 1:
        yield "by", "a ratio or difference could never fail on `overall` alone. Add an attribute to `by`."
    for grouping in groupings:
        name = " × ".join(grouping) or OVERALL
        if rule.metric == "representation" and not config.population(grouping):
            yield "by", f"{name} has no `population`, so it has no representation. Take it out of `by`."
        elif rule.control and config.dimension(rule.control) in grouping:
            yield "control", f"{name} cannot be compared within its own groups. Take it out of `by`."
        elif not grouping and ("value" not in rule.limits or rule.metric == "share"):
            yield (
                "by",
                "this could never fail on `overall`, which has no other group beside it. Use min or max.",
            )
        elif grouping and rule.limits.keys() - {"value"}:
            yield from _comparison(config, rule, grouping, name)


def _comparison(
    config: Config, rule: Rule, grouping: tuple[str, ...], name: str
) -> Iterator[tuple[str, str]]:
    metric, against = METRICS[rule.metric], config.against(rule, grouping)
    if against == "reference" and not config.reference(grouping):
        yield "against", f"{name} names no reference. Give each attribute a `reference`, or use best or rest."
    if against != "best":
        return
    direction, other = config.direction(metric), "name a `reference`, or use `against: rest`"
    if not direction and metric.better == "outcome":
        yield (
            "metric",
            (
                f"which group is best off on {metric.name} depends on what a positive means for the person. "
                f"Set positive_is to favorable or adverse, or {other}."
            ),
        )
    elif not direction:
        yield "metric", f"{metric.name} has no better direction, so no group is best. Instead {other}."
    elif "ratio" in rule.limits and not metric.signed:
        needed, side = ("min_ratio", "at most") if direction > 0 else ("max_ratio", "at least")
        fact = f"against the best group of {name}, a ratio of {metric.name} is {side} 1"
        if not getattr(rule, needed):
            yield "metric", f"this rule could never fail: {fact}. Use {needed}."
        elif (rule.min_ratio or 0) > 1 or (rule.max_ratio or 1) < 1:
            yield needed, f"equal groups could never pass: {fact}. Use a limit such as 0.8 or 1.25."
