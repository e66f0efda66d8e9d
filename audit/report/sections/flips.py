"""The pairs whose decision changes with the swap, in each direction."""

from collections.abc import Iterator

from audit.catalog.metrics import METRICS
from audit.report import drawing
from audit.report.blocks import Bar, Bars, Block, Cell
from audit.report.charts.bars import Mark
from audit.words import figures
from audit.words.names import label
from audit.words.story import Story

TITLE = "Which way decisions flip"
_VARIANTS = 10


def blocks(story: Story) -> Iterator[Block]:
    groups = [group for group in story.result.groups if group.flips]
    groups.sort(key=lambda group: -(group.value_of("flip_rate") or 0))
    rows = []
    for group in groups[:_VARIANTS]:
        assert group.flips
        for name, way in (("from yes to no", group.flips.to_no), ("from no to yes", group.flips.to_yes)):
            cells = [figures.percent(way.value), f"{group.flips.count(way):,} of {group.flips.pairs:,}"]
            rows.append(Bar(Cell(f"{label(group.group)}, {name}"), Mark(way.value, way.low, way.high), cells))
    if rows:
        (options,) = story.config.attributes.values()
        yield Bars(
            f"In place of {options.reference}",
            ["Variant", "Share", "Pairs"],
            rows,
            drawing.track_for(METRICS["flip_rate"], (row.mark for row in rows)),
            f"A yes is for {story.voice.noun} {story.voice.clause(story.voice.predicted(True))}. A model "
            "that "
            "answers at random flips too. A second run of the reference, as a variant, shows how often.",
        )
