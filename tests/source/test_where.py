import pytest

from tests.source.conditions import KEPT, ROWS
from tests.source.sample import DECISIONS, read, refused, save, sizes


@pytest.mark.parametrize("condition", KEPT)
def test_the_rows_kept(tmp_path, condition):
    result = read(save(tmp_path, ROWS), DECISIONS, where=condition)
    assert "".join(sizes(result)) == KEPT[condition] and result.data.rows == len(KEPT[condition])


def test_days_are_those_of_the_configured_zone(tmp_path):
    date = {"column": "at", "timezone": "America/New_York"}
    result = read(save(tmp_path, ROWS), DECISIONS, where="\"at\" = '2026-01-31'", date=date)
    assert "".join(sizes(result)) == "abcd"


@pytest.mark.parametrize(
    "condition, cause",
    [
        ("age >", "one SQL condition"),
        ("age > 1; drop table x", "one SQL condition"),
        ("age in (select 1)", "no subquery"),
        ("getenv('HOME') = 'x'", "cannot use"),
        ("agee > 1", 'Did you mean "age"'),
        pytest.param(" or ".join(["age = 1"] * 1500), "too many terms", id="long"),
        ("age = null", "IS NULL"),
        ("g > 'b'", "For text use IN"),
        ("g > 1", '"a", which is not a number'),
        ("g", "not true or false"),
        ("age < '2026-01-31'", "not a date"),
        ("\"at\" < '2026-02-30'", "not a date"),
    ],
)
def test_a_refusal(tmp_path, condition, cause):
    with refused(cause):
        read(save(tmp_path, ROWS), DECISIONS, where=condition)


def test_a_value_is_judged_only_in_a_row_that_is_kept(tmp_path):
    path = save(tmp_path, "g,p,age\nA,1,30\nB,oops,old\n")
    assert sizes(read(path, DECISIONS, where="g = 'A' and age > 18")) == {"A": 1}


def test_a_condition_that_leaves_nothing_is_incomplete(tmp_path):
    assert read(save(tmp_path, ROWS), DECISIONS, where="age > 200").verdict == "incomplete"
