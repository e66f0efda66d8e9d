"""Every metric's value, against scikit-learn, Fairlearn or NumPy."""

import numpy as np
import pandas as pd
import pytest
from fairlearn import metrics as fair
from sklearn import metrics as sk

from tests.helpers import finding, group
from tests.stats.synthetic import parts, rows, run, values

both = pytest.mark.parametrize("weighted", [False, True])
BINARY = {"label": "y", "prediction": "p", "score": "s", "positive_is": "favorable", "beta": 2}


def weights(frame, weighted):
    return frame.w.to_numpy() if weighted else np.ones(len(frame))


def of_decisions(y, p, w):
    def of(metric, **options):
        return metric(y, p, sample_weight=w, **options)

    prevalence, npv = np.average(y, weights=w), of(sk.precision_score, pos_label=0)
    return {
        "prevalence": prevalence,
        "selection_rate": of(fair.selection_rate),
        "recall": of(sk.recall_score),
        "false_negative_rate": of(fair.false_negative_rate),
        "specificity": of(fair.true_negative_rate),
        "false_positive_rate": of(fair.false_positive_rate),
        "precision": of(sk.precision_score),
        "false_discovery_rate": 1 - of(sk.precision_score),
        "negative_predictive_value": npv,
        "false_omission_rate": 1 - npv,
        "accuracy": of(sk.accuracy_score),
        "error_rate": of(sk.zero_one_loss),
        "accuracy_gain": of(sk.accuracy_score) - max(prevalence, 1 - prevalence),
        "balanced_accuracy": of(sk.balanced_accuracy_score),
        "mcc": of(sk.matthews_corrcoef),
        "f1": of(sk.f1_score),
        "f_beta": of(sk.fbeta_score, beta=2),
        "predicted_to_actual": (w @ p) / (w @ y),
    }


@both
def test_binary_and_score_metrics(weighted):
    frame = rows(1500)
    for found, own in parts(frame, run(frame, weighted, **BINARY).groups):
        y, s, w = own.y.to_numpy(), own.s.to_numpy(), weights(own, weighted)
        expected = of_decisions(y, own.p.to_numpy(), w)
        expected |= {
            "favorable_rate": expected["selection_rate"],
            "opportunity_rate": expected["recall"],
            "share": w.sum() / weights(frame, weighted).sum(),
            "auc": sk.roc_auc_score(y, s, sample_weight=w),
            "average_precision": sk.average_precision_score(y, s, sample_weight=w),
            "brier": sk.brier_score_loss(y, s, sample_weight=w),
            "mean_score": np.average(s, weights=w),
            "calibration_error": np.abs(np.bincount((s * 10).astype(int), w * (s - y))).sum() / w.sum(),
        }
        assert values(found, found.metrics) == pytest.approx(expected)
        assert all(f.low <= f.value <= f.high for f in found.metrics.values())


def test_an_adverse_positive_turns_the_favorable_metrics_round():
    frame = rows(500)
    for found, own in parts(frame, run(frame, label="y", prediction="p", positive_is="adverse").groups):
        expected = {
            "favorable_rate": 1 - own.p.mean(),
            "opportunity_rate": fair.true_negative_rate(own.y, own.p),
        }
        assert values(found, expected) == pytest.approx(expected)


def test_the_worst_ratio_and_difference_are_fairlearns():
    frame = rows(1500)
    rule = {"metric": "selection_rate", "min_ratio": 0.8, "max_difference": 0.1}
    findings = run(frame, prediction="p", positive_is="favorable", rules=[rule]).findings
    ratio, gap = (min(f.value for f in findings if f.measure == name) for name in ("ratio", "difference"))
    assert ratio == pytest.approx(fair.demographic_parity_ratio(frame.y, frame.p, sensitive_features=frame.g))
    assert -gap == pytest.approx(
        fair.demographic_parity_difference(frame.y, frame.p, sensitive_features=frame.g)
    )


@both
def test_multiclass_metrics(weighted):
    frame, rng = rows(900), np.random.default_rng(1)
    frame["y"] = rng.choice(["cat", "dog", "eel"], len(frame), p=[0.5, 0.3, 0.2])
    frame["p"] = frame.y.where(rng.random(len(frame)) < 0.6, rng.choice(["cat", "dog", "eel"], len(frame)))
    # One class occurs in one group only, and there only as a prediction.
    frame.loc[frame.index[frame.g == "a"][:3], "p"] = "fox"
    result = run(frame, weighted, task="multiclass", label="y", prediction="p", beta=2)
    for found, own in parts(frame, result.groups):
        w = weights(own, weighted)
        expected = {
            "accuracy": sk.accuracy_score(own.y, own.p, sample_weight=w),
            "error_rate": sk.zero_one_loss(own.y, own.p, sample_weight=w),
            "macro_f1": sk.f1_score(own.y, own.p, average="macro", sample_weight=w),
        }
        assert values(found, expected) == pytest.approx(expected)
        expected = of_decisions(*((side == "dog").to_numpy(int) for side in (own.y, own.p)), w)
        assert values(found.classes["dog"], expected) == pytest.approx(expected)


