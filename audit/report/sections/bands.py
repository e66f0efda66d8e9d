"""Where each group stands in the bands of an amount."""

from collections.abc import Iterator
from functools import partial

from audit.catalog.metrics import METRICS
from audit.common.text import fold
from audit.report.blocks import Bar, Bars, Block, Folded
from audit.report.charts.bars import Mark, Track
from audit.report.charts.scale import Scale
from audit.result import pay
from audit.result.records import Group
from audit.words import figures
from audit.words.story import Story

TITLE = "From the lowest to the highest"
_PRINTED, _FOLDED = 2, 30


def blocks(story: Story) -> Iterator[Block]:
    every = charts(story)
    yield from every[:_PRINTED]
    if len(every) > _PRINTED:
        yield Folded("The other groups", every[_PRINTED:])


def charts(story: Story) -> list[Bars]:
    """Those who are worse off come first. A reference's shares are what the others leave."""
    worse_off = [finding.group for finding in story.worse_off]
    groups = [group for group in story.result.groups if _is_charted(story, group)]
    groups.sort(key=lambda group: group.group not in worse_off)
    return [_chart(story, group, name) for group in groups[:_FOLDED] for name in group.bands or ()]


def _is_charted(story: Story, group: Group) -> bool:
    names = tuple(fold(name or "") for name in group.group.values())
    return len(names) == 1 and all(names) and names != story.config.reference(tuple(group.group))


def band_names(bands: int) -> list[str]:
    if bands == 4:
        return ["Lowest quarter", "Lower middle", "Upper middle", "Highest quarter"]
    return ["Lowest band", *(f"Band {place}" for place in range(2, bands)), "Highest band"]


def _chart(story: Story, group: Group, outcome: str) -> Bars:
    shares, overall = (group.bands or {})[outcome], pay.share_of_all(story.index, group, outcome)
    rows = [
        Bar(name, Mark(share.value, share.low, share.high, tick=overall), [figures.percent(share.value)])
        for name, share in zip(band_names(len(shares)), shares, strict=True)
    ]
    return Bars(
        f"Share of {story.voice.people(group.group)}, by {story.voice.metric(outcome).title}",
        ["Band", "Share"],
        rows[::-1],
        Track(Scale(0, 1, partial(figures.tick, metric=METRICS["share"]))),
        f"The upright mark is their share of everyone, {figures.percent(overall)}.",
    )
