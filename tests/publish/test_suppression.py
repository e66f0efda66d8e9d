"""Which groups a public edition hides, and whether a reader can get their counts back."""

import json
from itertools import product

import pytest

import audit
from audit.publish.edition import public_edition
from audit.result import to_json
from audit.result.disclosure import small_groups
from tests.helpers import CONFIGS, run, selections
from tests.publish.reader import Reader

RULE = {"metric": "selection_rate", "min_ratio": 0.8}
PLAIN = {"prediction": "p", "positive_is": "favorable", "rules": [RULE]}
CROSSED = PLAIN | {"attributes": ["race", "sex"], "intersections": [["race", "sex"]]}


def crossed(**groups):
    """AF=(2, 10) stands for race A and sex F, with 2 selected and 10 not. An underscore is unknown."""
    lines = [f"{n[0]},{n[1]},{p} *{k}" for n, ks in groups.items() for p, k in zip((1, 0), ks, strict=True)]
    return "\n".join(["race,sex,p", *lines]).replace("_", "")


def hidden(result, below=5):
    return ["".join(value or "_" for value in name.values()) for name in public_edition(result, below).hidden]


def reader_of(result, levels, labelled=False):
    return Reader(json.loads(to_json(public_edition(result, 5))), levels, labelled)


def test_a_small_count_takes_the_cheapest_rectangle_with_it(tmp_path):
    rows = crossed(AF=(2, 10), AM=(12, 20), BF=(30, 50), BM=(40, 60), CF=(15, 25), CM=(20, 35))
    result = run(tmp_path, rows, CROSSED)
    assert hidden(result) == ["AF", "AM", "CF", "CM"] and hidden(result, below=2) == []
    reader = reader_of(result, {"race": "ABC", "sex": "FM"})
    assert reader.most(reader.rows({"race": "A", "sex": "F"}, outcomes="tp")) == 2 + 12


def test_two_hidden_in_every_line_are_not_enough(tmp_path):
    """A·y bridges two blocks of small groups, so the margins alone give it."""
    small = {"Aw": 2, "Ax": 3, "Ay": 1, "Bw": 3, "Bx": 2, "Cy": 2, "Cz": 3, "Dy": 3, "Dz": 2}
    groups = {a + b: (small.get(a + b, 20), 30) for a, b in product("ABCD", "wxyz")}
    assert hidden(run(tmp_path, crossed(**groups), CROSSED)) == sorted([*small, "Az"])


def test_everyone_is_a_group_too(tmp_path):
    result = run(tmp_path, selections(A=(3, 90), B=(0, 80), C=(0, 70)), PLAIN | {"attributes": ["g"]})
    edition = public_edition(result, 5)
    assert edition.hidden == ({}, {"g": "A"}, {"g": "B"}, {"g": "C"}) and edition.overall is None


def test_the_one_person_is_not_known_to_have_been_rejected(tmp_path):
    """With B as the only shield, everyone less C and D would show that neither has anyone selected."""
    rows = selections(A=(0, 1), B=(0, 20), C=(20, 50), D=(30, 60))
    assert hidden(run(tmp_path, rows, PLAIN | {"attributes": ["g"]})) == ["A", "B", "C"]


def test_the_women_of_unknown_race_cannot_be_had_by_subtraction(tmp_path):
    groups = {"AF": (20, 20), "AM": (30, 30), "BF": (40, 40), "BM": (50, 50), "_F": (1, 9), "_M": (9, 9)}
    result = run(tmp_path, crossed(**groups), CROSSED)
    reader = reader_of(result, {"race": ["A", "B", None], "sex": ["F", "M"]})
    assert not small_groups(result)
    assert reader.most(reader.where(lambda cell: cell == {"race": None, "sex": "F"}, "tp")) >= 5


def test_another_grouping_of_the_same_column_is_withheld(tmp_path):
    rows = "age,p\n20,1 *20\n20,0 *20\n25,0\n40,1 *20\n40,0 *20"
    attributes = {"age": {"bins": [25]}, "band": {"column": "age", "bins": [26]}}
    edition = public_edition(run(tmp_path, rows, PLAIN | {"attributes": attributes}), 5)
    assert [list(name) for name in edition.hidden] == [["band"], ["band"]]


