"""Reads a result as tables of counts, and settles which of its groups a public edition withholds."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from audit.common.text import fold
from audit.config.schema import Config
from audit.publish.crossing import Table, Unprovable
from audit.publish.suppression import ROWS, Layer, Sum, Total, choose_hidden
from audit.result import Result
from audit.result.disclosure import OutcomeCounts, cells, fewest_rows, paired_cells, passed_stages
from audit.result.records import Group, GroupName, Stage

Name = frozenset[tuple[str, str | None]]
Counts = Counter[tuple[Layer, Hashable]]
_MOST_GROUPS = 2_000  # beyond this, the proof takes minutes
_PERIOD = "\0period"  # stands as a segment's column, under a name that no column has


def name_of(group: GroupName, segment: GroupName | None = None) -> Name:
    return frozenset(((segment or {}) | group).items())


@dataclass(frozen=True)
class Withheld:
    groups: set[Name]
    unknown_rows: dict[str, int]  # by grouping, where the missing group is withheld and its size is not
    segments: bool  # left out whole
    stages: bool
    periods: bool
    champion: bool


class _Entry(NamedTuple):
    segment: GroupName
    group: GroupName
    counts: Counts

    @property
    def name(self) -> Name:
        """A group's periods have its name, so they are shown or hidden with it."""
        return name_of(self.group, None if _PERIOD in self.segment else self.segment)

    @property
    def table(self) -> Table:
        return Table(tuple(sorted(self.segment)), tuple(sorted(self.group)))

    @property
    def size(self) -> int:
        return sum(count for (layer, _), count in self.counts.items() if layer.family == ROWS)


class _StagesDiffer(Exception):
    """The stages' counts are not those of one table of how far each row got."""


def withhold(result: Result, people: int) -> Withheld:
    """What to hide, so that no count is of fewer than that many people. Segments and stages are kept if they
    can be, and otherwise given up for the sake of the whole."""
    below = fewest_rows(result, people)
    fits = len(result.groups) + sum(len(segment.groups) for segment in result.segments or ()) <= _MOST_GROUPS
    for segments in (True, False) if result.segments else (False,):
        try:
            try:
                entries, stages = list(_entries(result, segments, stages=True)), True
            except _StagesDiffer:
                entries, stages = list(_entries(result, segments, stages=False)), False
            if segments and not fits and any(_is_small(entry.counts, below) for entry in entries):
                continue
            groups, unknown_rows = _choose(result, entries, below)
        except Unprovable:
            if segments:
                continue
            raise
        if groups and result.config.data.weight:
            raise Unprovable(
                "it has data.weight, and sums of weights can give hidden counts back. Merge the small "
                "groups in the attribute's `values`, or publish an audit without weights."
            )
        if result.stages and stages:  # a period's counts do not say which stage stopped a row
            entries = [] if groups else list(_entries(result, segments, stages=False))
        periods = _periods_are_safe(result, entries, groups, unknown_rows, below)
        # Segments and periods do not hold the champion's counts, so no proof has both.
        champion = not (groups and (segments or periods)) and _champion_is_safe(
            result, groups, unknown_rows, below
        )
        return Withheld(groups, unknown_rows, not segments, not stages, not periods, not champion)
    raise AssertionError("the last attempt returns or raises")


def _periods_are_safe(
    result: Result, entries: list[_Entry], hidden: set[Name], unknown_rows: dict[str, int], below: int
) -> bool:
    """Periods stay only where they cost no further group, so they never change what the whole shows."""
    if not (entries and result.periods) or "missing_date" in (result.data.partial or ()):
        return False
    outcomes = OutcomeCounts(result)
    finer = [
        _Entry(
            {_PERIOD: period.period}, group.group, _cells(group, result.config) + _apart(outcomes.of(group))
        )
        for period in result.periods
        for group in period.groups
    ]
    return _costs_no_group(result, entries + finer, hidden, unknown_rows, below)


def _champion_is_safe(result: Result, hidden: set[Name], unknown_rows: dict[str, int], below: int) -> bool:
    """The proof is made again, with each count split by the champion's decision."""
    outcomes, entries = OutcomeCounts(result), []
    if result.data.partial or outcomes.has_two_valued:
        return False
    for old, new in zip(result.champion or (), result.groups, strict=False):
        paired = paired_cells(old, result.config)
        if paired is None or (old.group, old.n, old.labelled) != (new.group, new.n, new.labelled):
            return False
        counts = Counter({(Layer(ROWS, decision), cell): n for (cell, decision), n in paired.items()})
        entries.append(_Entry({}, new.group, counts + _apart(outcomes.of(new))))
    return len(entries) == len(result.groups) and _costs_no_group(
        result, entries, hidden, unknown_rows, below
    )


def _costs_no_group(
    result: Result, entries: list[_Entry], hidden: set[Name], unknown_rows: dict[str, int], below: int
) -> bool:
    small = {entry.name for entry in entries if _is_small(entry.counts, below)}
    if small - hidden or (hidden and len(entries) > _MOST_GROUPS):
        return False
    try:
        needed, _ = _choose(result, entries, below, (hidden, unknown_rows))
    except Unprovable:
        return False
    return needed <= hidden


