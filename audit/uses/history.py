"""Keeps every run in a folder of its own, and finds the one to compare with."""

import re
import shutil
from collections.abc import Mapping
from datetime import UTC, date, datetime
from pathlib import Path
from uuid import uuid4

from audit.config.loader import Settings
from audit.errors import AuditError
from audit.records import Note
from audit.result import Result, load, to_json
from audit.storage import disk_errors, write_new
from audit.tally.dates import Window

# A run's name holds its window, so that finding the previous one does not open years of results.
_WINDOW = re.compile(r"_(\d{4}-\d\d-\d\d|open)_(\d{4}-\d\d-\d\d|open)$")


def keep(settings: Settings, result: Result, files: Mapping[str, bytes]) -> Path | None:
    """A run is written out of sight and then renamed, so it appears whole or not at all."""
    if not (folder := _folder(settings)):
        return None
    name = f"{datetime.now(UTC):%Y%m%dT%H%M%S.%fZ}-{uuid4().hex[:8]}"
    if result.data.since or result.data.until:
        name += f"_{result.data.since or 'open'}_{result.data.until or 'open'}"
    draft = folder.parent / ".unfinished" / name
    with disk_errors(folder):
        folder.mkdir(parents=True, exist_ok=True)
        draft.mkdir(parents=True)
        try:
            for file, content in {**files, "audit.json": to_json(result)}.items():
                write_new(draft / file, content)
            return draft.rename(folder / name)
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def previous(settings: Settings, window: Window) -> tuple[Result | None, list[Note]]:
    """The latest run of the latest earlier window, or the last run of none. Damaged runs are passed over."""
    folder, notes = _folder(settings), list[Note]()
    if not (folder and folder.is_dir()):
        return None, []
    with disk_errors(folder):
        runs = [
            (_window(run.name), run)
            for run in folder.iterdir()
            if run.is_dir() and not run.name.startswith(".")
        ]
    earlier = [
        (_order(own), run)
        for own, run in runs
        if (own and _order(own) < _order(window) if window else not own)
    ]
    for _, run in sorted(earlier, reverse=True):
        try:
            return load(run), notes
        except AuditError:
            message = (
                f"The earlier run {run.name} cannot be read, and was passed over. "
                "Restore it, or move it out of the history."
            )
            notes.append(Note(code="history_damaged", message=message))
    return None, notes


def _folder(settings: Settings) -> Path | None:
    config = settings.config
    return settings.folder / Path(config.history).expanduser() / config.name if config.history else None


def _window(name: str) -> Window:
    found = _WINDOW.search(name)
    try:
        return (
            Window(*(None if end == "open" else date.fromisoformat(end) for end in found.groups()))
            if found
            else Window()
        )
    except ValueError:
        return Window()


def _order(window: Window) -> tuple[date, date]:
    return window.until or date.max, window.since or date.min
