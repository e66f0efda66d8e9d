"""What goes with a gap: the columns that account for it, and those that stand in for a group."""

from collections.abc import Iterator, Sequence
from functools import partial

from audit.report import drawing
from audit.report.blocks import (
    Bar,
    Bars,
    Block,
    Cell,
    Folded,
    Paragraph,
    Rows,
    Table,
)
from audit.report.charts.bars import Mark, Track
from audit.report.charts.scale import Scale
from audit.result.credit import STRONG_PROXY, Credit
from audit.result.index import grouped
from audit.result.names import grouping_name
from audit.result.records import (
    Figure,
    Finding,
)
from audit.words import figures, reasons
from audit.words.names import (
    column_name,
    full_label,
    label,
    series,
)
from audit.words.story import Story

TITLE = "What accounts for the gap"


def blocks(story: Story) -> Iterator[Block]:
    if not story.config.explain or story.result.suppression:
        return
    if first := reasons.explained(story):
        yield from _one(story, first)
    elif any(finding.breach for finding in story.ordered):
        yield Paragraph(
            "No gap could be divided up. That takes a rate or an average, and enough people who are alike."
        )
    others = [f for f in story.ordered if f.explanation and f.explanation.parts and f is not first]
    if others:
        yield Folded(f"The other gaps, divided up: {len(others):,}", [_table(story, others)])
    if story.result.proxies:
        yield from _proxies(story)


def _one(story: Story, finding: Finding) -> Iterator[Block]:
    assert finding.explanation
    credit, voice = Credit(finding.explanation), story.voice
    yield _waterfall(story, finding, credit)
    if which_way := reasons.which_way(voice, finding, credit.top_column):
        yield Paragraph(which_way)
    if credit.drops_many:
        own, other = (
            figures.percent(credit.stored.unmatched_share),
            figures.percent(credit.stored.reference_unmatched_share),
        )
        yield Paragraph(
            f"{own} of this group had nobody alike to be compared with, and so had {other} of "
            f"{voice.others(finding)}. No column accounts for their part of the gap."
        )
    if left := credit.stored.left_out:
        rows: Rows = [
            [name, _size(story, finding, credit.turned(Figure(value=alone)))] for name, alone in left.items()
        ]
        yield Paragraph(
            f"Left out, as too few people were alike: {series([column_name(name) for name in left], 6)}.",
            style="remark",
        )
        yield Folded(
            "What each of those accounts for alone",
            [Table("", ["Column", "Part of the gap"], rows, style="narrow")],
        )


def _size(story: Story, finding: Finding, figure: Figure) -> str:
    return figures.with_unit(figure.value, story.voice.metric(finding.metric), "difference").removeprefix("+")


def _waterfall(story: Story, finding: Finding, credit: Credit) -> Bars:
    steps = list(credit.parts.items())
    if credit.drops_many:
        steps = [
            ("Could not be compared", Figure(value=credit.not_comparable)),
            (series(list(credit.parts), 3), credit.credited),
        ]
    gap, rest = credit.gap, credit.remaining
    rows = [
        Bar("The whole gap", Mark(gap.value, gap.low, gap.high, "reference"), [_size(story, finding, gap)])
    ]
    level = gap.value or 0
    for name, part in steps:
        is_noise = part.low is not None and part.high is not None and part.low <= 0 <= part.high
        mark = Mark(
            level - (part.value or 0),
            start=level,
            tone="faint" if is_noise or part.low is None else "neutral",
        )
        rows.append(
            Bar(name, mark, [Cell(_size(story, finding, part), "could be noise" if is_noise else "")])
        )
        level -= part.value or 0
    is_unsure = rest.low is None or rest.low <= 0
    mark = Mark(rest.value, rest.low, rest.high, "faint" if is_unsure else drawing.tone(story, finding))
    rows.append(
        Bar("What remains", mark, [Cell(_size(story, finding, rest), "not certain" if is_unsure else "")])
    )
    metric = story.voice.metric(finding.metric)
    ends = [end for row in rows for end in (row.mark.start, row.mark.value, row.mark.low, row.mark.high)]
    track = Track(Scale.around(ends, partial(figures.tick, metric=metric, measure="difference")), line=0)
    title = (
        f"The gap in {story.voice.named(finding.metric, finding.class_)} for {story.voice.within(finding)}, "
        "taken apart"
    )
    return Bars(
        title,
        ["Part", "Size"],
        rows,
        track,
        "A column that goes with a gap does not show why it arose, or that it is acceptable.",
    )


def _table(story: Story, findings: Sequence[Finding]) -> Table:
    rows: Rows = []
    for finding in findings:
        assert finding.explanation
        credit = Credit(finding.explanation)
        parts = (credit.gap, Figure(value=credit.not_comparable), credit.credited, credit.remaining)
        name = Cell(label(finding.group), story.voice.place(finding))
        rows.append(
            [
                name,
                story.voice.named(finding.metric, finding.class_),
                *(_size(story, finding, part) for part in parts),
                credit.top_column or "",
            ]
        )
    columns = [
        "Group",
        "Figure",
        "Whole gap",
        "Could not be compared",
        "Goes with the columns",
        "Remains",
        "Main column",
    ]
    return Table("", columns, rows, (0, 1, 6))


def _proxies(story: Story) -> Iterator[Block]:
    pairs = [
        own[0] for own in grouped(story.result.proxies or (), lambda proxy: (proxy.column, *proxy.group))
    ]
    if strong := [
        f"{column_name(one.column)} for {grouping_name(one.group)}"
        for one in pairs
        if one.strength >= STRONG_PROXY
    ]:
        yield Paragraph(
            f"{series(strong)}. A decision that leans on such a column can treat groups differently without "
            "naming them.",
            "Stands in for a group",
        )
    rows: Rows = [
        [one.column, full_label(one.group), figures.decimal(one.strength, 2, (STRONG_PROXY,))]
        for one in pairs
    ]
    remark = (
        f"From 0 (not at all) to 1 (perfectly). From {STRONG_PROXY:g}, a column is said to stand in for the "
        "group."
    )
    yield Folded(
        "How well each column tells who is in a group",
        [Table("", ["Column", "Group", "Strength"], rows, (0, 1), remark)],
    )
