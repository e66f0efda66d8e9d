"""Which site, job or other segment a gap lies in."""

from collections.abc import Iterator
from dataclasses import replace

from audit.report import drawing
from audit.report.blocks import Block
from audit.result.index import grouped, key, limit_of
from audit.result.ranking import is_trouble
from audit.words.figures import plural
from audit.words.names import segment_label, sentences
from audit.words.story import Story

TITLE = "Where the gap lies"
_CHARTS, _ROWS = 2, 12


def blocks(story: Story) -> Iterator[Block]:
    for own in grouped(story.worse_off, lambda finding: (limit_of(finding), key(finding.group)))[:_CHARTS]:
        first = own[0]
        family = [f for f in story.index.in_every_scope(first) if f.segment and f.stage == first.stage]
        outside = [finding for finding in family if is_trouble(finding)]
        if not outside:
            continue
        whole = [f for f in story.index.in_every_scope(first) if not f.segment and f.stage == first.stage]
        shown = sorted(family, key=lambda finding: (not is_trouble(finding), -finding.excess))[:_ROWS]
        rows = [("All together", finding) for finding in whole] + [
            (segment_label(f.segment or {}), f) for f in shown
        ]
        at = f" at the step {first.stage}" if first.stage else ""
        title = (
            f"For {story.voice.people(first.group)}, the {story.voice.named(first.metric, first.class_)}{at} "
            f"is outside the limit in {len(outside):,} of "
            f"{plural(len(story.result.segments or ()), 'segment')}"
        )
        chart = drawing.side_by_side(story, title, "Segment", rows)
        cut = f"The {_ROWS} worst are shown." if len(family) > _ROWS else ""
        yield replace(chart, remark=sentences(chart.remark, cut))
