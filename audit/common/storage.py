"""Writes files so that a crash or a full disk leaves each either as it was or whole."""

import os
import shutil
import sys
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from audit.common.errors import AuditError
from audit.common.signals import uninterrupted

_ABANDONED_AFTER = 24 * 3600  # seconds. A younger draft may belong to a run that is still going
_LOCK_WAIT = 10


def write_files(
    folder: Path, files: Mapping[str, bytes], stale: Callable[[], list[str]] = list
) -> list[Path]:
    """The reports of one run. Even a kill never leaves some of them beside those of another."""
    # The result is replaced in one step, so it is always there, and the others can be rendered from it.
    first = "audit.json" if "audit.json" in files else next(iter(files), "")
    with writing_in(folder):
        return replace_files(folder, files, withdraw=[*files.keys() - {first}, *stale()])


@contextmanager
def writing_in(folder: Path) -> Iterator[None]:
    """Makes the folder, and has writers take turns in it, so that two runs do not mix their files."""
    with disk_errors(folder), ExitStack() as stack:
        folder.mkdir(parents=True, exist_ok=True)
        with suppress(OSError):  # not every file system has locks, and each file is whole without one
            handle = os.open(folder, os.O_RDONLY)
            stack.callback(os.close, handle)
            _lock(handle)
        yield


def replace_files(folder: Path, files: Mapping[str, bytes], withdraw: Collection[str] = ()) -> list[Path]:
    """Nothing is replaced until every file is on the disk. Call it inside `writing_in`.
    The old files named in `withdraw` go before any new one appears, and any new ones of theirs come last."""
    targets = {name: Path(os.path.realpath(folder / name)) for name in files}  # a link is written through
    drafts = {name: _draft_beside(target) for name, target in targets.items()}
    remove_abandoned(folder.glob(".bias-audit-*.tmp"))
    try:
        for name, content in files.items():
            if targets[name].exists() and not targets[name].is_file():
                kind = "a folder" if targets[name].is_dir() else "not an ordinary file"
                raise AuditError(f"Cannot write {folder / name}: it is {kind}. Move it, or write elsewhere.")
            write_new(drafts[name], content)
            if targets[name].exists():
                shutil.copymode(targets[name], drafts[name])
        moves = [(drafts[name], targets[name]) for name in sorted(files, key=withdraw.__contains__)]
        with uninterrupted():
            _swap([targets.get(name, folder / name) for name in withdraw], moves)
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)
    sync_folder(folder)
    return [folder / name for name in files]


def _swap(withdrawn: list[Path], moves: list[tuple[Path, Path]]) -> None:
    aside: dict[Path, Path] = {}
    try:
        for target in filter(Path.exists, withdrawn):
            aside[target] = target.replace(_draft_beside(target))
        for draft, target in moves[:1]:
            draft.replace(target)
    except OSError:  # as on Windows, while a viewer has one of them open
        for target, old in aside.items():
            old.replace(target)
        raise
    for draft, target in moves[1:]:
        draft.replace(target)
    for old in aside.values():
        old.unlink(missing_ok=True)


def _draft_beside(target: Path) -> Path:
    return target.with_name(f".bias-audit-{uuid4().hex}.tmp")


def write_new(path: Path, content: bytes) -> None:
    with path.open("xb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def sync_folder(folder: Path) -> None:
    """Makes the folder's new names outlast a power cut, where the system can."""
    with suppress(OSError):
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)


def remove_abandoned(drafts: Iterable[Path]) -> None:
    """What killed runs left behind."""
    for draft in drafts:
        with suppress(OSError):  # another run got there first
            if time.time() - draft.lstat().st_mtime < _ABANDONED_AFTER:
                continue
            if draft.is_dir():
                shutil.rmtree(draft)
            else:
                draft.unlink()


@contextmanager
def disk_errors(folder: Path, action: str = "write in") -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise AuditError(
            f"Cannot {action} {folder}: {error.strerror or error}. "
            "Check the path, its rights and the free space."
        ) from None


def _lock(handle: int) -> None:
    """Goes ahead after a while: a stopped process must not hold up every later run.
    The folder itself is locked, so no lock file is left, and other users and containers see the lock."""
    if sys.platform != "win32":
        import fcntl

        deadline = time.monotonic() + _LOCK_WAIT
        while time.monotonic() < deadline:
            with suppress(BlockingIOError):
                return fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
            time.sleep(0.01)
    return None
