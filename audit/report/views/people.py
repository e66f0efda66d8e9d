"""Who is in the data: an account of every row, then share, prevalence and accuracy per group."""

from collections.abc import Iterator, Sequence

from audit import figures, wording
from audit.catalog import METRICS
from audit.figures import plural
from audit.records import Figure, Group
from audit.report.charts.dots import Dot, DotChart, Plot, Row, Words
from audit.report.charts.scale import Scale
from audit.report.views.blocks import (
    CHART_ROWS,
    Block,
    Chart,
    Paragraph,
    Part,
    Rows,
    Section,
    Table,
    axis_label,
    confidence,
    figure_cell,
)
from audit.report.views.overview import READING
from audit.result import Result
from audit.text import fold

_BENCHMARKS = {"share": "Population", "accuracy": "Guessing"}


def section(result: Result, parts: Sequence[Part]) -> Section:
    blocks: list[Block] = [Paragraph(f"{result.config.data.description or ''} {_account(result)}".strip())]
    blocks += [Paragraph(note.message, "Note") for note in result.notes if note.code not in READING]
    for part in parts:
        if len(part.attributes) == 1 and part.groups:
            blocks += [_chart(result, part), *_classes(result, part)]
    return Section("people", "Who is in the data", blocks)


def _account(result: Result) -> str:
    data, whole, options = result.data, result.groups[0], result.config.data
    scope = wording.dates(data) + (f" that meet the condition {options.where}" if options.where else "")
    sentences = [
        f"The data {'has counts that add up to' if options.count else 'has'} "
        f"{plural(data.rows, 'row')}{scope}."
    ]
    if data.excluded:
        sentences.append(f"Used: {data.rows_used:,}. Left out: {wording.exclusions(data.excluded)}.")
    elif data.rows:
        sentences.append("All were used.")
    if result.config.label and whole.n:
        sentences.append(
            "All have a label." if whole.labelled == data.rows else f"With a label: {whole.labelled:,}."
        )
    if options.weight:
        sentences.append(f"Figures are weighted by {options.weight}; counts are of rows.")
    return " ".join(sentences)


def _chart(result: Result, part: Part) -> Chart:
    groups, remark = part.some(CHART_ROWS)
    groups = [*groups, result.groups[0]]
    names = [
        name for name in ("share", "prevalence", "accuracy", "mean_label") if name in result.groups[0].metrics
    ]
    population = result.config.population(part.attributes)
    columns: list[Plot | Words] = []
    cells: list[list[Dot | str]] = [[] for _ in groups]
    for name in names:
        metric, own = METRICS[name], [group.metrics[name] for group in groups]
        ticks = [_benchmark(group, name, population) for group in groups]
        if name == "share":
            dots = [
                Dot(f.value if g.group else None, style="bar", tick=t)
                for f, t, g in zip(own, ticks, groups, strict=True)
            ]
        else:
            dots = [
                Dot(f.value, f.low, f.high, tick=tick, remark=figures.UNDEFINED)
                for f, tick in zip(own, ticks, strict=True)
            ]
        reach = [end for dot in dots for end in (dot.value, dot.low, dot.high, dot.tick)] + [0] * (
            name in ("share", "prevalence")
        )
        columns += [
            Words(metric.title, leads=True),
            Plot("", Scale.around(reach, axis_label(metric), bounds=metric.bounds)),
        ]
        for row, dot, figure in zip(cells, dots, own, strict=True):
            row += [figures.figure(figure.value, metric), dot]
        if any(tick is not None for tick in ticks):
            columns.append(Words(_BENCHMARKS[name]))
            for row, tick in zip(cells, ticks, strict=True):
                row.append("" if tick is None else figures.percent(tick))
    rows = [
        Row(wording.group_name(group.group), group.n, row) for group, row in zip(groups, cells, strict=True)
    ]
    largest = max(part.groups, key=lambda group: group.n)
    alt = (
        f"{', '.join(METRICS[name].title for name in names)} for each group of {part.name}. "
        "The largest group is "
        f"{wording.group_name(largest.group)}, with {figures.percent(largest.metrics['share'].value)} of "
        "the rows."
    )
    caption = [f"Lines are {confidence(result)} intervals."] * (len(names) > 1)
    caption += ["The upright mark on a share is the group's part of the population."] * bool(population)
    caption += [
        "The upright mark beside accuracy is that of always guessing the group's commonest label."
    ] * ("accuracy" in names)
    return Chart(f"By {part.name}", " ".join(caption), DotChart(alt, columns, rows), remark)


def _benchmark(group: Group, metric: str, population: dict[str, float]) -> float | None:
    if metric == "share":
        return next((population.get(fold(name)) for name in group.group.values() if name), None)
    return group.baseline_accuracy if metric == "accuracy" else None


def _classes(result: Result, part: Part) -> Iterator[Table]:
    """Prevalence of each class, for a multiclass task."""
    classes, (groups, remark) = list(result.groups[0].classes or ()), part.some(6)
    if classes and result.config.label:

        def prevalence(group: Group, class_: str) -> Figure | None:
            return group.classes[class_].metrics["prevalence"] if group.classes else None

        groups = [*groups, result.groups[0]]
        rows: Rows = [
            [name, *(figure_cell(prevalence(g, name), METRICS["prevalence"]) for g in groups)]
            for name in classes
        ]
        columns = ["Class", *(wording.group_name(group.group) for group in groups)]
        yield Table(f"Prevalence of each class by {part.name}", columns, rows, remark=remark)
