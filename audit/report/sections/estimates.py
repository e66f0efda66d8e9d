"""Groups that are given as probabilities: how much those tell, and both estimates of each figure."""

from collections.abc import Iterator

from audit.report import drawing
from audit.report.blocks import Block, Cell, Paragraph, Rows, Table
from audit.words import figures, messages, numbers
from audit.words.names import (
    label,
    series,
)
from audit.words.story import Story

TITLE = "Estimated groups"


def blocks(story: Story) -> Iterator[Block]:
    voice = story.voice
    if not (memberships := story.result.memberships):
        return
    strengths = series([f"{one.group} {figures.decimal(one.strength, 2, (1,))}" for one in memberships], 12)
    yield Paragraph(
        "The main (linear) estimate is right if what the probabilities come from, such as surname and place, "
        "bears on the outcome only through the group. The second (weighted) is right if the group bears on "
        "it only through them. A finding is clear only if it is so under both. Strengths, where 1 is "
        f"certainty: {strengths}."
    )
    rows: Rows = [
        [
            Cell(label(f.group), voice.place(f)),
            messages.check(f, voice),
            drawing.value_cell(story, f),
            numbers.compared(voice, f, f.weighted.value, unit=False),
        ]
        for f in story.ordered
        if f.weighted and f.breach is not None and not numbers.is_excluded(voice, f)
    ]
    if rows:
        yield Table("", ["Group", "Check", "Main", "Second"], rows, (0, 1), on_paper=8)
