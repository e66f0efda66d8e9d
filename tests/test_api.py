import json
import pickle

import jsonschema
import pandas as pd
import pytest

import audit
from tests.helpers import CONFIGS, run

TUMOR = CONFIGS / "tumor.yaml"


def test_the_public_names():
    assert sorted(audit.__all__) == [
        "AuditError",
        "Result",
        "compare",
        "evaluate",
        "load",
        "run",
        "scorer",
        "write",
    ]


def test_a_dict_and_a_frame_give_what_the_files_do():
    config = {
        "label": "has_tumor",
        "prediction": "flagged",
        "positive_is": "favorable",
        "attributes": ["sex"],
    }
    result, from_files = audit.run(config, data=pd.read_csv(CONFIGS / "data" / "tumor.csv")), audit.run(TUMOR)
    assert result.groups == from_files.groups
    assert (result.data.sha256, result.data.tally_sha256) == (None, from_files.data.tally_sha256)


def test_frames_are_long():
    result = audit.run(TUMOR)
    recall = result.metrics_frame().query("metric == 'recall'").set_index("group")["value"]
    assert recall.to_dict() == {"Everyone": 16 / 22, "female": 10 / 11, "male": 6 / 11}
    assert result.findings_frame()["verdict"].tolist() == ["fail", "fail", "pass", "pass"]


def test_only_a_pass_passes(tmp_path):
    audit.run(CONFIGS / "loans.yaml").assert_passed()
    with pytest.raises(AssertionError, match="6 of 11"):
        audit.run(TUMOR).assert_passed()
    with pytest.raises(AssertionError, match="NO VERDICT"):
        audit.run(CONFIGS / "hiring.yaml").assert_passed()


def test_a_notebook_shows_the_summary_with_names_as_text(tmp_path):
    config = {"prediction": "p", "attributes": ["g"], "rules": [{"metric": "selection_rate", "min": 0.5}]}
    shown = run(tmp_path, "g,p\n<script>,0 *40", config)._repr_html_()
    assert "FAIL" in shown and "&lt;script&gt;" in shown and "<script>" not in shown


@pytest.mark.parametrize("name", ["tumor", "scores", "multiclass", "regression", "monthly"])
def test_a_stored_result_is_strict_json_fits_its_schema_and_loads_whole(tmp_path, name):
    result = audit.run(CONFIGS / f"{name}.yaml")
    (path,) = audit.write(result, tmp_path, formats=["json"])
    jsonschema.validate(
        json.loads(path.read_text(), parse_constant=pytest.fail), audit.Result.model_json_schema()
    )
    assert audit.load(path) == result


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ('{"format_version": 999}', "999"),
        ('{"format_version": 1}', "damaged"),
        ("[1]", "damaged"),
        ("\0", "damaged"),
    ],
)
def test_what_is_no_result_is_refused(tmp_path, content, words):
    (tmp_path / "audit.json").write_text(content)
    with pytest.raises(audit.AuditError, match=words):
        audit.load(tmp_path / "audit.json")


def test_an_error_in_the_config_comes_back_whole_from_a_worker():
    with pytest.raises(audit.AuditError, match="atributes") as refusal:
        audit.run({"prediction": "p", "atributes": ["g"]}, "data.csv")
    assert str(pickle.loads(pickle.dumps(refusal.value))) == str(refusal.value)
