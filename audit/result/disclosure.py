"""Which of a result's counts are so small that they identify people."""

from collections.abc import Iterable, Iterator
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

from audit.config.schema import Config
from audit.result.records import Cases, Figure, Group, GroupName

if TYPE_CHECKING:
    from audit.result.model import Result

SMALL = 5


class Cell(NamedTuple):
    """A kind of row. None stands for no label, or for no decision."""

    label: str | None
    decision: str | None


def small_groups(result: "Result", below: int = SMALL) -> list[GroupName]:
    """The groups with a count from 1 to `below` − 1 anywhere in the result. A segment's or a stratum's
    group is named with it, and {} is everyone."""
    small = (name for name, counts in _counts(result) if any(0 < count < below for count in counts))
    return list({frozenset(name.items()): name for name in small}.values())


def cells(group: Group, config: Config) -> dict[Cell, int] | None:
    """The group's rows by label and decision, which give all its rates. None where it does not hold them."""
    if config.task == "regression" and group.decided is not None:
        return None
    if config.task == "regression" or not (config.label or config.has_decision):
        return {Cell("known", None): group.labelled, Cell(None, None): group.n - group.labelled}
    if not config.has_decision:
        labels = _split(group, config, "prevalence", group.labelled)
        if labels is None:
            return None
        return {Cell(name, None): n for name, n in labels.items()} | {
            Cell(None, None): group.n - group.labelled
        }

    table = _confusion(group)
    if table and group.labelled == group.n == sum(table.values()):
        return table
    decisions = _split(group, config, "selection_rate", group.with_decision)
    undecided = _undecided(group, config, table)
    if decisions is None or undecided is None:
        return None
    for cell, n in table.items():
        decisions[str(cell.decision)] -= n
    return table | {Cell(None, name): n for name, n in decisions.items()} | undecided


def _undecided(group: Group, config: Config, table: dict[Cell, int]) -> dict[Cell, int] | None:
    """The rows with no decision, by label: those that prevalence counts and the confusion matrix does not."""
    if group.decided is None:
        return {}
    labels = _split(group, config, "prevalence", group.labelled) if table else {}
    if labels is None:
        return None
    for cell, n in table.items():
        labels[str(cell.label)] -= n
    unlabelled = group.n - group.decided - sum(labels.values())
    return {Cell(name, None): n for name, n in labels.items()} | {Cell(None, None): unlabelled}


def paired_cells(champion: Group, config: Config) -> dict[tuple[Cell, str | None], int] | None:
    """A group's rows by label and the champion's decision, and then by the new model's. A paired interval
    gives these back. None where the result does not hold them."""
    if (own := cells(champion, config)) is None:
        return None
    if all(cell.decision is None for cell in own):
        return {(cell, None): count for cell, count in own.items()}
    if champion.reversed is None or len(champion.reversed) != 6:
        return None
    paired: dict[tuple[Cell, str | None], int] = {}
    for (label, old), changed in zip(
        product(("no", "yes", None), ("no", "yes")), champion.reversed, strict=True
    ):
        cell = Cell(label, old)
        paired |= {(cell, old): own.get(cell, 0) - changed, (cell, "no" if old == "yes" else "yes"): changed}
    return paired


def _confusion(group: Group) -> dict[Cell, int]:
    if counts := group.counts:
        table = {"yes": {"yes": counts.tp, "no": counts.fn}, "no": {"yes": counts.fp, "no": counts.tn}}
    else:
        names = list(group.classes or ())
        rows = zip(names, group.confusion or (), strict=False)
        table = {label: dict(zip(names, row, strict=False)) for label, row in rows}
    return {Cell(label, decision): n for label, row in table.items() for decision, n in row.items()}


def _split(group: Group, config: Config, rate: str, total: int) -> dict[str, int] | None:
    """The rows on each side of a rate, or in each class."""

    def count(metrics: dict[str, Figure]) -> int:
        return round((metrics[rate].value or 0) * total) if rate in metrics else 0

    if rate == "selection_rate" and group.selected is not None and not group.classes:
        return {"yes": group.selected, "no": total - group.selected}
    if config.data.weight:
        return None
    if group.classes:
        return {name: count(figures.metrics) for name, figures in group.classes.items()}
    return {"yes": count(group.metrics), "no": total - count(group.metrics)}


def _counts(result: "Result") -> Iterator[tuple[GroupName, Iterable[int]]]:
    tables: list[tuple[GroupName, Iterable[Group]]] = [({}, result.groups), ({}, result.champion or ())]
    tables += [({}, stage.groups) for stage in result.stages or ()]
    tables += [({}, period.groups) for period in result.periods or ()]
    for segment in result.segments or ():
        tables += [(segment.segment, segment.groups)]
        tables += [(segment.segment, stage.groups) for stage in segment.stages or ()]
    for scope, groups in tables:
        for group in groups:
            counts = cells(group, result.config) or _confusion(group)
            yield scope | group.group, (group.n, *counts.values(), *(group.measured or {}).values())

    for group in result.champion or ():
        yield group.group, (paired_cells(group, result.config) or {}).values()
    for finding in result.findings:
        scope = finding.segment or {}
        yield scope | finding.group, sides(finding.cases)
        for stratum in finding.adjusted.strata if finding.adjusted else ():
            yield scope | stratum.stratum | finding.group, sides(stratum.cases)
            yield scope | stratum.stratum | (finding.reference or {}), sides(stratum.reference_cases)
    for subgroup in result.subgroups or ():
        yield subgroup.group, sides(subgroup.cases)
    for alternative in result.alternatives or ():
        for heads in alternative.headcounts:
            selected = sides(Cases(count=heads.selected, total=heads.n))
            yield heads.group, (*selected, heads.found or 0, heads.wrongly_flagged or 0)


def sides(cases: Cases) -> tuple[int, ...]:
    return (cases.total,) if cases.count is None else (cases.count, cases.total - cases.count)
