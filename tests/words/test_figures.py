import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from audit.catalog.metrics import METRICS
from audit.words import figures


@pytest.mark.parametrize(
    ("value", "metric", "measure", "limits", "shown"),
    [
        (0.8, "recall", "ratio", [0.8], "0.80"),
        (0.6 / 0.75, "recall", "ratio", [0.8], "0.80"),
        (0.7 / 0.8, "recall", "ratio", [0.8], "0.88"),
        (0.796, "recall", "ratio", [0.8], "0.796"),
        (0.7996, "recall", "ratio", [0.8], "0.7996"),
        (1.2504, "recall", "ratio", [0.8, 1.25], "1.2504"),
        (6 / 11, "recall", "value", [], "54.5%"),
        (0.9499, "accuracy", "value", [0.95], "94.99%"),
        (0.0001, "recall", "value", [], "0.01%"),
        (0.99996, "recall", "value", [], "99.996%"),
        (-0.2424, "precision", "difference", [-0.1, 0.1], "−24.2"),
        (-1e-9, "mcc", "value", [], "0.000"),
        (23015.2, "mae", "value", [], "23,015"),
        (0.00123, "mae", "value", [], "0.00123"),
        (None, "recall", "value", [], "n/a"),
    ],
)
def test_figures(value, metric, measure, limits, shown):
    assert figures.figure(value, METRICS[metric], measure, limits) == shown


@settings(derandomize=True)
@given(st.sampled_from([0.8, 1.25, 0.755, 0.1]), st.floats(1e-9, 0.1), st.sampled_from([-1, 1]))
def test_a_figure_is_shown_on_its_own_side_of_the_limit(limit, distance, side):
    assert side * (float(figures.decimal(limit + side * distance, 2, [limit])) - limit) > 0
