"""The breaches that someone has accepted, and until when."""

from collections import Counter
from collections.abc import Iterator

from audit.report.blocks import Block, Cell, Rows, Table
from audit.words import messages
from audit.words.figures import plural
from audit.words.story import Story

TITLE = "Waivers"


def blocks(story: Story) -> Iterator[Block]:
    used, rows = Counter(finding.waiver for finding in story.result.findings), Rows()
    for place, waiver in enumerate(story.config.waivers):
        effect = f"covers {plural(used[place], 'check')}"
        if waiver.expires < story.result.created.date() and not used[place]:
            effect = "expired"
        rows.append(
            [
                Cell(waiver.rule, messages.waiver_scope(waiver)),
                waiver.reason,
                waiver.approved_by,
                Cell(str(waiver.expires), effect),
            ]
        )
    if rows:
        yield Table("", ["Rule", "Reason", "Approved by", "Last valid day"], rows, range(4), on_paper=None)