def regression(offset=0.0):
    frame, rng = rows(900), np.random.default_rng(2)
    y = offset + rng.normal(20, 5, len(frame))
    return frame.assign(y=y, p=y + rng.normal(0.5, 1 + (frame.g == "b")))


def of_regression(own, weighted):
    w = weights(own, weighted)
    return {
        "mae": sk.mean_absolute_error(own.y, own.p, sample_weight=w),
        "rmse": sk.root_mean_squared_error(own.y, own.p, sample_weight=w),
        "r2": sk.r2_score(own.y, own.p, sample_weight=w),
        "mean_error": np.average(own.p - own.y, weights=w),
        "mean_prediction": np.average(own.p, weights=w),
        "mean_label": np.average(own.y, weights=w),
    }


@both
@pytest.mark.parametrize("offset", [0, 1e9])
def test_regression_metrics_of_a_group_and_of_the_rest(weighted, offset):
    frame = regression(offset)
    rules = [{"metric": name, "max_difference": 1, "against": "rest"} for name in of_regression(frame, False)]
    result = run(frame, weighted, task="regression", label="y", prediction="p", rules=rules)
    for found, own in parts(frame, result.groups):
        expected = of_regression(own, weighted)
        assert values(found, expected) == pytest.approx(expected)
    for name in "abc":
        rest = {f.metric: f.reference_value for f in result.findings if f.group == {"g": name}}
        assert rest == pytest.approx(of_regression(frame[frame.g != name], weighted))


def test_representation_leaves_out_the_unknown_and_share_does_not():
    frame = pd.DataFrame({"g": ["a"] * 60 + ["b"] * 20 + [None] * 20, "p": 1})
    attributes = {"g": {"population": {"a": 0.5, "b": 0.4, "c": 0.1}}}
    rule = {"metric": "representation", "min_ratio": 0.8, "against": "rest"}
    result = run(frame, prediction="p", attributes=attributes, rules=[rule])
    assert values(group(result, g="b"), ["share", "representation"]) == {
        "share": 0.2,
        "representation": 0.625,
    }
    assert group(result, g="c").metrics["representation"].value == 0
    assert finding(result, {"g": "b"}).value == pytest.approx(0.625 / (0.75 / 0.6))


def figures(result):
    metrics = [(f.value, f.low, f.high) for g in result.groups for f in g.metrics.values()]
    findings = [(f.value, f.low, f.high, f.conclusive, f.rows_needed) for f in result.findings]
    return np.array([number for entry in metrics + findings for number in entry], float)


def comparisons(*metrics):
    return [{"metric": name, "max_difference": 0.05} for name in metrics]


WITHIN = {"metric": "recall", "name": "within", "min_ratio": 0.8, "control": "job"}
TASKS = {
    "binary": (
        rows(600).assign(job=np.arange(600) % 3),
        BINARY | {"rules": [*comparisons("recall", "f1", "auc", "average_precision", "brier"), WITHIN]},
    ),
    "multiclass": (
        rows(600).assign(y=np.arange(600) % 3),
        {"task": "multiclass", "label": "y", "prediction": "p", "rules": comparisons("macro_f1")},
    ),
    "regression": (
        regression(),
        {"task": "regression", "label": "y", "prediction": "p", "rules": comparisons("mae", "rmse", "r2")},
    ),
}


@pytest.mark.parametrize("task", TASKS)
def test_rescaling_the_weights_changes_nothing(task):
    frame, config = TASKS[task]
    plain, scaled = (figures(run(frame.assign(w=frame.w * by), True, **config)) for by in (1, 1234.5))
    np.testing.assert_allclose(scaled, plain, rtol=1e-6)


@pytest.mark.parametrize("task", TASKS)
def test_equal_weights_are_no_weights(task):
    frame, config = TASKS[task]
    weighted, plain = run(frame.assign(w=0.3), True, **config), run(frame, **config)
    np.testing.assert_allclose(figures(weighted), figures(plain), rtol=1e-6)


@pytest.mark.parametrize("task", TASKS)
def test_a_count_is_the_expanded_rows(task):
    frame, config = TASKS[task]
    frame = frame.assign(k=np.arange(len(frame)) % 4)
    counted, expanded = (
        run(frame, data={"count": "k"}, **config),
        run(frame.loc[frame.index.repeat(frame.k)], **config),
    )
    np.testing.assert_allclose(figures(counted), figures(expanded), rtol=1e-6)
