"""Hashes the files that are read, and runs their slow checks, on a thread beside the queries."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, NamedTuple

from audit.common.errors import AuditError
from audit.config.loader import load_config
from audit.source.files.paths import File

if TYPE_CHECKING:  # it loads the SQL parser, which a head start should come before
    from audit.source.table import Part


class _Hash(NamedTuple):
    file: File
    stamp: tuple[int, int]  # from before the first byte was read
    digest: Future[str]


_early: ContextVar[_Hash | None] = ContextVar("early", default=None)


@dataclass
class Files:
    """The files that were opened."""

    pool: ThreadPoolExecutor
    stop: Event
    skipped: list[str] = field(default_factory=list)
    sheets: dict[tuple[File, str], str] = field(default_factory=dict)  # by workbook and role
    _checks: list[Future[None]] = field(default_factory=list)
    _opened: list[tuple[str, _Hash]] = field(default_factory=list)

    def add(self, file: File, role: str) -> None:
        early = _early.get()
        is_begun = early and (early.file, early.stamp) == (file, file.stamp())
        self._opened.append((role, early if early and is_begun else self.hash(file)))

    def hash(self, file: File) -> _Hash:
        return _Hash(file, file.stamp(), self.pool.submit(file.sha256, self.stop))

    def watch(self, file: File, role: str, part: "Part") -> None:
        if part.sheet is not None:
            self.sheets[file, role] = part.sheet
        if part.check:
            self._checks.append(self.pool.submit(part.check, self.stop))

    def fingerprints(self) -> list[dict[str, str]]:
        """Waits for the work on the side, and raises any fault that it found."""
        for check in self._checks:
            check.result()
        prints = []
        for role, (file, stamp, digest) in self._opened:
            sheet = {"sheet": self.sheets[file, role]} if (file, role) in self.sheets else {}
            prints.append({"name": file.name, "role": role, "sha256": digest.result(), **sheet})
            if file.stamp() != stamp:
                raise AuditError(
                    f"{file.name} changed while it was being read. Run again once it is complete."
                )
        return prints


@contextmanager
def side_thread() -> Iterator[Files]:
    with ThreadPoolExecutor(1) as pool:
        files = Files(pool, Event())
        try:
            yield files
        finally:
            files.stop.set()


@contextmanager
def head_start(config: Path, data: str | None, assignments: Sequence[str]) -> Iterator[None]:
    """Hashes a config's one data file while the engine is still being imported, and a core is idle.
    Any fault is left for the audit to report."""
    with side_thread() as files:
        early = None
        with suppress(AuditError, OSError, RuntimeError):
            if config.is_file():  # a pipe can be read only once
                settings = load_config(config, assignments, data)
                options = settings.config.data
                path = settings.folder / Path(options.path or "").expanduser()
                if path.is_file() and not options.engine:
                    early = files.hash(File(path, path.name))
        token = _early.set(early)
        try:
            yield
        finally:
            _early.reset(token)
