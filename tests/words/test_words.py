"""What a reader with no statistics takes from each format. Each test is one way to mislead them."""

import hashlib
import re

import pytest

from audit.words.story import Story
from audit.words.summary import summarise
from tests.helpers import finding, run, selections
from tests.report.results import RESULTS, every_format, page_one, words_of

FOUR_FIFTHS = {
    "prediction": "p",
    "positive_is": "favorable",
    "attributes": ["g"],
    "rules": [{"metric": "favorable_rate", "min_ratio": 0.8}],
}


@pytest.mark.parametrize("name", RESULTS)
def test_every_format_leads_with_the_headline_and_has_no_jargon(name):
    result = RESULTS[name]()
    texts = every_format(result)
    for kind in ("markdown", "github", "terminal"):
        assert result.headline[:60] in texts[kind][:300]
    first = page_one(result)
    assert result.headline in first and result.headline in texts["junit"]
    assert not re.search(r"actual (positive|negative)|conclusive|\btally", first + texts["terminal"])


def test_compas_names_who_is_harmed_and_each_reference():
    result = RESULTS["compas"]()
    assert result.headline == (
        "African-American defendants who did not reoffend were flagged 1.9 times as often as Caucasian "
        "defendants: 44.8% against 23.5%."
    )
    first = page_one(result)
    assert "about 384 fewer" in first and "805 of 1,795" in first
    worse_off, _, rest = first.partition("Also worse off")[2].partition("What goes with")
    assert "Greater than 45" not in worse_off and "Favoured. Greater than 45" in rest
    women = finding(result, {"race": "African-American", "sex": "Female"}, metric="false_positive_rate")
    assert "for Caucasian, Male" in women.message


def test_a_certain_gap_is_never_called_chance(tmp_path):
    """The exam in Connecticut v. Teal, where Z is −3.76."""
    rules = [FOUR_FIFTHS["rules"][0] | {"adverse_impact": True}]
    result = run(tmp_path, selections(Black=(26, 48), White=(206, 259)), FOUR_FIFTHS | {"rules": rules})
    for text in every_format(result).values():
        assert "chance" not in text.lower() and "gap is real" in text and "Z is −3.76" in text


def test_the_corrected_bound_is_given_where_the_interval_would_mislead(tmp_path):
    groups = {"A": (300, 1000), "B": (150, 1000), "C": (200, 1000), "D": (220, 1000), "E": (11, 50)}
    groups |= {"F": (300, 1000), "G": (300, 1000)}
    result = run(tmp_path, selections(**groups), FOUR_FIFTHS | {"attributes": {"g": {"reference": "A"}}})
    assert re.search(r"0\.67 \(0\.57 to 0\.78\).*real.*at most 0\.82", finding(result, {"g": "C"}).message)
    assert "could be chance" in finding(result, {"g": "E"}).message


def test_the_rival_that_makes_a_breach_sure_is_named(tmp_path):
    result = run(tmp_path, selections(Big=(2500, 5000), Low=(1500, 5000), Tiny=(17, 30)), FOUR_FIFTHS)
    low = finding(result, {"g": "Low"})
    assert (low.reference, low.bound_reference) == ({"g": "Tiny"}, {"g": "Big"})
    assert all("against big" in text.lower() for text in every_format(result).values())


def test_a_favoured_group_comes_after_a_harmed_one_and_is_not_red(tmp_path):
    rules = [{"metric": "favorable_rate", "min_ratio": 0.8, "max_ratio": 1.25}]
    config = FOUR_FIFTHS | {"rules": rules, "attributes": {"g": {"reference": "A"}}}
    result = run(tmp_path, selections(A=(400, 1000), Up=(900, 1000), Down=(12, 40)), config)
    assert "Down" in result.headline and "Up" not in result.headline
    for text in every_format(result).values():
        assert re.search("better off|favoured", text.lower()) and text.index("Down") < text.index("Up")
    assert "▲ 90.0%" in words_of(result) and "○ 30.0%" in words_of(result)


def test_a_useless_model_is_called_so_and_a_high_accuracy_is_put_in_its_place():
    cats, tumor = RESULTS["cats"](), RESULTS["tumor"]()
    assert "no better than always giving the same answer" in cats.headline and "0 of 50" in page_one(cats)
    assert not any("read recall and precision" in text for text in every_format(cats).values())
    assert "99.0% of all patients" in page_one(tumor)


def test_errors_are_told_with_their_direction():
    assert "14,113 too low" in RESULTS["regression"]().headline
    assert "44 of them were taken for routine" in page_one(RESULTS["multiclass"]())


