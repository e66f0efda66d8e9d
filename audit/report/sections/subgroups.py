"""The subgroups that a search found to be worse off."""

from collections.abc import Iterator

from audit.report.blocks import Block, Paragraph, Rows, Table
from audit.words import figures
from audit.words.names import (
    capital,
    series,
    where,
)
from audit.words.story import Story

TITLE = "Subgroups found by searching"


def blocks(story: Story) -> Iterator[Block]:
    scan, found, voice = story.config.scan, story.result.subgroups, story.voice
    if not scan or (found is None and story.result.suppression):
        return
    searched = (
        f"Combinations of {series(story.config.scanned, 8)} were searched for a worse "
        f"{voice.named(scan.metric, scan.class_)}."
    )
    if not found:
        yield Paragraph(f"{searched} Nothing beyond noise was found, though a small gap can be missed.")
        return
    yield Paragraph(f"{searched} These are leads, and do not count toward the verdict.")
    rows: Rows = [
        [
            capital(where(one.group)),
            figures.percent(one.value),
            figures.percent(one.rest_value),
            f"{one.cases.count:,} of {one.cases.total:,}",
        ]
        for one in found
    ]
    what, among = voice.heading(scan.metric, scan.class_)
    remark = "A gap that a search finds tends to look larger than it is."
    yield Table(
        f"{what}, {among}" if among else what,
        ["Subgroup", "This group", "Everyone else", capital(voice.noun)],
        rows,
        remark=remark,
    )
