"""What a line stands for, where the header is, and what the comments suggest."""

import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import audit
from audit.cli import app
from audit.starter import sample
from tests.starter.support import (
    AGE,
    COIN,
    DECISION,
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

pytestmark = pytest.mark.slow

PEOPLE = pd.DataFrame({"sex": SEX, "race": RACE, "hired": DECISION})
SCORED = pd.DataFrame({"entity_id": range(N), "sex": SEX, "label": TRUTH})


def counted(name):
    return PEOPLE.value_counts().rename(name).reset_index()


def stacked(key, values):
    models = zip(values, (PROBABILITY, RIVAL), strict=True)
    return pd.concat(SCORED.assign(**{key: value, "score": scores}) for value, scores in models)


def suggested(table, **flags):
    start(table, **flags)
    return uncommented(Path("audit.yaml").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", ["n", "Freq", "count"])
def test_a_table_of_counts_is_recognised(name):
    table = counted(name)
    assert start(table.assign(percent=table[name] / N * 100)).data.count == name
    assert audit.run("audit.yaml").data.rows_used == N


def test_a_count_under_another_name_is_asked_about():
    table = counted("tally")
    assert "--count tally" in question(table)
    assert start(table, count="tally").data.count == "tally"
    assert start(table, ["data.count=tally"]).data.count == "tally"
    assert start(table, all_rows=True).data.count is None


def test_a_number_about_each_person_is_no_count():
    assert start(PEOPLE.assign(children=AGE % 5, priors_count=AGE)).data.count is None
    assert "--all-rows" in question(PEOPLE.assign(people=AGE % 5 + 1))


def test_the_selected_beside_those_who_applied():
    config = start({"race": ["A", "B", "C"], "applied": [90, 80, 70], "hired": [40, 20, 9]})
    assert (config.data.count, config.prediction.count, verdict()) == ("applied", "hired", "fail")


def test_lines_of_totals_are_asked_about():
    table = {"sex": ["F", "Both", "M"], "applied": [90, 171, 81], "hired": [40, 60, 20]}
    assert "sex IS DISTINCT FROM 'Both'" in question(table)


@pytest.mark.parametrize(
    ("key", "values"), [("model_id", (0, 1)), ("model", ("lr", "it's")), ("set up", "ab")]
)
def test_stacked_models_are_told_apart_by_the_flag_that_is_offered(key, values):
    table = stacked(key, values)
    flag, condition = shlex.split(question(table).splitlines()[2])
    assert (flag, start(table, where=condition).data.where) == ("--where", condition)
    assert audit.run("audit.yaml").data.rows_used == N
    assert suggested(table, all_rows=True)["data"]["cluster"] == "entity_id"


def test_stacked_models_need_no_id():
    assert "model_name = 'lr'" in question(stacked("model_name", ("lr", "rf")).drop(columns="entity_id"))


def test_versions_that_met_different_people_are_one_audit():
    assert roles(start(SCORED.assign(y_pred=DECISION, model_version=1 + (NOISE < 0.3) * 2)))[1] == "y_pred"


def test_training_rows_are_asked_about():
    asked = question(SCORED.assign(y_pred=DECISION, split=worded(COIN, "train", "test")))
    assert "split = 'test'" in asked and "'train'" not in asked


def test_a_person_with_several_lines_is_a_cluster():
    table = PEOPLE.assign(candidate_id=np.arange(N) // 3, job=np.tile(["cook", "clerk", "driver"], N // 3))
    assert start(table).data.cluster is None
    keys = suggested(table)
    assert (keys["data"]["cluster"], keys["segments"]) == ("candidate_id", ["job"])
    assert suggested(PEOPLE.assign(candidate_id=np.arange(N)))["data"] == {
        "path": "data.csv",
        "id": "candidate_id",
    }


def test_a_date_a_champion_and_a_birthday_are_offered():
    days = pd.date_range("2025-01-01", periods=N).strftime("%Y-%m-%d")
    table = PEOPLE.assign(born=days[::-1], day=days, old_model=TRUTH, area=np.tile(["town", "farm"], N // 2))
    keys = uncommented(written(table, prediction="hired", without=["label"])[0])
    assert (keys["data"]["date"], keys["trend"]) == ("day", "month")
    assert keys["champion"] == {"prediction": "old_model"}
    assert keys["attributes"]["age_from_birth"]["column"] == "born"


def test_matched_prompts_are_clusters_and_no_stack():
    table = {
        "prompt_id": np.arange(N) // 2,
        "identity": np.tile(["a", "b"], N // 2),
        "label": np.repeat(TRUTH[::2], 2),
        "flagged": np.repeat(DECISION[::2], 2),
    }
    keys = suggested(table)
    assert (keys["data"]["cluster"], list(keys["attributes"])) == ("prompt_id", ["identity"])


def test_a_funnel_is_judged_at_its_end_and_its_stages_are_offered():
    steps = {
        name: (cut < PROBABILITY) * 1
        for name, cut in (("offered", 0.7), ("screened", 0.2), ("interviewed", 0.5))
    }
    table = pd.DataFrame({"sex": SEX, "referred": COIN} | steps)
    assert roles(start(table)) == (None, "offered", None)
    assert suggested(table)["stages"] == ["screened", "interviewed", "offered"]
    # With empty cells after a no, only the stages can say who got through.
    config = start(table.assign(offered=table.offered.where(table.interviewed == 1)))
    assert (config.prediction, config.stages.columns) == (None, ("screened", "interviewed", "offered"))


def test_the_furthest_stage():
    order = ["Applied", "Phone screen", "Interviewed", "Hired"]
    table = {"sex": SEX, "furthest": np.array(order)[np.digitize(PROBABILITY, [0.2, 0.4, 0.6])]}
    assert (start(table).prediction.positive, verdict()) == (("Hired",), "fail")
    assert suggested(table)["stages"] == {"column": "furthest", "order": order}


def test_the_chances_of_being_in_a_group_are_no_score():
    chances = {"prob_white": NOISE * 0.9, "prob_black": (1 - NOISE) * 0.9, "approved": DECISION}
    expected = {"White": "prob_white", "Black": "prob_black"}
    assert start(chances).attributes["race"].probabilities == expected
    assert roles(start(chances | {"sex": SEX})) == (None, "approved", None)
    assert suggested(chances | {"sex": SEX})["attributes"]["estimated_race"] == {"probabilities": expected}


def test_words_are_offered():
    assert suggested(PEOPLE)["words"]["prediction"] == {
        "positive": "were hired",
        "negative": "were not hired",
    }


@pytest.mark.parametrize("above", ["X1,X2,Y\n", "Hiring report\n\n", "Person,Person,Result\n"])
@pytest.mark.parametrize("flags", [{}, {"prediction": "hired"}])
def test_the_header_is_the_one_that_run_finds(above, flags):
    assert list(start(above + PEOPLE.to_csv(index=False), **flags).attributes) == ["sex", "race"]
    assert audit.run("audit.yaml").data.rows_used == N


def test_a_line_of_units_is_no_header_and_no_row():
    head, rows = PEOPLE.to_csv(index=False).split("\n", 1)
    assert "remove it" in question(f"{head}\ntext,text,yes or no\n{rows}")


def test_a_file_with_no_header_says_what_to_do_and_that_works():
    rows = PEOPLE.assign(age=AGE).to_csv(index=False, header=False)
    assert "--set 'data.header_names" in question(rows)
    assert roles(start(rows, ["data.header_names=[sex, race, hired, age]"]))[1] == "hired"


def test_a_column_that_is_there_twice_is_still_a_candidate():
    table = pd.concat(
        [SCORED.assign(v_score=NOISE, score=PROBABILITY), pd.Series(PROBABILITY, name="score")], axis=1
    )
    assert roles(start(table))[2] == "score"


def test_decimal_commas():
    table = SCORED.assign(y_pred=DECISION * 1.0, prob=PROBABILITY).to_csv(index=False, sep=";", decimal=",")
    assert (roles(start(table)), verdict()) == (("label", "y_pred", "prob"), "fail")


def test_a_value_that_the_sample_missed_is_known(monkeypatch):
    monkeypatch.setattr(sample, "SIZE", 50)
    table = PEOPLE.assign(
        race=[*RACE[1:], "Unknown"], hired=["Withdrawn", *worded(DECISION, "yes", "no")[1:]]
    )
    config = start(table)
    assert (config.attributes["race"].missing, config.prediction.missing) == (("Unknown",), ("Withdrawn",))


def test_the_command_passes_its_flags_on():
    stacked("model", "ab").assign(n=2).to_csv("data.csv", index=False)
    flags = "--where \"model = 'a'\" --no-label --score score --threshold 0.3 --count n --positive-is adverse"
    printed = CliRunner().invoke(app, ["init", "data.csv", *shlex.split(flags)]).stdout
    keys = uncommented(printed.partition("\nNote:")[0])  # Click before 8.2 mixes in standard error
    assert keys["data"] == {"path": "data.csv", "where": "model = 'a'", "count": "n"} and "label" not in keys
    assert (keys["score"], keys["positive_is"]) == ({"column": "score", "threshold": 0.3}, "adverse")
