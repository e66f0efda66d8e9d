import os

import pytest

from tests.action_runner import ACTION, run_action, script
from tests.helpers import lay_out
from tests.support import gate, of_100

# In place of an audit that passes, where only the steps around it are tested.
PASSES = """out=${2#--out=}; mkdir "$out"; echo fine >"$out/summary.md"
echo '{"verdict": "pass"}' >"$out/audit.json"
"""


@pytest.fixture
def action(tmp_path):
    lay_out(tmp_path, of_100(A=60, B=30), gate())
    return lambda inputs, **stand_ins: run_action(
        tmp_path, tmp_path / "runner", {"config": "config.yaml", **inputs}, **stand_ins
    )


def test_no_script_has_an_expression_in_it():
    assert not any("${{" in step.get("run", "") for step in ACTION["runs"]["steps"])


@pytest.mark.parametrize(
    ("inputs", "code", "verdict"),
    [
        ({}, 1, "fail"),
        ({"set": "rules.parity.min_ratio=0.4\nexpect.min_rows=201", "exit-zero": "true"}, 3, "incomplete"),
    ],
)
def test_the_summary_and_the_reports_are_kept_whatever_the_verdict(action, inputs, code, verdict):
    done = action({"formats": "junit", **inputs})
    assert (done.code, done.outputs["exit-code"], done.outputs["verdict"]) == (code, str(code), verdict)
    assert f"**{verdict.capitalize()}.**" in done.summary and "\n::error" in done.log
    assert done.artifact == ["audit.json", "junit.xml", "summary.md"]
    assert done.recorded("system-packages") is None


def test_a_fault_is_explained_in_the_summary(action):
    done = action({"config": "--help"})
    assert (done.code, done.artifact, done.outputs["verdict"]) == (2, None, "")
    assert "No verdict" in done.summary and "\n    Error: " in done.summary and "--help" in done.summary


@pytest.mark.parametrize(("program", "code"), [("exit 1", 4), ("exit 0", 4), ("exit 137", 137)])
def test_a_crash_is_no_verdict(action, program, code):
    done = action({"exit-zero": "true"}, program=program)
    assert done.code == code and "No verdict" in done.summary


def test_it_installs_its_own_checkout(action):
    done = action({"extras": "postgres", "artifact-name": ""}, program=PASSES)
    assert (done.code, done.artifact) == (0, None)
    assert done.recorded("pip")[0] == "install" and done.recorded("pip")[-1] == f"{done.checkout}[postgres]"
    assert done.recorded("system-packages") == ["report"]


@pytest.mark.parametrize(
    ("inputs", "pip"), [({}, "exit 1"), ({"extras": "x] other-package"}, ""), ({"exit-zero": "yes"}, "")]
)
def test_a_failed_install_or_a_bad_input_is_a_fault(action, inputs, pip):
    done = action(inputs, pip=pip)
    assert done.code == 2 and "No verdict" in done.summary and done.recorded("arguments") is None


def test_inputs_stay_text(action, tmp_path):
    odd = "--x $(touch ran) `touch ran`; 'a' \"b\" * \\n"
    names = ("data", "baseline", "window", "since", "until")
    inputs = dict.fromkeys((*names, "config", "formats"), odd) | {"set": f"title={odd}\r\n\n  name=b \n"}
    done = action(inputs, program=PASSES)
    assert done.recorded("arguments")[2:] == [
        *(f"--formats=json,markdown,{odd}", "--print=github"),
        *(f"--{name}={odd}" for name in names),
        *(f"--set=title={odd}", "--set=name=b", "--", odd),
    ]
    assert not (tmp_path / "ran").exists()


def test_python_and_pango_find_their_libraries(action, tmp_path, monkeypatch):
    script(tmp_path / "path" / "brew", "echo /opt/brew")
    monkeypatch.setenv("PATH", f"{tmp_path / 'path'}:{os.environ['PATH']}")
    monkeypatch.setenv("RUNNER_OS", "macOS")
    monkeypatch.setenv("LD_LIBRARY_PATH", "/own")
    note = 'printenv LD_LIBRARY_PATH DYLD_FALLBACK_LIBRARY_PATH >>"$RUNNER_TEMP/paths"\n'
    done = action({}, program=note + PASSES, pip=note)
    # The stand-in for Python lies two steps below tmp_path, as bin/python does in its installation.
    assert done.recorded("paths") == [f"{tmp_path}/lib:/own", "/opt/brew/lib:/usr/local/lib:/usr/lib"] * 2


def test_the_upload_can_be_switched_off(action):
    done = action({"upload": "false"}, program=PASSES)
    assert (done.code, done.artifact) == (0, None) and done.outputs["reports"]
