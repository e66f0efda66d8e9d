"""Matched pairs, and rows with no decision. The data is synthetic, or from Tango (1998)."""

import csv
import io

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.proportion import proportion_confint

from audit import AuditError
from tests.helpers import codes, finding, group, lay_out
from tests.stats.synthetic import ends, run, student
from tests.support import command

B = {"g": "b"}
PAIRED = {"data": {"pair": "n"}, "prediction": "p", "attributes": {"g": {"reference": "a"}}}
FLIPS = {"metric": "flip_rate", "max": 0.05}


def pairs(both, to_no, to_yes, neither):
    decisions = [(1, 1)] * both + [(1, 0)] * to_no + [(0, 1)] * to_yes + [(0, 0)] * neither
    rows = [(n, g, p) for n, two in enumerate(decisions) for g, p in zip("ab", two, strict=True)]
    return pd.DataFrame(rows, columns=["n", "g", "p"])


def test_flips_that_cancel_still_fail():
    result = run(
        pairs(70, 31, 31, 68), rules=[FLIPS, {"metric": "selection_rate", "min_ratio": 0.8}], **PAIRED
    )
    flips, rate = (finding(result, B, metric=name) for name in ("flip_rate", "selection_rate"))
    assert (flips.value, flips.verdict, flips.conclusive, rate.value) == (0.31, "fail", True, 1)
    assert proportion_confint(62, 200, method="wilson") == ends(flips)
    assert proportion_confint(31, 200, method="wilson") == ends(group(result, g="b").flips.to_no)
    assert "Swapping g a for g b changes the decision in 31.0% of 200 pairs" in result.headline
    assert len(result.findings) == 2 and not result.incomplete


def test_no_flips_pass():
    assert run(pairs(100, 0, 0, 100), rules=[FLIPS], **PAIRED).verdict == "pass"


def test_rates_have_the_published_paired_intervals():
    """Cavo's 161 patients, in Fagerland, Lydersen and Laake (2014)."""
    rules = [{"metric": "selection_rate", "min_ratio": 0.8, "max_difference": 0.1}]
    result = run(pairs(59, 16, 6, 80), rules=rules, **PAIRED)
    assert ends(finding(result, B, measure="ratio"), 5e-5) == (0.7476, 0.9876)
    assert ends(finding(result, B, measure="difference"), 5e-5) == (-0.1240, -0.0054)


def test_a_mean_has_the_paired_t_on_whole_pairs():
    frame = pairs(20, 0, 0, 20)
    frame["s"] = frame.n + np.random.default_rng(0).exponential(size=80)
    result = run(
        frame.drop(index=[1, 4]), score="s", rules=[{"metric": "mean_score", "max_difference": 2}], **PAIRED
    )
    whole = frame.pivot(index="n", columns="g", values="s").drop(index=[0, 2])
    assert student(whole.b - whole.a) == ends(finding(result, B))
    assert "2 of 78 rows" in next(note.message for note in result.notes if note.code == "rows_not_compared")


@pytest.mark.parametrize("lacking", ["row", "decision", "pair"])
def test_many_broken_pairs_are_no_pass(lacking):
    frame = pairs(100, 0, 0, 100)
    broken = (frame.g == "b") & (frame.n % 2 == 0)
    frame = {"row": frame[~broken], "decision": frame.assign(p=frame.p.mask(broken))}.get(
        lacking, frame.assign(n=frame.n.mask(broken))
    )
    result = run(frame, rules=[FLIPS], **PAIRED)
    assert result.verdict == "incomplete" and "pairs_broken" in codes(result)


@pytest.mark.parametrize(
    ("change", "keys", "told"),
    [
        ({"n": lambda f: f.n // 2}, {}, 'pair "0" has the variant "a" twice'),
        ({}, {"attributes": ["g"]}, "Name it as `reference`"),
        ({}, {"rules": [{"metric": "flip_rate", "max_ratio": 2}]}, "only a `max`"),
        (
            {"y": 1},
            {"label": "y", "rules": [{"metric": "precision", "min_ratio": 0.8}]},
            "precision is not one",
        ),
        ({"w": 1}, {"data": {"pair": "n", "weight": "w"}}, "cannot go with data.weight"),
    ],
)
def test_what_is_no_pair_is_refused(change, keys, told):
    with pytest.raises(AuditError, match=told):
        run(pairs(9, 1, 1, 9).assign(**change), **PAIRED | keys)


def test_review_lists_the_flips_against_the_variant_first(tmp_path):
    config = PAIRED | {"data": {"path": "data.csv", "pair": "n"}, "rules": [FLIPS], "positive_is": "adverse"}
    lay_out(tmp_path, pairs(30, 2, 1, 7).to_csv(index=False), config)
    listed = csv.DictReader(
        io.StringIO(command(tmp_path, "review", "config.yaml").out.removeprefix("\ufeff"))
    )
    assert [(one["id"], one["actual"]) for one in listed] == [("32", "1.0"), ("30", "0.0"), ("31", "0.0")]


def test_abstentions_are_a_rate_like_any_other():
    frame = pd.DataFrame(
        {"g": ["a"] * 200 + ["b"] * 200, "p": [1, 0] * 95 + [None] * 10 + [1, 0] * 80 + [None] * 40}
    )
    rules = [{"metric": "abstention_rate", "max_ratio": 2}, {"metric": "selection_rate", "min_ratio": 0.8}]
    result = run(frame, prediction="p", rules=rules, attributes={"g": {"reference": "a"}})
    found = finding(result, B, metric="abstention_rate")
    assert (found.pair, found.cases.count, found.verdict) == ((0.2, 0.05), 40, "fail")
    assert (
        finding(result, B, metric="selection_rate").pair == (0.5, 0.5)
        and "got no decision" in result.headline
    )
