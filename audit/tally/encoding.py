"""Cleans the query's cells: text becomes group and class numbers, the same way for every engine."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from audit.common.arrays import Indices, Mask
from audit.common.errors import AuditError
from audit.common.text import listing, quoted
from audit.plan import AUDITED, CHAMPION, Decision, Model, Plan
from audit.tally import limits
from audit.tally.cells import Cells, Column, Keys, set_holding
from audit.tally.classes import Classes, find_classes
from audit.tally.levels import MISSING, Levels, find_levels
from audit.tally.rows import Rows
from audit.tally.stages import Progress, progress


@dataclass(frozen=True)
class Encoding:
    rows: Rows
    classes: Classes
    levels: dict[str, Levels]

    @classmethod
    def of(cls, rows: Rows, cells: Cells, sets: Sequence[Keys]) -> "Encoding":
        plan, commas = rows.plan, rows.source.relation.decimal_commas
        first = cells.take(cells["set"] == 0)
        predictions = {key: first.spellings(f"{key}_prediction") for key in plan.models}
        classes = find_classes(
            plan.task, plan.label, plan.models, first.spellings("label"), predictions, commas
        )
        levels = {}
        for name, key in rows.keys.items():
            dimension = plan.dimensions[name]
            spellings = cells.spellings(key, cells["set"] == set_holding(sets, [key]))
            levels[name] = found = find_levels(dimension, spellings, commas)
            limit = limits.GROUPS if dimension.is_stratum else limits.GROUPS_PER_ATTRIBUTE
            if len(found.keys) > limit:
                seen = f" in its first {rows.head:,} rows alone" if rows.head else ""
                raise AuditError(
                    f"{quoted(dimension.title)} has {len(found.keys):,} groups{seen} "
                    f"({listing(found.names, 3)}), and the limit is {limit:,}. If it is an identifier, "
                    "leave it out. If it is a number, give it `bins` as an attribute."
                )
        return cls(rows, classes, levels)

    @property
    def plan(self) -> Plan:
        return self.rows.plan

    @property
    def shape(self) -> tuple[int, int]:
        classes = max(len(self.classes.names), 2)
        return classes + 1, classes

    def clean(self, cells: Cells) -> Cells:
        """Adds a code for each key (`k0_code`) and `y`, and completes `excluded` and the weights."""
        blank = np.full(len(cells), "", object)
        cells = Cells({"period": blank, "excluded": blank, "w": cells["n"], "w2": cells["n"]} | cells.columns)
        y = cells.recode("label", self.classes.label.__getitem__)
        excluded = self._excluded(cells)
        codes = {
            f"{key}_code": cells.recode(key, self.levels[name].codes.__getitem__)
            for name, key in self.rows.keys.items()
        }
        cells = cells.plus(y=np.where(y == MISSING, self.shape[0] - 1, y), excluded=excluded, **codes)
        # Engines return cells in any order, and sums of floats depend on it.
        order = [cells["w"], cells["n"], self._prediction(cells, Decision()), cells["y"], *codes.values()]
        return cells.take(np.lexsort([*order, cells["set"]]))

    def codes(self, cells: Cells, names: Sequence[str]) -> Indices:
        """(cells, names)."""
        columns = [cells[f"{self.rows.keys[name]}_code"] for name in names]
        return np.array(columns, int).reshape(len(names), len(cells)).T

    def _excluded(self, cells: Cells) -> Column:
        """For each cell, why no rule can use its rows, or ""."""
        excluded = cells["excluded"]
        if self.plan.old_gate:
            for key, reason in ((CHAMPION, "missing_champion"), (AUDITED, "missing_prediction")):
                if f"{key}_prediction" in cells:
                    excluded = np.where(self._predicted(cells, key) == MISSING, reason, excluded)
            return excluded
        lacking = self.lacking(cells)
        if not lacking:
            return excluded
        useless = ~self._is_of_use(cells)
        for reason, lacks in lacking.items():
            excluded = np.where(lacks & useless & (excluded == ""), reason, excluded)
        return excluded

    def lacking(self, cells: Cells) -> dict[str, Mask]:
        """The cells that lack an output of the model or its champion, for each reason that occurs."""
        found = {}
        if self.plan.audited.prediction or self.plan.audited.stages:
            found["missing_decision"] = self.in_process(cells, Decision())
            found["missing_prediction"] = (
                self.lacks(cells, Decision(), ("decision",)) & ~found["missing_decision"]
            )
        found["missing_score"] = self.lacks(cells, Decision(), ("score",))
        if champion := self.plan.models.get(CHAMPION):
            outputs = tuple({output for metric in champion.metrics for output in metric.outputs})
            lacks_own = self.lacks(cells, Decision(), outputs)
            found["missing_champion"] = self.lacks(cells, Decision(CHAMPION), outputs) & ~lacks_own
        return {reason: lacks for reason, lacks in found.items() if lacks.any()}

    def _is_of_use(self, cells: Cells) -> Mask:
        """Whether some rule can use each cell. Without rules, whether it has any output of the model."""
        model = self.plan.audited
        views = {test.covering(Decision()) for test in self.plan.tests}
        views = views or {Decision(needs=metric.outputs) for metric in model.metrics if metric.outputs}
        of_use = np.zeros(len(cells), bool)
        for view in views:
            of_use |= self.covers(cells, view) & self.has_outcomes(cells, view)
            if model.stages and view.needs == ("decision",):  # the earlier stages have their decisions
                of_use |= self.progress(cells, model).passed > 0
        return of_use

    def lacks(self, cells: Cells, decision: Decision, needs: Sequence[str]) -> Mask:
        """The cells for which the decision's own model did not write all of these outputs."""
        model, lacks = self.plan.models[decision.model], np.zeros(len(cells), bool)
        by_score = bool(model.score and (model.score.cutoffs or decision.cutoff is not None))
        if "decision" in needs:
            lacks |= self._prediction(cells, decision) == MISSING
        if ("score" in needs or ("decision" in needs and by_score)) and f"{model.key}_band" in cells:
            lacks |= cells[f"{model.key}_band"] == ""
        if model.key == CHAMPION:  # a row with no outcome under either model is no gap in the champion's
            for need in needs:
                new, old = (
                    self.has_outcomes(cells, Decision(key, needs=(need,))) for key in (AUDITED, CHAMPION)
                )
                lacks |= new & ~old
        return lacks

    def in_process(self, cells: Cells, decision: Decision) -> Mask:
        """The cells that await the decision, as the config says some do."""
        model = self.plan.models[decision.model]
        if not (model.stages and model.stages.undecided and "decision" in decision.needs):
            return np.zeros(len(cells), bool)
        return self.progress(cells, model).in_process & (self._prediction(cells, decision) == MISSING)

    def has_outcomes(self, cells: Cells, decision: Decision) -> Mask:
        """The cells that have each numeric outcome among the decision's needs."""
        has = np.ones(len(cells), bool)
        for place, name in enumerate(self.plan.models[decision.model].outcomes):
            key = f"{decision.model}_outcome{place}_has"
            if f"outcome {name}" in decision.needs and key in cells:
                has &= cells[key] != ""
        return has

    def covers(self, cells: Cells, decision: Decision) -> Mask:
        """The cells that have what the decision needs. Another model's also need it of the audited one."""
        needs = ("decision", "score") if self.plan.old_gate else decision.needs
        sources = {decision, decision.beside or decision}
        if decision.stage is None:
            sources.add(Decision())
        return ~np.logical_or.reduce([self.lacks(cells, source, needs) for source in sources])

    def decided(self, cells: Cells, decision: Decision) -> Cells:
        """Clean cells with `p`, the decision's prediction. `excluded` says why it leaves any out."""
        model, excluded = self.plan.models[decision.model], cells["excluded"]
        if decision.stage and model.stages:
            reached = self.progress(cells, model).reached(model.stages.names.index(decision.stage))
            excluded = np.where(reached, excluded, "not_reached")
        excluded = np.where(~self.covers(cells, decision) & (excluded == ""), "missing_prediction", excluded)
        # A row with no prediction is only left in for figures that read none.
        return cells.plus(p=np.maximum(self._prediction(cells, decision), 0), excluded=excluded)

    def used(self, cells: Cells, decision: Decision) -> Cells:
        decided = self.decided(cells, decision)
        return decided.take(decided["excluded"] == "")

    def progress(self, cells: Cells, model: Model) -> Progress:
        assert model.stages
        return progress(model.stages, cells, model.key, self.rows.source.relation.decimal_commas)

    def _predicted(self, cells: Cells, model: str) -> Indices:
        return cells.recode(f"{model}_prediction", self.classes.predictions[model].__getitem__)

    def _prediction(self, cells: Cells, decision: Decision) -> Indices:
        if "abstention" in decision.needs:  # for this figure, a positive is a row with no decision
            return (self._prediction(cells, decision._replace(needs=("decision",))) == MISSING).astype(int)
        model = self.plan.models[decision.model]
        cutoff = model.cutoff if decision.cutoff is None else decision.cutoff
        if cutoff is not None and f"{model.key}_band" in cells:
            rank = model.cutoffs.index(cutoff)
            return cells.recode(f"{model.key}_band", lambda band: int(int(band) > rank) if band else MISSING)
        if model.stages:
            names = model.stages.names
            return self.progress(cells, model).decision(names.index(decision.stage or names[-1]))
        return self._predicted(cells, model.key) if model.prediction else np.zeros(len(cells), int)
