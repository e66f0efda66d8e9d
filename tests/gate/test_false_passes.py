"""Inputs on which equal-looking figures would pass although the people were never compared."""

import polars as pl
import pytest

import audit
from tests.helpers import codes, finding, run, selections
from tests.support import command

PARITY = {"metric": "selection_rate", "min_ratio": 0.8}
HIRING = {"prediction": "p", "positive_is": "favorable", "attributes": ["g"], "rules": [PARITY]}
BY_JOB = HIRING | {"rules": [PARITY | {"control": "job"}]}
RECALL = {"label": "y", "prediction": "p", "attributes": {"g": {"reference": "A"}}}
RECALL |= {"rules": [{"metric": "recall", "min_ratio": 0.8}]}


def jobs(*cells):
    return "g,job,p\n" + "".join(f"{g},{job},1 *{k}\n{g},{job},0 *{n - k}\n" for g, job, k, n in cells)


def recalls(**found):
    """Of 200 actual positives in each group."""
    return "g,y,p\n" + "".join(f"{g},1,1 *{k}\n{g},1,0 *{200 - k}\n{g},0,0 *200\n" for g, k in found.items())


def scored(scores, **cutoff):
    rows = "g,s\n" + "".join(f"{g},{score} *{n}\n" for g in "AB" for score, n in scores.items())
    return rows, HIRING | {"prediction": None, "score": {"column": "s", **cutoff}}


def test_a_small_group_with_an_odd_mix_hides_no_gap_between_two_others(tmp_path):
    easy = [(g, "easy", 38, 40) for g in "ABC"]
    result = run(tmp_path, jobs(*easy, ("B", "hard", 200, 1000), ("C", "hard", 500, 1000)), BY_JOB)
    found = finding(result, {"g": "B"})
    # Mantel-Haenszel: each job holds as many of B as of C.
    assert found.value == pytest.approx((38 + 200) / (38 + 500))
    assert (found.reference, found.verdict, found.conclusive) == ({"g": "C"}, "fail", True)


def test_thousands_beside_one_person_have_not_been_compared(tmp_path):
    rows = jobs(
        ("F", "desk", 250, 500), ("M", "desk", 250, 500), ("F", "ward", 450, 9000), ("M", "ward", 0, 1)
    )
    result = run(tmp_path, rows, BY_JOB | {"attributes": {"g": {"reference": "M"}}, "rules": BY_JOB["rules"]})
    assert result.verdict == "incomplete" and {"nobody_to_compare", "rows_unjudged"} <= codes(result)


@pytest.mark.parametrize(
    ("scores", "cutoff"),
    [
        ({5: 50}, {"top_share": 0.2}),
        ({1: 25, 2: 25}, {"top_k": 101}),
        ({1: 25, 2: 25}, {"threshold": 0}),
        ({1: 25, 2: 25}, {"threshold": 3}),
        ({5: 50}, {"threshold": "median"}),
    ],
)
def test_a_cutoff_that_gives_everyone_one_outcome_is_incomplete(tmp_path, scores, cutoff):
    assert run(tmp_path, *scored(scores, **cutoff)).verdict == "incomplete"


def test_a_threshold_for_probabilities_on_percentages_is_named(tmp_path):
    result = run(tmp_path, *scored({0: 2, 40: 24, 100: 24}, threshold=0.5))
    assert result.verdict == "incomplete" and "100" in result.incomplete[0]
    assert run(tmp_path, *scored({0: 2, 40: 24, 100: 24}, threshold=50)).verdict == "pass"


@pytest.mark.parametrize(("lost", "verdict"), [(10, "pass"), (11, "incomplete"), (40, "incomplete")])
def test_a_group_that_loses_over_a_quarter_of_its_rows(tmp_path, lost, verdict):
    rows = selections(A=(1000, 2000), B=(1000, 2000)) + f"C,1 *{(40 - lost) // 2}\nC,0 *{(41 - lost) // 2}\n"
    result = run(tmp_path, rows + f"C, *{lost}", HIRING)
    assert result.verdict == verdict and (verdict == "pass" or "C" in result.incomplete[0])


def test_a_class_spelled_two_ways_is_named(tmp_path):
    rows = "g,y,p\n" + "".join(f"{g},low,low *50\n{g},high,Hi *50\n" for g in "AB")
    rules = [{"metric": "accuracy", "min_ratio": 0.8}]
    result = run(tmp_path, rows, RECALL | {"task": "multiclass", "rules": rules})
    assert result.verdict == "incomplete" and all(name in result.incomplete[0] for name in ("high", "Hi"))


