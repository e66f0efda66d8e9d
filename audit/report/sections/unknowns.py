"""The results that rows of unknown group could reverse."""

from collections.abc import Iterator

from audit.report.blocks import Block, Cell, Paragraph, Table
from audit.result.records import (
    Finding,
)
from audit.words import numbers
from audit.words.figures import plural
from audit.words.names import label
from audit.words.story import Story

TITLE = "If the unknown groups were known"


def blocks(story: Story) -> Iterator[Block]:
    voice = story.voice
    bounded = [
        f
        for f in story.ordered
        if f.unknown_bounds and f.breach is not None and not numbers.is_excluded(voice, f)
    ]
    in_doubt = [finding for finding in bounded if finding.unknown_bounds and not finding.unknown_bounds.holds]
    if not in_doubt:
        return
    yield Paragraph(
        f"Some {voice.noun} have no recorded group. At the extremes, they could reverse {len(in_doubt):,} of "
        f"{plural(len(bounded), 'result')}."
    )
    in_doubt.sort(key=lambda finding: bool(finding.breach))  # a pass that may be false matters most
    columns = ["Group", "Figure", "As known", "Could be", "Result now"]
    yield Table("", columns, [_row(story, finding) for finding in in_doubt], (0, 1, 4), on_paper=6)


def _row(story: Story, finding: Finding) -> list[Cell | str]:
    voice, bounds = story.voice, finding.unknown_bounds
    assert bounds
    low, high = (numbers.compared(voice, finding, end, unit=False) for end in (bounds.lowest, bounds.highest))
    span = f"{low} or more" if bounds.highest is None else f"{low} to {high}"
    name = voice.named(finding.metric, finding.class_) + (" ratio" if finding.measure == "ratio" else "")
    return [
        Cell(label(finding.group), voice.place(finding)),
        name,
        numbers.value(voice, finding),
        span,
        "Outside" if finding.breach else "Within",
    ]
