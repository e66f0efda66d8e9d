"""Who is in the data: an account of every row, then each group's share, labels and accuracy."""

from collections.abc import Iterator, Sequence
from math import inf

from audit import words
from audit.catalog.metrics import METRICS
from audit.common.text import fold
from audit.report.blocks import (
    CHART_ROWS,
    Bar,
    Bars,
    Block,
    Cell,
    Paragraph,
    Rows,
    Section,
    Table,
    axis_label,
    figure_cell,
)
from audit.report.charts.bars import Mark, Track
from audit.report.charts.scale import Scale
from audit.report.views.parts import Part
from audit.result import Result
from audit.result.records import Figure, Group
from audit.words import Story, figures
from audit.words.figures import plural

MOST_MISSING = 2  # reasons for `incomplete` that page one has room for


def sections(story: Story, parts: Sequence[Part]) -> Iterator[Section]:
    result = story.result
    blocks: list[Block] = [Paragraph(f"{result.config.data.description or ''} {_account(result)}".strip())]
    if len(result.incomplete) > MOST_MISSING:
        blocks += [Paragraph(reason, "Incomplete") for reason in result.incomplete[1:]]
    for part in parts:
        if len(part.attributes) == 1 and part.groups and result.data.rows_used:
            blocks += [_chart(story, part), *_classes(result, part)]
    yield Section("people", "Who is in the data", blocks)


def _account(result: Result) -> str:
    data, whole, options = result.data, result.overall, result.config.data
    scope = words.dates(data) + (f" that meet the condition {options.where}" if options.where else "")
    has = "has counts that add up to" if options.count else "has"
    sentences = [f"The data {has} {plural(data.rows or data.rows_used, 'row')}{scope}."]
    if data.rows is None:
        sentences.append("A few more could not be used.")
    if data.excluded:
        sentences.append(f"Used: {data.rows_used:,}. Left out: {words.exclusions(data.excluded)}.")
    elif data.rows and data.rows == data.rows_used:
        sentences.append("All were used.")
    if data.partial:
        sentences.append(f"Left out of some figures: {words.exclusions(data.partial)}.")
    if result.config.label and whole and whole.n:
        sentences.append(
            "All have a label." if whole.labelled == data.rows else f"With a label: {whole.labelled:,}."
        )
    if options.weight:
        sentences.append(f"Figures are weighted by {options.weight}; counts are of rows.")
    if options.test_data:
        sentences.append(
            f"This is test data. Why: {options.test_data.reason} How it was made: {options.test_data.method}"
        )
    return " ".join(sentences)


def _chart(story: Story, part: Part) -> Bars:
    (groups, remark), voice = part.some(CHART_ROWS), story.voice
    population = story.config.population(part.attributes)
    shares = all(group.value_of("share") is not None for group in groups)  # a public edition may lack them
    ticks = [population.get(fold(words.group_name(group.group))) if shares else None for group in groups]
    columns: dict[str, list[str]] = (
        {"Share": [figures.percent(g.value_of("share")) for g in groups]} if shares else {}
    )
    columns["Count"] = [f"{group.n:,}" for group in groups]
    caption = []
    if any(story.config.options_of(name).probabilities for name in part.attributes):
        caption.append("The counts are sums of probabilities, and so estimates.")
    if any(ticks):
        columns["Population"] = [figures.percent(tick) for tick in ticks]
        caption.append("Upright marks: each group's share of the population.")
    if "prevalence" in groups[0].metrics:
        columns["Label yes"] = [figures.percent(g.value_of("prevalence")) for g in groups]
        caption.append(f"Label yes: the share {voice.labelled(True).among}.")
    if "mean_label" in groups[0].metrics:
        columns["Mean label"] = [figures.amount(g.value_of("mean_label")) for g in groups]
    if "accuracy" in groups[0].metrics:
        columns["Accuracy"] = [figures.percent(g.value_of("accuracy")) for g in groups]
        columns["Guessing"] = [figures.percent(group.baseline_accuracy) for group in groups]
        caption.append("Guessing: the accuracy of always naming the group's commonest label.")
    sizes = [group.value_of("share") if shares else group.n for group in groups]
    rows = [
        Bar(
            words.label(group.group),
            Mark(sizes[at], tick=ticks[at]),
            [Cell(cells[at]) for cells in columns.values()],
        )
        for at, group in enumerate(groups)
    ]
    named = [group for group in part.groups if None not in group.group.values()] or part.groups
    largest, smallest = (pick(named, key=lambda group: group.n) for pick in (max, min))
    shown = " shown" if story.result.hidden else ""
    known = " known" if len(named) < len(part.groups) else ""
    title = f"By {part.name}, each{known} group{shown} has {voice.count(largest.n)}"
    if largest.n != smallest.n:
        title = (
            f"By {part.name}, the largest group{shown} is {words.label(largest.group)} and the smallest is "
            f"{words.label(smallest.group)}"
        )
    scale = Scale.around(
        [0, *sizes, *ticks], axis_label(METRICS["share" if shares else "mae"]), bounds=(0, inf)
    )
    return Bars(title, " ".join(caption), [words.capital(part.name), *columns], rows, Track(scale), remark)


def _classes(result: Result, part: Part) -> Iterator[Table]:
    """Prevalence of each class, for a multiclass task."""
    classes, (groups, remark) = list(part.groups[0].classes or ()), part.some(6)
    if classes and result.config.label:

        def prevalence(group: Group, class_: str) -> Figure | None:
            return group.classes[class_].metrics.get("prevalence") if group.classes else None

        groups = [*groups, *filter(None, [result.overall])]
        rows: Rows = [
            [name, *(figure_cell(prevalence(g, name), METRICS["prevalence"]) for g in groups)]
            for name in classes
        ]
        columns = ["Class", *(words.label(group.group) for group in groups)]
        yield Table(f"The share of each class, by {part.name}", columns, rows, remark=remark)
