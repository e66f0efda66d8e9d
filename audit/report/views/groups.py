"""The section of an attribute or an intersection."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import ceil

from audit import words
from audit.report.blocks import (
    CHART_ROWS,
    Bar,
    Bars,
    Block,
    Cell,
    Folded,
    Paragraph,
    Rows,
    Section,
    Table,
    axis_label,
    confidence,
    figure_cell,
    in_even_runs,
    key,
    marked,
)
from audit.report.charts.bars import Mark, Track
from audit.report.charts.scale import Scale
from audit.report.views import matrices, rules
from audit.report.views.parts import Part
from audit.result.records import Finding
from audit.words import Story, figures

_METRICS_ABREAST = 7
_HEAT_ROWS, _HEAT_COLUMNS = 20, 7


def sections(story: Story, parts: list[Part]) -> Iterator[Section]:
    for part in parts:
        blocks = list(rules.blocks(story, part))
        if part.attributes and part.groups:
            blocks += [*_errors(story, part), *_figures(story, part, parts)]
        own = set(part.attributes)
        if hidden := [words.label(group) for group in story.result.hidden or () if set(group) == own]:
            blocks.append(Paragraph(f"{words.series(hidden, 20)}.", "Withheld from this edition"))
        if blocks:
            title = f"Results by {part.name}" if part.attributes else "Results for everyone"
            yield Section(part.anchor, title, blocks)


def _figures(story: Story, part: Part, parts: list[Part]) -> Iterator[Block]:
    """The HTML has them all. On paper, the length follows what was found."""
    single, described = len(part.attributes) == 1, not story.result.findings
    found = bool(words.concerns(part.findings))
    leads = bool(story.lead and story.lead in part.findings and found)
    one_metric = len(words.main_metrics(story.config, part.groups[0])) == 1
    told = one_metric and (rules.has_news(story, part.findings) or story.config.report.impact_tables)
    for blocks, printed in (
        (_heat_map(story, part, parts), leads or described),
        (_tables(story, part), described or (single and not told)),
        (_class_table(story, part), found or described),
        (matrices.blocks(story, part), single and (leads or described)),
    ):
        yield from (block if printed else Folded(_name(block), block) for block in blocks)


def _name(block: Block) -> str:
    return block.caption if isinstance(block, Table) else "Right and wrong predictions"


def _flags(findings: Sequence[Finding]) -> dict[tuple[object, str, str | None], Finding]:
    """The worst finding of concern on each group's metric."""
    return {
        (key(f.group), f.metric, f.class_): f for f in reversed(words.concerns(findings)) if not f.control
    }


def _tables(story: Story, part: Part) -> Iterator[Block]:
    result = story.result
    whole = [result.overall] if result.overall else []
    groups, flags = [*whole, *part.groups], _flags(part.findings)
    for chosen in in_even_runs(words.main_metrics(result.config, groups[0]), _METRICS_ABREAST):
        rows: Rows = [
            [
                words.label(g.group),
                f"{g.n:,}",
                *(
                    figure_cell(g.metrics.get(m.name), m, flags.get((key(g.group), m.name, None)))
                    for m in chosen
                ),
            ]
            for g in groups
        ]
        remark = (
            f"Under each figure is its {confidence(result)} interval. The method section defines each metric."
        )
        for metric in chosen:
            if any(metric.name in g.metrics and g.metrics[metric.name].value is None for g in groups):
                clauses = story.voice.clauses(metric.name)
                why = (
                    f"no {story.voice.noun} {clauses.among}"
                    if clauses and clauses.among
                    else "no cases for it"
                )
                remark += f" {metric.title} is n/a where there are {why}."
            capped = [
                f"{words.label(g.group)} {figures.percent(g.capped[metric.name])}"
                for g in groups
                if g.capped and metric.name in g.capped
            ]
            remark += (
                f" {metric.title}, share of rows beyond the cap: {words.some(capped, 8)}." if capped else ""
            )
        order = [*range(len(whole)), *(index + len(whole) for index in part.worst_first)]
        columns = ["Group", words.capital(story.voice.noun), *(words.capital(m.title) for m in chosen)]
        style = "metrics" if len(chosen) > 2 else "narrow"
        yield Table("Main figures", columns, rows, style=style, worst_first=order, remark=remark, on_paper=30)


def _class_table(story: Story, part: Part) -> Iterator[Block]:
    config, flags = story.config, _flags(part.findings)
    per_class = config.metrics(per_class=True)
    named = config.report.metrics or (
        *(rule.metric for rule in config.rules),
        "selection_rate",
        "recall",
        "precision",
        "f1",
    )
    metrics = [m for m in map(config.metric, dict.fromkeys(named)) if m in per_class][: _METRICS_ABREAST - 1]
    entries = [(g, name, one) for g in part.groups for name, one in (g.classes or {}).items()]
    rows: Rows = [
        [
            words.label(g.group),
            name,
            *(
                figure_cell(one.metrics.get(m.name), m, flags.get((key(g.group), m.name, name)))
                for m in metrics
            ),
        ]
        for g, name, one in entries
    ]
    if rows and metrics and len(part.attributes) == 1:
        flagged = [any(isinstance(cell, Cell) and cell.tone for cell in row) for row in rows]
        merit = [(one.metrics["f1"].value if "f1" in one.metrics else 0) or 0 for _, _, one in entries]
        order = sorted(range(len(rows)), key=lambda at: (not flagged[at], merit[at]))
        columns = ["Group", "Class", *(m.title for m in metrics)]
        yield Table("Each class against the rest", columns, rows, 2, worst_first=order, on_paper=30)


