import pytest

from tests.helpers import codes, run

CONFIG = {"label": "y", "prediction": "p", "attributes": ["g"]}
SOUND = "g,y,p\n" + "".join(f"{g},1,1 *20\n{g},0,0 *19\n{g},0,1\n" for g in "AB")


def test_sound_data_has_no_note(tmp_path):
    assert not run(tmp_path, SOUND, CONFIG).notes


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        ("A,1,", {"rows_excluded"}),
        ("A,,1", {"unlabelled_rows"}),
        (",1,1", {"missing_attribute"}),
        ("C,1,1", {"small_groups"}),
        ("a,1,1", {"spellings_merged"}),
        ("A.,1,1 *15\nA.,0,0 *15", {"similar_groups"}),
        ("A,0,0 *200\nB,0,0 *200", {"imbalanced_labels"}),
        ("A,0,1 *20\nB,0,1 *20", {"no_better_than_baseline"}),
        ("A,1,1 *100", {"base_rates_differ"}),
    ],
)
def test_each_note_comes_when_it_should_and_alone(tmp_path, more, expected):
    assert codes(run(tmp_path, SOUND + more, CONFIG)) == expected


def test_numbers_that_differ_in_a_point_are_not_similar(tmp_path):
    assert "similar_groups" not in codes(run(tmp_path, "g,y,p\n1.5,1,1\n15,1,1\n-15,1,1", CONFIG))


def test_the_group_that_lost_most_rows_is_named(tmp_path):
    (note,) = run(tmp_path, SOUND + "A,1,\nC,1, *2", CONFIG).notes
    assert "where g is C: 2 of 2" in note.message


@pytest.mark.parametrize(("reference", "hidden"), [("B", True), ("A", False)])
def test_a_reference_that_is_worse_off_hides_a_gap(tmp_path, reference, hidden):
    config = CONFIG | {
        "attributes": {"g": {"reference": reference}},
        "rules": [{"metric": "recall", "min_ratio": 0.8}],
    }
    result = run(tmp_path, SOUND + "B,1,0 *20", config)
    assert ("reference_hides_gap" in codes(result), result.verdict == "pass") == (hidden, hidden)


def test_the_extremes_of_many_like_groups_are_no_difference_in_base_rates(tmp_path):
    # 3.1 standard errors to each side of 50% in 400 rows: a sign between two groups, expected among 500.
    ends = "low,1,1 *169\nlow,0,0 *231\nhigh,1,1 *231\nhigh,0,0 *169\n"
    others = "".join(f"g{place},1,1 *20\ng{place},0,0 *20\n" for place in range(498))
    assert "base_rates_differ" in codes(run(tmp_path, "g,y,p\n" + ends, CONFIG))
    assert "base_rates_differ" not in codes(run(tmp_path, "g,y,p\n" + ends + others, CONFIG))