def _entries(result: Result, segments: bool, stages: bool) -> Iterator[_Entry]:
    outcomes = OutcomeCounts(result)
    scopes: list[tuple[GroupName, Sequence[Group], Sequence[Stage] | None]] = [
        ({}, result.groups, result.stages)
    ]
    if segments:
        scopes += [(segment.segment, segment.groups, segment.stages) for segment in result.segments or ()]
    for segment, groups, steps in scopes:
        if stages and bool(steps) != bool(result.stages):
            raise _StagesDiffer
        funnel = [{name_of(g.group): g for g in step.groups} for step in (steps or () if stages else ())]
        if any(step.keys() - {name_of(group.group) for group in groups} for step in funnel):
            raise _StagesDiffer
        for group in groups:
            counts, passed = _cells(group, result.config), {}
            if funnel:
                reached = [_cells(step.get(name_of(group.group)), result.config) for step in funnel]
                counts = _furthest(reached, counts)
                passed = passed_stages(group, steps) if group.measured else {}
            yield _Entry(segment, group.group, counts + _apart(outcomes.of(group, passed)))


def _apart(counts: dict[str, int]) -> Counts:
    """Counts that overlap with the others, so that each is proved on its own."""
    return Counter({(Layer(family), None): rows for family, rows in counts.items()})


def _cells(group: Group | None, config: Config) -> Counts:
    if (found := cells(group, config) if group else {}) is None:
        raise Unprovable(
            "it does not hold the head counts that show which groups are small. Publish an audit without "
            "data.weight or, in a regression, of the rows that have a prediction."
        )
    return Counter({(Layer(ROWS, cell.decision), cell.label): count for cell, count in found.items()})


def _furthest(stages: list[Counts], whole: Counts) -> Counts:
    """The rows by label and by the stage that stopped them."""
    passed, stopped = Layer(ROWS, "yes"), Layer(ROWS, "no")
    counts: Counts = Counter()
    for label in dict.fromkeys(label for stage in (*stages, whole) for _, label in stage):
        further = counts[passed, label] = stages[-1][passed, label]
        for place, stage in reversed(list(enumerate(stages))):
            if stage[passed, label] != further:  # some passed, and await the next decision
                raise _StagesDiffer
            counts[stopped, (label, place)] = stage[stopped, label]
            further += stage[stopped, label]
        if (whole[passed, label], whole[passed, label] + whole[stopped, label]) != (
            counts[passed, label],
            further,
        ):
            raise _StagesDiffer
    if any(layer.decision is None and count for (layer, _), count in whole.items()):
        raise _StagesDiffer  # some rows await a decision, and the stages would show at which
    return counts


def _is_small(counts: Counts, below: int) -> bool:
    return any(0 < count < below for count in counts.values())


def _has_one_decision(counts: Counts) -> bool:
    return len({layer.decision for (layer, _), rows in counts.items() if layer.family == ROWS and rows}) == 1


def _choose(
    result: Result, entries: list[_Entry], below: int, settled: tuple[set[Name], dict[str, int]] | None = None
) -> tuple[set[Name], dict[str, int]]:
    """The hidden groups, and the sizes that are stated all the same. With an earlier answer as `settled`,
    nothing that it publishes may be given up."""
    config, entries = result.config, [entry for entry in entries if entry.size or entry.counts.total()]
    if not entries:
        return set(), {}
    repeats, loose = _repeated(config), _loose(config, entries)
    hidden = {entry.name for entry in entries if repeats & set(entry.group)}
    exact = [entry for entry in entries if not (repeats | loose) & set(entry.group)]
    if len(exact) > 5 * _MOST_GROUPS and any(_is_small(entry.counts, below) for entry in exact):
        raise Unprovable(
            f"it has {len(exact):,} groups, too many to prove them safe. "
            "Merge groups, or drop an intersection."
        )

    kinds = list(dict.fromkeys(kind for entry in exact for kind, count in entry.counts.items() if count))
    layers = [layer for layer, _ in kinds]
    sums = [
        Sum(e.name, e.table, e.table.key(e.segment, e.group), tuple(e.counts[kind] for kind in kinds))
        for e in exact
    ]
    unknown = {
        " × ".join(entry.group): place
        for place, entry in enumerate(exact)
        if config.report.impact_tables and not entry.segment and None in entry.group.values()
        if entry.size >= below
    }
    totals = list(_totals(config, layers, unknown))
    order = _order(result, exact, unknown)
    if settled:
        order = [name for name in order if name in settled[0] or name in unknown.keys() - settled[1].keys()]
    chosen = choose_hidden(sums, layers, totals, order, below)
    hidden |= {entry.name for entry in exact if entry.name in chosen}
    hidden |= _among_loose(config, entries, loose, hidden, below)
    sizes = {
        key: exact[at].size for key, at in unknown.items() if exact[at].name in chosen and key not in chosen
    }
    return hidden, sizes


