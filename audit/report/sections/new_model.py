"""Each group under the current model and under the new one."""

from collections.abc import Iterator

from audit.catalog.metrics import Metric
from audit.report.blocks import (
    Block,
    Cell,
    Paragraph,
    Rows,
    Table,
)
from audit.result.index import key
from audit.result.records import (
    Group,
)
from audit.words import figures, reasons
from audit.words.names import (
    capital,
    label,
    some,
)
from audit.words.story import Story
from audit.words.voice import main_metrics

TITLE = "The new model against the current one"


def blocks(story: Story) -> Iterator[Block]:
    if not story.result.champion:
        return
    voice, old = story.voice, {key(group.group): group for group in story.result.champion}
    changed = [finding for finding in story.ordered if finding.measure == "change" and finding.group]
    for way, lead in ((-1, "Who loses"), (1, "Who gains")):
        moved = [
            f"{voice.within(f)}, in {voice.named(f.metric, f.class_)}"
            for f in changed
            if reasons.change_of(story, f) == way
        ]
        if changed:
            yield Paragraph(
                f"{capital(some(moved, 4))}." if moved else "No group that is shown, beyond noise.", lead
            )
    groups = [group for group in story.result.groups if len(group.group) < 2 and key(group.group) in old]
    if not groups:
        return
    metrics = main_metrics(story.config, groups[0].metrics.keys() & old[key(groups[0].group)].metrics.keys())[
        :6
    ]

    def cell(group: Group, metric: Metric) -> Cell:
        before = figures.with_unit(old[key(group.group)].value_of(metric.name), metric)
        return Cell(figures.with_unit(group.value_of(metric.name), metric), f"was {before}")

    rows: Rows = [[label(group.group), *(cell(group, metric) for metric in metrics)] for group in groups]
    yield Table("", ["Group", *(capital(metric.title) for metric in metrics)], rows, style="metrics")
