"""Refuses a rule that cannot be computed, or that could never fail."""

from collections.abc import Iterator

from audit.catalog.metrics import ALIASES, Metric
from audit.common.text import fold, quoted, suggestion
from audit.config.document import Problem
from audit.config.schema import Config
from audit.config.sections import OVERALL, Rule

# These set a group's scores against those of the rest.
_AGAINST_THE_REST = ("bpsn_auc", "bnsp_auc")
MOST_FACTORS = 30
_NEEDS = {
    "label": "a label. Name the column of true outcomes in `label`",
    "decision": "a prediction. Name its column in `prediction`, or give `score` a threshold",
    "score": "a score. Name its column in `score`",
    "probability": "a score that is the chance of a positive, which positive_when says it is not",
    "positive_is": "to know what a positive means for the person. Set positive_is: favorable or adverse",
    "abstention": "a `prediction`, or a `score` with a threshold, that may be empty",
    "pair": "matched pairs. Name the column that their rows share in data.pair",
    "ranking": "ranked lists. Add `ranking: {query: ..., rank: ...}`",
    "relevance": "to know how good each item is. Name its column in ranking.relevance",
    "population": "expected shares. Give an attribute a `population`",
}


def metric_problem(config: Config, name: str, class_: str | None = None) -> str | None:
    if not config.knows(name):
        return f"there is no metric {quoted(name)}. {suggestion(name, [*config.outcomes, *ALIASES])}"
    metric = config.metric(name)
    per_class = config.task == "multiclass" and metric.is_per_class
    if config.task not in metric.tasks and not per_class:
        return f"{metric.name} is a metric for `task: {metric.tasks[0]}`, and this task is {config.task}."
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
        if rule.mirrors:
            hint = suggestion(rule.mirrors, [other.title for other in config.rules])
            yield ("rules", index, "mirrors"), f"mirrors names no rule: {quoted(rule.mirrors)}. {hint}"
        if message := metric_problem(config, rule.metric, rule.class_):
            yield ("rules", index, "metric"), message
            continue
        for check in (_limits, _direction, _options, _adjusting, _scope):
            for key, message in check(config, rule):
                yield ("rules", index, key), message


def _limits(config: Config, rule: Rule) -> Iterator[tuple[str, str]]:
    metric = config.metric(rule.metric)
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
    for key in ("max_difference", "ignore_gap_below", "max_worsening"):
        if (getattr(rule, key) or 0) >= highest - lowest:
            yield key, f"with this {key} the rule could never fail: {scale}. Write 10 points as 0.1."
    for low, high in (("min", "max"), ("min_ratio", "max_ratio")):
        if None not in (getattr(rule, low), getattr(rule, high)) and getattr(rule, low) > getattr(rule, high):
            yield low, f"{low} is above {high}, so nothing could pass. Swap them."
    if "ratio" in rule.limits and metric.signed:
        yield "metric", f"{metric.name} can be negative, so a ratio of it means nothing. Use max_difference."
    if rule.min_ratio == 0 and rule.max_ratio is None:
        yield "min_ratio", "min_ratio: 0 could never fail. Raise it."


def _no_direction(config: Config, metric: Metric) -> str:
    """Why nobody can be called worse off on a metric, and the start of a cure."""
    if metric.is_outcome:
        return f"the outcome {metric.name} does not say which way is better. Give it `better`, or"
    if config.direction(metric):
        return (
            f"with positive_is: {config.positive_is}, the mistakes behind {metric.name} favour the person. So"
        )
    if metric.better == "outcome":
        return f"on {metric.name} that depends on what a positive means for the person. Set positive_is, or"
    return f"{metric.name} has no better direction. So"


