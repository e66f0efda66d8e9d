"""Keeps every run in a folder of its own, and finds those to compare with."""

import re
import shutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime
from pathlib import Path
from uuid import uuid4

from audit.common.errors import AuditError
from audit.common.storage import disk_errors, remove_abandoned, sync_folder, write_new
from audit.common.text import fold
from audit.config.loader import Settings
from audit.config.schema import Config
from audit.history.outline import Outline, read_outline
from audit.result import Result, load, to_json
from audit.result.records import Figure, Finding, Limits, Note, PastRun
from audit.tally.dates import Window

DAMAGED = "history_damaged"
UNFINISHED = ".unfinished"
PAST_RUNS = 24

# A run's name holds its time and window, so that finding the previous one does not open years of results.
_TIME = "%Y%m%dT%H%M%S.%fZ"
_END = r"(\d{4}-\d\d-\d\d|open)"
_NAME = re.compile(rf"(\d{{8}}T\d{{6}}\.\d{{6}}Z)-[0-9a-f]{{8}}(?:_{_END}_{_END})?")


@dataclass(frozen=True)
class _Run:
    folder: Path
    made: datetime
    window: Window

    @property
    def start(self) -> date:
        return self.window.since or date.min

    @property
    def end(self) -> date:
        """A window with no end reached as far as the day of its run."""
        return self.window.until or self.made.date()


def alike(one: Window, other: Window) -> bool:
    """Months are alike, though they differ by up to three days. A month and a quarter are not."""
    if not (one.since and one.until and other.since and other.until):
        return (one.since, not one.until) == (other.since, not other.until)
    shorter, longer = sorted((one.until - one.since, other.until - other.since))
    return longer <= shorter * 1.125


def kept_at(folder: Path) -> datetime | None:
    """When a history took this run in, if the folder is named as one of its runs."""
    if named := _NAME.fullmatch(folder.name):
        with suppress(ValueError):
            return datetime.fromisoformat(named[1])
    return None


def keep(settings: Settings, result: Result, files: Mapping[str, bytes]) -> Path | None:
    """A run is written out of sight and then renamed, so it appears whole or not at all."""
    if not (folder := _folder(settings)):
        return None
    name = f"{datetime.now(UTC).strftime(_TIME)}-{uuid4().hex[:8]}"
    if result.data.since or result.data.until:
        name += f"_{result.data.since or 'open'}_{result.data.until or 'open'}"
    draft = folder.parent / UNFINISHED / name
    with disk_errors(folder):
        folder.mkdir(parents=True, exist_ok=True)
        remove_abandoned(old for old in draft.parent.glob("*") if _NAME.fullmatch(old.name))
        draft.mkdir(parents=True)
        try:
            for file in files.keys() - {"audit.json"}:
                write_new(draft / file, files[file])
            # Last, and by a rename, so that a search for audit.json finds only runs that are whole.
            write_new(draft / "result.tmp", files.get("audit.json") or to_json(result))
            (draft / "result.tmp").rename(draft / "audit.json")
            sync_folder(draft)
            draft.rename(folder / name)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    sync_folder(folder)
    return folder / name


def previous(settings: Settings, window: Window) -> tuple[Result | None, list[Note]]:
    """The latest run of the latest earlier window, or the last run of none. Damaged runs are passed over."""
    runs, notes = _kept(settings)
    for run in _nearest_first(runs, _now(window)):
        try:
            return load(run.folder), notes
        except AuditError:
            notes.append(_damaged(run.folder))
    return None, notes


def past_runs(settings: Settings, window: Window) -> list[PastRun]:
    """The earlier runs of this kind of window, oldest first. Of one window, only the last run that opens."""
    now, found = _now(window), dict[object, PastRun]()
    for run in _nearest_first(_kept(settings)[0], now):
        span = (run.start, run.end) if window else run.folder
        if span not in found and alike(run.window, window):
            with suppress(AuditError):
                found[span] = _past_run(read_outline(run.folder / "audit.json"), settings.config)
        if len(found) == PAST_RUNS:
            break
    return list(reversed(found.values()))