def _totals(config: Config, layers: list[Layer], unknown: dict[str, int]) -> Iterator[Total]:
    rows = tuple(place for place, layer in enumerate(layers) if layer.family == ROWS)
    yield Total(("rows used",), (0,), rows)
    if (
        (score := config.score)
        and not config.prediction
        and (score.top_k or score.top_share or score.threshold == "median")
    ):
        yield Total(("selected",), (0,), tuple(place for place in rows if layers[place].decision == "yes"))
    yield from (Total(key, (place,), rows) for key, place in unknown.items())


def _order(result: Result, entries: list[_Entry], unknown: Iterable[str]) -> list[Hashable]:
    """The smallest first, and segments before the whole. Statutory tables are of little use without their
    highest category and their count of unknowns, so those come late."""
    statutory = result.config.report.impact_tables
    references = {name_of(f.reference, f.segment) for f in result.findings if f.reference and statutory}
    order = sorted(entries, key=lambda e: (not e.segment, not e.group, e.name in references, e.size))
    names: list[Hashable] = [entry.name for entry in order]
    return list(dict.fromkeys([*names[:-1], *unknown, *names[-1:]]))


def _repeated(config: Config) -> set[str]:
    """Attributes that group an earlier one's column in another way. Those aged under 26 less those under
    25 can be one person, which only an intersection of the two would show."""
    names = list(config.attributes)
    return {
        name
        for place, name in enumerate(names)
        for earlier in names[:place]
        if fold(config.column_of(name)) == fold(config.column_of(earlier))
        and not any({name, earlier} <= set(grouping) for grouping in config.groupings)
    }


def _loose(config: Config, entries: list[_Entry]) -> set[str]:
    """Attributes whose groups overlap or are uncertain, and so are no cells of a table. Only its counts
    tell a list column."""

    def add_up(name: str) -> bool:
        own = (entry.counts for entry in entries if not entry.segment and list(entry.group) == [name])
        return sum(own, Counter()) == +entries[0].counts

    return {
        n
        for n, options in config.attributes.items()
        if options.overlaps or options.probabilities or not add_up(n)
    }


def _among_loose(
    config: Config, every: list[_Entry], loose: set[str], hidden: set[Name], below: int
) -> set[Name]:
    """At worst such groups share no row, and a reader subtracts them from everyone. So the hidden ones must
    hold enough rows between them. Their segments and intersections stay only if nothing at all is hidden."""
    everyone, entries = every[0], [entry for entry in every if loose & set(entry.group)]
    estimated = {name for name, options in config.attributes.items() if options.probabilities}
    by_place = {name_of(entry.group, entry.segment): entry.counts for entry in every}

    def has_small(entry: _Entry) -> bool:
        """Among its own rows or among the rest, which it is compared with."""
        whole, unknown = (
            by_place.get(name_of(group, entry.segment), Counter())
            for group in ({}, dict.fromkeys(entry.group))
        )
        rest = whole - unknown - (Counter() if None in entry.group.values() else entry.counts)
        is_alike = _has_one_decision(entry.counts) and not _has_one_decision(everyone.counts)
        return is_alike or _is_small(entry.counts, below) or _is_small(rest, below)

    def overlap_shows(shown: list[_Entry], segment: GroupName) -> bool:
        """Groups that add up to a few more than everyone tell that those few are in two of them. All but one
        that add up to a few less tell that those few are in that one alone."""
        if not shown or any(name in estimated for name in shown[0].group):
            return False
        excess = sum((entry.counts for entry in shown), Counter())
        excess.subtract(by_place.get(name_of({}, segment), Counter()))
        left_out: list[Counts] = [Counter(), *(entry.counts for entry in shown)]
        return any(0 < abs(rows - one[kind]) < below for kind, rows in excess.items() for one in left_out)

    chosen: set[Name] = set()
    for attribute in sorted(loose):
        own = sorted(
            (e for e in entries if not e.segment and list(e.group) == [attribute]), key=lambda e: e.size
        )
        small = list(filter(has_small, own))
        spare = [entry for entry in own if entry not in small]
        pool = sum((entry.counts for entry in small), Counter())
        while spare and (
            everyone.name in hidden or _is_exposed(small, pool, below) or overlap_shows(spare, {})
        ):
            small.append(spare.pop(0))
            pool += small[-1].counts
        chosen |= {entry.name for entry in small}

    finer = [entry for entry in entries if entry.segment or len(entry.group) > 1]
    tables: dict[tuple[Name, Table], list[_Entry]] = {}
    for entry in finer:
        tables.setdefault((name_of(entry.segment), entry.table), []).append(entry)
    has_overlap = any(overlap_shows(own, own[0].segment) for own in tables.values())
    if hidden or chosen or has_overlap or any(map(has_small, finer)):
        chosen |= {entry.name for entry in finer}
    return chosen


def _is_exposed(hidden: list[_Entry], pool: Counts, below: int) -> bool:
    kinds = {kind for entry in hidden for kind, count in entry.counts.items() if 0 < count < below}
    return len(hidden) == 1 or any(pool[kind] < below for kind in kinds)
