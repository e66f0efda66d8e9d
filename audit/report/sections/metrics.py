"""Each group's metrics, with their intervals."""

from collections.abc import Iterator, Sequence

from audit.report import drawing
from audit.report.blocks import (
    Block,
    Folded,
    Paragraph,
    Rows,
    Table,
    in_even_runs,
)
from audit.result.index import figure_of
from audit.result.names import grouping_name
from audit.result.records import (
    Group,
)
from audit.words import figures
from audit.words.names import (
    capital,
    label,
)
from audit.words.story import Story
from audit.words.voice import main_metrics

TITLE = "Metrics"
_ABREAST = 7


def blocks(story: Story) -> Iterator[Block]:
    result = story.result
    if not (result.groups and result.data.rows_used):
        return
    whole = [result.overall] if result.overall else []
    by_grouping = {
        attributes: drawing.in_order(story.index.groups_by(attributes))
        for attributes in story.config.groupings
    }
    groups = [
        *whole,
        *(group for attributes, own in by_grouping.items() if len(attributes) == 1 for group in own),
    ]
    for metrics in in_even_runs(main_metrics(story.config, result.groups[0].metrics), _ABREAST):
        rows: Rows = [
            [label(g.group), *(drawing.figure_cell(g.metrics.get(m.name), m) for m in metrics)]
            for g in groups
        ]
        style = "metrics" if len(metrics) > 2 else "narrow"
        yield Table("", ["Group", *(capital(metric.title) for metric in metrics)], rows, style=style)
    yield Paragraph(f"Small figures are {story.config.confidence * 100:g}% intervals.", style="remark")
    for attributes, own in by_grouping.items():
        runs = in_even_runs([*whole, *own][:60], 5)
        tables = [
            _every_metric(story, run, class_)
            for class_ in (None, *list(result.groups[0].classes or ())[:10])
            for run in runs
        ]
        yield Folded(f"Every metric, by {grouping_name(attributes)}", tables)


def _every_metric(story: Story, groups: Sequence[Group], class_: str | None) -> Table:
    own = (groups[0].classes or {})[class_] if class_ else groups[0]
    metrics = map(story.voice.metric, own.metrics)
    rows: Rows = [
        [capital(m.title), *(drawing.figure_cell(figure_of(g, m.name, class_), m) for g in groups)]
        for m in metrics
    ]
    if not class_:
        rows.insert(0, [capital(story.voice.noun), *(f"{group.n:,}" for group in groups)])
    if not class_ and groups[0].baseline_accuracy is not None:
        rows.append(
            ["Accuracy of a fixed guess", *(figures.percent(group.baseline_accuracy) for group in groups)]
        )
    for name in () if class_ else groups[0].capped or ():
        rows.append(
            [
                f"{story.voice.metric(name).title}: share beyond the cap",
                *(figures.percent((g.capped or {}).get(name)) for g in groups),
            ]
        )
    return Table(
        f"Class {class_}" if class_ else "",
        ["Metric", *(label(group.group) for group in groups)],
        rows,
        style="metrics",
    )