def _past_run(outline: Outline, config: Config) -> PastRun:
    findings = [f for f in outline.findings if f.breach is not None and _measures_the_same(f, config)]
    return PastRun(
        created=outline.created,
        verdict=outline.verdict,
        since=outline.data.since,
        until=outline.data.until,
        figures={f.id: Figure(value=f.value, low=f.low, high=f.high) for f in findings},
        breaches=tuple(f.id for f in findings if _breaches_today(f, config)),
    )


def _breaches_today(finding: Finding, config: Config) -> bool:
    rule = config.rule_named(finding.rule)
    assert rule
    own = (ends for measure, ends in config.limits(rule).items() if measure == finding.measure)
    low, high = next(own, (None, None))
    return finding.would_breach(
        Limits(min=low, max=high), rule.ignore_gap_below if finding.measure == "ratio" else None
    )


def _measures_the_same(finding: Finding, config: Config) -> bool:
    """An id outlasts a change of the rule's metric, reference or control. No line may cross that."""
    rule, grouping = config.rule_named(finding.rule), tuple(finding.group)
    if rule is None or fold(rule.metric) != fold(finding.metric):
        return False
    if finding.against in (None, "champion"):
        return True
    controls = {fold(name) for name in (finding.control or "").split(" × ") if name}
    if controls != set(map(fold, config.controls(rule))):
        return False
    if set(map(fold, finding.adjust or ())) != set(map(fold, config.factors(rule))):
        return False
    if finding.measure != "value" and finding.within != config.within(config.metric(rule.metric)):
        return False
    if finding.against != config.against(rule, grouping):
        return False
    named = tuple(fold(name or "") for name in (finding.reference or {}).values())
    return finding.against != "reference" or named == config.reference(grouping)


def _now(window: Window) -> _Run:
    return _Run(Path(), datetime.now(UTC), window)


def _kept(settings: Settings) -> tuple[list[_Run], list[Note]]:
    if not (folder := _folder(settings)):
        return [], []
    with disk_errors(folder, "read"):
        found = sorted(folder.iterdir()) if folder.is_dir() else []
        found = [run for run in found if run.is_dir() and not run.name.startswith(".")]
    runs, notes = [], []
    for path in found:
        try:
            runs.append(_identify(path))
        except AuditError:
            notes.append(_damaged(path))
    return runs, notes


def _nearest_first(runs: list[_Run], now: _Run) -> list[_Run]:
    def is_earlier(run: _Run) -> bool:
        if not (run.window and now.window):
            return not (run.window or now.window)
        # The year that ends with December is not earlier than December.
        return run.start <= now.start and (now.window.until is None or run.end < now.end)

    def nearness(run: _Run) -> tuple[date, int, datetime]:
        # A month and a quarter can end on the same day. Each is compared with its own kind.
        unlike = abs((run.end - run.start) - (now.end - now.start)).days
        return run.end, -unlike, run.made

    return sorted(filter(is_earlier, runs), key=nearness, reverse=True)


def _folder(settings: Settings) -> Path | None:
    config = settings.config
    if not config.history:
        return None
    try:
        return settings.folder / Path(config.history).expanduser() / config.name
    except RuntimeError:
        raise AuditError(
            f"{settings.place('history')}: history starts with a home folder that does not exist. "
            "Write the path out."
        ) from None


def _identify(folder: Path) -> _Run:
    if named := _NAME.fullmatch(folder.name):
        with suppress(ValueError):
            ends = (None if end in (None, "open") else date.fromisoformat(end) for end in named.groups()[1:])
            return _Run(folder, datetime.strptime(named[1], _TIME).replace(tzinfo=UTC), Window(*ends))
    # Renamed or copied in by hand, so only its result can say where it belongs.
    result = load(folder)
    made = result.created.replace(tzinfo=result.created.tzinfo or UTC)
    return _Run(folder, made, Window(result.data.since, result.data.until))


def _damaged(folder: Path) -> Note:
    return Note(
        code=DAMAGED,
        level="caution",
        message=f"The earlier run {folder.name} cannot be read, and was passed over. "
        "Restore it, or move it out of the history.",
    )
