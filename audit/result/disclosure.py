"""Which of a result's counts are so small that they identify people."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from audit.config.schema import Config
from audit.result.index import group_tables
from audit.result.model import Result
from audit.result.records import Cases, Figure, Group, GroupName, Stage

SMALL = 5


class Cell(NamedTuple):
    """A kind of row. None stands for no label, or for no decision."""

    label: str | None
    decision: str | None


def small_groups(result: Result, below: int = SMALL) -> list[GroupName]:
    """The groups that expose people: a count in them may be of 1 to `below` − 1 people, or all in them got
    one decision. A segment's or a stratum's group is named with it, and {} is everyone."""
    fewest = fewest_rows(result, below)
    small = [name for name, counts in _counts(result) if any(0 < count < fewest for count in counts)]
    return list({frozenset(name.items()): name for name in (*small, *_with_one_decision(result))}.values())


def _with_one_decision(result: Result) -> Iterator[GroupName]:
    def decisions(group: Group) -> int:
        return len({cell.decision for cell, rows in (cells(group, result.config) or {}).items() if rows})

    if result.overall and decisions(result.overall) > 1:
        yield from (group.group for group in result.groups if decisions(group) == 1)
        for segment in result.segments or ():
            yield from (segment.segment | group.group for group in segment.groups if decisions(group) == 1)


def fewest_rows(result: Result, people: int) -> int:
    """The fewest rows that are sure to be of that many people. A cluster is taken to be one person."""
    data = result.data
    if not data.clusters:
        return people
    largest = data.largest_cluster or data.rows_used - data.clusters + 1
    return (people - 1) * largest + 1


class OutcomeCounts:
    """The counts that a reader can work out from a group's numeric outcomes."""

    def __init__(self, result: Result) -> None:
        every = [(group, _pools(group, passed)) for group, passed in _with_stages(result)]
        self._pool_of: dict[str, str] = {}
        self._ends: dict[str, tuple[float, float]] = {}
        for name in (result.overall and result.overall.measured) or ():
            self._pool_of[name] = _tightest_pool(name, [pools for _, pools in every])
            if not result.config.data.weight and (ends := _two_values(result, name)):
                self._ends[name] = ends

    @property
    def has_two_valued(self) -> bool:
        return bool(self._ends)

    def of(self, group: Group, passed: Mapping[str, int] | None = None) -> dict[str, int]:
        """By a name for each kind of row. `passed` has the group's rows that got through each stage."""
        counts, pools = {}, _pools(group, passed or {})
        for name, measured in (group.measured or {}).items():
            counts[f"with {name}"] = measured
            counts[f"without {name}"] = group.n - measured
            if (pool := self._pool_of.get(name)) in pools:
                counts[f"{pool} without {name}"] = max(pools[pool] - measured, 0)
            if name in self._ends:
                low, high = self._ends[name]
                at_high = round(((group.value_of(name) or 0) - low) / (high - low) * measured)
                at_high = min(max(at_high, 0), measured)
                counts |= {f"high {name}": at_high, f"low {name}": measured - at_high}
        return counts


def passed_stages(group: Group, stages: Sequence[Stage] | None) -> dict[str, int]:
    own = ((stage.stage, one) for stage in stages or () for one in stage.groups if one.group == group.group)
    return {name: one.selected or 0 for name, one in own}


def _with_stages(result: Result) -> Iterator[tuple[Group, dict[str, int]]]:
    if result.config.outcomes:
        yield from ((group, passed_stages(group, result.stages)) for group in result.groups)
        for segment in result.segments or ():
            yield from ((group, passed_stages(group, segment.stages)) for group in segment.groups)


def _pools(group: Group, passed: Mapping[str, int]) -> dict[str, int]:
    """The kinds of row that an outcome may be confined to, as a price is to those who were approved."""
    pools = {"labelled": group.labelled}
    if group.selected is not None:
        pools |= {"selected": group.selected, "not selected": group.with_decision - group.selected}
    if counts := group.counts:
        pools |= {"label yes": counts.tp + counts.fn, "label no": counts.fp + counts.tn}
    pools |= {f"through {stage}": rows for stage, rows in passed.items()}
    return pools | {f"with {name}": rows for name, rows in (group.measured or {}).items()}


def _tightest_pool(outcome: str, pools: Sequence[dict[str, int]]) -> str:
    """The smallest kind of row that could hold the outcome's rows in every group. `pools` starts with
    everyone's."""
    own = f"with {outcome}"
    holding = [
        name
        for name in pools[0]
        if name != own and all(group.get(name, 0) >= group.get(own, 0) for group in pools)
    ]
    return min(holding, key=pools[0].__getitem__, default=own)


def _two_values(result: Result, outcome: str) -> tuple[float, float] | None:
    """As the result records them, or 0 and 1 where every group's mean is a whole share of its rows."""
    if ends := (result.data.two_valued or {}).get(f"outcome {outcome}"):
        return ends
    means = [
        (group.value_of(outcome) or 0, (group.measured or {}).get(outcome, 0)) for group in result.groups
    ]
    is_share = all(0 <= mean <= 1 and abs(mean * rows - round(mean * rows)) < 1e-6 for mean, rows in means)
    return (0, 1) if is_share else None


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


def _counts(result: Result) -> Iterator[tuple[GroupName, Iterable[int]]]:
    outcomes = OutcomeCounts(result)
    for table in group_tables(result):
        for group in table.groups:
            counts = cells(group, result.config) or _confusion(group)
            yield (
                (table.segment or {}) | group.group,
                (group.n, *counts.values(), *outcomes.of(group).values()),
            )
        for group in table.groups:
            if flips := group.flips:
                yield (table.segment or {}) | group.group, map(flips.count, (flips.to_no, flips.to_yes))
        yield from _band_counts(table.groups, table.segment or {})
    for group, passed in _with_stages(result):
        yield group.group, outcomes.of(group, passed).values()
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


def _band_counts(groups: Sequence[Group], segment: GroupName) -> Iterator[tuple[GroupName, Iterable[int]]]:
    for group in groups:
        for name, shares in (group.bands or {}).items():
            in_a_band = (groups[0].measured or {})[name] / len(shares)
            yield segment | group.group, [round((share.value or 0) * in_a_band) for share in shares]


def sides(cases: Cases) -> tuple[int, ...]:
    return (cases.total,) if cases.count is None else (cases.count, cases.total - cases.count)
