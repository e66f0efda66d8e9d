"""Random configs on small, awkward data: each gives a sound result."""

import random
from contextlib import suppress

import pandas as pd
import pytest

import audit
from audit.catalog.metrics import METRICS
from audit.config.loader import load_config
from audit.report.formats import render
from audit.result import from_json

pytestmark = pytest.mark.slow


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
    # One whole row of the reference, without which the audit is rightly refused.
    frame = frame.astype(object)
    frame.loc[0, ["g", "y", "p", "s", "n", "w", "d"]] = ["A", outcomes[1], outcomes[1], 1, 1, 1, "2026-01-05"]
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
    if task == "score":
        cutoffs = [{"threshold": 0.5}, {"threshold": "median"}, {"top_k": 3}, {"top_share": 0.2}]
        config["score"] = {"column": "s"} | rng.choice(cutoffs) | maybe(positive_when="at_most")
    else:
        config["prediction"] = "p"
    if config["task"] == "binary":
        config |= maybe(0.15, extends="four_fifths", report={"impact_tables": True})
        config |= maybe(0.2 * ("label" in config and "weight" not in config["data"]), scan={})
    limits = [
        {"min": 0.3},
        {"max": 0.4},
        {"max_difference": 0.1},
        {"min_ratio": 0.8, "max_ratio": 1.25} | maybe(ignore_gap_below=0.05),
    ]
    while True:  # until the rule suits the config, so that the data is what is tried
        rule = {"name": "rule", "metric": rng.choice(list(METRICS))} | rng.choice(limits)
        rule |= maybe(against="rest") | maybe(control="job") | maybe(0.1, by=["overall", "g"])
        with suppress(audit.AuditError):
            load_config(config | {"rules": [rule]}, data="rows.csv")
            return config | {"rules": [rule]}, frame


@pytest.mark.parametrize("seed", range(40))
def test_no_audit_crashes(seed):
    result = audit.run(*random_audit(seed))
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
