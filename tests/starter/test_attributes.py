"""Who is compared, and by which rules."""

import numpy as np
import pandas as pd
import pytest

import audit
from audit.starter.draft import Choices
from audit.starter.starter import starter_config
from tests.helpers import CONFIGS, expand
from tests.starter.support import (
    AGE,
    COIN,
    DECISION,
    INPUT,
    NOISE,
    PROBABILITY,
    RACE,
    SEX,
    TRUTH,
    N,
    question,
    start,
    uncommented,
    verdict,
    worded,
    written,
)


def attributes(columns, **flags):
    found = start(columns | {"hired": DECISION}, **flags).attributes
    assert audit.run("audit.yaml").data.rows_used == N
    return found


def with_some(value, others):
    return np.where(NOISE < 0.1, value, others)


def test_attributes_are_found_by_name_or_by_their_values():
    columns = {"person_id": np.arange(N), "Sex": SEX, "q2": RACE, "AGE": AGE, "city": worded(COIN, "x", "y")}
    assert list(attributes(columns)) == ["Sex", "q2", "AGE"]


def test_each_trait_is_audited_once_and_only_the_persons_own():
    columns = {
        "applicant_race-1": np.unique(RACE, return_inverse=True)[1] + 2,
        "derived_race": RACE,
        "applicant_race-2": np.where(NOISE < 0.02, COIN + 3, np.nan),
        "co-applicant_sex": SEX[::-1],
        "applicant_age": np.array(["<25", "25-44", ">44"])[np.digitize(AGE, [25, 45])],
        "applicant_age_above_44": worded(AGE > 44, "Yes", "No"),
        "account_age": AGE[::-1],
        "tract_minority_population_percent": NOISE * 100,
    }
    assert list(attributes(columns)) == ["derived_race", "applicant_age"]


def test_a_long_attribute_is_offered_and_a_short_one_is_audited():
    columns = {"sex": SEX, "veteran": COIN, "native_country": [f"land {i % 20}" for i in range(N)]}
    assert list(attributes(columns)) == ["sex", "veteran"]
    assert "  # native_country: {}" in written(columns | {"hired": DECISION})[0]


def test_with_no_protected_name_one_grouping_is_taken_and_two_are_asked():
    places = {"area": worded(COIN, "x", "y"), "plan": worded(TRUTH, "a", "b")}
    assert list(attributes({"area": places["area"]})) == ["area"]
    assert list(attributes(places | {"group": COIN + 1})) == ["group"]
    assert "--attribute plan" in question(places | {"hired": DECISION})
    assert "--attribute" in question({"person_id": np.arange(N), "hired": DECISION})


@pytest.mark.parametrize("code", [8888, 999, 99, -1, -9, 0, "unknown"])
def test_nobody_has_an_impossible_age(code):
    age = attributes({"age": with_some(code, AGE.astype(object))})["age"]
    assert (age.bins, age.missing) == ((25, 45), (str(code),))


def test_the_very_old_and_the_newborn_have_an_age():
    assert not attributes({"age": np.arange(N) % 101})["age"].missing
    assert not attributes({"age": np.append(AGE[1:], 96)})["age"].missing


def test_bins_suit_the_ages():
    assert attributes({"age": 60 + np.arange(N) % 30})["age"].bins == (70, 80)
    assert len(attributes({"age": NOISE * 4 - 2})["age"].bins) == 2


@pytest.mark.parametrize("name", ["applicant_race-1", "RAC1P", "age_group", "nationality"])
def test_codes_are_not_binned(name):
    assert not attributes({name: np.arange(N) % 15 + 1})[name].bins


def test_a_named_number_is_binned_unless_it_is_a_code():
    found = attributes({"income": INPUT, "zip": 10_000 + AGE}, attributes=["income", "zip"])
    assert (len(found["income"].bins), found["zip"].bins) == (2, ())


@pytest.mark.parametrize(
    "word", ["Unknown", "Decline to self-identify", "Race Not Available", "?", "N/A", "8888"]
)
def test_a_word_for_unknown_is_no_group(word):
    assert attributes({"race": with_some(word, RACE)})["race"].missing == (word,)


def test_odd_names_and_values_stay_text():
    name = 'a: #b "c"'
    assert list(attributes({name: worded(COIN, "NO", "010")}, attributes=[name])) == [name]


