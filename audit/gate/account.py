"""The account of one test: each group's own cases, and those that are lost to the comparison, by reason."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from audit.common.arrays import Floats, Mask
from audit.gate.checks import Check
from audit.gate.study import Study
from audit.plan import Scope, Test
from audit.stats.paired import keeps_its_cases
from audit.tally.aggregates import cell_table, hits_and_misses
from audit.tally.ledger import Ledger
from audit.tally.positions import NOTHING_RELEVANT

_ALMOST_NONE = 0.05  # of the rows with one decision: an outcome that so few have is not given for it


@dataclass(frozen=True)
class Account:
    """Arrays have one place per entry of the ledger."""

    study: Study
    check: Check

    @property
    def scope(self) -> Scope:
        return self.check.scope

    @property
    def test(self) -> Test:
        return self.check.test

    @property
    def class_(self) -> int | None:
        return self.check.class_

    @cached_property
    def ledger(self) -> Ledger:
        scope = self.scope._replace(decision=self.test.covering(self.scope.decision))
        return self.study.tally.ledger(scope, self.test.attributes)

    @cached_property
    def is_sizeable(self) -> Mask:
        """The known groups that would meet the size floor, had they lost no row."""
        ledger, floors = self.ledger, self.study.plan.floors
        rows = ledger.in_groups() + ledger.perhaps_members(np.ones(len(ledger.cells), bool))
        return (
            ledger.known
            & (rows.round(6) >= max(floors.rows, 1))
            & (rows >= floors.share * ledger.in_slices())
        )

    def losses(self) -> Iterator[tuple[Floats, dict[str, Floats]]]:
        """For each kind of case that the figure rests on: how many each group has, and how many it loses
        for want of a weight, an output, a champion, a date, a membership or a counterpart."""
        ledger = self.ledger
        for is_case in self._kinds_of_case():
            lost = {need: ledger.in_groups(share * is_case) for need, share in ledger.lacking.items()}
            cases = ledger.in_groups(is_case)
            joint = self.check.comparison.joint
            lost[joint.loss if joint else "counterpart"] = (
                cases - sum(lost.values())
            ) * self._share_not_compared
            lost["membership"] = ledger.perhaps_members(is_case)
            yield cases + lost["membership"], lost

    def _kinds_of_case(self) -> list[Mask]:
        """Recall rests on the positives. F1 or precision rests on the positives and on the negatives, and
        losing most of either bends it."""
        metric, labels, has_label = self.test.metric, self.ledger.cells["y"], self.ledger.has_label
        if "label" not in metric.needs:
            return [np.ones(len(labels), bool)]
        rate = metric.rate(self.study.plan.positive_is)
        if rate and keeps_its_cases(rate):
            return [np.isin(labels, self._is_in_denominator.nonzero()[0])]
        if self.study.plan.task != "binary" and self.class_ is None:
            return [has_label]
        is_positive = labels == (1 if self.class_ is None else self.class_)
        return [is_positive, has_label & ~is_positive]

    @cached_property
    def _is_in_denominator(self) -> Mask:
        """By label and prediction. For a figure that is no rate, all are."""
        shape, plan = self.study.tally.encoding.shape, self.study.plan
        if not (rate := self.test.metric.rate(plan.positive_is)):
            return np.ones(shape, bool)
        hits, misses = hits_and_misses(rate)
        return np.isin(cell_table(shape, plan.task == "multiclass", self.class_), hits + misses)

    @cached_property
    def _share_not_compared(self) -> Floats:
        """Of each group's cases, those that an adjusted comparison leaves out."""
        check, ledger = self.check, self.ledger
        comparison, grouping = check.comparison, check.grouping
        if not comparison.is_adjusted:
            return np.zeros(len(ledger.layout))
        shares = comparison.share_lost.copy()
        if comparison.has_control:
            cases = comparison.group.strata.cases
            compared = (comparison.share_compared(grouping.known) * cases).sum(axis=1)
            shares = np.nan_to_num(1 - compared / cases.sum(axis=1))
        # With no other group or no reference at all, the adjustment is not the cause.
        is_alone = grouping.per_slice(grouping.known & (grouping.n > 0))[grouping.slice_of] < 2
        shares[is_alone | ((check.test.against == "reference") & (comparison.reference < 0))] = 0
        by_identity = {grouping.identity(entry): share for entry, share in enumerate(shares.tolist())}
        identities = (
            (key, *(ledger.segment(at) or {}).values()) for at, key in enumerate(ledger.layout.keys)
        )
        return np.array([by_identity.get(identity, 0.0) for identity in identities])

    @cached_property
    def needs_label(self) -> Mask:
        """The cells whose label the figure reads. Precision reads only those of the selected."""
        is_read = np.isin(self.ledger.cells["p"], self._is_in_denominator.nonzero()[1])
        return is_read & ("label" in self.test.metric.needs)

    def gaps(self) -> dict[str, tuple[Mask, Mask]]:
        """For what may well be missing, if it is so for all groups alike: the cells that should have it, and
        those of them that do not."""
        ledger, everyone = self.ledger, np.ones(len(self.ledger.cells), bool)
        found = {
            "label": (self.needs_label, self.needs_label & ~ledger.has_label),
            "decision": (everyone, ledger.in_process),
        }
        if self.test.metric.of_lists == "users":
            lists = ledger.cells["whole_list"]
            found["relevance"] = lists != "", lists == NOTHING_RELEVANT
        if self.test.metric.is_outcome:
            # A price, say, goes only to the approved.
            decisions, rows = ledger.cells["p"], ledger.cells["n"]
            with_outcome = np.bincount(decisions, rows * ledger.has_outcome)
            is_given = with_outcome > _ALMOST_NONE * np.bincount(decisions, rows)
            is_due = is_given[decisions] if is_given.any() else everyone
            found["outcome"] = is_due, is_due & ~ledger.has_outcome
        return {need: masks for need, masks in found.items() if masks[1].any()}
