"""Whether the data could answer the question. What it could not must never look like a pass."""

from collections.abc import Iterable, Sequence

from audit.gate import coverage, expectations, hidden, outputs, slips
from audit.gate.expectations import Occasion
from audit.gate.findings import Ruling
from audit.gate.study import Study
from audit.plan import Decision, Policy
from audit.result.records import Fact, fact


def doubts(study: Study, decision: Decision, occasion: Occasion, rulings: Sequence[Ruling]) -> list[Fact]:
    """The notes that can block a pass, each at the level that it has in this audit."""
    tally = study.tally
    if not tally.rows:
        found = [fact("no_rows"), *slips.in_the_rows(tally)]
    else:
        found = [
            *expectations.unmet(tally, decision, occasion),
            *slips.in_the_rows(tally),
            *slips.in_the_config(tally),
            *outputs.faults(study, decision),
            *coverage.shortfalls(study, decision, rulings),
            *hidden.gaps(study, rulings),
        ]
    return list(_with_accepted(study.plan.policy, found))


def _with_accepted(policy: Policy, facts: Iterable[Fact]) -> Iterable[Fact]:
    return (one.blocking_if(one.code not in policy.expect.accept) for one in facts)