MONTHLY = PLAIN | {"attributes": ["g"], "data": {"path": "data.csv", "date": "d"}, "trend": "month"}


def by_month(**groups):
    """Each group has how many of 40 rows were selected, in January and in February."""
    return "g,d,p\n" + "".join(
        f"{g},2026-0{month}-01,1 *{k}\n{g},2026-0{month}-01,0 *{40 - k}\n"
        for g, months in groups.items()
        for month, k in enumerate(months, 1)
    )


@pytest.mark.parametrize(
    ("groups", "withheld", "kept"),
    [
        ({"A": (20, 20), "B": (9, 20), "C": (20, 20)}, [], True),
        ({"A": (20, 20), "B": (1, 20), "C": (20, 20)}, [], False),
        ({"A": (1, 1), "B": (9, 9), "C": (20, 20)}, ["A", "B"], True),
        # In January everyone less C leaves 1 for A and B together.
        ({"A": (1, 1), "B": (0, 20), "C": (20, 20)}, ["A", "B"], False),
    ],
)
def test_periods_stay_only_where_they_give_nothing_away(tmp_path, groups, withheld, kept):
    edition = public_edition(run(tmp_path, by_month(**groups), MONTHLY), 5)
    assert [name["g"] for name in edition.hidden] == withheld and not small_groups(edition)
    assert bool(edition.periods) == kept != ("figures by period" in edition.suppression.omitted)
    for period in edition.periods or ():
        assert [group.group for group in period.groups] == [group.group for group in edition.groups]


def by_job(**cells):
    """Ax=(3, 20) stands for group A in job x, with 3 selected and 20 not."""
    return crossed(**cells).replace("race,sex", "g,job")


@pytest.mark.parametrize(
    ("cells", "kept"),
    [
        ({}, True),
        ({"Bx": (3, 20)}, False),
        ({"Bz": (1, 9)}, False),  # it has nobody to be compared with, and is B less its strata
        ({"Cx": (1, 9)}, False),
    ],
)
def test_a_control_stays_only_where_every_stratum_is_large(tmp_path, cells, kept):
    rows = by_job(**{"Ax": (20, 20), "Ay": (9, 30), "Bx": (9, 20), "By": (9, 30)} | cells)
    config = PLAIN | {"attributes": {"g": {"reference": "A"}}, "rules": [RULE | {"control": "job"}]}
    edition = public_edition(run(tmp_path, rows, config), 5)
    assert bool(edition.findings) == kept and not small_groups(edition)


def test_two_rates_under_a_control_can_be_subtracted(tmp_path):
    """A's one false positive in job x is its 10 selected less its 9 found."""
    cells = product("AB", "xy", "01", "01")
    rows = "\n".join(f"{','.join(c)} *{1 if c == ('A', 'x', '0', '1') else 9}" for c in cells)
    rules = [RULE | {"control": "job"}, {"metric": "recall", "min_ratio": 0.8, "control": "job"}]
    config = PLAIN | {"label": "y", "attributes": {"g": {"reference": "A"}}}
    for count, kept in ((1, 1), (2, 0)):
        result = run(tmp_path, f"g,job,y,p\n{rows}", config | {"rules": rules[:count]})
        assert len(public_edition(result, 5).findings) == kept


