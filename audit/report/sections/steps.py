"""Which step of a funnel a gap arises at."""

from collections.abc import Iterator
from dataclasses import replace

from audit.report import drawing
from audit.report.blocks import Bar, Block, Cell
from audit.report.charts.bars import Mark
from audit.result.index import figure_of, key
from audit.result.ranking import is_trouble
from audit.result.records import Finding
from audit.words import numbers
from audit.words.names import (
    sentences,
    series,
    where_segment,
)
from audit.words.story import Story

TITLE = "Step by step"


def blocks(story: Story) -> Iterator[Block]:
    if not (stages := story.config.stages):
        return
    candidates = (finding for finding in (story.lead, *story.ordered) if finding and finding.group)
    focus = next((one for one in candidates if any(f.stage for f in story.index.in_every_scope(one))), None)
    if not focus:
        return
    own = {f.stage: f for f in story.index.in_every_scope(focus) if key(f.segment) == key(focus.segment)}
    findings = [(name or "Start to end", own[name]) for name in (*stages.names, None) if name in own]
    whom = sentences(story.voice.people(focus.group), where_segment(focus.segment) if focus.segment else "")
    outside = [finding.stage for _, finding in findings if finding.stage and is_trouble(finding)]
    title = (
        f"For {whom}, "
        f"{f'the gap arises at {series(outside)}' if outside else 'no single step is outside the limit'}"
    )
    chart = drawing.side_by_side(story, title, "Step", findings)
    judged = {
        finding.stage: row._replace(cells=[*row.cells, _lost(story, finding)])
        for row, (_, finding) in zip(chart.rows, findings, strict=True)
    }
    rows = [judged.get(name) or _as_best(story, focus, name) for name in (*stages.names, None)]
    track = drawing.track_for(story.voice.metric(focus.metric), (row.mark for row in rows))
    remark = (
        "Each step's figure is of those who reached it. Lost: how many more would get through without the "
        "gap."
    )
    yield replace(chart, rows=rows, track=track, columns=[*chart.columns, "Lost"], remark=remark)


def _lost(story: Story, finding: Finding) -> str:
    lost = numbers.affected(story.voice, finding) if finding.standing == "worse" else None
    return f"{lost:,}" if lost else ""


def _as_best(story: Story, focus: Finding, stage: str | None) -> Bar:
    """A step at which the group has no finding, as when it is the best off there."""
    figure = figure_of(story.index.group(focus.group, focus.segment, stage), focus.metric)
    value = figure.value if figure else None
    is_best = value is not None and focus.against == "best"
    cells: list[Cell | str] = [
        Cell(numbers.figure(story.voice, focus, value), "best off" if is_best else ""),
        "",
    ]
    return Bar(
        stage or "Start to end",
        Mark(value, tone="reference", start=None),
        [*cells, *([""] if focus.against else [])],
    )
