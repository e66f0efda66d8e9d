"""The subgroup scan."""

from itertools import product

import pandas as pd
import pytest
from scipy.stats import fisher_exact

from tests.stats.synthetic import run


def scan(errors, metric="error_rate"):
    """Nine cells of 200 actual positives. `errors` gives how many of a cell the model misses."""
    cells = [
        (g, h, 1, p, count)
        for g, h in product("abc", "xyz")
        for p, count in ((0, errors(g, h)), (1, 200 - errors(g, h)))
    ]
    frame = pd.DataFrame(cells, columns=["g", "h", "y", "p", "k"])
    search = {"columns": ["g", "h"], "metric": metric}
    return run(frame, label="y", prediction="p", data={"count": "k"}, scan=search).subgroups


@pytest.mark.parametrize(("metric", "value"), [("error_rate", 0.4), ("recall", 0.6)])
def test_a_planted_cell_is_found_once_with_fishers_p_times_the_subgroups_searched(metric, value):
    (found,) = scan(lambda g, h: 80 if (g, h) == ("b", "y") else 20, metric)
    assert (found.group, found.value) == ({"g": "b", "h": "y"}, value)
    expected = 15 * fisher_exact([[80, 120], [160, 1440]], "greater").pvalue
    assert found.p_value == pytest.approx(expected, abs=0, rel=1e-6)


def test_the_parts_of_a_worse_group_only_restate_it():
    assert [found.group for found in scan(lambda g, _: 70 if g == "b" else 20)] == [{"g": "b"}]


def test_two_separate_cells_are_both_found():
    found = scan(lambda g, h: {"ax": 90, "cz": 70}.get(g + h, 20))
    assert [one.group for one in found] == [{"g": "a", "h": "x"}, {"g": "c", "h": "z"}]


@pytest.mark.parametrize("errors", [0, 20, 200])
def test_equal_cells_give_nothing(errors):
    assert scan(lambda *_: errors) == ()
