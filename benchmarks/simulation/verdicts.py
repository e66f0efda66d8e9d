"""Has the product's gate judge many audits at once, and counts what it claims."""

import numpy as np

from audit.common.arrays import Mask
from audit.gate.checks import Check
from audit.gate.evidence import Evidence, test_together
from audit.gate.study import Study
from audit.plan import Scope, Test

EACH_PERIOD = Scope(by_period=True)


def weighed(study: Study, test: Test, scope: Scope = EACH_PERIOD) -> Evidence:
    """As if the test were the audit's only one, which is when the correction protects least."""
    check = Check(test, study.comparison(scope, test, study.classes_of(test)[0]), scope)
    return test_together([check], study.plan.confidence)[0]


def audits_with(evidence: Evidence, claimed: Mask) -> int:
    return int(np.count_nonzero(evidence.check.grouping.per_slice(claimed)))


def conclusive_passes(evidence: Evidence) -> Mask:
    return evidence.conclusive & (evidence.check.breached_side == 0)


def covered(evidence: Evidence, truth: float, among: Mask) -> tuple[int, int]:
    """Of the figures that are defined. One with no interval is a miss, unless the guard withheld it."""
    (low, high), comparison = evidence.interval, evidence.check.comparison
    among = among & ~np.isnan(comparison.value) & ~withheld(evidence)
    return int((among & (low <= truth) & (truth <= high)).sum()), int(among.sum())


def withheld(evidence: Evidence) -> Mask:
    """By the guard against heavy tails."""
    comparison = evidence.check.comparison
    if comparison.paired or comparison.joint:
        return np.zeros(len(comparison.entries), bool)
    own, other = (side.groups.heavy_tailed(side.metric) for side in (comparison.group, comparison.other))
    return own | other[comparison.reference]
