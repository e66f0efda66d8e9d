"""Finds the stored runs under some paths, each once, and puts an audit's runs in order."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime
from pathlib import Path

from audit.common.errors import AuditError
from audit.common.text import printable
from audit.history import keeping
from audit.history.outline import Outline, outline_of, read_outline
from audit.result import Result, load
from audit.result.records import DataFacts, Verdict
from audit.result.tables import FINDING_COLUMNS, Row, days, finding_row, period_name
from audit.tally.dates import Window

GRAVITY = ("fail", "incomplete", "none", "pass")
_NEVER_RUNS = {keeping.UNFINISHED, ".git"}
_RESULT = re.compile(rb'"format_version"\s*:\s*\d')
_MESSAGE = FINDING_COLUMNS.index("message")
# A sentence for each finding of each run would be nine tenths of the table.
RUN_COLUMNS = FINDING_COLUMNS[:_MESSAGE] + FINDING_COLUMNS[_MESSAGE + 1 :]

Faults = dict[Path, str]


@dataclass(eq=False)
class StoredRun:
    """Findings are kept as rows, which take a tenth of the memory."""

    name: str
    model: str | None
    verdict: Verdict
    made: datetime
    data: DataFacts
    config_sha256: str
    public: bool
    rows: list[Row]
    files: list[Path] = field(default_factory=list)
    repeated: bool = False

    @property
    def window(self) -> Window:
        return Window(self.data.since, self.data.until)

    @property
    def last_day(self) -> date:
        """The last day that the run can speak for."""
        today = self.made.date()
        last = days(self.data)[1] if self.data.until or not self.window else None
        return min(last or today, today)

    def repeats(self, earlier: "StoredRun") -> bool:
        """Runs with no window audit the same thing, unless their data are of different days."""
        if self.window or earlier.window:
            return self.window == earlier.window
        (first, last), (other_first, other_last) = days(self.data), days(earlier.data)
        return not (first and last and other_first and other_last) or (
            first <= other_last and other_first <= last
        )


def find_runs(paths: Iterable[Path], faults: Faults) -> dict[str, list[StoredRun]]:
    """By the audit's name, in the order in which they were made. What cannot be read goes into `faults`."""
    found: dict[tuple[str, datetime, Window], list[StoredRun]] = defaultdict(list)
    for file in _files(paths, faults):
        try:
            run = _read(file)
        except AuditError as error:
            faults[file] = str(error)
        else:
            found[run.name, run.made, run.window].append(run)
    by_name: dict[str, list[StoredRun]] = defaultdict(list)
    for copies in found.values():
        by_name[copies[0].name] += _distinct(copies)
    return {name: sorted(runs, key=_when_made) for name, runs in by_name.items()}


def in_order(runs: list[StoredRun]) -> list[StoredRun]:
    """Takes runs as they were made, and orders them by what they cover. The last is the latest.

    So a month that is filled in afterwards does not stand for today. Of a month and the year that ends with
    it, the graver comes last: a year can pass while its December fails.
    """
    standing: list[StoredRun] = []
    last_days: dict[StoredRun, date] = {}
    for run in reversed(runs):
        later = next((other for other in standing if other.repeats(run)), None)
        run.repeated = bool(later and run.data.until)
        last_days[run] = min(run.last_day, last_days[later]) if later else run.last_day
        if not later:
            standing.append(run)

    def place(run: StoredRun) -> tuple[date, bool, int, date]:
        if run not in standing:
            return last_days[run], False, 0, date.min
        return last_days[run], True, -GRAVITY.index(run.verdict), run.data.since or date.min

    return sorted(runs, key=place)


def open_outline(file: Path) -> Outline:
    return outline_of(open_result(file), file) if file.suffix.lower() == ".pdf" else read_outline(file)


def open_result(file: Path) -> Result:
    if file.suffix.lower() != ".pdf":
        return load(file)
    from audit.result.attached import attached_result

    return attached_result(file)


def _when_made(run: StoredRun) -> tuple[datetime, str, float]:
    """A result tells its time to the second. Its folder in a history, or its file, tells more."""
    changed = 0.0
    with suppress(OSError):
        changed = run.files[0].stat().st_mtime
    folder = run.files[0].parent
    return run.made, folder.name if keeping.kept_at(folder) else "~", changed


def _distinct(copies: list[StoredRun]) -> list[StoredRun]:
    """A history's copy comes first, as the next run writes over the other. A public edition comes last."""
    runs: list[StoredRun] = []
    for copy in sorted(copies, key=lambda run: (run.public, not keeping.kept_at(run.files[0].parent))):
        for run in runs:
            same = run.config_sha256 == copy.config_sha256 and run.data.tally_sha256 == copy.data.tally_sha256
            if run.verdict == copy.verdict and (same or (copy.public and not run.public)):
                run.files += copy.files
                break
        else:
            runs.append(copy)
    return runs


def _read(file: Path) -> StoredRun:
    if file.exists() and not file.is_file():  # a pipe would never end
        raise AuditError(f"{file} is not an ordinary file. Move it away.")
    found = open_outline(file)
    if not 1970 <= found.made.year < 9999 or found.data.until == date.min:
        raise AuditError(f"{file} is damaged (no run has such dates). Run the audit again.")
    name, period = found.config.name, period_name(found.data)
    rows = (finding_row(f, found.verdict, name, period) for f in found.findings)
    return StoredRun(
        name=name,
        model=found.config.model.name or found.config.title,
        verdict=found.verdict,
        made=found.made,
        data=found.data,
        config_sha256=found.config_sha256,
        public=found.suppression is not None,
        rows=[row[:_MESSAGE] + row[_MESSAGE + 1 :] for row in rows],
        files=[file],
    )


def _files(paths: Iterable[Path], faults: Faults) -> Iterator[Path]:
    seen: set[str] = set()

    def is_new(path: Path) -> bool:
        real = os.path.realpath(path)
        new = real not in seen
        seen.add(real)
        return new

    def refused(error: OSError) -> None:
        faults[Path(error.filename)] = f"Cannot read {error.filename}: {error.strerror}. Check its rights."

    for path in paths:
        if not path.exists():
            raise AuditError(f"There is no file or folder {printable(str(path))}. Check the path.")
        if keeping.UNFINISHED in path.parts:
            continue
        if not path.is_dir():
            yield from filter(is_new, [path])
            continue
        for top, folders, names in os.walk(path, onerror=refused, followlinks=True):
            folder = Path(top)
            if folder.name in _NEVER_RUNS or not is_new(folder):
                folders.clear()
                continue
            folders.sort()
            yield from filter(is_new, _results_in(folder, sorted(names)))


def _results_in(folder: Path, names: list[str]) -> Iterator[Path]:
    for name in names:
        if name == "audit.json" or (name.lower().endswith(".json") and _looks_like_a_result(folder / name)):
            yield folder / name
    if "report.pdf" in names and "audit.json" not in names:
        yield folder / "report.pdf"
    elif "audit.json" not in names and keeping.kept_at(folder):
        yield folder / "audit.json"  # it has been lost, and reading it will say so


def _looks_like_a_result(file: Path) -> bool:
    try:
        if not file.is_file():
            return False
        with file.open("rb") as content:
            start = content.read(1_000_000)
    except OSError:
        return True  # it may be one, so it is listed
    return bool(_RESULT.search(start)) and (b'"verd' in start or b'"config_sha256"' in start)
