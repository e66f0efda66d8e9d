"""Ranked lists, against scikit-learn, every order of a tie, and the formulas on plain frames."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import ndcg_score

from audit import AuditError
from tests.helpers import codes, finding, group
from tests.stats.synthetic import ends, run

A, B = {"attributes": {"g": {"reference": "a"}}}, {"g": "b"}
RANKED = {"query": "q", "score": "s", "k": 3}


def lists(count=60, seed=0, gap=0.0, of_users=False):
    """Synthetic lists of 2 to 6 items, with many ties and a mix of groups that varies."""
    rng = np.random.default_rng(seed)
    q = np.repeat(np.arange(count), rng.integers(2, 7, count))
    is_b = rng.random(count)[q] < (0.5 if of_users else rng.random(len(q)))
    r = rng.choice(4, len(q), p=[0.5, 0.2, 0.2, 0.1])
    s = (rng.normal(0.3 * r - gap * is_b)).round()
    return pd.DataFrame({"q": q, "item": np.arange(len(q)), "g": np.where(is_b, "b", "a"), "r": r, "s": s})


def averaged(frame, of_place):
    place = frame.groupby("q").s.rank(method="first", ascending=False)
    return of_place(place).groupby([frame.q, frame.s]).transform("mean")


def reciprocal_rank(one):
    orders = (
        sorted(order, key=lambda item: -item[0]) for order in permutations(zip(one.s, one.r, strict=True))
    )
    return np.mean([1 / (1 + next(at for at, (_, r) in enumerate(order) if r)) for order in orders])


@pytest.mark.parametrize("seed", range(3))
def test_the_figures_of_those_who_ask(seed):
    frame = lists(seed=seed, of_users=True)
    frame["top"] = averaged(frame, lambda place: place <= 3)
    result = run(frame.sample(frac=1, random_state=0), ranking=RANKED | {"relevance": "r"})
    for name, own in frame.groupby("g"):
        scored, found = [one for _, one in own.groupby("q") if one.r.any()], group(result, g=name)
        assert found.value_of("ndcg") == pytest.approx(
            np.mean([ndcg_score([o.r], [o.s], k=3) for o in scored])
        )
        assert found.value_of("mrr") == pytest.approx(np.mean([reciprocal_rank(one) for one in scored]))
        assert found.value_of("recall_at_k") == pytest.approx(
            np.mean([o.top[o.r > 0].mean() for o in scored])
        )
    assert "lists_unscored" in codes(result)


@pytest.mark.parametrize("control", [{}, {"control": "r"}])
@pytest.mark.parametrize("against", ["reference", "rest"])
def test_exposure_is_compared_within_lists_with_the_jackknife(against, control):
    frame = lists(300, gap=0.5)
    frame["x"] = averaged(frame, lambda place: 1 / np.log2(1 + place))
    cells = frame.groupby(["q", *control.values(), "g"]).x.agg(["mean", "size"]).unstack().dropna()
    w = cells["size"].prod(axis=1) / cells["size"].sum(axis=1)
    sums, w = cells["mean"].mul(w, axis=0).groupby("q").sum(), w.groupby("q").sum()
    means = sums.sum() / w.sum()
    moves = (means - (sums.sum() - sums).div(w.sum() - w, axis=0)) / means
    u = moves.b - moves.a
    skew = (u**3).sum() / (u**2).sum() ** 1.5
    margins = np.array([-1, 1]) * np.where(np.array([-1, 1]) * skew > 0, 1 + 25 * skew**2, 1)
    margins *= stats.t.isf(0.025, w.sum() ** 2 / (w**2).sum() - 1) * np.linalg.norm(u)
    rules = [{"metric": "exposure", "min_ratio": 0.8, "against": against} | control]
    found = finding(run(frame, ranking=RANKED, rules=rules, **A), B)
    assert found.pair == pytest.approx((means.b, means.a))
    assert tuple(means.b / means.a * np.exp(margins)) == ends(found)


def test_a_gap_within_lists_is_found_where_the_pooled_figures_hide_it():
    # b is always last. It is mostly in short lists, whose last place is still in the top.
    rows = [(q, "ab"[at], at) for q in range(200) for at in range(2)]
    rows += [(q, "b" if at == 19 else "a", at) for q in range(200, 260) for at in range(20)]
    frame, rules = pd.DataFrame(rows, columns=["q", "g", "at"]), [{"metric": "exposure", "min_ratio": 0.8}]
    found = finding(run(frame, ranking={"query": "q", "rank": "at"}, rules=rules, **A), B)
    assert found.group_value > found.reference_value and (found.verdict, found.conclusive) == ("fail", True)


def test_groups_that_are_never_in_one_list_are_no_pass():
    result = run(lists(of_users=True), ranking=RANKED, rules=[{"metric": "exposure", "min_ratio": 0.8}], **A)
    assert result.verdict == "incomplete" and "lists_unmixed" in codes(result)


def test_a_group_with_no_rank_or_nothing_relevant_is_no_pass():
    frame, rule = lists(300), {"metric": "exposure", "min_ratio": 0.5}
    unranked = frame.assign(s=frame.s.mask((frame.g == "b") & (frame.item % 2 == 0)))
    assert "output_missing" in codes(run(unranked, ranking=RANKED, rules=[rule], **A))
    frame = lists(300, of_users=True)
    frame["r"] *= (frame.g == "a") | (frame.q % 3 == 0)
    result = run(frame, ranking=RANKED | {"relevance": "r"}, rules=[rule | {"metric": "ndcg"}], **A)
    assert result.verdict == "incomplete" and "relevance_uneven" in codes(result)


@pytest.mark.parametrize(
    ("change", "keys", "told"),
    [
        ({"item": 7}, {"data": {"id": "item"}}, 'list "0" holds the same "item" twice'),
        ({}, {"rules": [{"metric": "ndcg", "min_ratio": 0.9}]}, '"g" varies within a list'),
        ({"r": -1}, {}, "not a relevance"),
        ({}, {"prediction": "item"}, "cannot go with prediction"),
        ({}, {"rules": [{"metric": "exposure", "min_ratio": 0.9, "adjust": ["item"]}]}, "takes no adjust"),
    ],
)
def test_what_is_no_ranking_is_refused(change, keys, told):
    with pytest.raises(AuditError, match=told):
        run(lists().assign(**change), ranking=RANKED | {"relevance": "r"}, **A | keys)


@pytest.mark.parametrize("column", ["position", "x"])
def test_a_rank_taken_for_a_score_is_no_pass(column):
    frame = lists(400)
    frame[column] = frame.groupby("q").cumcount() + 1
    keys = A | {"positive_is": "favorable", "rules": [{"metric": "favorable_rate", "min_ratio": 0.5}]}
    score = {"column": column, "threshold": 3}
    assert run(frame, score=score, **keys).verdict == "incomplete"
    said = run(frame, score=score | {"positive_when": "at_most"}, **keys)
    assert said.verdict == "pass" and "score_is_a_rank" in codes(said)
