import pytest

from audit.result.disclosure import small_groups
from tests.helpers import run, selections

DECISIONS = {"prediction": "p", "attributes": ["g"]}
LABELLED = DECISIONS | {"label": "y"}
FULL = "".join(f"{g},{y},{p} *9\n" for g in "AB" for y in "01" for p in "01")


def test_a_count_from_one_to_four_is_small_and_one_decision_for_all_exposes_each(tmp_path):
    result = run(tmp_path, selections(A=(4, 50), B=(5, 50), C=(0, 50), D=(49, 50)), DECISIONS)
    assert small_groups(result) == [{"g": "A"}, {"g": "D"}, {"g": "C"}]
    assert small_groups(result, below=2) == [{"g": "D"}, {"g": "C"}]


@pytest.mark.parametrize(
    ("rows", "config", "small"),
    [
        ("g,y,p\n" + FULL, LABELLED, []),
        ("g,y,p\n" + FULL + "C,1,1 *20\nC,0,1 *2", LABELLED, [{"g": "C"}]),
        ("g,y,p\n" + FULL + "A,,1 *9\nB,,0 *9\nB,,1", LABELLED, [{"g": "B"}]),
        ("g,y,p\n" + FULL + "A,2,2 *9\nA,2,0 *3", LABELLED | {"task": "multiclass"}, [{}, {"g": "A"}]),
        ("g,y,p\n" + FULL + "C,3.5,2 *4", LABELLED | {"task": "regression"}, [{"g": "C"}]),
        ("g,y,p\n" + FULL + ",1,1 *2", {"label": "y", "attributes": ["g"]}, [{"g": None}]),
    ],
    ids=["none", "confusion", "unlabelled", "multiclass", "regression", "labels alone"],
)
def test_every_kind_of_count(tmp_path, rows, config, small):
    assert small_groups(run(tmp_path, rows, config)) == small


def test_a_period_can_identify_people_where_the_year_does_not(tmp_path):
    rows = "g,p,d\nA,1,2026-01-05 *9\nA,1,2026-02-05\nB,1,2026-01-05 *9\nB,1,2026-02-05 *9"
    result = run(tmp_path, rows, DECISIONS | {"data": {"path": "data.csv", "date": "d"}, "trend": "month"})
    assert small_groups(result) == [{"g": "A"}]
