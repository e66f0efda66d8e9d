"""Faults in a config of ranked lists or of matched pairs, and what cannot go with either."""

from collections.abc import Iterator

from audit.config.document import Problem
from audit.config.rule_checks import metric_problem
from audit.config.schema import Config
from audit.config.sections import Rule

_PAIRED = "a rate whose cases do not depend on the decision, or a plain mean"
_BY_DECISION = ("precision", "false_discovery_rate", "negative_predictive_value", "false_omission_rate")


def matching_problems(config: Config) -> Iterator[Problem]:
    if config.ranking:
        yield from _ranking(config)
    if config.data.pair:
        yield from _pairs(config)
    for index, rule in enumerate(config.rules):
        if not metric_problem(config, rule.metric, rule.class_):
            yield from ((("rules", index, key), message) for key, message in _rule(config, rule))


def _clashes(config: Config) -> dict[str, object]:
    """Lists and pairs need each line to be one row of a known group."""
    uncertain = any(options.probabilities for options in config.attributes.values())
    return {"data.count": config.data.count, "data.weight": config.data.weight, "probabilities": uncertain}


def _ranking(config: Config) -> Iterator[Problem]:
    assert config.ranking
    if bool(config.ranking.rank) == bool(config.ranking.score):
        yield ("ranking",), "ranking needs either `rank` (the lowest comes first) or `score` (the highest)."
    others = {key: getattr(config, key) for key in ("prediction", "score", "stages", "champion")}
    others |= {"data.pair": config.data.pair, f"task: {config.task}": config.task != "binary"}
    for key in (key for key, is_given in (others | _clashes(config)).items() if is_given):
        yield ("ranking",), f"ranking cannot go with {key}. Remove one of the two."


def _pairs(config: Config) -> Iterator[Problem]:
    path = ("data", "pair")
    others: dict[str, object] = {
        "data.cluster": config.data.cluster,
        "stages": config.stages,
        "scan": config.scan,
    }
    others |= {"overlapping groups": any(options.overlaps for options in config.attributes.values())}
    for key in (key for key, is_given in (others | _clashes(config)).items() if is_given):
        yield path, f"data.pair cannot go with {key}. Remove one of the two."
    if len(config.attributes) > 1:
        yield path, "data.pair goes with one attribute: what was swapped. Move the others to `segments`."
    elif not all(options.reference for options in config.attributes.values()):
        yield path, "data.pair needs the variant that the others are set against. Name it as `reference`."


def _rule(config: Config, rule: Rule) -> Iterator[tuple[str, str]]:
    metric = config.metric(rule.metric)
    within = config.within(metric)
    if metric.name == "flip_rate":
        if rule.limits.keys() - {"value"} or rule.against not in (None, "reference") or rule.by:
            yield "metric", "flip_rate already sets each variant against the reference. Give it only a `max`."
        return
    if not (within and rule.compares_groups):
        return
    if rule.adjust:
        yield "adjust", f"{metric.name} is compared within each {within}, and takes no adjust. Remove it."
    if within == "list" and config.data.cluster:
        yield "metric", f"{metric.name} takes each list as a cluster, so it cannot go with data.cluster."
    if within == "pair" and rule.control:
        yield "control", "a pair already holds all else fixed. Remove control."
    if within == "pair" and rule.against == "rest":
        yield "against", "a variant is compared with one other at a time. Use `against: reference`."
    if within == "pair" and (metric.name in _BY_DECISION or not (metric.is_rate or metric.is_mean)):
        yield "metric", f"pairs are compared on {_PAIRED}, and {metric.name} is not one. Use a min or a max."
