"""Faults in what excuses or fails a finding: waivers, the baseline's tolerance and the alarm."""

from collections.abc import Iterator
from math import inf

from audit.catalog.notes import ACCEPTABLE, KINDS
from audit.common.text import fold, quoted, suggestion
from audit.config.document import Problem
from audit.config.group_checks import unknown_attribute
from audit.config.schema import Config
from audit.config.sections import Measure, Rule, Waiver


def gate_problems(config: Config) -> Iterator[Problem]:
    for index, waiver in enumerate(config.waivers):
        for key, message in (*_waived_limit(config, waiver), *_waived_scope(config, waiver)):
            yield ("waivers", index, key), message
        for name in waiver.group or ():
            yield from unknown_attribute(config, name, ("waivers", index, "group"))
    yield from _tolerance(config)
    yield from _recent(config)
    yield from _accepted(config)


def _possible(config: Config, rule: Rule, measure: Measure) -> tuple[float, float]:
    """The lowest and the highest figure that a finding can have."""
    low, high = config.metric(rule.metric).bounds
    special = {"value": (low, high), "ratio": (0, inf), "smd": (-inf, inf)}
    return special.get(measure, (low - high, high - low))


def _waived_limit(config: Config, waiver: Waiver) -> Iterator[tuple[str, str]]:
    if not (rule := config.rule_named(waiver.rule)):
        hint = suggestion(waiver.rule, [rule.title for rule in config.rules])
        yield "rule", f"the waiver names no rule: {quoted(waiver.rule)}. {hint}"
    elif waiver.measure in ("smd", "change") and waiver.measure not in rule.limits:
        hint = suggestion(waiver.measure, rule.limits)
        yield "measure", f"the rule {quoted(rule.title)} has no limit on the {waiver.measure}. {hint}"
    elif waiver.up_to is None or not rule.limits:
        return
    elif not waiver.measure and len(rule.limits) > 1:
        yield "up_to", f"up_to could mean {' or '.join(rule.limits)}. Say which in the waiver's `measure`."
    else:
        measure = waiver.measure or next(iter(rule.limits))
        lowest, highest = _possible(config, rule, measure)
        if not lowest <= waiver.up_to <= highest:
            yield (
                "up_to",
                f"up_to: {waiver.up_to:g} is no possible {measure} of {rule.metric}, so it would cap "
                "nothing. Write 25 points as 0.25.",
            )


def _waived_scope(config: Config, waiver: Waiver) -> Iterator[tuple[str, str]]:
    named = {fold(config.dimension(name)) for name in waiver.segment or ()}
    if named and named not in [set(map(fold, names)) for names in config.segmentations]:
        typed, known = " and ".join(waiver.segment or ()), map(" and ".join, config.segmentations)
        hint = suggestion(typed, known) if config.segments else "Remove `segment`, or add `segments`."
        yield (
            "segment",
            f"the waiver's segment is by {quoted(typed)}, which is not among the segments. {hint}",
        )
    if not waiver.stage:
        return
    stages, rule = config.stages.names if config.stages else (), config.rule_named(waiver.rule)
    if fold(waiver.stage) not in map(fold, stages):
        hint = suggestion(waiver.stage, stages) if stages else "Remove `stage`, or add `stages`."
        yield "stage", f"the waiver names no stage that is judged: {quoted(waiver.stage)}. {hint}"
    elif rule and config.knows(rule.metric) and "decision" not in config.metric(rule.metric).needs:
        yield "stage", f"{rule.metric} is not judged at each stage. Remove the waiver's `stage`."


def _room(config: Config, rule: Rule, measure: Measure) -> float:
    """How far beyond its limit a figure can go."""
    (low, high), (lowest, highest) = config.limits(rule)[measure], _possible(config, rule, measure)
    below, above = 0 if low is None else low - lowest, 0 if high is None else highest - high
    # A ratio has no ceiling, which must not hide that it could fall to 0 and be excused.
    can_fall = config.direction(config.metric(rule.metric)) >= 0
    return below if measure == "ratio" and below and can_fall else max(below, above)


def _tolerance(config: Config) -> Iterator[Problem]:
    tolerance = config.gate.baseline_tolerance
    gating = [rule for rule in config.rules if rule.severity == "fail"]
    rooms = [(rule, kind, _room(config, rule, kind)) for rule in gating for kind in config.limits(rule)]
    serves_another = tolerance < 1 and any(room > tolerance for _, _, room in rooms)
    for rule, measure, room in rooms:
        # One tolerance is for all rules, so a floor such as `min: 0.05` may lie within a sensible one.
        if 0 < room <= tolerance and not (measure == "value" and serves_another):
            yield (
                ("gate", "baseline_tolerance"),
                f"baseline_tolerance: {tolerance:g} would excuse any worsening of {quoted(rule.title)}, "
                f"whose {measure} can go at most {room:g} beyond its limit. Write 2 points as 0.02.",
            )
            return


def _recent(config: Config) -> Iterator[Problem]:
    if config.gate.recent and not config.trend:
        yield (
            ("gate", "recent"),
            "gate.recent looks at the latest periods of a trend. Add `trend: month`, or remove it.",
        )


def _accepted(config: Config) -> Iterator[Problem]:
    for index, code in enumerate(config.expect.accept):
        if code in ACCEPTABLE:
            continue
        if code not in KINDS:
            fault = f"there is no note {quoted(code)}. {suggestion(code, ACCEPTABLE)}"
        elif KINDS[code].level == "blocks":
            fault = f"{code} cannot be accepted. Mend the data, or change the limit that its message names."
        else:
            fault = f"{code} never blocks a pass. Take it out."
        yield ("expect", "accept", index), f"expect.accept: {fault}"
