"""The audit from arrays, beside Fairlearn and scikit-learn. The data is synthetic."""

import math
import pickle

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest
from fairlearn.metrics import MetricFrame, demographic_parity_ratio
from matplotlib.figure import Figure
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import mean_absolute_error, recall_score, roc_auc_score
from sklearn.model_selection import GridSearchCV

import audit
from tests.helpers import CONFIGS, finding
from tests.stats.synthetic import rows

ROWS = rows(600)
KINDS = {
    "list": list,
    "array": np.asarray,
    "column": lambda values: values.to_numpy()[:, None],
    "another index": lambda values: values.set_axis(values.index + 7),
    "category": lambda values: values.astype("category"),
    "polars": lambda values: pl.Series(values.name, list(values)),
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_table_by_group_is_fairlearns(kind):
    y, p, g, w = (KINDS[kind](ROWS[name]) for name in "ypgw")
    result = audit.evaluate(y, p, sensitive_features=g, sample_weight=w)
    theirs = MetricFrame(
        metrics=recall_score,
        y_true=ROWS.y,
        y_pred=ROWS.p,
        sensitive_features=ROWS.g,
        sample_params={"sample_weight": ROWS.w},
    )
    assert result.by_group["recall"].droplevel("attribute").to_dict() == pytest.approx(
        theirs.by_group.to_dict()
    )


def test_other_keywords_are_keys_of_the_config():
    result = audit.evaluate(
        ROWS.y.map({0: "left", 1: "stayed"}),
        y_score=ROWS.s,
        sensitive_features=pd.DataFrame({"g": ROWS.g, "age": ROWS.index % 50 + 20}),
        columns=ROWS[["w"]],
        label={"positive": "stayed"},
        score={"threshold": 0.45},
        attributes={"g": {"reference": "a"}, "age": {"bins": [40]}},
        rules=[{"metric": "recall", "min_ratio": 0.8, "by": ["g"], "adjust": ["w"]}],
    )
    own = ROWS[ROWS.g == "b"]
    assert result.by_group.loc[("g", "b"), "auc"] == pytest.approx(roc_auc_score(own.y, own.s))
    assert ("age", "40+") in result.by_group.index and finding(result, {"g": "b"}).adjust == ("w",)


def test_an_empty_name_in_a_list_is_the_missing_group():
    result = audit.evaluate(y_pred=[1, 0, 1, 1], sensitive_features=["a", "a", None, math.nan])
    assert result.by_group["selection_rate"].droplevel(0).to_dict() == {"a": 0.5, "(missing)": 1}


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        ({"y_pred": ROWS.p[:-1]}, "y_pred has 599"),
        ({"y_pred": ROWS.p.sort_values()}, "index of y_pred"),
        ({"y_pred": ROWS.p, "sensitive_features": ROWS[["g"]][::-1]}, "another order"),
        ({"y_score": np.column_stack([1 - ROWS.s, ROWS.s])}, r"\[:, 1\]"),
        ({"y_pred": ROWS.p, "rulez": []}, "rules"),
    ],
)
def test_arrays_that_do_not_match_are_refused(arguments, told):
    with pytest.raises(audit.AuditError, match=told):
        audit.evaluate(**{"y_true": ROWS.y, "sensitive_features": ROWS.g} | arguments)


@pytest.mark.parametrize("make", [lambda: ROWS.to_dict("list"), lambda: duckdb.connect().from_df(ROWS)])
def test_run_takes_a_dict_of_columns_and_a_duckdb_relation(make):
    config = {"label": "y", "prediction": "p", "attributes": ["g"]}
    assert audit.run(config, make()).groups == audit.run(config, ROWS).groups


def test_a_plot_draws_each_groups_figure_and_keeps_names_as_text():
    names = ROWS.g.map({"a": "$a_$", "b": "b", "c": "c"})
    figure = audit.evaluate(ROWS.y, ROWS.p, sensitive_features=names).plot("tpr")
    (ax,) = figure.axes
    assert figure._repr_png_().startswith(b"\x89PNG") and ax.get_yticklabels()[0].get_text() == "$a_$"
    assert [bar.get_width() for bar in ax.patches] == pytest.approx(ROWS[ROWS.y == 1].groupby("g").p.mean())


@pytest.mark.parametrize("name", ["tumor", "pay", "prompts", "multiclass", "replacement", "hiring"])
def test_without_a_metric_a_plot_is_of_the_leading_finding(name):
    result, ax = audit.run(CONFIGS / f"{name}.yaml"), Figure().add_subplot()
    assert result.plot(ax=ax) is ax.figure and ax.get_title("left") and ax.get_yticklabels()
    with pytest.raises(audit.AuditError, match="no metric"):
        result.plot("recal")


X = pd.DataFrame({"sex": ROWS.index % 2, "x": ROWS.s + 0.2 * (ROWS.index % 2)})


def test_a_scorer_serves_a_search_on_any_labels():
    y, scorer = (
        ROWS.y.map({0: "bad", 1: "good"}),
        pickle.loads(pickle.dumps(audit.scorer("selection_rate", by="sex"))),
    )
    model = GridSearchCV(LogisticRegression(), {"C": [1, 10]}, scoring=scorer, cv=2).fit(X, y).best_estimator_
    parity = demographic_parity_ratio(ROWS.y, model.predict(X) == "good", sensitive_features=X.sex)
    assert scorer(model, X, y) == pytest.approx(parity) and math.isnan(scorer(model, X[::2], y[::2]))


@pytest.mark.parametrize(
    ("metric", "model", "theirs"),
    [
        ("auc", LogisticRegression(), lambda m, x, y: roc_auc_score(y, m.predict_proba(x)[:, 1])),
        ("mae", LinearRegression(), lambda m, x, y: mean_absolute_error(y, m.predict(x))),
    ],
)
def test_a_scorer_takes_scores_regressions_and_arrays(metric, model, theirs):
    x, y = X.to_numpy(), ROWS.y.to_numpy()
    figures = [theirs(model.fit(x, y), x[start::2], y[start::2]) for start in (0, 1)]
    assert audit.scorer(metric, by=0)(model, x, y) == pytest.approx(min(figures) / max(figures))


def test_a_scorer_refuses_what_it_cannot_score():
    model = LogisticRegression().fit(X, ROWS.y)
    for metric, by, told in (
        ("recal", "sex", "recall"),
        ("mcc", "sex", "negative"),
        ("recall", "race", "no column"),
    ):
        with pytest.raises(audit.AuditError, match=told):
            audit.scorer(metric, by=by)(model, X, ROWS.y)
