"""Each way in which a group's rows can go uncompared, at its limit and beyond. Counts are worked by hand."""

import pytest

from tests.helpers import run, selections

PARITY = {"metric": "selection_rate", "min_ratio": 0.8}
HIRING = {"prediction": "p", "positive_is": "favorable", "attributes": ["g"], "rules": [PARITY]}
PRICE = {
    "outcomes": {"apr": {"column": "x", "better": "lower"}},
    "rules": [{"metric": "apr", "max_ratio": 1.1}],
}


def labelled(metric, **keys):
    return HIRING | {"label": "y", "rules": [{"metric": metric, "min_ratio": 0.8}]} | keys


def usual(**sizes):
    """Columns g, y and p. Of each 10 rows, 4 are true positives, 4 true negatives and 2 wrong."""
    cells = (("1,1", 4), ("1,0", 1), ("0,1", 1), ("0,0", 4))
    return "g,y,p\n" + "".join(
        f"{g},{cell} *{n * size // 10}\n" for g, size in sizes.items() for cell, n in cells
    )


def blocks(result):
    """By code: the first group that it names, with its lost and its own cases."""
    found = {note.code: note.values.get("groups", [{}])[0] for note in result.notes if note.level == "blocks"}
    assert (result.verdict == "incomplete") == bool(found)
    return {code: (one.get("group"), one.get("lost"), one.get("cases")) for code, one in found.items()}


B = {"g": "B"}


@pytest.mark.parametrize("metric", ["recall", "f1", "precision"])
@pytest.mark.parametrize(("lost", "expected"), [(20, {}), (21, {"output_missing": (B, 21, 81)})])
def test_the_cases_of_a_labelled_figure_are_counted_by_label(tmp_path, metric, lost, expected):
    assert blocks(run(tmp_path, usual(A=1000, B=120) + f"B,1, *{lost}", labelled(metric))) == expected


def test_lost_negatives_are_nothing_to_recall(tmp_path):
    assert run(tmp_path, usual(A=2000, B=120) + "B,0, *60", labelled("recall")).verdict == "pass"


def test_a_rule_that_only_warns_makes_a_caution(tmp_path):
    rules = [{"metric": "recall", "min_ratio": 0.8, "severity": "warn"}, {"metric": "fpr", "max_ratio": 1.25}]
    result = run(tmp_path, usual(A=1000, B=120) + "B,1, *30", labelled("recall", rules=rules))
    assert result.verdict == "pass" and ("output_missing", "caution") in [
        (n.code, n.level) for n in result.notes
    ]


def test_losses_of_several_kinds_add_up(tmp_path):
    rows = "g,p,w\nA,1,1 *500\nA,0,1 *500\nB,1,1 *35\nB,0,1 *35\nB,,1 *10\nB,0,0 *12\nB,0, *8"
    config = HIRING | {"data": {"path": "data.csv", "weight": "w"}}
    assert blocks(run(tmp_path, rows, config)) == {"weights_missing": (B, 30, 100)}


def test_the_champion_is_needed_only_by_a_rule_on_the_change(tmp_path):
    rows = (
        "g,y,p,old\n"
        + "".join(f"{g},1,1,1 *{n}\n{g},0,0,0 *{n}\n" for g, n in (("A", 900), ("B", 40)))
        + "B,1,1, *20"
    )
    config = labelled("recall", champion={"prediction": "old"})
    assert run(tmp_path, rows, config).verdict == "pass"
    change = config | {"rules": [{"metric": "recall", "max_worsening": 0.02}]}
    assert blocks(run(tmp_path, rows, change)) == {"champion_missing": (B, 20, 60)}


def test_a_group_with_no_dates_escapes_the_alarm(tmp_path):
    rows = "g,p,d\nA,1,2026-01-05 *50\nA,0,2026-01-05 *50\nB,1, *50\nB,0, *50"
    config = HIRING | {"data": {"path": "data.csv", "date": "d"}, "trend": "month"}
    assert blocks(run(tmp_path, rows, config)) == {"dates_missing": (B, 100, 100)}
    assert run(tmp_path, rows, config | {"gate": {"recent": False}}).verdict == "pass"


