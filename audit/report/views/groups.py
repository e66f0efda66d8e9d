"""The section of an attribute or an intersection."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from audit import figures, wording
from audit.catalog import METRICS, Metric
from audit.records import Finding, Group
from audit.report.charts.dots import Dot, DotChart, Plot, Row, Words
from audit.report.charts.scale import Scale
from audit.report.views import matrices, overview, rules
from audit.report.views.blocks import (
    CHART_ROWS,
    Block,
    Cell,
    Chart,
    Part,
    Rows,
    Section,
    Table,
    axis_label,
    confidence,
    figure_cell,
    in_even_runs,
    key,
)
from audit.result import Result

_METRICS_ABREAST = 7
_HEAT_ROWS, _HEAT_COLUMNS = 20, 7


def sections(result: Result, parts: Sequence[Part]) -> Iterator[Section]:
    subgroups = {parent.id: children for parent, children in overview.families(result.findings)}
    for part in parts:
        blocks = list(rules.blocks(result, part, subgroups))
        if part.attributes and part.groups:
            for more in (_errors, matrices.blocks, _tables, _class_table):
                blocks += more(result, part)
            blocks += _heat_map(result, part, parts)
        if blocks:
            yield Section(
                part.anchor, f"Results by {part.name}" if part.attributes else "Results for everyone", blocks
            )


def _flags(findings: Sequence[Finding]) -> dict[tuple[object, str, str | None], str]:
    """The worst verdict of concern on each group's metric."""
    return {(key(f.group), f.metric, f.class_): f.verdict for f in reversed(wording.concerns(findings))}


def _tables(result: Result, part: Part) -> Iterator[Block]:
    metrics, flags = wording.main_metrics(result.config, result.groups[0]), _flags(part.findings)
    groups = [result.groups[0], *part.groups]
    for chosen in in_even_runs(metrics, _METRICS_ABREAST):
        rows: Rows = [
            [
                wording.group_name(g.group),
                f"{g.n:,}",
                *(
                    figure_cell(g.metrics.get(m.name), m, flags.get((key(g.group), m.name, None), ""))
                    for m in chosen
                ),
            ]
            for g in groups
        ]
        undefined = [
            m for m in chosen if any(m.name in g.metrics and g.metrics[m.name].value is None for g in groups)
        ]
        remark = f"Under each figure is its {confidence(result)} interval."
        remark += "".join(f" {metric.title} is n/a: {metric.undefined}." for metric in undefined)
        order = [0, *(index + 1 for index in part.worst_first)]
        yield Table(
            "Main metrics",
            ["Group", "Rows", *(m.title for m in chosen)],
            rows,
            style="metrics",
            worst_first=order,
            remark=remark,
        )


def _class_table(result: Result, part: Part) -> Iterator[Block]:
    per_class = result.config.metrics(per_class=True)
    named = result.config.report.metrics or (
        *(rule.metric for rule in result.config.rules),
        "selection_rate",
        "recall",
        "precision",
        "f1",
    )
    metrics = [METRICS[name] for name in dict.fromkeys(named) if METRICS[name] in per_class][
        : _METRICS_ABREAST - 1
    ]
    flags = _flags(part.findings)
    entries = [(g, name, one) for g in part.groups for name, one in (g.classes or {}).items()]
    rows: Rows = [
        [
            wording.group_name(g.group),
            name,
            *(
                figure_cell(one.metrics[m.name], m, flags.get((key(g.group), m.name, name), ""))
                for m in metrics
            ),
        ]
        for g, name, one in entries
    ]
    if rows and metrics and len(part.attributes) == 1:
        flagged = [any(isinstance(cell, Cell) and cell.verdict for cell in row) for row in rows]
        merit = [(one.metrics.get("f1") or one.metrics[metrics[0].name]).value or 0 for _, _, one in entries]
        order = sorted(range(len(rows)), key=lambda at: (not flagged[at], merit[at]))
        yield Table(
            "Each class against the rest",
            ["Group", "Class", *(m.title for m in metrics)],
            rows,
            2,
            worst_first=order,
        )


