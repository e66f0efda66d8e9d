"""Each feature's pass, with one of its columns emptied, as a failed join would leave it."""

import pytest

from tests.features.fair import FEATURES, config, rendered, spoiled, table

NEEDED = [
    *(("segments", "job"), ("stages", "screened"), ("furthest", "furthest"), ("control", "site")),
    *(("mean", "pay"), ("per", "errors"), ("per", "words"), ("cluster", "person"), ("members", "is_b")),
    *(("separator", "g"), ("champion", "old"), ("bpsn", "s"), ("recent", "day")),
]


def codes(result):
    return {note.code for note in result.notes}


@pytest.mark.parametrize("feature", FEATURES)
def test_equal_groups_pass(feature):
    result = rendered(config(feature), table())
    assert result.verdict == "pass" and not codes(result) & {"many_blanks", "group_empty"}


@pytest.mark.parametrize(("feature", "column"), NEEDED)
def test_an_empty_column_is_no_pass(feature, column):
    result = rendered(config(feature), spoiled(**{column: None}))
    assert result.verdict == "incomplete" and "class" not in " ".join(result.incomplete)


@pytest.mark.parametrize(
    ("feature", "column"),
    [("segments", "job"), ("control", "job"), ("cluster", "person")],
)
def test_a_column_that_is_half_empty_is_named(feature, column):
    result = rendered(config(feature), spoiled("at >= 60", **{column: None}))
    (note,) = (note.message for note in result.notes if note.code == "many_blanks")
    assert result.verdict == "pass" and column in note and "240 of 480" in note


@pytest.mark.parametrize(("feature", "column"), [("members", "is_b"), ("probabilities", "p_b")])
def test_a_named_group_with_nobody_in_it_is_named(feature, column):
    result = rendered(config(feature), spoiled(**{column: 0}))
    assert [column in note.message for note in result.notes if note.code == "group_empty"] == [True]
