"""Regressions, quantiles, lists and pairs give one result in all three engines."""

import pytest

import audit
from tests.features.engines import assert_same, on_postgres, on_spark
from tests.stats.test_adjusted import FACTORS, staff
from tests.stats.test_lists import lists
from tests.stats.test_pairs import pairs

pytestmark = pytest.mark.slow

A = {"attributes": {"g": {"reference": "a"}}}
PAY = {"column": "x", "better": "higher"}
ADJUSTED = [
    {"metric": "pay", "min_ratio": 0.95, "adjust": FACTORS},
    {"metric": "selection_rate", "min_ratio": 0.9, "adjust": ["job", "years"]},
]
AUDITS = {
    "adjusted": (
        staff,
        {"prediction": "p", "outcomes": {"pay": PAY}, "rules": ADJUSTED, "data": {"cluster": "branch"}},
    ),
    "quantiles": (
        staff,
        {
            "outcomes": {"pay": PAY | {"quantile": 0.5, "bands": 4}},
            "segments": ["site"],
            "rules": [{"metric": "pay", "min_ratio": 0.95, "against": "rest"}],
        },
    ),
    "items": (
        lambda: lists(200, gap=0.5),
        {
            "ranking": {"query": "q", "score": "s", "relevance": "r", "k": 3},
            "data": {"id": "item"},
            "rules": [
                {"metric": "exposure", "min_ratio": 0.9, "control": "r"},
                {"metric": "top_k_rate", "min_ratio": 0.9},
            ],
        },
    ),
    "users": (
        lambda: lists(200, of_users=True),
        {
            "ranking": {"query": "q", "rank": "s", "relevance": "r", "k": 3},
            "rules": [{"metric": "ndcg", "min_ratio": 0.9}],
        },
    ),
    "pairs": (
        lambda: pairs(50, 9, 4, 37).assign(s=lambda f: f.p + f.index % 7 / 9),
        {
            "data": {"pair": "n"},
            "prediction": "p",
            "score": "s",
            "rules": [{"metric": "flip_rate", "max": 0.05}, {"metric": "mean_score", "max_difference": 0.01}],
        },
    ),
}


@pytest.mark.parametrize("name", AUDITS)
def test_postgres(database, name):
    make, config = AUDITS[name]
    assert_same(on_postgres(database, A | config, make()), audit.run(A | config, make()))


@pytest.mark.spark
@pytest.mark.parametrize("name", AUDITS)
def test_spark(spark, tmp_path, name):
    make, config = AUDITS[name]
    assert_same(on_spark(tmp_path, A | config, make()), audit.run(A | config, make()))
