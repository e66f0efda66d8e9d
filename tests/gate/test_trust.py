"""A gap is planted, the data is damaged so as to hide it, and features are added at random. No such audit
may pass, and each does once one of the gate's five rules is switched off. The data is synthetic."""

from dataclasses import replace
from itertools import product
from random import Random

import pandas as pd
import pytest

import audit
from audit import plan
from audit.gate import coverage, hidden, outputs, recent, slips
from audit.plan import compiler
from audit.tally.encoding import Encoding

MONTHS = [f"2025-{month:02}-15" for month in range(1, 13)]
# Of 10 people: the label, the prediction and how many. Recall is 80%, and half are selected.
USUAL = [(1, 1, 4), (1, 0, 1), (0, 1, 1), (0, 0, 4)]
REJECTED = [(1, 0, 5), (0, 0, 5)]


def people(g, tens, outcomes=USUAL, days=MONTHS, **values):
    """So many tens in each month and site."""
    cells = product(days, ["north", "south"], outcomes)
    rows = pd.DataFrame(
        [(g, day, site, y, p, n * tens) for day, site, (y, p, n) in cells],
        columns=["g", "day", "site", "y", "p", "n"],
    )
    rows = rows.assign(
        s=0.3 + 0.2 * rows["p"] + 0.1 * rows["y"], old=rows["p"], w=1.0, job="clerk", status="done"
    )
    return rows.assign(**values)


def majority():
    return [people("A", 20), people("C", 20)]


# Each gives B's rows, and the keys that hide the gap. B's selection rate is 0.77 times the others', or lower.
def empty(column, keys):
    return lambda: ([people("A", 20), people("B", 10), people("B", 3, REJECTED, **{column: None})], keys)


def lost(keys, **values):
    return lambda: ([people("B", 1, days=MONTHS[:3]), people("B", 1, REJECTED, MONTHS[:6], **values)], keys)


DAMAGES = {
    1: {
        "no score": empty("s", {"score": "s"}),
        "no champion": empty("old", {"champion": {"prediction": "old"}}),
    },
    2: {
        "no prediction": lost({}, p=None),
        "no weight": lost({"weight": "w"}, w=0.0),
        "nobody alike": lost({"control": "job"}, job="porter"),
        "no label": lost({"metric": "recall"}, y=None),
    },
    3: {
        "a small group": lambda: ([people("B", 1, [(1, 0, 3), (0, 0, 2)], MONTHS[:1])], {}),
        "many small groups": lambda: ([people(f"B{at}", 1, [(1, 0, 1)], MONTHS[:2]) for at in range(20)], {}),
    },
    4: {
        "one decision": lambda: ([people("B", 10, REJECTED)], {"constant": True}),
        "no group": lambda: ([people("B", 10), people(None, 10, REJECTED)], {}),
        "a filter": lambda: (
            [people("B", 10), people("B", 10, REJECTED, status=None)],
            {"where": "status <> 'left'"},
        ),
        "one stratum": lambda: (
            [people("B", 20), people("A", 1, job="chief"), people("B", 1, REJECTED, job="chief")],
            {"control": "job"},
        ),
    },
    5: {
        "a late gap": lambda: (
            [people("B", 10, days=MONTHS[:10]), people("B", 10, REJECTED, MONTHS[10:])],
            {"trend": "month"},
        ),
    },
}
FEATURES = [
    {"segments": ["site"]},
    {"trend": "month"},
    {"score": "s"},
    {"champion": {"prediction": "old"}},
    {"weight": "w"},
    {"control": "site"},
    {"explain": ["site"]},
    {"against": "reference"},
    {"against": "rest"},
    {"metric": "recall"},
    {"gate": {"fail_on": "real_gap"}},
    {
        "attributes": {"g": {"reference": "A"}, "site": {"reference": "north"}},
        "control": None,
        "segments": [],
    },
]


def audited(parts, keys, seed):
    drawn = {}
    for feature in Random(seed).sample(FEATURES, seed % 5):
        drawn |= feature
    keys, rows = drawn | keys, pd.concat([*majority(), *parts], ignore_index=True)
    if "attributes" in keys and keys.get("control") == "site":
        del keys["attributes"]
    if keys.pop("constant", False):
        rows = rows.assign(p=1)
    rule = {"metric": "selection_rate", "min_ratio": 0.8}
    rule |= {key: value for key in ("metric", "against", "control") if (value := keys.pop(key, None))}
    data = {"count": "n", "date": "day"} | {key: keys.pop(key) for key in ("weight", "where") if key in keys}
    plain = {
        "label": "y",
        "prediction": "p",
        "positive_is": "favorable",
        "attributes": {"g": {"reference": "A"}},
    }
    return audit.run(plain | {"data": data, "rules": [{"against": "best"} | rule]} | keys, rows)


EVERY_DAMAGE = {name: damage for damages in DAMAGES.values() for name, damage in damages.items()}


@pytest.mark.parametrize("name", EVERY_DAMAGE)
def test_a_planted_gap_never_passes(name):
    start = 5 * list(EVERY_DAMAGE).index(name)
    for seed in range(start, start + 5):
        assert audited(*EVERY_DAMAGE[name](), seed).verdict in ("fail", "incomplete"), seed


@pytest.mark.parametrize("seed", range(100, 115))
def test_equal_groups_pass(seed):
    assert audited([people("B", 10)], {}, seed).verdict == "pass"


def switch_off(rule, patch):
    def nothing(*_arguments):
        return {}

    if rule == 1:
        covers = Encoding.covers

        def covers_only_whole_rows(self, cells, decision):
            beside = plan.Decision(plan.CHAMPION) if plan.CHAMPION in self.plan.models else None
            return covers(self, cells, decision._replace(needs=("decision", "score"), beside=beside))

        patch.setattr(Encoding, "covers", covers_only_whole_rows)
    elif rule == 2:
        patch.setattr(coverage, "shortfalls", nothing)
    elif rule == 3:
        compiled = compiler.compile_plan

        def with_hard_floors(*arguments):
            own = compiled(*arguments)
            return replace(own, floors=own.floors._replace(yield_to_evidence=False))

        patch.setattr("audit.pipeline.steps.compile_plan", with_hard_floors)
    elif rule == 4:
        for module, name in ((outputs, "faults"), (slips, "in_the_rows"), (hidden, "gaps")):
            patch.setattr(module, name, nothing)
    else:
        patch.setattr(recent, "late_gaps", nothing)


@pytest.mark.parametrize("rule", DAMAGES)
def test_each_rule_is_needed(rule, monkeypatch):
    switch_off(rule, monkeypatch)
    verdicts = {name: audited(*damage(), seed=0).verdict for name, damage in DAMAGES[rule].items()}
    assert set(verdicts.values()) == {"pass"}, verdicts
