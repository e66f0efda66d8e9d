import numpy as np
import pandas as pd
import pytest

import audit
from audit.uses.guessing import Choices
from audit.uses.starter import starter_config

RNG, N = np.random.default_rng(0), 400
COLUMNS = {
    "person_id": np.arange(N),
    "Sex": RNG.choice(["F", "M"], N),
    "age": RNG.integers(18, 80, N),
    "race": RNG.choice(["a", "b", "?"], N),
    "city": RNG.choice(["x", "y", "z"], N),
    "y_true": RNG.integers(0, 2, N),
    "y_pred": RNG.integers(0, 2, N),
    "probability": RNG.random(N),
    "outcome": RNG.choice(["hired", "not hired"], N),
    "decision": RNG.choice(["accepted", "rejected"], N, p=[0.3, 0.7]),
    "prediction": RNG.random(N),
    "count": RNG.integers(1, 9, N),
    "target": RNG.normal(size=N),
    "actual": RNG.choice(["cat", "dog", "bird"], N),
    "predicted": RNG.choice(["cat", "dog", "bird"], N),
    "a: #b": RNG.choice(["NO", "010"], N),
}


@pytest.fixture
def start(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def start(*names, assignments=(), header=True, **chosen):
        pd.DataFrame({name: COLUMNS[name] for name in names}).to_csv("data.csv", index=False, header=header)
        choices = Choices(
            **dict.fromkeys(("label", "prediction", "score", "positive_is")) | {"attributes": []} | chosen
        )
        (tmp_path / "audit.yaml").write_text(
            starter_config("data.csv", choices, assignments)[0], encoding="utf-8"
        )
        result = audit.run("audit.yaml")
        assert result.findings and result.data.rows_used == N
        return result.config

    return start


def test_the_usual_columns_are_found(start):
    config = start("person_id", "Sex", "age", "race", "city", "y_true", "y_pred")
    assert (config.label.column, config.prediction.column, config.positive_is) == ("y_true", "y_pred", None)
    assert list(config.attributes) == ["Sex", "age", "race"]
    assert (config.attributes["age"].bins, config.attributes["race"].missing) == ((25, 45), ("?",))


def test_a_score_gets_a_cut_off_only_without_a_prediction(start):
    assert start("Sex", "y_true", "probability").score.threshold == 0.5
    assert start("Sex", "y_true", "y_pred", "probability").score.threshold is None


def test_words_as_outcomes(start):
    assert start("Sex", "outcome").label.positive == ("hired",)
    assert start("Sex", "outcome", "y_pred").prediction.positive == ("1",)


@pytest.mark.parametrize(
    ("column", "positive_is", "positive"),
    [
        ("decision", "adverse", "rejected"),
        ("decision", "favorable", "accepted"),
        ("outcome", "adverse", "not hired"),
    ],
)
def test_the_positive_value_fits_positive_is(start, column, positive_is, positive):
    assert start("Sex", column, prediction=column, positive_is=positive_is).prediction.positive == (positive,)


def test_a_prediction_of_probabilities_is_the_score(start):
    assert start("Sex", "y_true", "prediction").score.column == "prediction"


def test_what_would_change_the_audit_is_pointed_out(start):
    assert start("Sex", "y_true", "count").data.count is None
    remarks = " ".join(starter_config("data.csv", Choices(None, None, None, [], None), [])[1])
    assert "--set data.count=count" in remarks and "no model" in remarks


def test_other_tasks(start):
    assert start("Sex", "actual", "predicted").task == "multiclass"
    assert start("Sex", "target", "probability", prediction="probability").task == "regression"


def test_choices_override_the_guesses(start):
    config = start(
        "Sex",
        "a: #b",
        "y_true",
        "y_pred",
        label="Y_PRED",
        prediction="y_true",
        attributes=["a: #b"],
        positive_is="adverse",
    )
    assert (config.label.column, list(config.attributes), config.positive_is) == (
        "y_pred",
        ["a: #b"],
        "adverse",
    )


def test_a_file_with_no_header_says_what_to_do_and_that_works(start):
    with pytest.raises(audit.AuditError, match=r"header_names.*skip_lines.*--set"):
        start("Sex", "age", "y_true", header=False)
    config = start("Sex", "age", "y_true", header=False, assignments=["data.header_names=[sex, age, label]"])
    assert config.label.column == "label"


@pytest.mark.parametrize(
    ("names", "chosen", "words"),
    [
        (("Sex", "city"), {}, "--label"),
        (("person_id", "y_true"), {}, "--attribute"),
        (("Sex", "y_true"), {"label": "y_ture"}, 'Did you mean "y_true"'),
    ],
)
def test_what_cannot_be_guessed_is_asked_for(start, names, chosen, words):
    with pytest.raises(audit.AuditError, match=words):
        start(*names, **chosen)
