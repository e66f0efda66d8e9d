"""The tally: the query's clean cells, which it adds up for any scope and grouping."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property, wraps
from itertools import product
from typing import Any, TypeVar, cast

import numpy as np

from audit.common.arrays import Floats, Indices, distinct
from audit.common.errors import AuditError
from audit.common.text import quoted
from audit.plan import AUDITED, EVERYONE, Columns, Decision, Plan, Pool, Scope
from audit.tally import limits, matching, membership
from audit.tally.aggregates import Aggregates, Counts, Grouping, Stratified, VariableSums, cell_table
from audit.tally.cells import Cells, Keys
from audit.tally.clusters import Clusters, Part
from audit.tally.encoding import Encoding
from audit.tally.further import Further
from audit.tally.layout import Layout, Slicing, level_names
from audit.tally.ledger import Ledger
from audit.tally.placing import Placing
from audit.tally.scores.binning import ScoreHistograms
from audit.tally.scores.histogram import POSITIVE, UNLABELLED
from audit.tally.variables import Variables

Method = TypeVar("Method", bound=Callable[..., Any])


def _kept(method: Method) -> Method:
    """Each answer is worked out once, and is freed with the tally."""

    @wraps(method)
    def keeping(self: "Tally", *arguments: Any) -> Any:
        if (method, arguments) not in self.answers:
            self.answers[method, arguments] = method(self, *arguments)
        return self.answers[method, arguments]

    return cast(Method, keeping)


@dataclass(frozen=True)
class Tally:
    """It may query again, for scores, clusters or a crossing of columns, so it needs its source open."""

    encoding: Encoding
    variables: Variables
    sets: dict[Keys, Cells]  # by the keys that they are grouped by
    query: Callable[[Keys], Cells]
    days: list[date]  # that have rows, within the window
    dropped_as_blank: int = 0  # by `where`, only because a cell that it reads is empty
    repeated_ids: int = 0  # rows whose `data.id` an earlier row has too
    answers: dict[Any, Any] = field(default_factory=dict)

    @property
    def plan(self) -> Plan:
        return self.encoding.plan

    @property
    def classes(self) -> tuple[str, ...]:
        return self.encoding.classes.names

    @cached_property
    def rows_used(self) -> int:
        return int(self.used(EVERYONE, ())["n"].sum())

    @property
    def rows(self) -> int:
        return self.rows_used + sum(self.excluded.values())

    @cached_property
    def excluded(self) -> dict[str, int]:
        """The rows that no rule can use, by reason."""
        reasons = self.encoding.decided(self.cells(()), EVERYONE).spellings("excluded")
        return {why: int(n) for why, n in sorted(reasons.items()) if why}

    @cached_property
    def partial(self) -> dict[str, int]:
        """The rows that are used, and are left out of the figures that need their empty cell, by reason."""
        cells = self.used(EVERYONE, ())
        lacking = self.encoding.lacking(cells)
        if self.plan.trend:
            lacking["missing_date"] = cells["period"] == ""
        return {why: int(cells["n"][lacks].sum()) for why, lacks in sorted(lacking.items()) if lacks.any()}

    @cached_property
    def periods(self) -> list[str]:
        return sorted(set(self._usable(())["period"]) - {""}) if self.plan.trend else []

    @_kept
    def view(self, decision: Decision) -> Decision:
        """The plainest decision that covers the same rows, so that the two share their sums."""
        plain, cells = Decision(decision.model, decision.stage, decision.cutoff), self._usable(())
        is_same = np.array_equal(self.encoding.covers(cells, decision), self.encoding.covers(cells, plain))
        return plain if (is_same or decision.stage) and "abstention" not in decision.needs else decision

    @cached_property
    def placing(self) -> Placing:
        return Placing(self.encoding, self.variables, self.cells(()))

    @cached_property
    def clusters(self) -> Clusters:
        return Clusters(self.placing, self._beside)

    def _beside(self, part: Part) -> Iterator[Part]:
        """The plan's groupings in each of its scopes, for the part's model and for each class."""
        plan, decision = self.plan, part.scope.decision
        classes = [None] if part.class_ is None else list(range(len(self.classes)))
        for by_period in (False, True) if plan.trend else (False,):
            for scope in plan.scopes(decision._replace(stage=None), by_period):
                for attributes, class_ in product(plan.groupings_in(scope), classes):
                    cells = self.used(scope.decision, (*scope.segmentation, *attributes))
                    yield Part(scope, self.layout(scope, attributes), cells, class_)

    @cached_property
    def varying(self) -> frozenset[str]:
        """The dimensions that tell of a list's items, and not of the person who asked for it."""
        return matching.varying_in_lists(self.placing)

    def cells(self, columns: Sequence[str]) -> Cells:
        """The fewest cells that tell these columns apart."""
        keys = tuple(dict.fromkeys(self.encoding.rows.keys[name] for name in columns))
        if not (holding := [cells for own, cells in self.sets.items() if set(keys) <= set(own)]):
            self.sets[keys] = self.query(keys)
        return min(holding, key=len) if holding else self.sets[keys]

    def used(self, decision: Decision, columns: Columns) -> Cells:
        cells = self.cells(columns)
        if (key := (id(cells), decision)) not in self.answers:
            self.answers[key] = self.encoding.used(cells, decision)
        return cast(Cells, self.answers[key])

    def _usable(self, columns: Columns) -> Cells:
        cells = self.cells(columns)
        if (key := (id(cells), "usable")) not in self.answers:
            self.answers[key] = cells.take(cells["excluded"] == "")
        return cast(Cells, self.answers[key])

    @_kept
    def slicing(self, segmentation: Columns, by_period: bool) -> Slicing:
        return Slicing(
            self.encoding, segmentation, self.periods if by_period else None, self._usable(segmentation)
        )

    def layout(self, scope: Scope, attributes: Columns) -> Layout:
        return self._layout(scope.segmentation, scope.by_period, scope.pool, attributes)

    @_kept
    def _layout(self, segmentation: Columns, by_period: bool, pool: Pool, attributes: Columns) -> Layout:
        slicing = self.slicing(segmentation, by_period)
        slicing = replace(slicing, pooled=pool.segments) if pool.segments else slicing
        groups = pool.groups if attributes else frozenset()
        return Layout(slicing, attributes, self._usable((*segmentation, *attributes)), groups)

    @_kept
    def score_range(self, model: str = AUDITED) -> tuple[float, float] | None:
        cells = self.used(self.view(Decision(model, needs=("score",))), ())
        if not (self.plan.models[model].score and len(cells)):
            return None
        return float(cells[f"{model}_lowest"].min()), float(cells[f"{model}_highest"].max())

    def has_probabilities(self, model: str = AUDITED) -> bool:
        ends, score = self.score_range(model), self.plan.models[model].score
        return bool(ends and score and ends[0] >= 0 and ends[1] <= 1 and not score.reversed)

    def is_brief(self, scope: Scope) -> bool:
        """With very many slices, each holds only the metrics that the rules are about."""
        entries = sum(len(self.layout(scope, attributes)) for attributes in self.plan.groupings_in(scope))
        if scope.segmentation:
            return entries > limits.FULL_SEGMENT_ENTRIES
        return scope.by_period and entries > limits.FULL_PERIOD_ENTRIES

    @_kept
    def histograms(
        self, decision: Decision, only: tuple[Scope, Columns] | None = None
    ) -> ScoreHistograms | None:
        """Of the scores of the decision's model, in the rows that have one: for all the plan's groupings, or
        `only` for one that it does not foresee."""
        scored = self.view(decision._replace(cutoff=None, needs=("score",)))
        if scored != decision:
            return self.histograms(scored, only) if only else self.histograms(scored)
        if not (len(self.used(scored, ())) and (ends := self.score_range(scored.model))):
            return None
        plan = self.plan
        ranked = [test for test in plan.tests if test.metric.reads_histograms]
        layouts = [self.layout(*only)] if only else self._scored_layouts(bool(ranked))
        rests = {t.attributes for t in ranked if t.against == "rest" or t.metric.when_ruled}
        rests |= {(name,) for name in plan.attributes if plan.options((name,)).overlaps}
        used = [self.encoding.used(cells, scored) for cells in self.sets.values()]
        has_gaps = bool(self.encoding.lacking(self.cells(())))
        return ScoreHistograms.of(self.encoding, scored, layouts, rests, used, ends, has_gaps)

    def _scored_layouts(self, is_ruled: bool) -> list[Layout]:
        plan = self.plan
        scopes = [
            s for by in {False, bool(plan.trend)} for s in plan.scopes(by_period=by) if not s.decision.stage
        ]
        return [
            self.layout(scope, attributes)
            for scope in scopes
            if is_ruled or not (self.is_brief(scope) or (scope.by_period and scope.segmentation))
            for attributes in plan.groupings_in(scope)
        ]

    def _scores(self, scope: Scope, attributes: Columns) -> ScoreHistograms | None:
        if scope.decision.stage:
            return None
        if scope.pool == Pool():
            return self.histograms(scope.decision)
        is_ruled = any(
            test.metric.reads_histograms and test.attributes == attributes for test in self.plan.tests
        )
        return self.histograms(scope.decision, (scope, attributes)) if is_ruled else None

    @_kept
    def grouping(self, scope: Scope, attributes: Columns) -> Grouping:
        layout, decision = self.layout(scope, attributes), scope.decision
        cells = self.used(decision, (*scope.segmentation, *attributes))
        scores = self._scores(scope, attributes)
        options = self.plan.options(attributes)
        population = {options.key(group): share for group, share in options.population.items()}
        return Grouping(
            attributes=tuple(self.plan.dimensions[name].title for name in attributes),
            keys=layout.keys,
            names=layout.names,
            aggregates=self._aggregates(layout, cells, decision),
            slice_of=layout.slice_of,
            slices=layout.slicing.slices,
            everyone=self.grouping(scope, ()).aggregates if attributes else None,
            expected=np.array([population.get(key[0] or "", np.nan) for key in layout.keys])
            if population
            else None,
            histograms=scores.of_entries(layout) if scores else [],
            given_rest=self._aggregates(layout, cells, decision, rest=True) if layout.overlaps else None,
            rest_histograms=scores.of_entries(layout, rest=True) if scores and layout.overlaps else None,
            is_clustered=bool(self.plan.design.cluster),
            is_uncertain=layout.is_uncertain,
            further=Further(self.clusters, layout, scope, cells),
            splits_lists=not self.varying.isdisjoint((*scope.segmentation, *attributes)),
            seed="" if decision.model == AUDITED else decision.model,
        )

    @_kept
    def strata(self, scope: Scope, attributes: Columns, columns: Columns, with_periods: bool) -> Stratified:
        """Rows with no value of a column are a stratum too."""
        layout = self.layout(scope, attributes)
        cells = self.used(scope.decision, (*scope.segmentation, *attributes, *columns))
        if with_periods:
            cells = cells.take(cells["period"] != "")
        codes = self.encoding.codes(cells, columns)
        if with_periods:
            codes = np.column_stack([self.slicing((), True).slice_of(cells), codes])
        if len(columns) == 1 and not with_periods:  # every level, as the tally's hash has them
            table: Indices = np.arange(-1, len(self.encoding.levels[columns[0]].keys))[:, None]
            stratum = codes[:, 0] + 1
        else:
            table, stratum = distinct(codes)
        if len(layout) * len(table) * np.prod(self.encoding.shape) > limits.STRATUM_CELLS:
            titles = [
                *(["period"] if with_periods else []),
                *(self.plan.dimensions[c].title for c in columns),
            ]
            raise AuditError(
                f"{len(layout):,} groups within {len(table):,} values of {quoted(' × '.join(titles))} are "
                "too many. Use a coarser control or trend, or fewer segments."
            )
        within = stratum, len(table)
        return Stratified(
            self._aggregates(layout, cells, scope.decision, within),
            lambda index: level_names(self.encoding, columns, table[index, int(with_periods) :].tolist()),
            table[:, 0] if with_periods else None,
            self._aggregates(layout, cells, scope.decision, within, rest=True) if layout.overlaps else None,
        )

    def two_sides(
        self, scope: Scope, attributes: Columns, entry: int, reference: int | None, columns: Columns
    ) -> tuple[Aggregates, Indices]:
        """An entry and its reference (None for its rest) as (2, strata), and each stratum's codes."""
        layout = self.layout(scope, attributes)
        cells, cell, owner = self._placed(scope, attributes, columns)
        if reference is None and layout.overlaps:
            rest_cell, rest_owner = layout.members(cells, rest=True)
            cell = np.append(cell[owner == entry], rest_cell[rest_owner == entry])
            side = np.arange(len(cell)) >= np.count_nonzero(owner == entry)
            owner = np.full(len(cell), entry)
        else:
            others = (layout.slice_of == layout.slice_of[entry]) & self.grouping(scope, attributes).known
            chosen = (owner == entry) | (others[owner] if reference is None else owner == reference)
            cell, owner = cell[chosen], owner[chosen]
            side = owner != entry
        own = self._share(layout, cells, cell, owner)
        table, stratum = distinct(self.encoding.codes(own, columns))
        return self._add_up(own, side * len(table) + stratum, (2, len(table)), scope.decision.model), table

    @_kept
    def _placed(self, scope: Scope, attributes: Columns, columns: Columns) -> tuple[Cells, Indices, Indices]:
        cells = self.used(scope.decision, (*scope.segmentation, *attributes, *columns))
        return cells, *self.layout(scope, attributes).members(cells)

    def paired(
        self, scope: Scope, other: Decision, attributes: Columns, class_: int | None, rest: bool = False
    ) -> tuple[Counts, dict[str, VariableSums]]:
        """Of two decisions' shared rows: (entries, the scope's cell, the other's), and the variables."""
        layout = self.layout(scope, attributes)
        cells = self.used(scope.decision, (*scope.segmentation, *attributes))
        cells = self.encoding.used(cells.plus(own=cells["p"]), other)
        cell, entry = layout.members(cells, rest)
        cells, table = (
            cells.take(cell),
            cell_table(self.encoding.shape, self.plan.task == "multiclass", class_),
        )
        flat = (entry * 6 + table[cells["y"], cells["own"]]) * 6 + table[cells["y"], cells["p"]]
        names = self.variables.paired.get(other.model, {})
        sums = {name: self.variables.sums(sql, cells, entry, len(layout)) for name, sql in names.items()}
        return _counts(cells, flat, (len(layout), 6, 6)), sums

    @_kept
    def ledger(self, scope: Scope, attributes: Columns) -> Ledger:
        cells = self.encoding.decided(self.cells((*scope.segmentation, *attributes)), scope.decision)
        cells = cells.take(cells["excluded"] != "not_reached")
        layout = Layout(Slicing(self.encoding, scope.segmentation, None, cells), attributes, cells)
        cell, entry = layout.members(cells)
        return Ledger(layout, scope.decision, cell, entry, self._share(layout, cells, cell, entry)["n"])

    def of_labelled(self, decision: Decision) -> Aggregates:
        """The sums of all the rows that have both the decision and a label."""
        cells = self.used(decision, ())
        cells = cells.take(cells["y"] != self.encoding.shape[0] - 1)
        return self._add_up(cells, np.zeros(len(cells), int), (1,), decision.model)

    def membership_strengths(self, name: str) -> dict[str, float]:
        """For each group of an attribute that is given as probabilities: Var(p) / (p̄(1 − p̄))."""
        cells, key = self.used(EVERYONE, (name,)), self.encoding.rows.keys[name]
        known, strengths = cells.take(cells[f"{key}_code"] >= 0), {}
        for place, group in enumerate(self.plan.options((name,)).probabilities):
            mean, square = (
                known[f"{key}_{part}{place}"].sum() / known["n"].sum() for part in ("n", "square")
            )
            if 0 < mean < 1:
                strengths[group] = float(np.clip((square - mean**2) / (mean * (1 - mean)), 0, 1))
        return strengths

    def _share(self, layout: Layout, cells: Cells, cell: Indices, entry: Indices) -> Cells:
        """Those cells or, where groups are probabilities, the part of each that is expected in its entry."""
        if not layout.is_uncertain:
            return cells.take(cell)
        key = self.encoding.rows.keys[layout.attributes[0]]
        return membership.expected_parts(cells.take(cell), key, layout.table[entry, 1], self.variables)

    def _aggregates(
        self,
        layout: Layout,
        cells: Cells,
        decision: Decision,
        strata: tuple[Indices, int] | None = None,
        rest: bool = False,
    ) -> Aggregates:
        cell, entry = layout.members(cells, rest)
        own = self._share(layout, cells, cell, entry)
        if strata is None:
            return self._add_up(own, entry, (len(layout),), decision.model)
        stratum, count = strata
        return self._add_up(own, entry * count + stratum[cell], (len(layout), count), decision.model)

    def _add_up(self, cells: Cells, index: Indices, shape: tuple[int, ...], model: str) -> Aggregates:
        (labels, predictions), size = self.encoding.shape, int(np.prod(shape))
        names = self.variables.by_model[model]
        counts = _counts(
            cells, (index * labels + cells["y"]) * predictions + cells["p"], (size, labels, predictions)
        )
        calibration = None
        if self.has_probabilities(model) and len(shape) == 1:
            score = self.variables.moments(names["score"], cells)
            flat, labelled = index * 10 + cells[f"{model}_tenth"].astype(int), cells["y"] != UNLABELLED
            parts = (
                cells["w"],
                cells["w2"],
                score.weight * score.mean[:, 0],
                cells["w"] * (cells["y"] == POSITIVE),
            )
            sums = [np.bincount(flat, part * labelled, size * 10).reshape(size, 10) for part in parts]
            calibration = np.stack(sums, axis=-1).astype(float)
        variables = {name: self.variables.sums(sql, cells, index, size) for name, sql in names.items()}
        return Aggregates(counts, variables, calibration).map(lambda v: v.reshape(*shape, *v.shape[1:]))


def _counts(cells: Cells, flat: Indices, shape: tuple[int, ...]) -> Counts:
    def summed(name: str) -> Floats:
        return np.asarray(np.bincount(flat, cells[name], int(np.prod(shape))), float).reshape(shape)

    if np.array_equal(cells["n"], cells["w"]) and np.array_equal(cells["n"], cells["w2"]):
        return Counts.of_heads(summed("n"))
    return Counts(summed("n"), summed("w"), summed("w2"))
