"""Designs of ranked lists and of matched pairs. Each truth comes from many draws, worked out in NumPy."""

from collections.abc import Iterator
from functools import partial
from itertools import product

import numpy as np

from benchmarks.simulation.populations import Array
from benchmarks.simulation.rows import Claim, Columns, Design, compared

_K, _MANY = 3, 400_000
RANKING = {"query": "q", "score": "s", "k": _K}


def _items(lists: int, length: int, gap: float, rng: np.random.Generator, audits: int) -> Columns:
    """The mix of groups varies from list to list, and so does the gap."""
    q = np.repeat(np.arange(audits * lists), length)
    g = (rng.random(len(q)) < rng.uniform(0.1, 0.7, audits * lists)[q]).astype(int)
    s = rng.normal(size=len(q)) - g * rng.normal(gap, gap, audits * lists)[q]
    return {"audit": q // lists, "q": q, "g": g, "s": s}


def _in_order(columns: Columns, name: str, length: int) -> Array:
    """(lists, places)."""
    order = np.argsort(-columns["s"].reshape(-1, length), axis=1)
    return np.take_along_axis(columns[name].reshape(-1, length), order, axis=1)


def _exposures(length: int) -> Array:
    return 1 / np.log2(np.arange(length) + 2)


def _of_items() -> Iterator[Design]:
    for (lists, length), gap in product(((15, 20), (60, 5), (200, 10)), (0.0, 0.5)):
        g = _in_order(_items(_MANY, length, gap, np.random.default_rng(0), 1), "g", length)
        own = g.sum(axis=1)
        for metric, worth in (("exposure", _exposures(length)), ("top_k_rate", np.arange(length) < _K)):
            first, others = (own * ((1 - g) @ worth)).sum(), ((length - own) * (g @ worth)).sum()
            first, others = np.array([first, others if gap else first]) / (own * (length - own)).sum()
            claims = compared({"metric": metric}, first, others, 2, "ratio difference")
            draw = partial(_items, lists, length, gap)
            yield Design(
                f"{metric} within lists", f"{lists} of {length}, {gap}", {"ranking": RANKING}, draw, claims
            )


def _users(lists: int, skill: float, rng: np.random.Generator, audits: int) -> Columns:
    q = np.repeat(np.arange(audits * 2 * lists), 8)
    g, r = q % 2, rng.choice(3, len(q), p=[0.7, 0.2, 0.1])
    return {
        "audit": q // (2 * lists),
        "q": q,
        "g": g,
        "r": r,
        "s": rng.normal(r * skill * np.where(g, 0.6, 1)),
    }


def _of_users() -> Iterator[Design]:
    for lists, skill in product((30, 200), (0.7, 2.5)):
        r = _in_order(_users(_MANY, skill, np.random.default_rng(0), 1), "r", 8)
        top, is_scored = _exposures(8) * (np.arange(8) < _K), r.any(axis=1)
        figures = {
            "ndcg": r @ top / np.maximum(-np.sort(-r, axis=1) @ top, 1e-9),
            "mrr": 1 / (1 + (r > 0).argmax(axis=1)),
            "recall_at_k": (r[:, :_K] > 0).sum(axis=1) / np.maximum((r > 0).sum(axis=1), 1),
        }
        claims = []
        for metric, each in figures.items():
            first, others = (each[g::2][is_scored[g::2]].mean() for g in (0, 1))
            claims += compared({"metric": metric}, first, others, 2, "value ratio")
        config, draw = {"ranking": RANKING | {"relevance": "r"}}, partial(_users, lists, skill)
        yield Design("ndcg, mrr or recall at k", f"{lists} {skill}", config, draw, claims)


def _pairs(pairs: int, to_no: float, to_yes: float, rng: np.random.Generator, audits: int) -> Columns:
    """Half of the steady pairs are positive. The variant's score is 0.1 lower, with skewed noise."""
    count, steady = audits * pairs, (1 - to_no - to_yes) / 2
    decisions = np.array([[1, 1], [1, 0], [0, 1], [0, 0]])[
        rng.choice(4, count, p=[steady, to_no, to_yes, steady])
    ]
    s = rng.uniform(2, 4, (count, 1)) + np.outer(0.3 * (rng.exponential(size=count) - 1) - 0.1, [0, 1])
    n = np.repeat(np.arange(count), 2)
    return {"audit": n // pairs, "n": n, "g": np.tile([0, 1], count), "p": decisions.ravel(), "s": s.ravel()}


def _of_pairs() -> Iterator[Design]:
    config = {"data": {"pair": "n"}, "prediction": "p", "score": "s"}
    for pairs, (to_no, to_yes) in product((40, 200, 1500), ((0.04, 0.01), (0.2, 0.1), (0.1, 0.1))):
        steady, draw = (1 - to_no - to_yes) / 2, partial(_pairs, pairs, to_no, to_yes)
        kinds = {
            "flip rate": [Claim({"metric": "flip_rate"}, "value", to_no + to_yes)],
            "rate within pairs": compared(
                {"metric": "selection_rate"}, steady + to_no, steady + to_yes, 2, "ratio difference"
            ),
            "mean within pairs": compared({"metric": "mean_score"}, 3, 2.9, 2, "ratio difference"),
        }
        yield from (
            Design(kind, f"{pairs} {to_no} {to_yes}", config, draw, claims) for kind, claims in kinds.items()
        )


def designs() -> Iterator[Design]:
    for some in (_of_items, _of_users, _of_pairs):
        yield from some()
