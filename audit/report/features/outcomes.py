"""Numeric outcomes: who has one, the standardised differences, and the averages that no rule judges."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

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
    figure_cell,
    grouped,
    status,
)
from audit.report.charts.bars import Mark, Track
from audit.report.charts.scale import Scale
from audit.report.features.common import check_of, lines_key, scoped_label, sentences, the_rule
from audit.report.views.parts import Part
from audit.result.records import Group
from audit.words import Story, figures

_PRINTED, _FOLDED, _ROWS = 3, 12, 12


def blocks(story: Story, parts: Sequence[Part]) -> Iterator[Block]:
    singles, charts = [part for part in parts if len(part.attributes) == 1 and part.groups], []
    for metric in map(story.voice.metric, story.config.outcomes):
        yield from _coverage(story, metric, singles)
        yield from _standardised(story, metric)
        unruled = (part for part in singles if not any(f.metric == metric.name for f in part.findings))
        charts += [chart for part in unruled if (chart := _averages(story, metric, part))]
    yield from charts[:_PRINTED]
    yield from (Folded(chart.title, replace(chart, title="")) for chart in charts[_PRINTED:][:_FOLDED])


def _measured(group: Group, metric: Metric) -> int:
    return (group.measured or {}).get(metric.name, group.n)


def _coverage(story: Story, metric: Metric, parts: Sequence[Part]) -> Iterator[Block]:
    whole, voice = story.result.overall, story.voice
    if not whole or _measured(whole, metric) == whole.n:
        return
    counts = [
        f"{words.label(g.group)}: {'about ' * estimated}{_measured(g, metric):,} of {g.n:,}"
        for part in parts[:1]
        for estimated in [bool(story.config.options_of(part.attributes[0]).probabilities)]
        for g in part.groups
    ]
    each = f" ({words.some(counts, 6)})" if counts else ""
    yield Paragraph(
        f"{_measured(whole, metric):,} of {voice.count(whole.n)} have one{each}. "
        "Its figures tell of those alone, so a gap in who has one can hide or add to a gap in the figure.",
        words.capital(metric.title),
    )


def _standardised(story: Story, metric: Metric) -> Iterator[Block]:
    """A gap in standard deviations means little to most readers, so each stands beside its two averages."""
    voice = story.voice
    every = [
        f for f in story.ordered if (f.metric, f.measure) == (metric.name, "smd") and f.breach is not None
    ]
    if not every:
        return
    first, rows = every[0], Rows()
    for f in every:
        own, other = voice.pair(f)
        rows.append(
            [
                Cell(words.label(f.group), scoped_label(voice, f)),
                Cell(voice.figure(own, f), "adjusted" if f.control else "estimated" * voice.is_estimated(f)),
                Cell(voice.figure(other, f), voice.reference(f)),
                Cell(voice.value(f), voice.interval(f)),
                status(f),
            ]
        )
    theirs, others = (voice.figure(figure, first) for figure in voice.pair(first))
    title = (
        f"The {voice.named(metric.name)} is {theirs} for {voice.within(first)}, against {others} for "
        f"{voice.reference(first)}: {voice.number(first.figure, first, unit=True)}"
    )
    remark = sentences(
        f"The standardised difference is the gap between two averages, divided by how much {metric.title} "
        f"varies among all {voice.noun} that have one (its standard deviation"
        f"{', within a segment for a figure of that segment' * any(f.segment for f in every)}).",
        f"Under it is its {confidence(story.result)} interval.",
        *dict.fromkeys(the_rule(voice, own[0]) for own in grouped(every, check_of)),
    )
    columns = ["Group", "Their average", "Compared with", "Standardised difference", "How sure"]
    yield Table(title, columns, rows, (0, 4), "standardised", remark=remark, on_paper=_ROWS // 2)


def _averages(story: Story, metric: Metric, part: Part) -> Bars | None:
    groups, remark = part.some(_ROWS)
    known = [(g, own) for g in groups if (own := g.metrics.get(metric.name)) and own.value is not None]
    if len(known) < 2:
        return None
    known.sort(key=lambda pair: -(pair[1].value or 0))
    rows = [
        Bar(
            words.label(g.group),
            Mark(own.value, own.low, own.high, start=None),
            [figure_cell(own, metric), Cell(f"{_measured(g, metric):,}", tone="muted")],
        )
        for g, own in known
    ]
    high, low = (
        f"{figures.figure(own.value, metric)}{figures.unit(metric, 'value')} for {words.label(g.group)}"
        for g, own in (known[0], known[-1])
    )
    among = "Among the groups shown" if remark or story.result.hidden else f"By {part.name}"
    title = f"{among}, {story.voice.named(metric.name)} runs from {low} to {high}"
    caption = sentences(
        {"higher": "Higher is better.", "lower": "Lower is better."}.get(metric.better),
        lines_key(story),
        "No check is shown for it." if story.hidden.total() else "No rule judges these groups on it.",
    )
    ends = [end for _, own in known for end in (own.value, own.low, own.high)]
    columns = [words.capital(part.name), "Figure", words.capital(story.voice.noun)]
    return Bars(title, caption, columns, rows, Track(Scale.around(ends, axis_label(metric))), remark)