def test_an_adjusted_ratio_is_labelled_and_shows_its_strata():
    result = RESULTS["berkeley"]()
    assert result.headline.endswith("Compared within department, it is within the limit.")
    texts = every_format(result)
    assert "adjusted ratio is 1.06" in texts["junit"] and "more would have been" not in page_one(result)
    (row,) = [line for line in texts["markdown"].splitlines() if "| 1.06" in line]
    assert "within department" in row and "30.4%" not in row
    assert (
        "89 of 108" in texts["html"] and "512 of 825" in texts["html"]
    )  # department A, in Bickel and others


def test_a_ratio_that_the_statutory_table_withholds_is_in_no_sentence():
    result = RESULTS["hiring"]()
    aside = finding(result, {"sex": "Male", "race": "Native Hawaiian or Pacific Islander"})
    assert round(aside.value, 2) == 0.37  # 2 of 11 over 185 of 380
    assert not any("0.37" in text for text in every_format(result).values())
    assert "23 checks: 1 warns, 11 pass, 11 not judged" in str(result)
    assert "Applicants assessed" in words_of(result) and "People assessed" not in words_of(result)


def test_rows_needed_says_whose_rows():
    assert re.search(
        r"about [\d,]+ male patients would settle it\. There are 500", page_one(RESULTS["tumor"]())
    )


def test_a_late_gap_is_in_every_format_with_its_figure():
    for text in every_format(RESULTS["monthly"]()).values():
        assert "December 2025" in text and "0.60" in text


def test_a_pass_says_what_was_checked_and_the_closest_call():
    result = RESULTS["loans"]()
    assert result.headline == "Every group is within the limits."
    assert "The closest call" in page_one(result) and "were approved, by sex and age." in page_one(result)


def test_the_filter_the_config_and_the_way_to_verify_are_stated(tmp_path):
    config = FOUR_FIFTHS | {"data": {"path": "data.csv", "where": "g <> 'C'"}}
    result = run(tmp_path, selections(A=(60, 100), B=(30, 100), C=(1, 100)), config)
    texts = every_format(result)
    assert all("g <> 'C'" in text for text in (page_one(result), texts["markdown"], texts["terminal"]))
    assert hashlib.sha256((tmp_path / "config.yaml").read_bytes()).hexdigest() in texts["html"]
    assert "bias-audit verify audit.json --data data.csv" in texts["html"]


def test_without_words_the_columns_speak_and_rows_are_not_people(tmp_path):
    config = {
        "label": "sick",
        "prediction": "p",
        "attributes": ["sex"],
        "rules": [{"metric": "recall", "min_ratio": 0.8}],
    }
    result = run(
        tmp_path, "sex,sick,p\nmale,1,1 *30\nmale,1,0 *70\nfemale,1,1 *90\nfemale,1,0 *10\nmale,0,0", config
    )
    assert result.headline == (
        "When “sick” is yes, “p” is yes for 30.0% of cases where sex is male, against 90.0% of those where "
        "sex is female."
    )


@pytest.mark.parametrize(("rows", "in_doubt"), [(40, True), (4000, False)])
def test_a_failure_says_when_it_is_not_settled(tmp_path, rows, in_doubt):
    result = run(tmp_path, selections(A=(rows // 2, rows), B=(rows * 3 // 10, rows)), FOUR_FIFTHS)
    for text in (page_one(result), every_format(result)["markdown"]):
        assert ("Fail, not certain" in text) == ("fails all the same" in text) == in_doubt


def summary_of(folder, rows, **keys):
    return summarise(Story(run(folder, rows, {"prediction": "p", "attributes": ["g"]} | keys)))


def test_a_gap_between_two_groups_is_listed_once(tmp_path):
    rule = {"metric": "selection_rate", "min_ratio": 0.8, "max_ratio": 1.25, "against": "rest"}
    summary = summary_of(tmp_path, selections(A=(80, 100), B=(40, 100)), rules=[rule])
    assert len(summary.rows) == 1 and "2 fail" in summary.tally


def test_a_failure_on_a_reversed_output_is_not_to_be_relied_on(tmp_path):
    rows = "g,y,p\nA,1,0 *90\nA,1,1 *10\nA,0,1 *90\nA,0,0 *10\nB,1,0 *50\nB,1,1 *50\nB,0,1 *100"
    summary = summary_of(tmp_path, rows, label="y", rules=[{"metric": "recall", "min_ratio": 0.8}])
    assert summary.detail.startswith("Do not rely on this yet: the model's output seems reversed.")
    assert "a ratio of 0.20, under the limit of 0.80" in summary.detail