def test_a_list_is_its_members_and_a_struct_is_refused():
    tags, selected = [["x", "y"]] * 40 + [["x"]] * 40 + [["z"]] * 80, [0] * 60 + [1] * 100
    found = finding(audit.run(HIRING, pl.DataFrame({"g": tags, "p": selected})), {"g": "x"})
    assert (found.group_value, found.reference_value, found.verdict) == (20 / 80, 1, "fail")
    with pytest.raises(audit.AuditError, match='"g"'):
        audit.run(HIRING, pl.DataFrame({"g": [{"name": "x"}] * 160, "p": selected}))


@pytest.mark.parametrize(("now", "verdict"), [({"A": 18, "B": 12}, "fail"), ({"A": 174, "B": 116}, "warn")])
def test_a_baseline_does_not_excuse_a_collapse_that_keeps_the_ratio(tmp_path, now, verdict):
    before = run(tmp_path, recalls(A=180, B=120), RECALL)
    (found,) = run(tmp_path, recalls(**now), RECALL, baseline=before).findings
    assert found.verdict == verdict
    assert verdict == "warn" or (found.baseline.worsened == "group" and "60" in found.message)


def test_a_tolerance_that_cannot_be_exceeded_is_refused(tmp_path):
    keys = {"rules": [{"metric": "recall", "max_difference": 0.1}], "gate": {"baseline_tolerance": 2}}
    with pytest.raises(audit.AuditError, match="baseline_tolerance"):
        run(tmp_path, recalls(A=180, B=120), RECALL | keys)


def test_runs_of_another_name_model_or_data_say_so(tmp_path):
    rows = recalls(A=180, B=120)
    before = run(tmp_path, rows, RECALL)
    assert not audit.compare(before, run(tmp_path, rows, RECALL)).notes
    for other, keys, word in (
        (rows, {"name": "lending"}, "lending"),
        (rows, {"model": {"name": "Ranker"}}, "Ranker"),
        (rows + "A,0,0", {}, "data"),
    ):
        after = run(tmp_path, other, RECALL | keys, baseline=before)
        (note,) = audit.compare(before, after).notes
        assert word in note.message and note in after.notes


@pytest.mark.parametrize(
    ("now", "change"), [({"A": 120, "B": 120}, "levelled_down"), ({"A": 180, "B": 170}, "resolved")]
)
def test_a_gap_closed_by_harming_the_other_group_is_not_resolved(tmp_path, now, change):
    for name, found in (("old", {"A": 180, "B": 120}), ("new", now)):
        audit.write(run(tmp_path, recalls(**found), RECALL), tmp_path / name, ["json"])
    assert [one.change for one in audit.compare(tmp_path / "old", tmp_path / "new").changes] == [change]
    assert "60" in command(tmp_path, "compare", "old", "new").out


@pytest.mark.parametrize(("positive", "negative", "noted"), [(0, 1, True), (1, 0, False)])
@pytest.mark.parametrize("keys", [{}, {"prediction": None, "score": {"column": "p", "threshold": 0.5}}])
def test_an_output_that_runs_against_the_label_is_noted(tmp_path, keys, positive, negative, noted):
    rows = "".join(
        f"{g},1,{positive} *40\n{g},1,{negative} *10\n{g},0,{negative} *40\n{g},0,{positive} *10\n"
        for g in "AB"
    )
    assert ("looks_reversed" in codes(run(tmp_path, "g,y,p\n" + rows, RECALL | keys))) == noted


@pytest.mark.parametrize(("crossed", "noted"), [(0, False), (10, True)])
def test_a_prediction_that_no_cutoff_of_the_score_gives_is_noted(tmp_path, crossed, noted):
    rows = "".join(f"{g},1,1,0.9 *40\n{g},0,0,0.1 *40\n{g},1,0,0.95 *{crossed}\n" for g in "AB")
    assert (
        "prediction_disagrees" in codes(run(tmp_path, "g,y,p,s\n" + rows, RECALL | {"score": "s"}))
    ) == noted


def test_a_reference_that_a_preset_does_not_use_is_noted(tmp_path):
    config = {"extends": "four_fifths", "prediction": "p", "positive_is": "favorable"}
    rows = selections(A=(20, 40), B=(20, 40))
    assert "reference_unused" in codes(
        run(tmp_path, rows, config | {"attributes": {"g": {"reference": "A"}}})
    )
    assert "reference_unused" not in codes(run(tmp_path, rows, config | {"attributes": ["g"]}))


@pytest.mark.parametrize(
    ("name", "noted"), [("Unknown", True), ("Prefer not to say", True), ("Other", False)]
)
def test_a_judged_group_whose_name_means_unknown_is_noted(tmp_path, name, noted):
    rows = selections(**{"A": (20, 40), "B": (20, 40), name: (20, 40)})
    assert ("unknown_is_a_group" in codes(run(tmp_path, rows, HIRING | {"unknown_names": "note"}))) == noted