@pytest.mark.parametrize(("no", "expected"), [("0", {"membership_unknown": (B, 60, 100)}), ("", {})])
def test_an_empty_member_cell_is_unknown_unless_the_column_is_a_tick_box(tmp_path, no, expected):
    rows = f"a,b,p\n1,{no},1 *200\n1,{no},0 *200\n0,1,1 *20\n0,1,0 *20\n0,,1 *30\n0,,0 *30"
    config = HIRING | {"attributes": {"g": {"members": {"A": "a", "B": "b"}}}}
    assert blocks(run(tmp_path, rows, config)) == expected


def test_a_group_with_nobody_to_compare_with(tmp_path):
    rows = "g,job,p\nA,x,1 *500\nA,x,0 *500\nB,x,1 *20\nB,x,0 *20\nB,y,0 *60"
    result = run(tmp_path, rows, HIRING | {"rules": [PARITY | {"control": "job"}]})
    assert blocks(result) == {"nobody_to_compare": (B, 60, 100)}
    assert "g B" in result.headline
    assert "60 of 100" in result.incomplete[0] and "coarser columns" in result.incomplete[0]


@pytest.mark.parametrize(
    ("lacking", "expect", "expected"),
    [
        ("B,,1 *300", {}, {"labels_uneven": (B, 300, 700)}),
        ("B,,1 *130", {}, {}),  # 24.5% against none
        ("A,,1 *400\nB,,1 *400", {}, {}),
        ("B,,1 *300", {"max_unlabelled_share": 0.5}, {}),
        (
            "A,,1 *500\nB,,1 *500",
            {"max_unlabelled_share": 0.5},
            {"groups_unlabelled": ({"g": "A"}, 500, 900)},
        ),
    ],
)
def test_labels_that_one_group_lacks(tmp_path, lacking, expect, expected):
    assert blocks(run(tmp_path, usual(A=400, B=400) + lacking, labelled("recall", expect=expect))) == expected


def test_where_only_the_selected_have_a_label_precision_is_sound_and_recall_is_not(tmp_path):
    rows = "g,y,p\nA,1,1 *400\nA,0,1 *100\nA,,0 *100\nB,1,1 *80\nB,0,1 *20\nB,,0 *500"
    assert run(tmp_path, rows, labelled("precision")).verdict == "pass"
    assert set(blocks(run(tmp_path, rows, labelled("recall")))) == {"one_decision", "labels_uneven"}


@pytest.mark.parametrize(("unpriced", "expected"), [(0, {}), (100, {"outcomes_uneven": (B, 100, 200)})])
def test_a_price_is_due_only_to_the_approved(tmp_path, unpriced, expected):
    rows = f"g,p,x\nA,1,5 *200\nA,1,6 *200\nA,0, *10\nB,1,5 *50\nB,1,6 *50\nB,0, *400\nB,1, *{unpriced}"
    assert blocks(run(tmp_path, rows, HIRING | PRICE)) == expected


@pytest.mark.parametrize(("size", "codes"), [(49, set()), (50, {"nobody_selected"})])
def test_nobody_is_selected_where_five_would_be(tmp_path, size, codes):
    rows = "g,y,p\n" + "".join(f"{g},1,1 *80\n{g},0,1 *20\n{g},0,0 *900\n" for g in "AC") + f"B,0,0 *{size}"
    assert set(blocks(run(tmp_path, rows, labelled("precision")))) == codes


def test_the_unjudged_groups_are_named(tmp_path):
    result = run(tmp_path, selections(A=(20, 40), B=(20, 40), Few=(14, 28)), HIRING)
    assert (
        "25.9% of the rows unjudged, most of them in Few" in result.incomplete[0] and "Few" in result.headline
    )