def _errors(result: Result, part: Part) -> Iterator[Block]:
    """For a regression: how large the errors are, and which way they lean."""
    if "mae" not in result.groups[0].metrics:
        return
    groups, remark = part.some(CHART_ROWS)
    groups = [*groups, result.groups[0]]
    metrics = [METRICS["mae"], METRICS["mean_error"]]
    columns: list[Plot | Words] = []
    for metric in metrics:
        own = [group.metrics[metric.name] for group in groups]
        reach = [0, *(end for figure in own for end in (figure.value, figure.low, figure.high))]
        columns += [
            Words(metric.title, leads=True),
            Plot(
                "",
                Scale.around(reach, axis_label(metric), bounds=metric.bounds),
                line=0 if metric.signed else None,
            ),
        ]

    def cells(group: Group, metric: Metric) -> list[Dot | str]:
        figure = group.metrics[metric.name]
        return [
            figures.figure(figure.value, metric),
            Dot(figure.value, figure.low, figure.high, remark=metric.undefined),
        ]

    rows = [
        Row(wording.group_name(g.group), g.n, [cell for metric in metrics for cell in cells(g, metric)])
        for g in groups
    ]
    worst = max(part.groups, key=lambda group: group.metrics["mae"].value or 0)
    alt = (
        f"Errors by {part.name}. The mean absolute error is largest {wording.where(worst.group)}: "
        f"{figures.amount(worst.metrics['mae'].value)}."
    )
    caption = (
        f"A mean error above 0 says that predictions run high. Lines are {confidence(result)} intervals."
    )
    yield Chart("Errors", caption, DotChart(alt, columns, rows), remark)


def _heat_map(result: Result, part: Part, parts: Sequence[Part]) -> Iterator[Block]:
    if len(part.attributes) != 2:
        return
    whole = result.groups[0].metrics
    names = [f.metric for f in wording.by_importance(part.findings)] + [
        m.name for m in wording.main_metrics(result.config, result.groups[0])
    ]
    metric = METRICS[next(name for name in (*names, "prevalence", "share") if name in whole)]

    def values(attribute: str) -> list[str]:
        """Empty bins keep their place."""
        own = next(other for other in parts if other.attributes == (attribute,))
        return result.config.options_of(attribute).bin_names or [
            name for g in own.groups if (name := g.group[attribute])
        ]

    across, down = sorted(part.attributes, key=lambda attribute: len(values(attribute)))
    worst_first = [part.groups[index].group for index in part.worst_first]

    def some(attribute: str, most: int) -> list[str]:
        every = values(attribute)
        return (
            every
            if len(every) <= most
            else list(dict.fromkeys(name for g in worst_first if (name := g[attribute])))[:most]
        )

    columns, heads = some(across, _HEAT_COLUMNS), some(down, _HEAT_ROWS)
    groups, flags = {key(group.group): group for group in part.groups}, _flags(part.findings)
    # Small groups swing widely, and would take up the whole range of shades.
    solid = {
        at: v
        for at, g in groups.items()
        if g.n >= result.config.min_group_size and (v := g.metrics[metric.name].value) is not None
    }
    low, high = min(solid.values(), default=0), max(solid.values(), default=0)

    def cell(head: str, column: str) -> Cell:
        if not (group := groups.get(at := key({down: head, across: column}))):
            return Cell("", "no rows")
        text = Cell(
            figures.figure(group.metrics[metric.name].value, metric),
            figures.plural(group.n, "row"),
            flags.get((at, metric.name, None), ""),
        )
        return replace(text, shade=0.1 + 0.9 * (solid[at] - low) / (high - low or 1)) if at in solid else text

    floor = result.config.min_group_size
    remark = "Darker is higher." + f" Groups of fewer than {floor:,} rows are not shaded." * (floor > 1)
    if (len(columns), len(heads)) != (len(values(across)), len(values(down))):
        remark += (
            f" {len(heads)} × {len(columns)} of {len(values(down)):,} × {len(values(across)):,} groups are "
            "shown, worst first. audit.json has them all."
        )
    rows: Rows = [[head, *(cell(head, column) for column in columns)] for head in heads]
    yield Table(f"{metric.title} by {down} and {across}", [down, *columns], rows, style="heat", remark=remark)
