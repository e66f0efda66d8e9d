"""How to read an audit whose rows come in clusters."""

from collections.abc import Iterator, Sequence

from audit import words
from audit.report.blocks import Block, Paragraph
from audit.report.features.common import sentences
from audit.report.views.parts import Part
from audit.words import Story, figures, sureness


def blocks(story: Story, _parts: Sequence[Part]) -> Iterator[Block]:
    if not (column := story.config.data.cluster) or not story.result.data.rows_used:
        return
    voice, data = story.voice, story.result.data
    bare = [f for f in story.ordered if f.breach is not None and not sureness.has_interval(f)]
    names = list(dict.fromkeys(voice.named(finding.metric) for finding in bare))
    yield Paragraph(
        sentences(
            data.clusters
            and f"The {voice.count(data.rows_used)} come in {figures.plural(data.clusters, 'cluster')}, "
            f"one for each {column}.",
            f"{words.capital(voice.noun)} with the same {column} tend to be alike, so they tell less than "
            "as many unrelated ones would. The intervals allow for that, and the figures stay as they are.",
            f"Every count in this report is of {voice.noun}: a group with many of them can still have a "
            "wide interval, if they come from few clusters.",
            bare
            and f"There is no interval for {figures.plural(len(bare), 'check')} of {words.series(names, 4)}, "
            f"so nothing says how sure {'it is' if len(bare) == 1 else 'they are'}.",
        )
    )