def test_two_low_groups_do_not_hide_in_each_others_rest():
    # 40% is 0.75 of 53%, and 0.88 of the rest's 45.2%. 53% is 1.23 of its rest's 43%.
    counts = {"A": (53, 47), "B": (40, 60), "C": (132, 168)}
    rows = "".join(f"{group},1 *{yes}\n{group},0 *{no}\n" for group, (yes, no) in counts.items())
    assert start(expand(f"race,hired\n{rows}")).attributes["race"].reference == "A"
    assert [f.group for f in audit.run("audit.yaml").findings if f.verdict == "fail"] == [{"race": "B"}]


def test_with_a_direction_only_the_harmful_mistake_is_a_rule():
    table = {"sex": SEX, "y": TRUTH, "y_pred": DECISION}
    metrics = {
        told: [r.metric for r in start(table, positive_is=told).rules] for told in ("favorable", "adverse")
    }
    assert metrics == {
        "favorable": ["recall", "favorable_rate"],
        "adverse": ["false_positive_rate", "favorable_rate"],
    }


def test_a_rare_flag_is_compared_as_a_flag():
    start(expand("sex,flagged\nF,1 *2\nF,0 *98\nM,1 *10\nM,0 *90"), positive_is="adverse")
    assert verdict() == "fail"


def test_a_handful_of_people_are_not_the_benchmark():
    start((CONFIGS / "data" / "compas.csv").read_text(encoding="utf-8"), positive_is="adverse")
    failed = [f for f in audit.run("audit.yaml").findings if f.verdict == "fail" and "race" in f.group]
    assert {"race": "African-American"} in [f.group for f in failed]
    assert {f.reference["race"] for f in failed}.isdisjoint({"Asian", "Native American"})


def test_other_cut_offs_are_tried_where_there_is_a_score():
    assert start({"sex": SEX, "y": TRUTH, "prob": PROBABILITY}).alternatives.cutoffs == "auto"
    assert start({"sex": SEX, "y": TRUTH, "y_pred": DECISION}).alternatives is None


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_lists_of_groups_overlap(ending):
    lists = [[str(race), "Pacific, other"][: 1 + coin] for race, coin in zip(RACE, COIN, strict=True)]
    table = pd.DataFrame({"sex": SEX, "races": [["Unknown"], *lists[1:]], "hired": DECISION})
    getattr(table, f"to_{ending}")(f"data.{ending}", index=False)
    text, _ = starter_config(f"data.{ending}", Choices(positive_is="favorable"))
    found = {
        entry.group["races"]: entry.n
        for entry in audit.run(uncommented(text)).groups
        if "races" in entry.group
    }
    assert (found["Pacific, other"], found["Black"], found[None]) == (
        COIN[1:].sum(),
        (RACE[1:] == "Black").sum(),
        1,
    )


def test_one_hot_columns_are_one_attribute():
    dummies = {f"race_{name}": (name == RACE).astype(int) for name in ("Black", "White")}
    assert attributes(dummies)["race"].one_hot == {"Black": "race_Black", "White": "race_White"}


def test_a_copy_of_a_group_is_no_label():
    assert start({"sex": SEX, "class": SEX == "F", "approved": DECISION}).label is None


def test_a_layoff_is_adverse_with_age_cut_at_40():
    config = start({"age": AGE, "laid_off": (AGE >= 40) * COIN})
    assert (config.positive_is, config.attributes["age"].bins, verdict()) == ("adverse", (40,), "fail")


@pytest.mark.parametrize(("name", "women", "men"), [("salary", 46000, 54000), ("apr", 6800, 6000)])
def test_a_gap_in_pay_or_price_that_is_under_a_fifth_fails(name, women, men):
    start({"sex": SEX, name: [f"${amount:,}" for amount in np.where(SEX == "F", women, men) + AGE]})
    assert verdict() == "fail"


def test_a_guess_cannot_pass_and_the_unused_columns_are_listed():
    text, remarks = written({"sex": np.repeat(["F", "M"], 100), "hired": [0, 1] * 100, "shoe": range(200)})
    assert "guessed: [prediction, attributes, rules]" in text and remarks.endswith('does not use: "shoe".')
    assert (audit.run("audit.yaml").verdict, verdict()) == ("incomplete", "pass")