def _direction(config: Config, rule: Rule) -> Iterator[tuple[str, str]]:
    metric = config.metric(rule.metric)
    if rule.max_worsening is not None and not config.direction(metric):
        why = _no_direction(config, metric)
        yield "max_worsening", f"max_worsening needs to know what is worse, and {why} remove max_worsening."
    if rule.side != "worse":
        return
    if not config.harm_direction(metric):
        yield (
            "side",
            f"`side: worse` needs a direction of harm, and {_no_direction(config, metric)} remove side.",
        )
        return
    harmful, free = ("min", "max") if config.direction(metric) > 0 else ("max", "min")
    for measure in rule.limits.keys() - config.limits(rule).keys():
        ending = "_ratio" * (measure == "ratio")
        yield (
            "side",
            f"with `side: worse`, {free}{ending} could never fail: beyond it a group is better off on "
            f"{metric.name}. Use {harmful}{ending}, or remove side.",
        )


def _options(config: Config, rule: Rule) -> Iterator[tuple[str, str]]:
    metric = config.metric(rule.metric)
    outcome = config.outcomes[metric.name] if metric.is_outcome else None
    is_not = f"{metric.name} is not one"
    if outcome:
        is_not = (
            f"{metric.name} has `per`, so it is a ratio of sums"
            if outcome.per
            else f"{metric.name} is a quantile"
        )
    if rule.ignore_gap_below and "ratio" not in rule.limits:
        yield "ignore_gap_below", "ignore_gap_below goes with min_ratio or max_ratio. Add one, or remove it."
    if rule.max_smd is not None and not metric.is_mean:
        yield "max_smd", f"max_smd works on a plain mean, and {is_not}. Use max_difference."
    if rule.adverse_impact and not (metric.is_rate and "ratio" in rule.limits):
        yield "adverse_impact", "adverse_impact goes with a ratio limit on a rate. Remove it."
    if not rule.control:
        return
    if not (metric.is_rate or metric.is_mean):
        yield "control", f"control works on a rate or a plain mean, and {is_not}. Remove it."
    elif not rule.compares_groups:
        yield "control", "control changes how groups are compared. Add a ratio or difference limit."
    elif outcome and fold(outcome.column) in [fold(config.column_of(c)) for c in config.controls(rule)]:
        yield "control", f"within its own values {metric.name} cannot differ. Name another column as control."
    if config.data.cluster:
        yield (
            "control",
            "control takes rows to be independent, so it cannot go with data.cluster. Remove one, "
            "or use `adjust` in place of control.",
        )


def _adjusting(config: Config, rule: Rule) -> Iterator[tuple[str, str]]:
    if not rule.adjust:
        return
    metric, columns = config.metric(rule.metric), [fold(config.column_of(f)) for f in config.factors(rule)]
    own = config.outcomes[metric.name].column if metric.is_outcome else None
    if metric.name in ("prevalence", "mean_label") and config.label:
        own = config.label.column
    if not (metric.is_rate or metric.is_mean):
        yield "adjust", f"adjust works on a rate or a plain mean, and {metric.name} is not one. Remove it."
    elif not rule.compares_groups:
        yield "adjust", "adjust changes how groups are compared. Add a ratio or difference limit."
    elif own and fold(own) in columns:
        yield "adjust", f"allowing for {quoted(own)}, {metric.name} cannot differ. Take it out of adjust."
    if len(rule.adjust) > MOST_FACTORS:
        yield "adjust", f"adjust has {len(rule.adjust)} columns, and the limit is {MOST_FACTORS}. Keep fewer."
    if rule.control:
        yield "adjust", "adjust cannot go with control. Move the control's columns into adjust."
    if config.data.weight:
        yield "adjust", "adjust takes each row to count alike, so it cannot go with data.weight. Remove one."


