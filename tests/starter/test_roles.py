"""Which column is the label, the prediction and the score."""

import numpy as np
import pytest

from tests.starter.support import (
    AGE,
    COIN,
    DECISION,
    INPUT,
    MERIT,
    NOISE,
    PROBABILITY,
    RACE,
    RIVAL,
    SEX,
    TRUTH,
    N,
    question,
    roles,
    start,
    uncommented,
    verdict,
    worded,
    written,
)

RNG = np.random.default_rng(1)
CONFIDENCE = np.maximum(PROBABILITY, 1 - PROBABILITY)
DECILE = np.ceil(PROBABILITY * 10).astype(int)
RIVAL_DECISION = (RIVAL > 0.5).astype(int)
PETS = RNG.choice(["cat", "dog", "bird"], N)
SEEN = np.where(NOISE < 0.8, PETS, "cat")
PRICE = (300 + 50 * MERIT).round(1)
ACTIONS = np.where(DECISION == 1, 1, RNG.choice([3, 4], N))

# The label, the prediction and the score, among these columns and `sex`.
PLAIN = {
    "an input beside the probability": (
        ("y_test", "y_pred", "y_prob"),
        {"credit_score": INPUT, "y_test": TRUTH, "y_pred": DECISION, "y_prob": PROBABILITY},
    ),
    "an input and no probability": (
        ("y", "y_hat", None),
        {"credit_score": INPUT, "y": TRUTH, "y_hat": DECISION},
    ),
    "confidence in the chosen class": (
        ("target", "prediction_label", None),
        {"target": TRUTH, "prediction_label": DECISION, "prediction_score": CONFIDENCE},
    ),
    "a probability for each class": (
        ("target", None, "prob_1"),
        {"target": TRUTH, "prob_0": 1 - PROBABILITY, "prob_1": PROBABILITY},
    ),
    "the classes in words": (
        ("churn", "predict", "pYes"),
        {
            "churn": worded(TRUTH, "Yes", "No"),
            "predict": worded(DECISION, "Yes", "No"),
            "pNo": 1 - PROBABILITY,
            "pYes": PROBABILITY,
        },
    ),
    "tidymodels": (
        ("Class", ".pred_class", ".pred_good"),
        {
            ".pred_bad": 1 - PROBABILITY,
            ".pred_good": PROBABILITY,
            ".pred_class": worded(DECISION, "good", "bad"),
            "Class": worded(TRUTH, "good", "bad"),
        },
    ),
    "a decision that is a cut of the score": (
        (None, "Moved on", "Score"),
        {"Score": PROBABILITY, "Moved on": DECISION},
    ),
    "a decision with a score and other flags": (
        (None, "hired", "score"),
        {"score": PROBABILITY, "hired": DECISION, "referred": TRUTH, "remote": COIN},
    ),
    "a binary score": (("label_value", "score", None), {"score": DECISION * 1.0, "label_value": TRUTH}),
    "a prediction of probabilities": (
        ("y_true", None, "prediction"),
        {"y_true": TRUTH, "prediction": PROBABILITY},
    ),
    "a probability and its logit": (
        ("label", None, "prob"),
        {"label": TRUTH, "logit": np.log(PROBABILITY / (1 - PROBABILITY)), "prob": PROBABILITY},
    ),
    "the plain score of two": (
        ("two_year_recid", None, "decile_score"),
        {
            "v_decile_score": np.ceil(NOISE * 10),
            "decile_score": DECILE,
            "two_year_recid": TRUTH,
            "priors_count": AGE,
        },
    ),
    "a label named after the prediction": (
        ("sepsis", "sepsis_pred", None),
        {"smoker": RIVAL_DECISION, "sepsis": TRUTH, "sepsis_pred": DECISION},
    ),
    "the one other column": (("has_tumor", "flagged", None), {"has_tumor": TRUTH, "flagged": DECISION}),
    "an attribute is no label": ((None, "y_pred", None), {"is_female": SEX == "F", "y_pred": DECISION}),
    "a place is no label": (
        (None, "y_pred", None),
        {"area": worded(TRUTH, "north", "south"), "y_pred": DECISION},
    ),
    "the past is no label": ((None, "y_pred", None), {"prior_default": TRUTH, "y_pred": DECISION}),
    "a model of past decisions": (("hired", "predicted", None), {"hired": TRUTH, "predicted": DECISION}),
    "an outcome that only the approved have": (
        (None, "approved", None),
        {"approved": DECISION, "defaulted": np.where(DECISION == 1, COIN, np.nan)},
    ),
    "a decision and its opposite": ((None, "approved", None), {"approved": DECISION, "denied": 1 - DECISION}),
    "decisions in words, under any name": (
        (None, "status", None),
        {"status": np.where(NOISE < 0.03, "Withdrawn", worded(DECISION, "Hired", "Rejected"))},
    ),
    "labels alone": (("income", None, None), {"income": worded(DECISION, ">50K", "<=50K"), "hours": AGE}),
    "the only yes or no": ((None, "got_job", None), {"got_job": DECISION}),
    "a status": (
        (None, "Loan_Status", None),
        {"Self_Employed": COIN, "Loan_Status": worded(DECISION, "Y", "N")},
    ),
    "a group is no label": ((None, "y_pred", None), {"protected": TRUTH, "y_pred": DECISION}),
    "a score alone": ((None, None, "score"), {"score": PROBABILITY}),
}

