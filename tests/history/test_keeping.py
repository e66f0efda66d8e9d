import os
import random
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest

import audit
from audit.common.storage import write_files
from audit.config.loader import load_config
from audit.history import keeping
from audit.result import to_json
from audit.result.records import Limits
from audit.tally.dates import Window
from tests.helpers import codes
from tests.support import audited, command, disk_full_at, killed_at, tree

FILES = {"report.html": b"<html>" * 1000, "summary.md": b"text"}


@pytest.fixture
def result(tmp_path):
    return audited(tmp_path, {"A": 60, "B": 30}, history="past")


@pytest.fixture
def settings(tmp_path, result):
    return load_config(tmp_path / "config.yaml")


def window(text):
    return Window(*(date.fromisoformat(end) if end else None for end in text.split("..")))


def keep(settings, result, span="..", mark=0):
    """Keeps a run of that window. `mark` goes in its count of rows, to tell it by."""
    ends = window(span)
    data = result.data.model_copy(update={"since": ends.since, "until": ends.until, "rows": mark})
    return keeping.keep(settings, result.model_copy(update={"data": data}), {})


def previous(settings, span=".."):
    earlier, _ = keeping.previous(settings, window(span))
    return earlier and earlier.data.rows


def runs(folder):
    return sorted((folder / "past" / "config").iterdir())


def test_run_keeps_and_compares_but_check_and_the_api_write_nothing(tmp_path, result):
    assert command(tmp_path, "check", "config.yaml").code == 1
    assert not (tmp_path / "past").exists()
    for _ in range(2):  # history never softens a verdict
        assert command(tmp_path, "run", "config.yaml", "--formats", "markdown").code == 1
    first, second = runs(tmp_path)
    assert set(tree(second)) == {"audit.json", "summary.md"}
    assert audit.load(first).changes is None
    assert [change.change for change in audit.load(second).changes] == ["continuing"]


@pytest.mark.parametrize(
    ("span", "expected"),
    [
        ("2025-12-01..2026-01-01", 3),  # the repeat of November: not December itself, nor its year
        ("2025-11-01..2025-12-01", 6),  # September, and not the quarter that ends with it
        ("2025-10-01..2026-01-01", 7),  # that quarter
        ("2025-11-15..2025-12-15", 3),  # a rolling window overlaps the one before
        ("2025-01-01..2025-02-01", None),
        ("..", 9),
    ],
)
def test_which_run_is_the_previous_one(settings, result, span, expected):
    kept = [
        *("2025-12-01..2026-01-01", "2025-11-01..2025-12-01", "2025-11-01..2025-12-01"),
        *("2025-01-01..2026-01-01", "..", "2025-09-01..2025-10-01", "2025-07-01..2025-10-01"),
        *("2025-06-01..2025-07-01", ".."),
    ]
    for mark, own in enumerate(kept, 1):
        keep(settings, result, own, mark)
    assert previous(settings, span) == expected


def test_a_window_with_no_end_is_compared_with_its_last_run(settings, result):
    for mark in (1, 2):
        keep(settings, result, "2025-01-01..", mark)
    assert previous(settings, "2025-01-01..") == 2


def test_a_renamed_run_keeps_its_place(settings, result):
    run = keep(settings, result, mark=1)
    run.rename(run.with_name("signed off"))
    assert previous(settings) == 1
    keep(settings, result, mark=2)
    assert previous(settings) == 2


def test_a_baseline_takes_the_place_of_history(tmp_path, settings, result):
    keep(settings, result)
    assert audit.run(tmp_path / "config.yaml", baseline=result).compared_with.kind == "baseline"


@pytest.mark.parametrize(
    "content", [None, b"", b'{"format_version": 1, "ver', b"\xff\x00", b"[]", b'{"format_version": 1}']
)
def test_a_damaged_run_is_named_and_passed_over(tmp_path, settings, result, content):
    keep(settings, result)
    damaged = keep(settings, result)
    (damaged / "audit.json").unlink()
    if content is not None:
        (damaged / "audit.json").write_bytes(content)
    (damaged.parent / ".DS_Store").touch()
    today = audit.run(tmp_path / "config.yaml")
    assert [damaged.name in note.message for note in today.notes if note.code == "history_damaged"] == [True]
    assert [change.change for change in today.changes] == ["continuing"]


def test_a_history_with_only_a_damaged_run_does_not_stop_todays(tmp_path, result):
    (tmp_path / "past" / "config" / "junk").mkdir(parents=True)
    today = audit.run(tmp_path / "config.yaml")
    assert today.changes is None and "history_damaged" in codes(today)


