import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pytest

from audit import AuditError
from audit.common import storage
from audit.common.storage import write_files
from tests.support import disk_full_at, killed_at, tree

OLD = {"report.html": b"old html", "report.pdf": b"old pdf"}
NEW = {"report.html": b"new html", "report.pdf": b"new pdf"}


@pytest.mark.parametrize("write", [0, 1])
def test_a_full_disk_leaves_the_earlier_reports(tmp_path, monkeypatch, write):
    write_files(tmp_path, OLD)
    monkeypatch.setattr(storage, "write_new", disk_full_at(write))
    with pytest.raises(AuditError, match="No space left"):
        write_files(tmp_path, NEW)
    assert tree(tmp_path) == OLD


@pytest.mark.slow
def test_a_polite_kill_at_any_line_leaves_the_reports_of_one_run(tmp_path):
    for step in range(300):
        folder = tmp_path / str(step)
        write_files(folder, OLD)
        killed = killed_at(step, partial(write_files, folder, NEW), signal.SIGTERM)
        assert {name: (folder / name).read_bytes() for name in OLD} in (OLD, NEW)
        if not killed:
            break
    assert step > 10 and not killed


@pytest.mark.slow
def test_a_hard_kill_at_any_line_never_mixes_two_runs_or_loses_the_result(tmp_path):
    old, new = OLD | {"audit.json": b"old json"}, NEW | {"audit.json": b"new json"}
    for step in range(300):
        folder = tmp_path / str(step)
        write_files(folder, old)
        killed = killed_at(step, partial(write_files, folder, new))
        left = {name: content for name, content in tree(folder).items() if name in old}
        assert "audit.json" in left and (left.items() <= old.items() or left.items() <= new.items())
        if not killed:
            break
    assert step > 10 and tree(folder) == new


@pytest.mark.parametrize("held", OLD)
def test_a_report_that_cannot_be_moved_leaves_the_earlier_ones(tmp_path, monkeypatch, held):
    write_files(tmp_path, OLD)
    replace = Path.replace

    def as_on_windows(source, target):
        if held in (source.name, target.name):
            raise PermissionError(13, "It is open in another program")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    with pytest.raises(AuditError, match="open in another program"):
        write_files(tmp_path, NEW)
    assert tree(tmp_path) == OLD


def test_ctrl_c_waits_until_every_file_is_in_place(tmp_path, monkeypatch):
    write_files(tmp_path, OLD)
    replace = Path.replace
    monkeypatch.setattr(Path, "replace", lambda *paths: signal.raise_signal(signal.SIGINT) or replace(*paths))
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            write_files(tmp_path, NEW)
    finally:
        signal.signal(signal.SIGINT, handler)
    assert tree(tmp_path) == NEW


def test_writers_take_turns(tmp_path, monkeypatch):
    waiting = threading.Event()
    monkeypatch.setattr(storage.time, "sleep", lambda _seconds: waiting.set())
    with ThreadPoolExecutor(1) as pool, storage.writing_in(tmp_path):
        pool.submit(write_files, tmp_path, NEW).add_done_callback(lambda _done: waiting.set())
        waiting.wait()
        assert tree(tmp_path) == {}
    assert tree(tmp_path) == NEW


def test_only_old_drafts_of_our_own_are_cleared(tmp_path):
    for name in (".bias-audit-old.tmp", ".bias-audit-young.tmp", ".other.tmp"):
        (tmp_path / name).touch()
        if "young" not in name:
            os.utime(tmp_path / name, (0, 0))
    write_files(tmp_path, NEW)
    assert set(tree(tmp_path)) == {*NEW, ".bias-audit-young.tmp", ".other.tmp"}


def test_links_and_rights_are_kept(tmp_path):
    (tmp_path / "real").touch(0o600)
    (tmp_path / "report.pdf").symlink_to("real")
    write_files(tmp_path, NEW)
    assert (tmp_path / "report.pdf").is_symlink() and (tmp_path / "real").read_bytes() == b"new pdf"
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("make", [os.mkdir, os.mkfifo])
def test_what_is_no_file_is_not_replaced(tmp_path, make):
    make(tmp_path / "report.pdf")
    with pytest.raises(AuditError, match=r"report\.pdf"):
        write_files(tmp_path, NEW)
    assert tree(tmp_path) == {}


def test_a_file_where_the_folder_should_be(tmp_path):
    (tmp_path / "out").touch()
    with pytest.raises(AuditError, match="Cannot write in"):
        write_files(tmp_path / "out", NEW)