@pytest.mark.parametrize(
    ("groups", "withheld", "kept"),
    [
        ({}, [], True),
        ({"B": (20, 2, 9, 20)}, [], False),  # the paired interval would give the 2 back
        ({"A": (1, 1, 9, 9)}, ["A", "B"], True),
        # Everyone less C leaves 1 whom only the new model selects, in A and B together.
        ({"A": (1, 1, 9, 9), "B": (20, 0, 9, 20)}, ["A", "B"], False),
    ],
)
def test_a_champion_stays_only_where_the_two_models_differ_on_many(tmp_path, groups, withheld, kept):
    """Each group has the rows that both select, the new model alone, the champion alone, and neither."""
    table = {"A": (20, 9, 9, 20), "B": (20, 9, 9, 20), "C": (40, 7, 30, 40)} | groups
    rows = "g,p,q\n" + "".join(
        f"{g},{both} *{n}\n"
        for g in table
        for both, n in zip(("1,1", "1,0", "0,1", "0,0"), table[g], strict=True)
    )
    rules = [{"metric": "favorable_rate", "max_worsening": 0.05}]
    result = run(
        tmp_path, rows, PLAIN | {"attributes": ["g"], "champion": {"prediction": "q"}, "rules": rules}
    )
    edition = public_edition(result, 5)
    assert result.champion[3].reversed == (0, 0, 0, 0, 7, 30) and bool(small_groups(result)) == bool(groups)
    assert [name["g"] for name in edition.hidden] == withheld and not small_groups(edition)
    assert bool(edition.champion) == bool(edition.findings) == kept
    assert [group.group for group in edition.champion or edition.groups] == [g.group for g in edition.groups]


OVERLAP = PLAIN | {"attributes": {"g": {"separator": ";"}}}


def test_an_overlapping_group_is_hidden_where_its_rest_is_small(tmp_path):
    """Nearly everyone who was selected is in A, so the rest's count is 2."""
    rows = "g,p\nA;B,1 *20\nA;B,0 *20\nA;C,1 *30\nA;C,0 *30\nA;D,1 *40\nA;D,0 *40\nB,1 *2\nB,0 *30"
    edition = public_edition(run(tmp_path, rows, OVERLAP), 5)
    assert {"g": "A"} in edition.hidden and len(edition.hidden) > 1 and edition.findings
    assert all(finding.reference_cases.count >= 5 for finding in edition.findings)


def test_the_rest_can_be_small_in_one_segment_alone(tmp_path):
    sizes = {"A,x": (20, 20), "A;B,x": (20, 20), "B,x": (2, 20), "A,z": (20, 20), "B,z": (20, 20)}
    rows = "g,job,p\n" + "".join(f"{cell},1 *{k}\n{cell},0 *{m}\n" for cell, (k, m) in sizes.items())
    result = run(tmp_path, rows, OVERLAP | {"segments": ["job"]})
    assert min(finding.reference_cases.count for finding in result.findings) == 2
    assert min(finding.reference_cases.count for finding in public_edition(result, 5).findings) >= 5


def test_the_few_who_have_an_outcome_are_a_count(tmp_path):
    """The mean of C's pay would be one person's."""
    rows = "g,pay\nA,10 *20\nA,30 *20\nB,10 *30\nB,40 *30\nC,31337\nC, *50\nD,10 *40\nD,50 *40"
    edition = public_edition(run(tmp_path, rows, {"attributes": ["g"], "outcomes": {"pay": "pay"}}), 5)
    assert edition.hidden == ({"g": "A"}, {"g": "C"}) and b"31337" not in to_json(edition)
    assert [group.metrics["pay"].value for group in edition.groups[1:]] == pytest.approx([25, 30])


def test_compas_keeps_its_large_groups():
    edition = public_edition(audit.run(CONFIGS / "compas.yaml"), 5)
    assert {name["race"] for name in edition.hidden} == {"Asian", "Native American", "Other"}
    assert not small_groups(edition)


def test_the_reader_does_solve_an_edition_that_hides_only_the_small_group(tmp_path):
    result = run(tmp_path, crossed(AF=(2, 10), AM=(12, 20), BF=(30, 50), BM=(40, 60)), CROSSED)
    small, public = {"race": "A", "sex": "F"}, json.loads(to_json(result))
    public |= {"groups": [g for g in public["groups"] if g["group"] != small], "findings": []}
    reader = Reader(public | {"hidden": [small], "suppression": {}}, {"race": "AB", "sex": "FM"}, False)
    assert reader.most(reader.rows(small, outcomes="tp")) == 2
