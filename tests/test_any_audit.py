"""Random configs on small, awkward data: each is refused with a message, or gives a sound result."""

import random

import pandas as pd
import pytest

import audit
from audit.catalog import METRICS, is_per_class
from audit.report.formats import render
from audit.result import from_json


def random_audit(seed):
    rng = random.Random(seed)
    size, task = rng.choice([1, 2, 5, 40, 300]), rng.choice(["binary", "score", "multiclass", "regression"])

    def column(*values):
        return rng.choices(rng.sample(values, rng.choice([1, len(values), len(values), len(values)])), k=size)

    def maybe(chance=0.3, **keys):
        return keys if rng.random() < chance else {}

    outcomes = {"multiclass": "abc", "regression": (-1, 0, 2.5, 7)}.get(task, (0, 1))
    frame = pd.DataFrame(
        {
            "g": column("A", "A", "B", "B", "C", ""),
            "h": column(10, 30, 50, None),
            "job": column("x", "y", ""),
            "y": column(*outcomes, *outcomes, None),
            "p": column(*outcomes * 4, None),
            "s": column(0, 0.2, 0.5, 0.9, 1, None),
            "n": column(0, 1, 50),
            "w": column(0, 0.1, 1, 30),
            "d": column("2026-01-05", "2026-02-07", "2026-04-01", ""),
        }
    )
    config = {
        "task": task.replace("score", "binary"),
        "data": maybe(count="n") | maybe(weight="w") | {"date": "d"},
        "attributes": {
            "g": maybe(reference="A") | maybe(population={"A": 0.5, "B": 0.3, "Z": 0.2}),
            "h": {"bins": [20, 40]},
        },
        "positive_is": rng.choice(["favorable", "adverse"]),
        "gate": {"fail_on": rng.choice(["breach", "conclusive_breach", "not_proven"])},
        "beta": rng.choice([2, "observed"]),
    }
    config |= maybe(0.85, label="y") | maybe(intersections=[["g", "h"]]) | maybe(0.2, trend="month")
    config |= maybe(0.5, min_group_size=1, min_denominator=0) | maybe(0.2, min_group_share=0.2)
    config |= maybe(0.1, scan={}) | maybe(0.15, extends="four_fifths", report={"impact_tables": True})
    if task == "score":
        cutoff = rng.choice(
            [{"threshold": 0.5}, {"threshold": "median"}, {"top_k": 3}, {"top_share": 0.2}, {}]
        )
        config["score"] = {"column": "s"} | cutoff | maybe(positive_when="at_most")
    else:
        config |= maybe(0.9, prediction="p")
    fitting = [
        m
        for m in METRICS.values()
        if (config["task"] in m.tasks or (task == "multiclass" and is_per_class(m)))
        and (task == "score" or "score" not in m.needs)
    ]
    limits = [
        {"min": 0.3},
        {"max": 0.4},
        {"max_difference": 0.1},
        {"min_ratio": 0.8, "max_ratio": 1.25} | maybe(ignore_gap_below=0.05),
    ]
    rule = {"name": "rule", "metric": rng.choice(fitting).name} | rng.choice(limits)
    return config | {
        "rules": [rule | maybe(against="rest") | maybe(0.15, control="job") | maybe(0.1, by=["overall", "g"])]
    }, frame


def is_audited(seed):
    try:
        result = audit.run(*random_audit(seed))
    except audit.AuditError:
        return False
    files = render(result, ["html", "json", "markdown", "junit", "csv"])
    assert from_json(files["audit.json"], "audit.json") == result
    assert result.data.rows == result.data.rows_used + sum(result.data.excluded.values())
    assert sum(g.n for g in result.groups if list(g.group) == ["g"]) == result.data.rows_used
    for figure in (
        f for g in result.groups for f in g.metrics.values() if f.low is not None and f.high is not None
    ):
        assert figure.low - 1e-9 <= figure.value <= figure.high + 1e-9
    if result.verdict == "pass":
        assert any(finding.breach is not None for finding in result.findings)
    return True


@pytest.mark.parametrize("first", [0, 25, 50])
def test_no_audit_crashes(first):
    assert sum(map(is_audited, range(first, first + 25))) > 5
