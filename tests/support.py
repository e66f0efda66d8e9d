"""Shared by the tests of the gate, the history, the card and the text formats."""

import io
import itertools
import os
import signal
import sys
import warnings
from contextlib import chdir, redirect_stderr, redirect_stdout
from datetime import datetime
from types import SimpleNamespace
from unittest import mock

from audit.__main__ import main
from tests.helpers import run, selections

PARITY = {"name": "parity", "metric": "selection_rate", "min_ratio": 0.8}
WAIVER = {"rule": "parity", "reason": "Retraining", "approved_by": "Risk", "expires": "2999-01-01"}


def gate(**keys):
    return {"prediction": "p", "attributes": {"g": {"reference": "A"}}, "rules": [PARITY], **keys}


def of_100(**selected):
    return selections(**{group: (count, 100) for group, count in selected.items()})


def audited(folder, selected, baseline=None, **keys):
    """`selected` is how many of each group's 100 rows are selected."""
    return run(folder, of_100(**selected), gate(**keys), baseline=baseline)


def verdicts(result):
    return {f.group["g"]: f.verdict for f in result.findings}


def at(moment):
    """Runs inside this take place at that moment."""
    return mock.patch("audit.history.context.now", lambda: datetime.fromisoformat(moment))


def command(folder, *args):
    """The command line, without the second that a new process takes."""
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    with (
        chdir(folder),
        mock.patch("sys.argv", ["bias-audit", *map(str, args)]),
        redirect_stdout(out),
        redirect_stderr(err),
        warnings.catch_warnings(),
    ):
        warnings.simplefilter("always", UserWarning)
        try:
            main()
        except SystemExit as done:
            code = done.code
    return SimpleNamespace(code=code, out=out.buffer.getvalue().decode(), err=err.buffer.getvalue().decode())


def killed_at(step, work, how=signal.SIGKILL):
    """Does `work` in a child, which is killed at that line of the writing code. False if it finished."""
    steps = itertools.count()

    def trace(frame, event, _arg):
        if not frame.f_code.co_filename.endswith(("audit/common/storage.py", "audit/history/keeping.py")):
            return None
        if event == "line" and next(steps) == step:
            os.kill(os.getpid(), how)
        return trace

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # about threads, and the child uses none
        child = os.fork()
    if not child:
        code = 1
        try:
            sys.settrace(trace)
            work()
            code = 0
        finally:
            os._exit(code)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert code in (0, -how)
    return code != 0


def disk_full_at(write):
    """That write of a file, counted from 0, stops half-way."""
    from audit.common.storage import write_new

    writes = itertools.count()

    def failing(path, content):
        if next(writes) < write:
            return write_new(path, content)
        path.write_bytes(content[: len(content) // 2])
        raise OSError(28, "No space left on device")

    return failing


def tree(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
