"""Page one: the summary, with one chart."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from audit.catalog.metrics import METRICS
from audit.report import drawing
from audit.report.blocks import Bar, Bars, Block, Cell, Paragraph, Rows, Steps, Table
from audit.report.charts.bars import Mark, Track
from audit.report.charts.scale import Scale
from audit.report.sections import bands, like_for_like, over_time
from audit.result.index import grouped, limit_of
from audit.result.names import grouping_name
from audit.result.ranges import allowed_range
from audit.result.ranking import by_importance
from audit.result.records import Cases, Finding, Group
from audit.words import cautions, figures, numbers
from audit.words.names import (
    capital,
    label,
    sentences,
    series,
)
from audit.words.story import Story, is_useless
from audit.words.summary import Summary

_CHART_ROWS = 5


def parts(story: Story, summary: Summary) -> list[tuple[str, list[Block]]]:
    """What follows the verdict, each part with its heading."""
    heading = (
        "Why this is not a pass" if story.result.verdict == "incomplete" else "The audit is also incomplete"
    )
    every: list[tuple[str, list[Block]]] = [
        (heading, [Paragraph(line.text, code=line.settings) for line in summary.incomplete]),
        ("", list(_chart(story))),
        _other_groups(story, summary),
        ("What was checked", [] if story.concerns or story.recent else _checked(story)),
        ("What goes with the gap", [Paragraph(" ".join(summary.reasons))] if summary.reasons else []),
        ("What to do next", [Steps(summary.steps)] if summary.steps else []),
        ("Bear in mind", list(_cautions(summary))),
    ]
    return [(title, blocks) for title, blocks in every if blocks]


def _cautions(summary: Summary) -> Iterator[Block]:
    for line in (*summary.cautions[: cautions.IN_FULL], *summary.footnotes):
        yield Paragraph(line.text, line.label, line.settings)
    if left := summary.cautions[cautions.IN_FULL :]:
        yield Paragraph(f"{'. '.join(line.label for line in left)}.", "More in the appendix")


def _chart(story: Story) -> Iterator[Block]:
    lead = story.lead
    if story.result.verdict == "incomplete":
        return
    if not lead or lead.pair[0] is None:
        yield from bands.charts(story)[:1]
        return
    if story.is_late(lead) and (chart := over_time.chart(story, lead, height=72)):
        yield chart
    elif story.breaching_stratum and not lead.breach:
        yield like_for_like.strata(story, lead, _CHART_ROWS + 1)
    elif like_for_like.is_on_page_one(story, lead):
        both = like_for_like.raw_beside_adjusted(story, lead)
        yield replace(both, title=drawing.measured(story, lead), remark=sentences(drawing.KEY, both.remark))
    elif is_useless(lead) and (group := story.index.group_of(lead)) and group.counts:
        yield _by_label(story, group)
    else:
        yield groups_chart(story, lead)


def groups_chart(story: Story, lead: Finding) -> Bars:
    """The lead's check on each group of its attribute, in the metric's own units."""
    voice, metric = story.voice, story.voice.metric(lead.metric)
    judged = [f for f in by_importance(story.index.siblings(lead)) if f.breach is not None and f is not lead]
    shown = [lead, *judged][:_CHART_ROWS]
    start = 0 if metric.is_percentage or metric.is_amount else None
    is_shared = (
        lead.reference
        and lead.measure != "value"
        and all((f.reference, f.pair[1]) == (lead.reference, lead.pair[1]) for f in shown)
    )

    def count(cases: Cases | None) -> list[Cell | str]:
        return [numbers.counted(voice, lead, cases)] if metric.is_jackknifed and not lead.is_adjusted else []

    rows = [
        (
            f.group,
            Bar(
                label(f.group),
                drawing.mark_of(story, f, start, not is_shared),
                [drawing.own_cell(story, f), *count(f.cases)],
            ),
        )
        for f in shown
    ]
    if is_shared and lead.reference:
        mark = Mark(lead.pair[1], tone="reference", start=start, band=allowed_range(lead))
        cells = [numbers.pair(voice, lead)[1], *count(lead.reference_cases)]
        rows.append((lead.reference, Bar(f"{label(lead.reference)} (reference)", mark, cells)))
    rows.sort(key=lambda row: -lead.side * (row[1].mark.value or 0))
    bars = [rows[place][1] for place in drawing.natural_order([names for names, _ in rows])]
    columns = [
        capital(grouping_name(lead.group)) if lead.group else "Group",
        "Share" if voice.rate_of(lead) else "Figure",
    ]
    columns += ["Lists" if metric.of_lists == "users" else capital(voice.noun) for _ in count(lead.cases)]
    left = len(story.index.siblings(lead)) - len(shown)
    remark = sentences(
        drawing.KEY,
        "A hollow dot is the current model." if lead.measure == "change" else "",
        f"An upright mark is {voice.reference(lead)}."
        if any(bar.mark.tick is not None for bar in bars)
        else "",
        f"The scorecard has {left:,} more." if left else "",
    )
    title = ", ".join(filter(None, (drawing.measured(story, lead), voice.place(lead), voice.allowing(lead))))
    return Bars(title, columns, bars, drawing.track_for(metric, (bar.mark for bar in bars)), remark)


def _by_label(story: Story, group: Group) -> Bars:
    """For a model that a fixed answer would match: how often it is right about each outcome."""
    assert group.counts
    voice, counts, rows = story.voice, group.counts, []
    sides = [
        (True, "recall", counts.tp, counts.tp + counts.fn),
        (False, "specificity", counts.tn, counts.tn + counts.fp),
    ]
    for (positive, metric, right, cases), tone in zip(
        sorted(sides, key=lambda side: -side[3]), ("neutral", "harm"), strict=True
    ):
        own, name = group.metrics[metric], capital(f"{voice.noun} {voice.clause(voice.labelled(positive))}")
        rows.append(
            Bar(
                name,
                Mark(own.value, own.low, own.high, tone),
                [figures.percent(own.value), f"{right:,} of {cases:,}"],
            )
        )
    track = Track(Scale(0, 1, partial(figures.tick, metric=METRICS["recall"])))
    return Bars("Got the right answer", ["Group", "Share", capital(voice.noun)], rows, track)


def _other_groups(story: Story, summary: Summary) -> tuple[str, list[Block]]:
    """Those that the headline has not told of."""
    is_told = story.result.verdict != "incomplete"
    others = [row for row in summary.rows if not (is_told and row.finding is story.lead)]
    rows: Rows = [
        [
            Cell(
                row.group,
                ", ".join(
                    filter(None, (grouping_name(row.finding.group) if row.finding.group else "", row.place))
                ),
            ),
            Cell(*row.what),
            Cell(row.own, sign=row.sign),
            Cell(row.other or row.limit, row.reference or "the limit"),
            "Clear" if row.is_clear else "Not certain",
        ]
        for row in others
    ]
    columns = ["Group", "What happens", "This group", "Compared with", "How sure"]
    heading = (
        summary.rows_heading if len(others) == len(summary.rows) else f"Also {summary.rows_heading.lower()}"
    )
    return heading, [Table("", columns, rows, (0, 1, 4), summary.more_rows, "worse")] if rows else []


def _checked(story: Story) -> list[Block]:
    judged = [finding for finding in story.result.findings if finding.breach is not None]
    lines: list[Block] = []
    for own in grouped(judged, limit_of)[:_CHART_ROWS]:
        attributes = list(dict.fromkeys(name for finding in own for name in finding.group))
        by = f", by {series(attributes)}" if attributes else ""
        lines.append(Paragraph(f"{drawing.measured(story, own[0])}{by}."))
    return lines
