"""A finding's numbers as text. Each has the digits that show its side of the limit."""

import math

from audit.config.rule_checks import MOST_FACTORS
from audit.config.sections import Measure, Rule
from audit.result.ranges import as_figure
from audit.result.records import Cases, Finding, Limits
from audit.words import figures
from audit.words.names import series
from audit.words.voice import Voice

MEASURES = {
    "value": "figure",
    "ratio": "ratio",
    "difference": "difference",
    "smd": "standardised difference",
    "change": "change",
}


def figure(voice: Voice, finding: Finding, number: float | None) -> str:
    """A group's own figure, in the finding's metric."""
    near = (finding.limits.min, finding.limits.max) if finding.measure == "value" else ()
    return figures.with_unit(number, voice.metric(finding.metric), "value", near)


def pair(voice: Voice, finding: Finding) -> tuple[str, str]:
    own, other = finding.pair
    return figure(voice, finding, own), figure(voice, finding, other)


def compared(voice: Voice, finding: Finding, number: float | None, unit: bool = True) -> str:
    """A number in the finding's measure, such as a ratio."""
    write = figures.with_unit if unit else figures.figure
    return write(
        number, voice.metric(finding.metric), finding.measure, (finding.limits.min, finding.limits.max)
    )


def is_excluded(voice: Voice, finding: Finding) -> bool:
    """Statutory tables leave out the ratio of a category that is set aside, so nothing else prints it."""
    is_aside = finding.not_judged in ("set_aside", "missing_group") and finding.measure != "value"
    return is_aside and voice.config.report.impact_tables


def value(voice: Voice, finding: Finding) -> str:
    return "Excluded" if is_excluded(voice, finding) else compared(voice, finding, finding.figure, unit=False)


def interval(voice: Voice, finding: Finding) -> tuple[str, str] | None:
    if finding.low is None or is_excluded(voice, finding):
        return None
    high = math.inf if finding.high is None else finding.high
    return compared(voice, finding, finding.low, unit=False), compared(voice, finding, high, unit=False)


def value_and_interval(voice: Voice, finding: Finding | None) -> str:
    if finding is None:
        return "no finding"
    if is_excluded(voice, finding):
        return "Excluded"
    text, ends = compared(voice, finding, finding.figure), interval(voice, finding)
    return f"{text} ({ends[0]} to {ends[1]})" if ends else text


def plain_gap(voice: Voice, finding: Finding) -> tuple[str, str]:
    """The comparison and its nearer limit, for a reader with no statistics: a ratio, or a gap in the
    metric's own unit."""
    metric, limit, (own, other) = voice.metric(finding.metric), finding.nearer_limit or 0, finding.pair
    if finding.measure in ("value", "ratio"):
        ends = figures.limit(limit, metric, finding.measure) + figures.unit(metric, finding.measure)
        return compared(voice, finding, finding.figure), ends
    if finding.measure != "smd":
        return figures.size(finding.value or 0, metric, [limit]), gap(voice, abs(limit), finding.metric)
    edge = as_figure(finding, limit)
    if own is None or other is None or edge is None:
        return compared(voice, finding, finding.value), allowed(voice, finding)
    return figures.size(own - other, metric, [edge - other]), figures.size(
        edge - other, metric, [own - other]
    )


def gap(voice: Voice, size: float, metric: str) -> str:
    """A limit on a gap, with all the digits that it was given."""
    own = voice.metric(metric)
    text = figures.limit(size, own, "difference") + figures.unit(own, "difference")
    return "1 point" if text == "1 points" else text


def allowed(voice: Voice, finding: Finding) -> str:
    rule = voice.config.rule_named(finding.rule)
    return _allowed(voice, finding.limits, finding.metric, finding.measure) + _strictly(rule)


def _strictly(rule: Rule | None) -> str:
    return ", and not on the limit" if rule and rule.at_limit == "breach" else ""


def _allowed(voice: Voice, limits: Limits, name: str, measure: str) -> str:
    metric = voice.metric(name)
    if measure == "change":
        return f"at most {gap(voice, abs(limits.max or limits.min or 0), name)} worse"
    low, high = (
        None if end is None else figures.limit(end, metric, measure) for end in (limits.min, limits.max)
    )
    unit = figures.unit(metric, measure)
    if not high:
        return f"at least {low}{unit}"
    if not low:
        return f"at most {high}{unit}"
    return f"within ±{high}{unit}" if measure != "value" and low == f"−{high}" else f"{low} to {high}{unit}"


def terms(voice: Voice, rule: Rule, measure: Measure) -> str:
    """One limit of a rule, in full."""
    low, high = voice.config.limits(rule)[measure]
    text = _allowed(voice, Limits(min=low, max=high), rule.metric, measure)
    if measure not in ("value", "change"):
        text = f"{MEASURES[measure]} {text}"
        text += f", within each {unit}" if (unit := voice.config.within(voice.metric(rule.metric))) else ""
        text += f", within {' × '.join(rule.controls)}" if rule.controls else ""
        text += f", allowing for {series(voice.config.factors(rule), MOST_FACTORS)}" if rule.adjust else ""
    text += _strictly(rule)
    if measure == "ratio" and rule.ignore_gap_below:
        text += f", unless the gap is under {gap(voice, rule.ignore_gap_below, rule.metric)}"
    return text


def counted(voice: Voice, finding: Finding, cases: Cases | None) -> str:
    """The head count behind a figure, such as "6 of 11"."""
    metric = voice.metric(finding.metric)
    if cases is None:
        return ""
    if voice.is_estimated(finding):
        return f"about {cases.total:,}"
    if cases.count is not None and (metric.is_percentage or metric.is_share):
        return f"{cases.count:,} of {cases.total:,}"
    return f"{cases.total:,}"


def affected(voice: Voice, finding: Finding) -> int | None:
    """Of a rate: how many outcomes lie between the group and its reference, or its limit."""
    if finding.breach is None or not voice.rate_of(finding):
        return None
    if finding.reference and finding.reference_cases and finding.reference_cases.total < 5:
        return None  # too few to build a number of people on
    if finding.adverse_impact and finding.adverse_impact.shortfall_to_reference > 0:
        return finding.adverse_impact.shortfall_to_reference
    return round(abs(finding.affected if finding.shortfall is None else finding.shortfall)) or None
