import json

import audit
from tests.helpers import run, selections
from tests.support import PARITY, WAIVER, audited, command, gate, of_100

BEST = {"attributes": ["g"], "positive_is": "favorable"}


def changes(before, after):
    return [(c.finding.group["g"], c.change) for c in audit.compare(before, after).changes]


def test_each_kind_with_the_new_ones_first(tmp_path):
    before = audited(tmp_path, {"A": 60, "B": 30, "C": 30, "D": 60, "E": 60, "F": 30, "G": 30})
    rows = of_100(A=60, B=60, C=20, D=30, E=60, H=30) + "F,1 *3\nF,0 *2"
    assert changes(before, run(tmp_path, rows, gate())) == [
        ("D", "new"),
        ("H", "new"),
        ("F", "not_judged"),  # five rows
        ("G", "not_judged"),  # gone
        ("C", "continuing"),
        ("B", "resolved"),
    ]


def test_a_waiver_or_a_dropped_rule_resolves_nothing(tmp_path):
    selected = {"A": 60, "B": 30}
    before = audited(tmp_path, selected)
    assert changes(before, audited(tmp_path, selected, waivers=[WAIVER])) == [("B", "continuing")]
    assert changes(before, audited(tmp_path, selected, rules=[])) == [("B", "not_judged")]


def test_a_group_is_followed_through_a_change_of_spelling(tmp_path):
    before = audited(tmp_path, {"A": 60, "B": 30})
    assert changes(before, audited(tmp_path, {"A": 60, "b": 30})) == [("b", "continuing")]


def test_becoming_the_best_off_group_resolves_a_breach(tmp_path):
    before = audited(tmp_path, {"A": 60, "B": 30}, **BEST)
    assert changes(before, audited(tmp_path, {"A": 60, "B": 65}, **BEST)) == [("B", "resolved")]


def test_being_the_only_known_group_resolves_nothing(tmp_path):
    before = audited(tmp_path, {"A": 60, "B": 30}, **BEST)
    after = run(tmp_path, selections(B=(30, 100)) + ",1 *60\n,0 *40", gate(**BEST))
    assert changes(before, after) == [("B", "not_judged")]


def test_compare_gives_both_figures_in_every_form(tmp_path):
    audit.write(audited(tmp_path, {"A": 60, "B": 30}), tmp_path / "old", ["json"])
    after = audited(tmp_path, {"A": 60, "B": 45}, rules=[PARITY | {"min_ratio": 0.7}])
    audit.write(after, tmp_path / "new", ["json"])
    for form in ("text", "markdown"):
        done = command(tmp_path, "compare", "old", "new", "--print", form)
        assert done.code == 0
        assert all(part in done.out for part in ("Limit changed", "0.50 (", "0.75 (", "rule was changed"))
    (change,) = json.loads(command(tmp_path, "compare", "old", "new", "--print", "json").out)["changes"]
    assert (change["before"]["value"], round(change["after"]["value"], 12)) == (0.5, 0.75)
