"""The search for a less discriminatory alternative: other cut-offs and models, under the same rules."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from audit.analysis.cutoffs import headcounts
from audit.catalog.metrics import METRICS, Metric
from audit.gate.checks import Check
from audit.gate.findings import Ruling, findings_of
from audit.gate.study import Study
from audit.plan import WHOLE, Decision, Scope
from audit.result.ranking import by_importance
from audit.result.records import PARITY, Alternative, Figure, Finding, Headcount, Search, Verdict, finite
from audit.stats.estimate import Estimate, Interval, apart
from audit.stats.paired import PairedRates

_SELECTION_DRIFT = 0.1


class Trial(NamedTuple):
    """The audit of one decision."""

    rulings: Sequence[Ruling]
    verdict: Verdict
    is_complete: bool


class _Lead(NamedTuple):
    check: Check
    entry: int
    finding: Finding


@dataclass(frozen=True)
class Searcher:
    study: Study
    today: Trial
    audit: Callable[[Decision], Trial]

    def search(self) -> tuple[list[Alternative], Search]:
        plan, lead = self.study.plan, self._lead
        tried = [self._try(decision) for decision in plan.alternative_decisions]
        better = [(gain, one.name) for one, gain in tried if one.less_discriminatory]
        today = Alternative(
            name=plan.audited.name,
            cutoff=plan.audited.cutoff,
            verdict=self.today.verdict,
            selection_rate=self._overall(WHOLE, "selection_rate"),
            accuracy=self._overall(WHOLE, "accuracy"),
            accuracy_change=None,
            gap=_figure_of(lead.finding if lead else None),
            less_discriminatory=False,
            falls_short=(),
            headcounts=self._headcounts(WHOLE),
            findings=(lead.finding,) if lead else (),
        )
        stuck = [
            r
            for r in self.today.rulings
            if plan.audited.other_cutoffs and "decision" not in r.check.test.metric.needs
        ]
        return [one for one, _ in tried], Search(
            finding=lead.finding.id if lead else None,
            today=today,
            best=max(better, key=lambda pair: pair[0])[1] if better else None,
            incurable=tuple(finding.id for finding in findings_of(stuck) if finding.verdict == "fail"),
        )

    @cached_property
    def _gaps(self) -> list[_Lead]:
        """The comparisons between groups that something tried could move."""
        has_models = any(decision.cutoff is None for decision in self.study.plan.alternative_decisions)

        def movable(metric: Metric) -> bool:
            return "decision" in metric.needs or (
                has_models and (metric.is_outcome or "score" in metric.needs)
            )

        return [
            _Lead(ruling.check, entry, finding)
            for ruling in self.today.rulings
            if ruling.check.test.against not in (None, "champion") and movable(ruling.check.test.metric)
            for entry, finding in ruling.findings.items()
            if finding.breach is not None and ruling.check.grouping.known[entry]
        ]

    @cached_property
    def _lead(self) -> _Lead | None:
        gaps = {gap.finding.id: gap for gap in self._gaps if gap.check.lean[gap.entry]}
        return next(
            (gaps[finding.id] for finding in by_importance(gap.finding for gap in gaps.values())), None
        )

    def _confidence(self, claims: int = 1) -> float:
        """Bonferroni's, so that the bounds hold for all that was tried at once."""
        plan = self.study.plan
        return 1 - (1 - plan.confidence) / (len(plan.alternative_decisions) * claims)

    def _overall(self, scope: Scope, name: str) -> float | None:
        if METRICS[name] not in self.study.plan.metrics_in(scope):
            return None
        return finite(self.study.estimates(scope, ()).of(METRICS[name]).value[0])

    def _headcounts(self, scope: Scope) -> tuple[Headcount, ...]:
        plan = self.study.plan
        attributes = self._lead.check.test.attributes if self._lead else plan.groupings[0]
        return tuple(
            one
            for columns in ((), attributes)
            for one in headcounts(plan, self.study.estimates(scope, columns))
        )

    def _try(self, decision: Decision) -> tuple[Alternative, float]:
        scope, trial = Scope(decision), self.audit(decision)
        (gap, gain), change = self._gap(trial), self._accuracy_change(scope)
        findings = findings_of(trial.rulings)
        falls_short = (
            *["gap"] * (not gain > 0),
            *self._costs(scope, change, findings),
            *["incomplete"] * (not trial.is_complete),
        )
        return Alternative(
            name=self.study.plan.models[decision.model].name
            if decision.cutoff is None
            else f"cut-off {decision.cutoff:.12g}",
            cutoff=decision.cutoff,
            verdict=trial.verdict,
            selection_rate=self._overall(scope, "selection_rate"),
            accuracy=self._overall(scope, "accuracy"),
            accuracy_change=change,
            gap=gap,
            less_discriminatory=not falls_short,
            falls_short=falls_short,
            headcounts=self._headcounts(scope),
            findings=tuple(findings),
        ), gain

    def _costs(self, scope: Scope, change: Figure | None, findings: Sequence[Finding]) -> Iterator[str]:
        options, before, after = (
            self.study.plan.alternatives,
            *(self._overall(s, "selection_rate") for s in (WHOLE, scope)),
        )
        assert options
        if change:
            if change.low is None or change.low <= -options.max_accuracy_loss:
                yield "accuracy"
        elif before is not None and (
            after is None or abs(after - before) > _SELECTION_DRIFT * before + 1e-12
        ):
            yield "selection_rate"
        unpassed = {finding.id for finding in findings_of(self.today.rulings) if finding.breach is not False}
        if any(f.breach and f.id not in unpassed and None not in f.group.values() for f in findings):
            yield "other_checks"

    def _accuracy_change(self, scope: Scope) -> Figure | None:
        """In regression, the share of the mean absolute error that is shed."""
        study = self.study
        metric = next((m for m in study.plan.metrics_in(scope) if m.name in ("accuracy", "mae")), None)
        if metric is None:
            return None
        new, old = (study.estimates(one, ()).of(metric) for one in (scope, WHOLE))
        change = study.change(scope, WHOLE.decision, (), metric, None) or new.contrast(old, "difference")
        value, *ends = np.ravel([change.value, *change.interval(self._confidence())]) / (
            1 if metric.is_rate else -old.value[0]
        )
        return Figure(value=finite(value), low=finite(np.min(ends)), high=finite(np.max(ends)))

    def _gap(self, trial: Trial) -> tuple[Figure, float]:
        """The leading finding's figure, and how far toward parity it is shown to have moved."""
        if not (lead := self._lead):
            return Figure(value=None), np.nan
        plan, old, parity = self.study.plan, lead.check, PARITY[lead.finding.measure]

        def place(check: Check) -> tuple[object, ...]:
            return check.test, check.class_, check.scope.segmentation, plan.stage_name(check.scope.decision)

        if not (ruling := next((r for r in trial.rulings if place(r.check) == place(old)), None)):
            return Figure(value=None), np.nan
        finding = ruling.findings.get(lead.entry)  # a group that has become the best has none
        now = parity if finding is None else np.nan if finding.breach is None else finding.figure
        figures = np.array([lead.finding.figure, now], float)
        before, after = np.abs(np.log(figures) if parity else figures)
        low, high = self._movement(lead, ruling.check)
        gain = float(low[0] if old.lean[lead.entry] < 0 else -high[0])
        return Figure(value=parity) if finding is None else _figure_of(
            finding
        ), gain if after < before else np.nan

    def _movement(self, lead: _Lead, new: Check) -> Interval:
        """Against today's reference. Any of the gaps could have led, so the correction counts them all."""
        old, test, confidence = lead.check, lead.check.test, self._confidence(len(self._gaps))
        own = np.array([lead.entry])
        reference = old.comparison.reference[own]
        first, second = (
            None
            if test.is_adjusted
            else self.study.change(
                new.scope, old.scope.decision, test.attributes, test.metric, old.class_, rest
            )
            for rest in (False, test.against == "rest")
        )
        if isinstance(first, PairedRates) and isinstance(second, PairedRates):
            first, second = first.take(own), second.take(reference)
            factor = apart(*first.log_factor(confidence), *second.log_factor(confidence))
            return (
                factor
                if test.measure == "ratio" and not np.isnan(factor).any()
                else _apart(first, second, confidence)
            )
        # As if the two were independent. They move together, so this claims less than it could.
        measure = test.measure if np.isfinite(old.comparison.value[lead.entry]) else "difference"
        after, before = (check.comparison.estimate_of(own, reference, measure) for check in (new, old))
        return _apart(after, before, confidence)


def _apart(first: Estimate, second: Estimate, confidence: float) -> Interval:
    return apart(first.value, first.interval(confidence), second.value, second.interval(confidence))


def _figure_of(finding: Finding | None) -> Figure:
    return Figure(value=finding.value, low=finding.low, high=finding.high) if finding else Figure(value=None)
