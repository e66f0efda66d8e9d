"""The sections that only some audits have. Each module's `blocks` yields nothing for the others."""

from collections.abc import Callable, Iterator, Sequence

from audit.report.blocks import Block, Section
from audit.report.features import (
    alternatives,
    champion,
    clusters,
    controls,
    explanation,
    history,
    outcomes,
    probabilities,
    recent,
    segments,
    stages,
    unknowns,
)
from audit.report.views.parts import Part
from audit.words import Story

Builder = Callable[[Story, Sequence[Part]], Iterator[Block]]

_KINDS: list[tuple[str, str, Builder]] = [
    ("segments", "Segment by segment", segments.blocks),
    ("stages", "Step by step", stages.blocks),
    ("champion", "Before and after", champion.blocks),
    ("probabilities", "Estimated groups", probabilities.blocks),
    ("unknowns", "Unknown groups", unknowns.blocks),
    ("clusters", "Clusters", clusters.blocks),
    ("outcomes", "Numeric outcomes", outcomes.blocks),
    ("controls", "Like for like", controls.blocks),
    ("explanation", "What accounts for the gap", explanation.blocks),
    ("alternatives", "Alternatives", alternatives.blocks),
    ("recent", "Gaps that opened late", recent.blocks),
    ("history", "Earlier runs", history.blocks),
]
LEADING = "segments", "stages"  # the anchors of those that show where the trouble is


def sections(story: Story, parts: Sequence[Part]) -> list[Section]:
    every = (Section(anchor, title, list(build(story, parts))) for anchor, title, build in _KINDS)
    return [section for section in every if section.blocks]