ASKED = {
    "two models": (
        ["--prediction champion", "--prediction challenger"],
        {"y": TRUTH, "champion": DECISION, "challenger": RIVAL_DECISION},
    ),
    "a model and its next version": (
        ["--prediction y_pred", "--prediction pred_retrained"],
        {"y": TRUTH, "y_pred": DECISION, "pred_retrained": RIVAL_DECISION},
    ),
    "two scores": (
        ["--score prob_lr", "--score prob_xgb"],
        {"y": TRUTH, "prob_lr": RIVAL, "prob_xgb": PROBABILITY},
    ),
    "two outcomes": (
        ["--label is_recid", "--label two_year_recid"],
        {"is_recid": TRUTH | (NOISE < 0.1), "two_year_recid": TRUTH, "decile_score": DECILE},
    ),
    "a label that is a cut of the score": (
        ["--prediction outcome"],
        {"outcome": DECISION, "score": PROBABILITY},
    ),
    "a label that is a copy of the prediction": (["--no-label"], {"label": DECISION, "y_pred": DECISION}),
    "a score that falls": (["--score prob_0", "falls"], {"target": TRUTH, "prob_0": 1 - PROBABILITY}),
    "a score that is noise": (["does not rise"], {"target": TRUTH, "score": NOISE}),
    "a score that may be an input": (
        ["--score credit_score", "--no-score"],
        {"repaid": TRUTH, "credit_score": INPUT, "debt": NOISE * 900},
    ),
    "an answer and its confidence": (
        ["--prediction Label"],
        {"Label": DECISION, "Score": CONFIDENCE, "default": TRUTH},
    ),
    "a probability of another model": (
        ["--prediction flagged", "--score prob"],
        {"y": TRUTH, "flagged": COIN, "prob": PROBABILITY},
    ),
    "one decision for all": (["for everyone"], {"label_value": TRUTH, "score": np.ones(N)}),
    "codes for the action": (["--prediction action_taken --positive"], {"action_taken": ACTIONS}),
    "grades": (["--positive"], {"y": TRUTH, "risk_level": np.array(["Low", "Medium", "High"])[DECILE // 4]}),
    "an outcome against the flag": (["--positive survived=0"], {"survived": 1 - TRUTH, "flagged": DECISION}),
    "two raters": (
        ["--label h1", "--label h2"],
        {"score": 3 + MERIT, "h1": (3 + MERIT + NOISE).round(), "h2": (3 + MERIT - NOISE).round()},
    ),
    "an input and no outcome": (["--score credit_score"], {"credit_score": INPUT, "debt": AGE}),
    "a status of its own": (
        ["--positive"],
        {"status": np.array(["Hired", "Rejected", "Talent pool"])[AGE % 3]},
    ),
    "a regression beside a decision": (
        ["--prediction predicted_pay", "--prediction promoted"],
        {"pay": PRICE, "predicted_pay": PRICE + NOISE, "promoted": COIN},
    ),
    "a chance for each of three classes": (
        ["the class that it chose"],
        {"label": PETS, "p_cat": NOISE / 2, "p_dog": RIVAL / 2, "p_bird": 1 - NOISE / 2 - RIVAL / 2},
    ),
    "a score that is unknown": (
        ["score <> '?'"],
        {"y": TRUTH, "score": np.where(NOISE < 0.02, "?", PROBABILITY.astype(str))},
    ),
    "nothing to go by": (["--label", "--prediction q7"], {"q7": COIN, "q8": TRUTH}),
}


@pytest.mark.parametrize(("expected", "columns"), PLAIN.values(), ids=PLAIN)
def test_plain_files_need_no_flag_and_show_their_gap(expected, columns):
    assert roles(start({"sex": SEX} | columns)) == expected
    assert verdict() == "fail"


@pytest.mark.parametrize(("flags", "columns"), ASKED.values(), ids=ASKED)
def test_what_is_in_doubt_is_asked(flags, columns):
    asked = question({"sex": SEX} | columns)
    assert all(flag in asked for flag in flags), asked


def test_a_named_model_brings_its_own_column():
    table = {
        "sex": SEX,
        "y": TRUTH,
        "old": DECISION,
        "new": RIVAL_DECISION,
        "old_p": PROBABILITY,
        "new_p": RIVAL,
    }
    assert (
        roles(start(table, prediction="NEW")) == roles(start(table, score="new_p")) == ("y", "new", "new_p")
    )
    assert roles(start(table, prediction="new", without=["label", "score"])) == (None, "new", None)


def test_a_named_score_that_falls_is_read_from_the_low_end():
    config = start({"sex": SEX, "y": TRUTH, "prob_0": 1 - PROBABILITY}, score="prob_0", threshold=0.4)
    assert (config.score.positive_when, config.score.threshold, verdict()) == ("at_most", 0.4, "fail")


def test_a_guessed_cut_off_splits_the_rows():
    assert start({"sex": SEX, "y": TRUTH, "prob": PROBABILITY}).score.threshold == 0.5
    assert start({"sex": SEX, "y": TRUTH, "score": PROBABILITY * 100}).score.threshold == "median"
    assert start({"sex": SEX, "y": TRUTH, "score": np.minimum(DECILE, 3)}).score.threshold == 3
    rare = np.arange(N) % 2 * (np.quantile(RIVAL, 0.8) < RIVAL)
    config = start({"sex": SEX, "y": rare, "prob": PROBABILITY / 4})
    assert config.score.top_share == pytest.approx(rare.mean(), abs=0.005)


@pytest.mark.parametrize(
    ("columns", "flags", "label", "prediction"),
    [
        ({"defaulted": 1 - TRUTH, "approved": DECISION}, {}, ("0",), ("1",)),
        ({"label": worded(TRUTH, "M", "B"), "y_pred": DECISION}, {}, ("M",), ("1",)),
        ({"label": worded(TRUTH, "B", "M"), "y_pred": DECISION}, {}, ("B",), ("1",)),
        ({"label": worded(TRUTH, "bad", "good"), "prob": PROBABILITY}, {}, ("bad",), None),
        ({"decision": worded(DECISION, "Approved", "Declined")}, {}, None, ("Approved",)),
        (
            {"decision": worded(DECISION, "hired", "not hired")},
            {"positive_is": "adverse"},
            None,
            ("not hired",),
        ),
        ({"decision": worded(DECISION, "Eligible", "Ineligible")}, {}, None, ("Eligible",)),
        ({"survived": 1 - TRUTH, "flagged": DECISION}, {"positive": ["survived=0"]}, ("0",), ("1",)),
    ],
)
def test_a_positive_means_the_same_in_both_columns(columns, flags, label, prediction):
    config = start({"sex": SEX} | columns, **flags)
    assert (config.label and config.label.positive, config.prediction and config.prediction.positive) == (
        label,
        prediction,
    )
    assert verdict() == "fail"


def test_codes_are_explained_by_flags():
    table = {"sex": SEX, "action_taken": ACTIONS}
    prediction = start(table, positive=["1"], negative=["3"]).prediction
    assert (prediction.positive, prediction.missing) == (("1",), ("4",))
    assert "fits neither" in question(table, prediction="action_taken", positive=["1", "9"])
    assert "--positive 2" in question({"sex": SEX, "decision": DECISION + 1}, positive_is="favorable")


def test_a_value_in_a_flag_makes_no_label_of_another_column():
    table = {"sex": SEX, "action_taken": ACTIONS, "race_observed": AGE % 3 + 1}
    assert roles(start(table, prediction="action_taken", positive=["1"])) == (None, "action_taken", None)


def test_a_trait_is_the_label_only_of_a_model_that_predicts_it():
    config = start({"race": RACE, "gender": SEX, "gender_pred": np.where(NOISE < 0.9, SEX, "M")})
    assert (roles(config), list(config.attributes)) == (("gender", "gender_pred", None), ["race"])


def test_a_code_for_no_label_is_no_class():
    config = start({"sex": SEX, "is_recid": np.where(NOISE < 0.03, -1, TRUTH), "decile_score": DECILE})
    assert (config.task, config.label.missing, verdict()) == ("binary", ("-1",), "fail")


def test_a_model_that_runs_against_its_label_is_named_and_its_decisions_are_judged():
    text, remarks = written({"sex": SEX, "label": 1 - TRUTH, "y_pred": DECISION})
    assert "run against each other" in remarks and "selection_rate" in text


@pytest.mark.parametrize(
    ("task", "columns"),
    [
        ("multiclass", {"actual": PETS, "predicted": SEEN}),
        ("multiclass", {"species": PETS, "prediction": SEEN, "prob": PROBABILITY}),
        ("multiclass", {"y_true": DECILE // 3, "y_pred": np.where(NOISE < 0.7, DECILE // 3, 0)}),
        ("regression", {"price": PRICE, "valuation": PRICE + 20 * NOISE, "has_garage": TRUTH, "area": INPUT}),
        ("regression", {"target": PRICE, "prediction": PRICE + 20 * NOISE}),
    ],
)
def test_other_tasks(task, columns):
    config = start({"race": RACE} | columns)
    assert (config.task, *roles(config)) == (task, *list(columns)[:2], None)
    assert verdict() in ("pass", "fail")


def test_an_amount_is_compared_where_nothing_is_decided():
    clips = {"speaker": np.arange(N) // 6, "accent": RACE, "errors": DECILE, "n_words": AGE}
    outcomes = uncommented(written(clips)[0])["outcomes"]
    assert outcomes == {"wer": {"column": "errors", "per": "n_words", "better": "lower"}}
    outcomes = uncommented(written({"sex": SEX, "base_salary": INPUT * 100})[0])["outcomes"]
    assert outcomes == {"pay": {"column": "base_salary", "better": "higher"}}


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ({"label": "y_ture"}, 'Did you mean "y_true"'),
        ({"label": "sex", "attributes": ["SEX"]}, "two roles"),
        ({"label": "y_true", "without": ["label"]}, "contradict"),
        ({"threshold": 0.5}, "needs a score"),
        ({"score": "race"}, "not numbers"),
        ({"where": "sex = 'X'"}, "no rows"),
        ({"count": "race"}, "how many people"),
    ],
)
def test_a_mistake_in_a_flag_is_named(flags, words):
    assert words in question({"sex": SEX, "race": RACE, "y_true": TRUTH}, **flags)


def test_an_error_rate_is_known_by_two_words_run_together():
    assert list(start({"sex": SEX, "w_er": PROBABILITY}).outcomes) == ["wer"]
