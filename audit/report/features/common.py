"""What several of these sections say and draw alike."""

from collections.abc import Iterable

from audit import words
from audit.report.blocks import axis_label, confidence, tone
from audit.report.charts.bars import Track
from audit.report.charts.scale import Scale
from audit.result.records import Finding
from audit.words import Story, Voice
from audit.words.sureness import is_trouble

_RATIO_REACH = 0.02, 50


def check_of(finding: Finding) -> tuple[object, ...]:
    """What findings share that have one measure and one limit, whatever their group and scope."""
    return finding.rule, finding.measure, finding.class_


def limits(finding: Finding) -> tuple[float | None, float | None]:
    return finding.limits.min, finding.limits.max


def is_outside(value: float, finding: Finding) -> bool:
    low, high = limits(finding)
    return (low is not None and value < low - 1e-12) or (high is not None and value > high + 1e-12)


def mark_tone(finding: Finding) -> str:
    return tone(finding) if is_trouble(finding) else "faint" if finding.breach is None else "neutral"


def people_short(finding: Finding, voice: Voice) -> int:
    """How many a gap costs its group, as page one counts them."""
    if finding.breach is None or finding.standing == "better" or not voice.of(finding):
        return 0
    if tests := finding.adverse_impact:
        return tests.shortfall_to_reference
    n = finding.affected if finding.shortfall is None else finding.shortfall
    return words.affected(finding, voice) or max(round(n), 0)


def measured(voice: Voice, finding: Finding) -> str:
    return voice.named(finding.metric) + (f" of class {finding.class_}" if finding.class_ else "")


def the_rule(voice: Voice, finding: Finding) -> str:
    against = f", against {words.AGAINST.get(finding.against, finding.against)}" if finding.against else ""
    within = f", compared within {finding.control}" if finding.control else ""
    clauses = voice.of(finding.model_copy(update={"stage": None}))
    return sentences(
        clauses and f"{words.capital(voice.share(clauses))}.",
        f"{words.capital(voice.check(finding))}: it should be {voice.limit(finding)}{against}{within}.",
    )


def lines_key(story: Story) -> str:
    return f"Lines: where the true figure lies, with {confidence(story.result)} confidence."


def measure_scale(voice: Voice, finding: Finding, values: Iterable[float | None]) -> Scale:
    """An axis in the finding's measure, with room for its limits."""
    metric, fixed = voice.metric(finding.metric), [*limits(finding), words.PARITY.get(finding.measure)]
    label = axis_label(metric, finding.measure)
    if finding.measure == "ratio":
        low, high = _RATIO_REACH
        ends = [min(max(value, low), high) for value in values if value is not None]
        return Scale.around([*ends, *fixed], label, log=True)
    if finding.measure == "value":
        return Scale.around([*values, *fixed], label, bounds=metric.bounds)
    return Scale.around([*values, *fixed], label)


def measure_track(voice: Voice, finding: Finding, values: Iterable[float | None]) -> Track:
    return Track(measure_scale(voice, finding, values), limits(finding), words.PARITY.get(finding.measure))


def scoped_label(voice: Voice, finding: Finding) -> str:
    """The attribute, the step and the segment, to go under a group's name."""
    return ", ".join(
        filter(None, (words.grouping_name(finding.group) * bool(finding.group), voice.scope(finding)))
    )


def segment_label(segment: words.Group) -> str:
    return ", ".join("(empty)" if name is None else words.readable(name) for name in segment.values())


def sentences(*parts: object) -> str:
    """Those that are not empty."""
    return " ".join(str(part) for part in parts if part)