def _scope(config: Config, rule: Rule) -> Iterator[tuple[str, str]]:
    for typed in rule.by or ():
        if config.grouping(typed) is None:
            unknown = [part for part in typed if not config.attribute_name(part)]
            if unknown:
                hint = suggestion(unknown[0], [*config.attributes, OVERALL])
                yield "by", f"there is no attribute {quoted(unknown[0])}. {hint}"
            else:
                yield "by", f"[{', '.join(typed)}] is not among the intersections. Add it there."
    groupings, controls = config.groupings_of(rule), set(config.held_fixed(rule))
    holding = "adjust" if rule.adjust else "control"
    on_overall = () in map(config.grouping, rule.by or ())
    if not any(groupings) and not rule.by and config.attributes:
        if own := [name for name in config.attributes if name in controls]:
            yield (
                holding,
                f"{own[0]} cannot be compared within its own groups. Name another column as {holding}.",
            )
        else:
            yield "by", f"the rule {quoted(rule.title)} applies to no attribute. Name one in `by`."
    if on_overall:
        if rule.metric == "representation":
            yield "by", f"{OVERALL} has no `population`, so it has no representation. Take it out of `by`."
        elif rule.metric in ("share", *_AGAINST_THE_REST) or not rule.limits.keys() & {"value", "change"}:
            cure = "Use min or max" if rule.compares_groups else "Take it out of `by`"
            yield "by", f"this could never fail on `overall`, which has no other group beside it. {cure}."
        elif groupings == [()] and rule.compares_groups:
            yield "by", "a ratio or difference could never fail on `overall` alone. Add an attribute to `by`."
    for grouping in filter(None, groupings):
        name = " × ".join(grouping)
        if rule.metric == "representation" and not config.population(grouping):
            yield "by", f"{name} has no `population`, so it has no representation. Take it out of `by`."
        elif controls & set(grouping):
            yield holding, f"{name} cannot be compared within its own groups. Take it out of `by`."
        elif len(grouping) == 1 and (faults := list(_shared_rows(config, rule, name))):
            yield from faults
        elif rule.compares_groups:
            yield from _comparison(config, rule, grouping, name)


def _shared_rows(config: Config, rule: Rule, name: str) -> Iterator[tuple[str, str]]:
    """What has no method where a row is not in exactly one group."""
    metric, options = config.metric(rule.metric), config.options_of(name)
    leave_out = f"name only other attributes than {name} in the rule's `by`"
    if options.probabilities:
        start = f"{name} is given as probabilities"
        for key in (
            key for key in ("control", "adjust", "max_worsening") if getattr(rule, key) not in (None, ())
        ):
            yield key, f"{start}, which cannot go with {key}. Remove {key}, or {leave_out}."
        if not (metric.is_rate or metric.is_mean):
            yield (
                "metric",
                f"{start}, which work on a rate or a plain mean, and {metric.name} is not one. "
                f"Use another metric, or {leave_out}.",
            )
    elif options.overlaps and rule.compares_groups:
        start = f"the groups of {name} overlap"
        if metric.is_share:
            yield (
                "metric",
                f"{start}, so their {metric.name} cannot be compared. Use min or max, or {leave_out}.",
            )
        elif rule.against not in (None, "rest"):
            yield (
                "against",
                f"{start}, so each is compared with the rest, never with the {rule.against}. "
                f"Use `against: rest`, or {leave_out}. A rule of the same name replaces a preset's.",
            )
        if rule.control:
            yield "control", f"{start}, which cannot go with a control. Remove it, or {leave_out}."


def _comparison(
    config: Config, rule: Rule, grouping: tuple[str, ...], name: str
) -> Iterator[tuple[str, str]]:
    metric, against = config.metric(rule.metric), config.against(rule, grouping)
    if against == "reference" and not config.reference(grouping):
        yield "against", f"{name} names no reference. Give each attribute a `reference`, or use best or rest."
    if against == "rest" and metric.name in _AGAINST_THE_REST:
        yield "against", f"{metric.name} already sets a group against the rest. Give it a `min` instead."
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
    elif not direction and metric.is_outcome:
        yield "metric", f"no group is best, since {_no_direction(config, metric)} {other}."
    elif not direction:
        yield "metric", f"{metric.name} has no better direction, so no group is best. Instead {other}."
    elif "ratio" in rule.limits and not metric.signed:
        needed, side = ("min_ratio", "at most") if direction > 0 else ("max_ratio", "at least")
        fact = f"against the best group of {name}, a ratio of {metric.name} is {side} 1"
        if not getattr(rule, needed):
            yield "metric", f"this rule could never fail: {fact}. Use {needed}."
        elif (rule.min_ratio or 0) > 1 or (rule.max_ratio or 1) < 1:
            yield needed, f"equal groups could never pass: {fact}. Use a limit such as 0.8 or 1.25."
