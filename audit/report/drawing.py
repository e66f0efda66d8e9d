"""How every section draws a finding: its mark on a track, and its cell in a table."""

from collections.abc import Iterable, Sequence
from functools import partial

from audit.catalog.metrics import Metric
from audit.report.blocks import Bar, Bars, Cell
from audit.report.charts.bars import Mark, Track
from audit.report.charts.scale import Scale
from audit.result.names import Names
from audit.result.ranges import allowed_range, likely_range
from audit.result.records import PARITY, Figure, Finding, Group
from audit.words import figures, numbers, sureness
from audit.words.names import capital, natural_places, sentences
from audit.words.story import Story

KEY = "Green is within the limit. A line shows where the true figure may lie."


def tone(story: Story, finding: Finding) -> str:
    if sign := sureness.sign(story, finding):
        return sign.tone
    return "faint" if finding.breach is None else "neutral"


def mark_of(story: Story, finding: Finding, start: float | None = None, with_reference: bool = False) -> Mark:
    """The group's own figure, on the range that its limit allows."""
    (own, other), (low, high) = finding.pair, likely_range(finding)
    is_change = finding.measure == "change"
    return Mark(
        own,
        low,
        high,
        tone(story, finding),
        start,
        before=other if is_change else None,
        tick=other if with_reference and not is_change else None,
        band=allowed_range(finding),
    )


def track_for(metric: Metric, marks: Iterable[Mark | None]) -> Track:
    """Wide enough for every figure and limit. A vast interval does not squeeze the others."""
    drawn = [mark for mark in marks if mark]
    reach = [end for m in drawn for end in (m.value, m.start, m.tick, m.before, *(m.band or ()))]
    known = [end for end in reach if end is not None]
    room = (max(known) - min(known)) / 2 if known else 0
    ends = (end for m in drawn if m.tone != "faint" for end in (m.low, m.high) if end is not None)
    reach += [min(max(end, min(known) - room), max(known) + room) for end in ends] if known else []
    scale = Scale.around(reach, partial(figures.tick, metric=metric), bounds=metric.bounds)
    return Track(scale, line=0 if scale.low < 0 < scale.high else None)


def measure_scale(story: Story, finding: Finding, values: Iterable[float | None]) -> Scale:
    """An axis in the finding's measure, with room for its limits."""
    metric = story.voice.metric(finding.metric)
    label = partial(figures.tick, metric=metric, measure=finding.measure)
    fixed = [finding.limits.min, finding.limits.max, PARITY.get(finding.measure)]
    if finding.measure == "ratio":
        ends = [min(max(value, 0.02), 50) for value in values if value is not None]
        return Scale.around([*ends, *fixed], label, log=True)
    return Scale.around([*values, *fixed], label)


def own_cell(story: Story, finding: Finding, small: str = "") -> Cell:
    return Cell(numbers.pair(story.voice, finding)[0], small, sureness.sign(story, finding))


def value_cell(story: Story, finding: Finding | None) -> Cell:
    """The comparison, over its interval."""
    if finding is None:
        return Cell("no finding")
    ends = numbers.interval(story.voice, finding)
    return Cell(
        numbers.value(story.voice, finding),
        figures.span(*ends) if ends else "",
        sureness.sign(story, finding),
    )


def figure_cell(figure: Figure | None, metric: Metric) -> Cell:
    if figure is None or figure.value is None:
        return Cell(figures.UNDEFINED)
    ends = (
        ""
        if figure.low is None
        else figures.span(figures.figure(figure.low, metric), figures.figure(figure.high, metric))
    )
    return Cell(figures.with_unit(figure.value, metric), ends)


def measured(story: Story, finding: Finding) -> str:
    """A chart's title: what its figures are."""
    voice = story.voice
    if not (rate := voice.rate_of(finding)):
        return capital(voice.explained(finding.metric, finding.class_))
    share = f"Share {voice.clause(rate.event)}"
    return f"{share}, of those {voice.clause(rate.among)}" if rate.among else share


def side_by_side(story: Story, title: str, corner: str, findings: Sequence[tuple[str, Finding]]) -> Bars:
    """One group's finding in several places, each with its own reference."""
    voice, first = story.voice, findings[0][1]
    references = {voice.reference(finding) for _, finding in findings}
    rows = []
    for name, finding in findings:
        unjudged = sureness.unjudged(finding) if finding.breach is None else ""
        other = Cell(numbers.pair(voice, finding)[1], voice.reference(finding) if len(references) > 1 else "")
        cells = [own_cell(story, finding, unjudged), *([other] if first.against else [])]
        rows.append(Bar(name, mark_of(story, finding, with_reference=True), cells))
    other_name = capital(references.pop()) if len(references) == 1 else "Compared with"
    columns = [corner, "This group", *([other_name] if first.against else [])]
    upright = (
        "An upright mark is the group that it is compared with."
        if any(row.mark.tick is not None for row in rows)
        else ""
    )
    track = track_for(voice.metric(first.metric), (row.mark for row in rows))
    return Bars(title, columns, rows, track, sentences(upright))


def natural_order(names: Sequence[Names]) -> list[int]:
    """The places of groups that are ranges, in their order. Other groups keep theirs."""
    is_single = all(len(one) == 1 for one in names)
    places = natural_places([name for one in names for name in one.values()]) if is_single else None
    return places or list(range(len(names)))


def in_order(groups: Sequence[Group]) -> list[Group]:
    return [groups[place] for place in natural_order([group.group for group in groups])]
