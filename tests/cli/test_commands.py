import json
import os
import pty
import signal
import subprocess
import sys

import pytest

from audit import cli as command_line
from audit.pipeline import steps
from tests.helpers import COMMAND, CONFIGS, cli, lay_out, selections

GATE = (
    "prediction: p\npositive_is: favorable\nattributes: [g]\nrules: [{metric: "
    "selection_rate, min_ratio: 0.8}]\n"
)
PASS, FAIL, THIN = (selections(A=(20, 40), B=b) for b in ((20, 40), (5, 40), (2, 4)))
RUN = ("run", "config.yaml", "--formats", "json")


@pytest.fixture
def main(tmp_path, monkeypatch, capsys):
    """The command in this process. Gives the exit code, stdout and stderr."""
    monkeypatch.chdir(tmp_path)

    def main(*args):
        monkeypatch.setattr(sys, "argv", ["bias-audit", *args])
        return command_line.exit_code(), *capsys.readouterr()

    return main


@pytest.mark.parametrize(
    ("rows", "code", "forgiven"),
    [(PASS, 0, 0), (FAIL, 1, 0), ("g,p\nA,maybe", 2, 2), (selections(A=(2, 4), B=(2, 4)), 3, 3)],
)
def test_exit_codes(tmp_path, main, rows, code, forgiven):
    lay_out(tmp_path, rows, GATE)
    assert [main(*args)[0] for args in (RUN, ("check", "config.yaml"), (*RUN, "--exit-zero"))] == [
        code,
        code,
        forgiven,
    ]
    assert (tmp_path / "reports" / "config" / "audit.json").exists() == (code != 2)


@pytest.mark.parametrize(
    ("error", "code"), [(ZeroDivisionError(), 4), (SystemExit(0), 4), (KeyboardInterrupt(), 130)]
)
def test_a_crash_is_never_a_verdict(tmp_path, main, monkeypatch, error, code):
    def crash(*_):
        raise error

    lay_out(tmp_path, PASS, GATE)
    monkeypatch.setattr(steps, "audit", crash)
    assert main(*RUN, "--exit-zero")[0] == code


@pytest.mark.parametrize(
    "args",
    [
        ("run",),
        ("rnu", "config.yaml"),
        (*RUN, "--print", "xml"),
        ("run", "config.yaml", "--formats", "docx"),
        (*RUN, "--since", "May"),
    ],
)
def test_a_mistake_in_the_arguments_is_exit_2(tmp_path, main, args):
    lay_out(tmp_path, PASS, GATE)
    code, _, errors = main(*args)
    assert code == 2 and errors and "Traceback" not in errors


def test_results_go_to_stdout_and_notes_to_stderr(tmp_path, main):
    lay_out(tmp_path, THIN, GATE)
    _, out, errors = main("check", "config.yaml", "--print", "json", "--verbose")
    assert json.loads(out)["verdict"] == "incomplete" and "Note: " in errors and "Incomplete: " in errors


def test_a_name_cannot_steer_the_terminal_or_a_runner(tmp_path, main):
    lay_out(tmp_path, b"g,p\n" + b"A,1\n" * 40 + b'"x\x1b[2J\n::error::y ##[error]z",0\n' * 40, GATE)
    _, out, errors = main("check", "config.yaml")
    printed = main("check", "config.yaml", "--print", "json")[1]
    assert "##[" not in printed and json.loads(printed)["findings"][0]["group"]["g"].endswith("##[error]z")
    assert "x\\x1b[2J\\n::error::y" in out
    assert not any(line.strip().startswith("::") or "##[" in line for line in (out + errors).splitlines())


def test_a_fault_leaves_the_last_reports(tmp_path, main):
    lay_out(tmp_path, FAIL, GATE)
    main(*RUN)
    before = {path: path.read_bytes() for path in tmp_path.glob("reports/config/*")}
    (tmp_path / "data.csv").write_text("")
    assert main(*RUN)[0] == 2
    assert before and {path: path.read_bytes() for path in tmp_path.glob("reports/config/*")} == before


def test_check_refuses_a_gate_that_cannot_fail(tmp_path, main):
    lay_out(tmp_path, PASS, GATE.replace("0.8}", "0.8, severity: warn}"))
    code, _, errors = main("check", "config.yaml")
    assert code == 2 and "never fail" in errors


def test_check_leaves_no_file_and_loads_only_what_it_needs(tmp_path):
    lay_out(tmp_path, FAIL, GATE)
    (tmp_path / "scratch").mkdir()
    done = cli(
        tmp_path,
        "check",
        "config.yaml",
        env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1", "TMPDIR": str(tmp_path / "scratch")},
    )
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 1 and "duckdb" in loaded
    assert not loaded & {"matplotlib", "weasyprint", "jinja2", "pandas", "scipy.stats", "psycopg", "pypdf"}
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["config.yaml", "data.csv", "scratch"]


def test_without_pango_the_other_formats_work(tmp_path):
    lay_out(tmp_path, PASS, GATE)
    (tmp_path / "weasyprint.py").write_text(
        "print('advice')\nraise OSError('cannot load library libpango-1.0-0')"
    )
    env = os.environ | {"PYTHONPATH": str(tmp_path)}
    done = cli(tmp_path, "run", "config.yaml", env=env)
    assert (done.returncode, done.stdout) == (2, "") and "apt-get install libpango" in done.stderr
    assert cli(tmp_path, "run", "config.yaml", "--formats", "html,json", env=env).returncode == 0


def test_a_closed_pipe_is_no_verdict():
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run(
        [COMMAND, "check", CONFIGS / "loans.yaml"], stdout=writing, stderr=subprocess.PIPE, timeout=60
    )
    os.close(writing)
    assert done.returncode not in (0, 1) and b"Traceback" not in done.stderr


@pytest.mark.slow
def test_a_terminal_shows_progress_and_ctrl_c_leaves_nothing(tmp_path):
    screen, terminal = pty.openpty()
    process = subprocess.Popen(
        [COMMAND, "run", CONFIGS / "compas.yaml"],
        cwd=tmp_path,
        stderr=terminal,
        env=os.environ | {"TERM": "xterm"},
    )
    os.close(terminal)
    shown = b""
    while b"Writing the reports" not in shown:
        shown += os.read(screen, 4096)
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 130 and not list(tmp_path.iterdir())
    os.close(screen)
