"""Each group under the champion and under the new model."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from audit import words
from audit.catalog.metrics import Metric
from audit.report.blocks import (
    Bar,
    Bars,
    Block,
    Cell,
    Folded,
    Paragraph,
    Rows,
    Table,
    axis_label,
    confidence,
    cut_line,
    grouped,
    key,
    status,
    tone,
)
from audit.report.charts.bars import Mark, Track
from audit.report.charts.scale import Scale
from audit.report.features.common import check_of, limits, sentences
from audit.report.views.parts import Part
from audit.result.records import Finding, Group
from audit.words import Story, figures

_PRINTED, _FOLDED, _ROWS = 3, 9, 20
_DOTS = "Hollow dots: the champion. Filled dots: the new model."


def blocks(story: Story, parts: Sequence[Part]) -> Iterator[Block]:
    if not story.result.champion:
        return
    voice, old = story.voice, {key(group.group): group for group in story.result.champion}
    yield Paragraph(f"The champion is the model being replaced. Both were run on the same {voice.noun}.")
    checks = grouped((f for f in story.ordered if f.measure == "change" and not f.segment), _check)
    for place, own in enumerate(checks[: _PRINTED + _FOLDED]):
        chart = _changes(story, own, parts)
        printed = place == 0 or (place < _PRINTED and any(_way(story, finding) for finding in own))
        yield chart if printed else Folded(chart.title, replace(chart, title=""))
    groups = [g for part in parts if len(part.attributes) < 2 for g in part.groups if key(g.group) in old]
    if not groups:
        return
    before = old[key(groups[0].group)].metrics
    if metrics := [m for m in words.main_metrics(story.config, groups[0]) if m.name in before][:6]:
        if not checks:
            yield _unjudged(story, groups, old, metrics[0])
        if {m.name for m in metrics} - {own[0].metric for own in checks} and (checks or len(metrics) > 1):
            yield _side_by_side(groups, old, metrics)


def _check(finding: Finding) -> tuple[object, ...]:
    return *check_of(finding), finding.stage


def _way(story: Story, finding: Finding) -> int:
    """1 for a gain and -1 for a loss, where it is a breach or beyond noise."""
    if finding.breach:
        return -1
    if (
        finding.breach is None
        or finding.low is None
        or finding.high is None
        or finding.low * finding.high <= 0
    ):
        return 0
    return story.config.direction(story.voice.metric(finding.metric)) * (1 if finding.low > 0 else -1)


def _row(story: Story, finding: Finding) -> Bar:
    voice, way = story.voice, _way(story, finding)
    if finding.breach:
        shade, word = tone(finding), status(finding)
        word = replace(word, text=f"Loses: {words.lower(word.text)}")
    elif finding.breach is None:
        shade, word = "faint", status(finding)
    elif way:
        shade = "favour" if way > 0 else "weak"
        word = Cell(
            "Gains" if way > 0 else "Loses, within the limit", tone=shade, symbol="△" if way > 0 else "▽"
        )
    else:
        shade, word = (
            "neutral",
            Cell("No clear change" if finding.low is not None else "Within the limit", tone="muted"),
        )
    own, before = voice.pair(finding)
    cells: list[Cell | str] = [
        f"{voice.figure(before, finding)} → {voice.figure(own, finding)}",
        Cell(voice.value(finding), voice.interval(finding)),
        word,
    ]
    low, high = (None if end is None or before is None else before + end for end in limits(finding))
    band = None if before is None else (low, high)
    mark = Mark(own, tone=shade, start=None, before=before, band=band, remark="n/a")
    return Bar(words.label(finding.group), mark, cells)


def _track(metric: Metric, rows: Sequence[Bar]) -> Track:
    ends = [
        end for row in rows if row.mark for end in (row.mark.value, row.mark.before, *(row.mark.band or ()))
    ]
    return Track(Scale.around(ends, axis_label(metric), bounds=metric.bounds))


def _changes(story: Story, findings: Sequence[Finding], parts: Sequence[Part]) -> Bars:
    voice, first = story.voice, findings[0]
    worst_first = sorted(findings, key=lambda f: (bool(f.group), not f.breach, len(f.group), _way(story, f)))
    kept = {key(finding.group): finding for finding in worst_first[:_ROWS]}
    rows: list[Bar] = []
    for part in parts:
        own = [kept[key(group.group)] for group in part.groups if key(group.group) in kept]
        if own and part.attributes and len(story.config.groupings) > 1:
            rows.append(Bar(f"By {part.name}", None))
        rows += [_row(story, finding) for finding in own]
    metric = voice.metric(first.metric)
    (what, among), clauses = voice.happens(first), voice.of(first)
    caption = sentences(
        f"{words.capital(voice.share(clauses))}." if clauses else among and f"{what}: {among}.",
        _DOTS,
        f"{'Higher' if story.config.direction(metric) > 0 else 'Lower'} is better.",
        f"The change should be {voice.limit(first)} (shaded).",
        any(f.low is not None for f in findings) and f"Under it is its {confidence(story.result)} interval.",
    )
    columns = [
        "Group",
        "Before → after",
        "Change" + figures.unit(metric, "change").replace(" ", ", in ", 1),
        "Who gains",
    ]
    remark = cut_line(len(kept), len(findings), "groups") if len(kept) < len(findings) else ""
    return Bars(_title(story, findings), caption, columns, rows, _track(metric, rows), remark, words=1)


def _title(story: Story, findings: Sequence[Finding]) -> str:
    first = findings[0]
    what = sentences(
        story.voice.named(first.metric), first.class_ and f"of class {first.class_}", story.voice.scope(first)
    )
    said = []
    for way, word in ((-1, "worse"), (1, "better")):
        own = [finding for finding in findings if _way(story, finding) == way]
        names = [words.label(f.group) for f in sorted(own, key=lambda f: len(f.group)) if f.group]
        if own:
            everyone = len(own) == len(findings) > 2
            said.append(
                f"{word} for {'every group' if everyone else words.series(names, 3) or 'everyone together'}"
            )
    if all(finding.breach is None for finding in findings):
        return f"The change in {what} could not be judged"
    return f"Under the new model, {what} " + (
        f"is {', and '.join(said)}" if said else "shows no clear change"
    )


def _figure(group: Group, metric: Metric) -> str:
    return figures.figure(group.value_of(metric.name), metric)


def _name(group: Group) -> Cell:
    return Cell(words.label(group.group), words.grouping_name(group.group) if group.group else "")


def _unjudged(story: Story, groups: Sequence[Group], old: Mapping[Any, Group], metric: Metric) -> Bars:
    shown = sorted(groups, key=lambda group: -group.n)[:_ROWS] if len(groups) > _ROWS else groups
    rows = [
        Bar(
            _name(g),
            Mark(
                g.value_of(metric.name),
                start=None,
                before=old[key(g.group)].value_of(metric.name),
                remark="n/a",
            ),
            [_figure(old[key(g.group)], metric), _figure(g, metric)],
        )
        for g in shown
    ]
    first = groups[0]
    title = (
        f"{words.capital(words.where(first.group))}, {story.voice.named(metric.name)} goes from "
        f"{_figure(old[key(first.group)], metric)} to {_figure(first, metric)}"
    )
    caption = f"{_DOTS} No rule sets max_worsening, so these changes are not tested, and may be noise."
    remark = cut_line(_ROWS, len(groups), "groups", "the largest first") if len(groups) > _ROWS else ""
    return Bars(title, caption, ["Group", "Before", "After"], rows, _track(metric, rows), remark)


def _side_by_side(groups: Sequence[Group], old: Mapping[Any, Group], metrics: Sequence[Metric]) -> Table:
    rows: Rows = [
        [_name(g), *(Cell(_figure(g, m), f"was {_figure(old[key(g.group)], m)}") for m in metrics)]
        for g in groups
    ]
    return Table(
        "The main figures under both models",
        ["Group", *(words.capital(metric.title) for metric in metrics)],
        rows,
        style="metrics" if len(metrics) > 2 else "narrow",
        on_paper=_ROWS,
        paper_cut=f"The first {_ROWS} of {len(groups):,} groups are shown. The HTML report has more.",
    )
