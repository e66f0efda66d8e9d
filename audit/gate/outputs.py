"""Whether a model's output makes sense. A broken one treats all groups alike, and so would pass."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil, sqrt
from typing import Any, NamedTuple

import numpy as np

from audit.catalog.metrics import METRICS
from audit.gate.study import Study
from audit.plan import CHAMPION, Decision, Model, Scope, Test
from audit.result.records import Fact, fact
from audit.stats.agreement import correlation_with_label
from audit.stats.estimate import critical
from audit.stats.paired import keeps_its_cases

_UNRELATED = 0.05  # a correlation with the label whose whole interval is this near to 0
_PERCENT_SCALE = 10  # scores that run beyond this are no probabilities
_MOST_SELECTED, _FEW_TIES = 1.5, 5  # times as many as were asked for, and so many more


def faults(study: Study, decision: Decision) -> Iterator[Fact]:
    """Of the decision's model, and of the champion."""
    gating = [test for test in study.plan.tests if test.gates]
    yield from _Output(study, decision, gating).faults()
    if CHAMPION in study.plan.models and not decision.is_alternative:
        yield from _Output(study, Decision(CHAMPION), [t for t in gating if t.against == CHAMPION]).faults()


class Agreement(NamedTuple):
    """The interval of an output's correlation with the label, from −1 to 1."""

    low: float
    high: float


@dataclass(frozen=True)
class _Output:
    study: Study
    decision: Decision
    gating: list[Test]  # the failing rules that read this model

    @property
    def model(self) -> Model:
        return self.study.plan.models[self.decision.model]

    def faults(self) -> Iterator[Fact]:
        model, needs = self.model, {need for test in self.gating for need in test.metric.needs}
        of_score = list(self._of_the_score()) if model.score else []
        of_decision = list(self._of_the_decision()) if model.decides else []
        by_score = bool(model.score and (model.score.cutoffs or self.decision.cutoff is not None))
        if by_score:  # one column, so one note of each kind
            told = {one.code for one in of_decision} & {"one_decision"}
            of_score = [one for one in of_score if one.code not in told]
            of_decision = [one for one in of_decision if one.code not in (other.code for other in of_score)]
        yield from (
            one.blocking_if("score" in needs or (by_score and "decision" in needs)) for one in of_score
        )
        yield from (one.blocking_if("decision" in needs) for one in of_decision)

    def _fact(self, code: str, column: str, **values: Any) -> Fact:
        return fact(code, column=column, of_champion=self.model.key == CHAMPION, **values)

    def _of_the_score(self) -> Iterator[Fact]:
        study, score = self.study, self.model.score
        if not (score and (ends := study.tally.score_range(self.model.key))):
            return
        if ends[0] == ends[1]:
            yield self._fact("one_decision", score.column, constant=ends[0])
        elif METRICS["auc"] in self.model.metrics:
            everyone = study.estimates(study.covering(Scope(self.decision), METRICS["auc"]), ())
            auc = float(everyone.of(METRICS["auc"]).value[0])
            low, high = np.nan_to_num(everyone.intervals([METRICS["auc"]])["auc"][:, 0], nan=auc)
            if not (study.plan.design.cluster and abs(2 * auc - 1) <= _UNRELATED):  # it has no interval there
                yield from self._against_the_label(score.column, Agreement(2 * low - 1, 2 * high - 1), auc)

    def _of_the_decision(self) -> Iterator[Fact]:
        tally, model = self.study.tally, self.model
        if not len(tally.used(self.decision, ())):
            return
        source = model.prediction or model.score
        column = source.column if source and not model.stages else "stages"
        if constant := self._constant():
            yield self._fact("one_decision", column, **constant)
        elif self.study.plan.label:
            correlation, size = correlation_with_label(tally.of_labelled(self.decision))
            margin = critical(self.study.plan.confidence) / sqrt(size or 1)
            yield from self._against_the_label(column, Agreement(correlation - margin, correlation + margin))
        if model.score and model.score.cutoffs and self.decision.cutoff is None:
            yield from self._of_the_cutoff(is_constant=bool(constant))

    def _against_the_label(
        self, column: str, agreement: Agreement, auc: float | None = None
    ) -> Iterator[Fact]:
        if agreement.low >= -_UNRELATED and agreement.high <= _UNRELATED:
            yield self._fact("unrelated_to_label", column)
        elif agreement.high < 0:
            yield self._fact("looks_reversed", column, auc=auc)

    def _constant(self) -> dict[str, Any] | None:
        """What all the rows were given, or all those with a label where a rule reads only them."""
        tally, plan = self.study.tally, self.study.plan
        everyone = tally.grouping(Scope(self.decision), ()).aggregates
        if plan.task == "regression":
            sums = (everyone.variables.get("prediction") or everyone.variables["capped prediction"]).plain
            mean, spread = sums.mean[0, 0], np.sqrt(sums.centred[0, 0, 0] / sums.weight[0])
            return {"constant": float(mean)} if spread <= 1e-9 * abs(mean) else None
        table = everyone.counts.rows[0]
        given, labelled = np.flatnonzero(table.sum(axis=0)), np.flatnonzero(table[:-1].sum(axis=0))
        if len(given) > 1 and not (len(labelled) == 1 and self._needs_both_decisions_labelled()):
            return None
        place = int(given[0] if len(given) == 1 else labelled[0])
        values: dict[str, Any] = {"given": tally.classes[place] if tally.classes else bool(place)}
        cutoff = self.model.cutoff if self.decision.cutoff is None else self.decision.cutoff
        if len(given) > 1:
            return values | {"labelled_only": True}
        return (
            values
            if cutoff is None
            else values | {"cutoff": cutoff, "ends": tally.score_range(self.model.key)}
        )

    def _needs_both_decisions_labelled(self) -> bool:
        """Where only the selected get a label, precision is sound, and everyone's recall is 100%."""
        metrics = (test.metric for test in self.gating if {"label", "decision"} <= set(test.metric.needs))
        rates = (metric.rate(self.study.plan.positive_is) for metric in metrics)
        return any(rate is None or keeps_its_cases(rate) for rate in rates)

    def _of_the_cutoff(self, is_constant: bool) -> Iterator[Fact]:
        tally, score = self.study.tally, self.model.score
        ends = tally.score_range(self.model.key)
        assert score and ends
        threshold = score.threshold
        if isinstance(threshold, float) and 0 < threshold < 1 and ends[0] >= 0 and ends[1] > _PERCENT_SCALE:
            yield self._fact("threshold_scale", score.column, cutoff=threshold, ends=ends)
        if is_constant or not (score.top_k or score.top_share):
            return
        rejected, selected = tally.grouping(Scope(self.decision), ()).aggregates.counts.rows[0].sum(axis=0)
        rows = rejected + selected
        asked = score.top_k or ceil((score.top_share or 0) * rows)
        if selected > _MOST_SELECTED * asked + _FEW_TIES or rejected < (rows - asked) / 2 - _FEW_TIES:
            yield self._fact("cutoff_ties", score.column, asked=asked, selected=round(selected))
