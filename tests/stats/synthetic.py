"""Seeded synthetic rows, and a way to compare each group's figures with an oracle's."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import audit

Z = stats.norm.isf(0.025)
AGAINST_A = {"attributes": {"g": {"reference": "a"}}, "min_group_size": 1, "min_denominator": 1}


def rows(size, seed=0):
    """Binary labels y, decisions p, scores s and weights w, in three groups g that differ."""
    rng = np.random.default_rng(seed)
    g = rng.choice(3, size, p=[0.6, 0.3, 0.1])
    y = (rng.random(size) < 0.25 + 0.15 * g).astype(int)
    s = 1 / (1 + np.exp(1 - rng.normal((2 - 0.5 * g) * y)))
    columns = {"y": y, "p": (s > 0.45).astype(int), "s": s, "w": rng.lognormal(0, 0.7, size)}
    return pd.DataFrame({"g": np.array(list("abc"))[g]} | columns)


def run(frame, weighted=False, **config):
    weight = {"data": {"weight": "w"}} if weighted else {}
    return audit.run({"attributes": ["g"]} | weight | config, data=frame)


def parts(frame, groups):
    """Each group of a result, with its rows."""
    assert len(groups) > 1
    for group in groups:
        own = np.ones(len(frame), bool)
        for name, value in group.group.items():
            own &= (frame[name] == value).to_numpy()
        yield group, frame[own]


def values(figures, names):
    return {name: figures.metrics[name].value for name in names}


def ends(figure, tolerance=1e-7):
    return pytest.approx((figure.low, figure.high), abs=tolerance)


def around(value, margin):
    return value - margin, value + margin


def outcome(column="x", **options):
    return {"outcomes": {"pay": {"column": column, "better": "higher"} | options}}


def stretched(x):
    """What the standard error of x's mean is multiplied by, downward and upward."""
    skew = stats.skew(x) / len(x) ** 0.5
    factor = min(5, 1 + 25 * skew**2)
    return np.array([factor if skew < 0 else 1, factor if skew > 0 else 1])


def student(x, tail=None):
    """SciPy's interval, with more room on the side of the tail."""
    margins = np.array(stats.ttest_1samp(x, 0).confidence_interval()) - np.mean(x)
    return tuple(np.mean(x) + margins * stretched(x if tail is None else tail))


def welch(first, second):
    t = stats.t.isf(0.025, stats.ttest_ind(first, second, equal_var=False).df)
    errors = np.hypot(stats.sem(first) * stretched(first), stats.sem(second) * stretched(second)[::-1])
    return tuple(np.mean(first) - np.mean(second) + t * errors * [-1, 1])
