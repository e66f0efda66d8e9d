"""The one policy that reads the accounts: how much of a group, and of all the rows, may go uncompared."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import pdtr

from audit.common.arrays import Floats, Mask
from audit.gate.account import Account
from audit.gate.findings import Ruling, findings_of
from audit.gate.study import Study
from audit.gate.unjudged import unjudged
from audit.plan import Decision
from audit.result.records import Fact, fact
from audit.stats.estimate import critical_among
from audit.stats.fisher import pooled_z
from audit.stats.paired import keeps_its_cases

_CODES = {
    "weight": "weights_missing",
    "output": "output_missing",
    "champion": "champion_missing",
    "date": "dates_missing",
    "membership": "membership_unknown",
    "counterpart": "nobody_to_compare",
    "factor": "factors_missing",
    "pair": "pairs_broken",
    "list": "lists_unmixed",
    "relevance": "relevance_uneven",
    "label": "labels_uneven",
    "outcome": "outcomes_uneven",
    "decision": "decisions_uneven",
}
_ROUNDING = 1e-12
_UNLIKELY = np.exp(-5) * (1 + 1e-9)  # as selecting nobody is, where five would be expected


class _Shortfall(NamedTuple):
    code: str
    account: Account
    entry: int
    lost: float
    cases: float
    more: dict[str, Any]  # what else its note tells

    @property
    def place(self) -> dict[str, Any]:
        ledger = self.account.ledger
        return {"group": ledger.group(self.entry), "segment": ledger.segment(self.entry)}


def shortfalls(study: Study, decision: Decision, rulings: Sequence[Ruling]) -> Iterator[Fact]:
    plan = study.plan
    gating = [ruling for ruling in rulings if ruling.check.test.gates]
    in_breach = [{"group": f.group, "segment": f.segment} for f in findings_of(gating) if f.breach]
    by_code: dict[str, list[_Shortfall]] = {}
    for account in (Account(study, ruling.check) for ruling in rulings):
        # A breach of another rule already shows a group that gets one decision for what it is.
        unseen = (one for one in _one_decision(account) if one.place not in in_breach)
        for one in (*_lost_cases(account), *_uneven_gaps(account), *unseen):
            by_code.setdefault(one.code, []).append(one)
    yield from (_as_fact(study, found) for found in by_code.values())
    yield from _over_the_unlabelled_limit(study, decision)
    if rulings:
        yield from unjudged(plan, gating)
    elif study.tally.rows_used and plan.policy.can_fail:
        yield fact("no_classes")


def _lost_cases(account: Account) -> Iterator[_Shortfall]:
    """The reasons add up, and the largest gives the note its name."""
    plan = account.study.plan
    for cases, lost in account.losses():
        every = np.sum(list(lost.values()), axis=0)
        is_over = every > (plan.policy.expect.max_unjudged_share + _ROUNDING) * cases
        for entry in _entries(is_over & account.is_sizeable & (cases.round(6) >= plan.floors.cases)):
            need = max(lost, key=lambda need: lost[need][entry])
            more = {"control": account.test.control} if need == "counterpart" else {}
            yield _Shortfall(_CODES[need], account, entry, every[entry], cases[entry], more)


def _uneven_gaps(account: Account) -> Iterator[_Shortfall]:
    """Labels, outcomes or decisions that a group lacks far more often than everyone else, beyond chance."""
    plan, ledger = account.study.plan, account.ledger
    for need, (is_due, lacks) in account.gaps().items():
        if need == "label" and plan.policy.expect.max_unlabelled_share is not None:
            continue
        due, lacking = ledger.in_groups(is_due), ledger.in_groups(lacks)
        others_due = ledger.in_slices(is_due) - due
        share, elsewhere = lacking / due, (ledger.in_slices(lacks) - lacking) / others_due
        needed = critical_among(account.is_sizeable.sum(), plan.confidence)
        is_uneven = share - elsewhere > plan.policy.expect.max_unjudged_share + _ROUNDING
        is_uneven &= pooled_z(share, due, elsewhere, others_due) >= needed
        for entry in _entries(is_uneven & account.is_sizeable):
            more = {"elsewhere": float(elsewhere[entry]), "metric": account.test.metric.name}
            yield _Shortfall(_CODES[need], account, entry, lacking[entry], due[entry], more)


def _one_decision(account: Account) -> Iterator[_Shortfall]:
    """Groups that have no figure, such as precision, because next to none of them gets a decision that
    everyone else does get."""
    plan, ledger, metric = account.study.plan, account.ledger, account.test.metric
    rate = metric.rate(plan.positive_is)
    if not ((rate and not keeps_its_cases(rate)) or metric.name == "mcc"):
        return
    is_used = (ledger.cells["excluded"] == "") & ledger.has_label
    is_positive = ledger.cells["p"] == (1 if account.class_ is None else account.class_)
    rows = ledger.in_groups(is_used)
    for positive in (True, False):
        has_it = is_used & (is_positive == positive)
        if not (has_it & account.needs_label).any():  # the figure does not rest on this decision
            continue
        own = ledger.in_groups(has_it).round(6)
        expected = rows * (ledger.in_slices(has_it) - own) / (ledger.in_slices(is_used) - rows)
        too_few = own < (max(plan.floors.cases, 1) if rate else 1)
        for entry in _entries(too_few & (pdtr(own, expected) <= _UNLIKELY) & account.is_sizeable):
            more = {"positive": positive, "got": round(own[entry]), "expected": round(expected[entry])}
            class_ = None if account.class_ is None else account.study.tally.classes[account.class_]
            more |= {"metric": metric.name, "class_": class_}
            yield _Shortfall("nobody_selected", account, entry, rows[entry], rows[entry], more)


def _over_the_unlabelled_limit(study: Study, decision: Decision) -> Iterator[Fact]:
    """`expect.max_unlabelled_share` holds for every sizeable group, whatever the rules read."""
    plan, most = study.plan, study.plan.policy.expect.max_unlabelled_share
    if most is None or not plan.label:
        return
    found = []
    for attributes in plan.groupings:
        grouping = study.tally.grouping(plan.scopes(decision)[0], attributes)
        lacking: Floats = grouping.aggregates.counts.rows[:, -1].sum(axis=-1)
        is_sizeable = (grouping.n >= plan.floors.rows) & (
            grouping.n >= plan.floors.share * grouping.slice_rows
        )
        found += [
            {"group": grouping.group(entry), "lost": round(lacking[entry]), "cases": round(grouping.n[entry])}
            for entry in _entries(grouping.known & is_sizeable & (lacking / grouping.n > most))
        ]
    if found:
        yield fact("groups_unlabelled", groups=found, most=most)


def _as_fact(study: Study, found: list[_Shortfall]) -> Fact:
    """One note for all the groups with one kind of shortfall: the widest group first, and each once."""
    gating = [one for one in found if one.account.test.gates]

    def order(one: _Shortfall) -> tuple[bool, int, bool, float]:
        test, scope = one.account.test, one.account.scope
        return (
            bool(scope.segmentation),
            len(test.attributes) or 99,
            bool(scope.decision.stage),
            -one.lost / one.cases,
        )

    groups: dict[str, dict[str, Any]] = {}
    for one in sorted(gating or found, key=order):
        counts = {"lost": round(one.lost), "cases": round(one.cases)}
        stage = study.plan.stage_name(one.account.scope.decision)
        groups.setdefault(repr(one.place), one.place | {"stage": stage} | counts | one.more)
    return fact(found[0].code, groups=list(groups.values())).blocking_if(bool(gating))


def _entries(mask: Mask) -> list[int]:
    return np.flatnonzero(mask).tolist()
