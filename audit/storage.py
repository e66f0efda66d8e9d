"""Writes files so that a crash or a full disk leaves each either as it was or whole."""

import os
import shutil
import signal
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from audit.errors import AuditError


def write_files(folder: Path, files: Mapping[str, bytes]) -> list[Path]:
    """Nothing is replaced until every file is on the disk."""
    targets = {name: (folder / name).resolve() for name in files}  # a link is written through
    drafts = {name: target.with_name(f".{uuid4().hex}.tmp") for name, target in targets.items()}
    with disk_errors(folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            for name, content in files.items():
                if targets[name].is_dir():
                    raise AuditError(
                        f"Cannot write {folder / name}: it is a folder. Move it, or choose another --out."
                    )
                write_new(drafts[name], content)
                if targets[name].exists():
                    shutil.copymode(targets[name], drafts[name])
            with _uninterrupted():
                for name, draft in drafts.items():
                    draft.replace(targets[name])
        finally:
            for draft in drafts.values():
                draft.unlink(missing_ok=True)
    return [folder / name for name in files]


def write_new(path: Path, content: bytes) -> None:
    with path.open("xb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def disk_errors(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise AuditError(
            f"Cannot write in {folder}: {error.strerror}. Check the path, its rights and the free space."
        ) from None


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Holds Ctrl-C back, so that it cannot leave a new HTML report beside an old PDF."""
    if threading.current_thread() is not threading.main_thread() or signal.getsignal(signal.SIGINT) is None:
        yield
        return
    held: list[int] = []
    handler = signal.signal(signal.SIGINT, lambda number, _frame: held.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
    if held:
        signal.raise_signal(signal.SIGINT)