def test_runs_at_the_same_time_are_all_kept_and_never_seen_in_part(tmp_path, settings, result):
    def one(mark):
        keep(settings, result, mark=mark)
        return keeping.previous(settings, Window())[1]

    with ThreadPoolExecutor(8) as pool:
        assert not any(pool.map(one, range(40)))
    assert sorted(audit.load(run).data.rows for run in runs(tmp_path)) == list(range(40))


@pytest.mark.slow
def test_runs_killed_at_random_moments_leave_only_whole_ones(tmp_path, settings, result):
    files = FILES | {"audit.json": to_json(result)}
    old = dict.fromkeys(files, b"old")

    def work():
        keeping.keep(settings, result, files)
        write_files(tmp_path / "out", files)

    work()
    outcomes = set()
    for step in random.Random(6).sample(range(190), 40):
        write_files(tmp_path / "out", old)
        before = runs(tmp_path)
        killed = killed_at(step, work)
        outcomes.add((killed, len(runs(tmp_path)) - len(before)))
        assert set(before) <= set(runs(tmp_path))
        left = {path.name: path.read_bytes() for path in (tmp_path / "out").glob("[!.]*")}
        assert "audit.json" in left and (left.items() <= old.items() or left.items() <= files.items())
        # Wherever an audit.json is, drafts included, its run is whole.
        found = {*runs(tmp_path), *(file.parent for file in (tmp_path / "past").rglob("audit.json"))}
        assert all(tree(run) == files for run in found)
        # Looking at what was left takes lines too, which would move the later kills forward.
        for folder in ("out", "past/.unfinished"):
            shutil.rmtree(tmp_path / folder, ignore_errors=True)
    assert {(True, 0), (True, 1)} <= outcomes and (False, 0) not in outcomes
    assert keeping.previous(settings, Window())[1] == []


@pytest.mark.parametrize("write", [0, 1])
def test_a_full_disk_is_a_fault_that_changes_nothing(tmp_path, result, monkeypatch, write):
    arguments = ("run", "config.yaml", "--formats", "json,markdown", "--exit-zero")
    assert command(tmp_path, *arguments).code == 0
    before = tree(tmp_path)
    monkeypatch.setattr(keeping, "write_new", disk_full_at(write))
    done = command(tmp_path, *arguments)
    assert done.code == 2 and "No space left" in done.err
    assert tree(tmp_path) == before and len(runs(tmp_path)) == 1


def test_abandoned_drafts_are_cleared_after_a_day(tmp_path, settings, result):
    drafts = tmp_path / "past" / ".unfinished"
    old, young = (shutil.move(keep(settings, result), drafts) for _ in range(2))
    os.utime(old, (0, 0))
    keep(settings, result)
    assert list(map(str, drafts.iterdir())) == [str(young)]


def test_past_runs_are_the_last_of_each_like_window_oldest_first(settings, result):
    def month(number):
        return f"{2020 + number // 12}-{number % 12 + 1:02}-01"

    for number in random.Random(0).sample(range(30), 30):  # backfilled in any order
        keep(settings, result, f"{month(number)}..{month(number + 1)}")
    keep(settings, result.model_copy(update={"verdict": "incomplete"}), "2022-03-01..2022-04-01")
    (
        keep(settings, result.model_copy(update={"verdict": "none"}), "2022-02-01..2022-03-01") / "audit.json"
    ).write_text("{")
    keep(settings, result, "2022-01-01..2022-04-01")
    keep(settings, result)

    past = keeping.past_runs(settings, window("2022-04-01..2022-05-01"))
    assert [str(run.since) for run in past] == [month(number) for number in range(3, 27)]
    assert [run.verdict for run in past[-2:]] == ["fail", "incomplete"]
    assert past[0].figures[result.findings[0].id].value == 0.5
    assert len(keeping.past_runs(settings, window("2022-04-01..2022-07-01"))) == 1
    assert len(keeping.past_runs(settings, window(".."))) == 1


@pytest.mark.parametrize(
    ("change", "charted"),
    [
        ({"limits": Limits(min=0.9, max=None)}, 1),
        ({"metric": "recall"}, 0),
        ({"against": "rest"}, 0),
        ({"control": "job"}, 0),
    ],
)
def test_a_past_figure_of_something_else_is_left_out(settings, result, change, charted):
    keep(settings, result.model_copy(update={"findings": (result.findings[0].model_copy(update=change),)}))
    assert len(keeping.past_runs(settings, window(".."))[0].figures) == charted
