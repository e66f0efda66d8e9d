"""Draws estimates and comparisons from the tally, for any scope."""

from dataclasses import dataclass, field, replace
from functools import cached_property

from audit.catalog.metrics import METRICS, Mean, Metric
from audit.common.errors import AuditError
from audit.common.text import fold, listing, quoted
from audit.gate.comparisons import Comparison, Side
from audit.plan import AUDITED, CHAMPION, WHOLE, Columns, Decision, Plan, Scope, Test
from audit.stats.adjusted.amounts import AdjustedAmounts
from audit.stats.adjusted.decisions import AdjustedRates
from audit.stats.clusters import ClusteredRates
from audit.stats.estimate import Joint, PerEntryEstimate
from audit.stats.groups import Context, GroupEstimates
from audit.stats.matched import WithinLists, WithinPairs
from audit.stats.paired import PairedRates, keeps_its_cases, paired_means
from audit.tally.regression.design import design_of
from audit.tally.tally import Tally


@dataclass(frozen=True)
class Study:
    tally: Tally
    _estimates: dict[tuple[Scope, Columns, int | None], GroupEstimates] = field(default_factory=dict)
    _joints: dict[object, Joint] = field(default_factory=dict)

    @property
    def plan(self) -> Plan:
        return self.tally.plan

    @cached_property
    def context(self) -> Context:
        """The observed beta is that of the whole data set, so that all groups are scored alike."""
        plan = self.plan
        context = Context(plan.task, plan.positive_is, 1.0, plan.confidence, bool(plan.design.weight))
        if not isinstance(plan.beta, str):
            return context._replace(beta=plan.beta)
        if plan.task != "binary":
            return context  # over all classes, predictions and labels are equally many
        everyone = GroupEstimates(self.tally.grouping(WHOLE, ()), context)
        return context._replace(beta=float(everyone.of(METRICS["predicted_to_actual"]).value[0]))

    def estimates(self, scope: Scope, attributes: Columns, class_: int | None = None) -> GroupEstimates:
        if (key := (scope, attributes, class_)) not in self._estimates:
            self._estimates[key] = GroupEstimates(
                self.tally.grouping(scope, attributes), self.context, class_
            )
        return self._estimates[key]

    def covering(self, scope: Scope, metric: Metric, beside: Decision | None = None) -> Scope:
        """The scope, on the rows that have what the metric needs of its model and of the one `beside` it."""
        decision = scope.decision._replace(needs=metric.outputs, beside=beside)
        return scope._replace(decision=self.tally.view(decision))

    def class_index(self, name: str) -> int:
        if fold(name) not in (keys := list(map(fold, self.tally.classes))):
            raise AuditError(
                f"The config names the class {quoted(name)}, and the data has {listing(self.tally.classes)}. "
                "Name one of those."
            )
        return keys.index(fold(name))

    def classes_of(self, test: Test) -> list[int | None]:
        if test.class_:
            return [self.class_index(test.class_)]
        return [None] if self.plan.task in test.metric.tasks else list(range(len(self.tally.classes)))

    def comparison(self, scope: Scope, test: Test, class_: int | None) -> Comparison:
        champion = Decision(CHAMPION) if test.against == CHAMPION else None
        own = self.covering(scope, test.metric, champion)
        groups = self.estimates(own, test.attributes, class_)
        is_stratified = test.control and not test.within
        stratified = self.tally.strata(own, test.attributes, test.control, False) if is_stratified else None
        other = group = Side(groups, test.metric, self.plan.floors, stratified)
        paired = None
        if test.against == "rest":
            other = replace(group, groups=groups.rest)
        elif champion:
            before = self.covering(scope._replace(decision=champion), test.metric, scope.decision)
            other = replace(group, groups=self.estimates(before, test.attributes, class_))
            paired = self.change(scope, champion, test.attributes, test.metric, class_)
        joint = self._joint(own, test, class_)
        return Comparison(
            group, other, test.measure, test.against, test.direction, test.reference, paired, joint
        )

    def _joint(self, scope: Scope, test: Test, class_: int | None) -> Joint | None:
        """Tests that need the same fit share it."""
        if test.within:
            grouping = self.tally.grouping(scope, test.attributes)
            metric = METRICS["selection_rate"] if test.metric.name == "flip_rate" else test.metric
            assert grouping.further
            matches = grouping.further.matches(metric, class_, test.control, test.against == "rest")
            return (
                WithinLists(matches, metric)
                if test.within == "list"
                else WithinPairs(matches, metric, grouping.known)
            )
        if not test.adjust:
            return None
        key = (
            scope,
            test.attributes,
            test.metric.name,
            class_,
            test.adjust,
            test.is_on_logs,
            test.against == "rest",
        )
        if key not in self._joints:
            design = design_of(self.tally, scope, test, class_)
            self._joints[key] = AdjustedRates(design) if test.metric.is_rate else AdjustedAmounts(design)
        return self._joints[key]

    def change(
        self,
        scope: Scope,
        before: Decision,
        attributes: Columns,
        metric: Metric,
        class_: int | None,
        rest: bool = False,
    ) -> PerEntryEstimate | None:
        """A metric in the scope less the same under another decision, where there is a paired method."""
        earlier = self.covering(scope._replace(decision=before), metric, scope.decision)
        scope, before = self.covering(scope, metric, before), earlier.decision
        groups, rate = self.estimates(scope, attributes, class_), metric.rate(self.plan.positive_is)
        grouping, models = groups.grouping, {scope.decision.model, before.model}
        if (
            scope.decision.stage
            or grouping.is_uncertain
            or (grouping.is_clustered and before.model != CHAMPION)
        ):
            return None
        if rate and keeps_its_cases(rate):
            paired = PairedRates.of(self.tally.paired(scope, before, attributes, class_, rest)[0], rate)
            if not grouping.is_clustered:
                return paired
            new, old = (
                groups.of(metric),
                self.estimates(earlier, attributes, class_).of(metric),
            )
            assert isinstance(new, ClusteredRates) and isinstance(old, ClusteredRates)
            return paired.clustered(new, old, self.plan.confidence)
        if (
            grouping.is_clustered
            or not isinstance(metric.estimator, Mean)
            or len(models - {AUDITED}) != 1
            or AUDITED not in models
        ):
            return None
        # The tally pairs every other model with the audited one, which comes first.
        (other,) = models - {AUDITED}
        audited, second = (scope, before) if before.model == other else (earlier, scope.decision)
        sums = self.tally.paired(audited, second, attributes, class_, rest)[1].get(metric.estimator.variable)
        if sums is None:
            return None
        means = paired_means(sums, metric.estimator.root)
        return means if before.model == other else means.negated()