def _errors(story: Story, part: Part) -> Iterator[Block]:
    """For a regression: which way the errors lean, unless a rule's chart already shows it."""
    groups, remark = part.some(CHART_ROWS)
    groups = [g for g in groups if "mean_error" in g.metrics and g.metrics["mean_error"].value is not None]
    if not groups or len(part.attributes) > 1 or any(f.metric == "mean_error" for f in part.findings):
        return
    lean, size = story.voice.metric("mean_error"), story.voice.metric("mae")
    own = [group.metrics["mean_error"] for group in groups]
    rows = [
        Bar(
            words.label(g.group),
            Mark(f.value, f.low, f.high),
            [figure_cell(f, lean), figure_cell(g.metrics.get("mae"), size)],
        )
        for g, f in zip(groups, own, strict=True)
    ]
    worst, group = max(
        ((f.value or 0, g) for f, g in zip(own, groups, strict=True)), key=lambda pair: abs(pair[0])
    )
    title = (
        f"The {story.config.words.value or 'prediction'} leans most for {words.label(group.group)}: "
        f"{figures.amount(abs(worst))} too {'high' if worst > 0 else 'low'} on average"
    )
    scale = Scale.around([0, *(end for f in own for end in (f.value, f.low, f.high))], axis_label(lean))
    caption = f"Above 0, predictions run high. Lines are {confidence(story.result)} intervals."
    yield Bars(
        title,
        caption,
        [words.capital(part.name), "Lean", "Size of error"],
        rows,
        Track(scale, line=0),
        remark,
    )


def _heat_map(story: Story, part: Part, parts: Sequence[Part]) -> Iterator[Block]:
    if len(part.attributes) != 2:
        return
    config, known = story.config, part.groups[0].metrics
    names = [f.metric for f in words.by_importance(part.findings)]
    names += [m.name for m in words.main_metrics(config, part.groups[0])]
    if not (name := next((name for name in (*names, "prevalence", "share") if name in known), None)):
        return
    metric, hidden = config.metric(name), set(map(key, story.result.hidden or ()))

    def values(attribute: str) -> list[str]:
        """Empty bins keep their place."""
        own = next(other for other in parts if other.attributes == (attribute,))
        seen = (g.group[attribute] for g in (*own.groups, *part.groups))
        return config.options_of(attribute).bin_names or list(dict.fromkeys(filter(None, seen)))

    across, down = sorted(part.attributes, key=lambda attribute: len(values(attribute)))
    worst_first = [part.groups[index].group for index in part.worst_first]

    def some(attribute: str, most: int) -> list[str]:
        if len(every := values(attribute)) <= most:
            return every
        return list(dict.fromkeys(name for g in worst_first if (name := g[attribute])))[:most]

    columns, heads = some(across, _HEAT_COLUMNS), some(down, _HEAT_ROWS)
    groups, flags = {key(group.group): group for group in part.groups}, _flags(part.findings)
    figure = {at: g.value_of(metric.name) for at, g in groups.items()}
    # Small groups swing widely, and would take up the whole range of shades.
    floor = max(config.min_group_size, ceil((config.min_group_share or 0) * story.result.data.rows_used))
    solid = {
        at: v
        for at, v in figure.items()
        if v is not None and groups[at].n >= floor and None not in groups[at].group.values()
    }
    if not solid:
        return
    low, high = min(solid.values()), max(solid.values())

    def cell(head: str, column: str) -> Cell:
        if not (group := groups.get(at := key({down: head, across: column}))):
            return Cell("", "withheld" if at in hidden else "no rows")
        text = marked(
            figures.figure(figure[at], metric), flags.get((at, metric.name, None)), story.voice.count(group.n)
        )
        return replace(text, shade=0.1 + 0.9 * (solid[at] - low) / (high - low or 1)) if at in solid else text

    remark = "Darker is higher." + (
        f" Groups of fewer than {floor:,} rows are not shaded." if floor > 1 else ""
    )
    if (len(columns), len(heads)) != (len(values(across)), len(values(down))):
        remark += (
            f" {len(heads)} × {len(columns)} of {len(values(down)):,} × {len(values(across)):,} groups are "
            "shown, worst first. audit.json has them all."
        )
    rows: Rows = [[words.readable(head), *(cell(head, column) for column in columns)] for head in heads]
    top, bottom = (words.label(groups[pick(solid, key=solid.__getitem__)].group) for pick in (max, min))
    title = f"{words.capital(metric.title)} by {down} and {across}"
    title += f" is highest for {top}, and lowest for {bottom}" if high > low and not hidden else ""
    yield Table(
        title, [words.capital(down), *map(words.readable, columns)], rows, style="heat", remark=remark
    )
