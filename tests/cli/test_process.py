"""Signals and closed streams. Each needs a process of its own."""

import os
import signal
import subprocess
import sys

import pytest

from audit import AuditError
from audit.report.formats.pdf import Printer
from tests.helpers import CONFIGS, ROOT, lay_out
from tests.support import gate, of_100

# The signal comes from the first query, while the temporary folder is in use.
SIGNALLED = """
import os, signal, sys, tempfile, threading
import audit
from audit.__main__ import main
from audit.source.engines.duck import Duck

def endless(self, sql):
    assert os.listdir(tempfile.gettempdir())
    threading.Timer(0.1, os.kill, (os.getpid(), {number})).start()
    return start(self, "SELECT SUM(HASH(i)) FROM range(1000000000000) r(i)")

signal.signal({number}, signal.SIG_DFL)
start, Duck._start = Duck._start, endless
{call}
"""


def python(*args, env=None, **options):
    env = os.environ | {"PYTHONPATH": str(ROOT)} | (env or {})
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    return subprocess.run([sys.executable, *args], env=env, text=True, timeout=120, **options)


@pytest.mark.parametrize(
    "number, call",
    [(signal.SIGTERM, "main()"), (signal.SIGHUP, "audit.run(sys.argv[2])")],
    ids=["command", "library"],
)
def test_a_signal_stops_the_query_and_leaves_no_rows_behind(tmp_path, number, call):
    (scratch := tmp_path / "scratch").mkdir()
    config = lay_out(tmp_path, of_100(A=60, B=30), gate())
    program = SIGNALLED.format(number=int(number), call=call)
    done = python("-c", program, "check", config, env={"TMPDIR": str(scratch)})
    assert (done.returncode, list(scratch.iterdir())) == (-number, []) and "Traceback" not in done.stderr


@pytest.mark.parametrize("module", ["pydantic", "duckdb"])
def test_ctrl_c_during_an_import(tmp_path, module):
    """The stand-in makes another error of it, as an extension module does."""
    (tmp_path / f"{module}.py").write_text(
        "import signal\ntry:\n    signal.raise_signal(signal.SIGINT)\n"
        "except KeyboardInterrupt:\n    raise ImportError('initialization failed') from None"
    )
    done = python(
        *("-m", "audit", "check", CONFIGS / "loans.yaml"),
        cwd=tmp_path,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
    )
    assert (done.returncode, done.stderr) == (130, "Stopped: interrupted.\n")


@pytest.mark.parametrize("stream, args", [("stdout", ["--help"]), ("stderr", ["check", "none.yaml"])])
def test_a_closed_pipe_ends_the_command_without_a_word(stream, args):
    reading, writing = os.pipe()
    os.close(reading)
    done = python("-m", "audit", *args, **{stream: writing})
    os.close(writing)
    assert done.returncode == 141 and not done.stdout and not done.stderr


def test_with_no_standard_output_the_exit_code_is_still_the_verdict():
    done = python("-m", "audit", "check", CONFIGS / "loans.yaml", preexec_fn=lambda: os.close(1))
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    "platform, cure", [("darwin", "DYLD_FALLBACK_LIBRARY_PATH"), ("win32", "pacman"), ("freebsd14", "pango")]
)
def test_each_system_gets_its_own_cure_for_a_missing_pango(tmp_path, monkeypatch, platform, cure):
    (tmp_path / "weasyprint.py").write_text("raise OSError('cannot load library')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "weasyprint", raising=False)
    with pytest.raises(AuditError, match=cure), monkeypatch.context() as patch:
        patch.setattr(sys, "platform", platform)
        Printer()
