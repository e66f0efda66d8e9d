import pytest

import audit
from audit.config.layers import presets
from audit.config.loader import load_config
from tests.helpers import expand, selections

POLICY = """
name: policy
data: ../data/shared.csv
prediction: {column: p, positive: 0}
attributes: {g: {reference: A}}
gate: {fail_on: not_proven, baseline_tolerance: 0.1}
rules:
  - {name: parity, metric: selection_rate, min_ratio: 0.8}
  - {name: floor, metric: selection_rate, min: 0.1}
"""


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
        return tmp_path / name

    write("policies/policy.yaml", POLICY)
    write("data/shared.csv", expand(selections(A=(60, 100), B=(30, 100))))
    return write


def test_rules_are_added_or_replaced_and_own_settings_win(write):
    own = """
        extends: ../../policies/policy.yaml
        gate: {fail_on: breach}
        rules: [{name: parity, metric: selection_rate, min_ratio: 0.5},
                {name: cap, metric: selection_rate, max: 0.9}]
    """
    result = audit.run(write("models/a/loans.yaml", own))
    config = result.config
    assert [(rule.name, rule.min_ratio) for rule in config.rules] == [
        ("parity", 0.5),
        ("floor", None),
        ("cap", None),
    ]
    assert (config.name, config.gate.fail_on, config.gate.baseline_tolerance) == ("loans", "breach", 0.1)
    assert [(o.key, o.source, o.by) for o in result.overrides] == [
        ("gate.fail_on", "policy.yaml:6", "loans.yaml:3"),
        ("rules.parity", "policy.yaml:8", "loans.yaml:4"),
    ]
    assert "gate.fail_on: was not_proven, is breach" in str(result)
    assert result.data.rows == 200  # the policy's path is relative to the policy


def test_an_empty_list_does_not_drop_the_inherited_rules(write):
    assert len(load_config(write("c.yaml", "extends: policies/policy.yaml\nrules: []")).config.rules) == 2


def test_two_parents_with_one_ancestor_keep_their_overrides(write):
    write("left.yaml", "extends: policies/policy.yaml\ngate: {fail_on: breach}")
    write("right.yaml", "extends: policies/policy.yaml\nconfidence: 0.9")
    config = load_config(write("c.yaml", "extends: [left.yaml, right.yaml]")).config
    assert (config.gate.fail_on, config.confidence, len(config.rules)) == ("breach", 0.9, 2)


def test_a_cycle_is_an_error(write):
    write("b.yaml", "extends: a.yaml")
    with pytest.raises(audit.AuditError, match=r"cycle \(a.yaml -> b.yaml -> a.yaml\)"):
        load_config(write("a.yaml", "extends: b.yaml"))


def test_a_fault_in_a_policy_is_placed_in_the_policy(write):
    write("bad.yaml", "confidence: high")
    with pytest.raises(audit.AuditError, match=r"bad\.yaml:1: confidence"):
        load_config(write("c.yaml", "extends: [policies/policy.yaml, bad.yaml]"))


def test_set_changes_one_key_and_is_recorded(write):
    changes = [
        "prediction=challenger",
        "rules.parity.min_ratio=0.9",
        "attributes.g.reference=010",
        "title=a: b",
    ]
    settings = load_config(write("c.yaml", "extends: policies/policy.yaml"), changes)
    config = settings.config
    # Losing `positive` with the column would silently turn every figure around.
    assert (config.prediction.column, config.prediction.positive) == ("challenger", ("0",))
    assert (config.rules[0].min_ratio, config.attributes["g"].reference, config.title) == (0.9, "010", "a: b")
    assert [o.after for o in settings.overrides] == ["challenger", "0.9", "010"]


@pytest.mark.parametrize(
    "change", ["prediction", "rules.nope.min=1", "confidense=0.9", "extends=four_fifths"]
)
def test_a_faulty_set_is_refused(write, change):
    with pytest.raises(audit.AuditError, match="--set"):
        load_config(write("c.yaml", "extends: policies/policy.yaml"), [change])


@pytest.mark.parametrize(
    "typed, meant",
    [
        ('"home state" = 1', '"home state" = 1'),
        ('"a" = "b"', '"a" = "b"'),
        ("'x' = g or g = 'y'", "'x' = g or g = 'y'"),
        ('"g = 1"', "g = 1"),
        ("'g = ''x'''", "g = 'x'"),
    ],
)
def test_set_takes_a_condition_that_starts_with_a_quote(write, typed, meant):
    settings = load_config(write("c.yaml", "extends: policies/policy.yaml"), [f"data.where={typed}"])
    assert settings.config.data.where == meant


def test_paths_on_the_command_line_are_relative_to_the_working_directory(write, tmp_path, monkeypatch):
    config = write("models/c.yaml", "extends: ../policies/policy.yaml")
    write("here/other.csv", "g,p\nA,0\n")
    monkeypatch.chdir(tmp_path / "here")
    for settings in (load_config(config, ["data=other.csv"]), load_config(config, data="other.csv")):
        assert (settings.folder / settings.config.data.path).resolve() == tmp_path / "here" / "other.csv"


def test_a_cut_off_of_another_kind_replaces_the_inherited_one():
    base = {"score": {"column": "s", "threshold": 0.5}, "attributes": ["g"]}
    assert load_config(base, ["score.top_k=10"]).config.score.cutoffs == ["top_k"]


@pytest.mark.parametrize(
    "preset", ["four_fifths", "equal_opportunity", "equalized_odds", "predictive_parity", "nyc_ll144"]
)
def test_each_preset_loads(preset):
    own = {"label": "y", "prediction": "p", "positive_is": "favorable", "attributes": ["sex", "race"]}
    assert preset in presets()
    assert {rule.min_ratio for rule in load_config(own | {"extends": preset}).config.rules} == {0.8}
