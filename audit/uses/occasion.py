"""Settles a run's time, its window and the earlier run that it is compared with."""

from datetime import date
from os import PathLike

from audit.config.loader import Settings
from audit.pipeline import Occasion, local_day, now
from audit.records import EarlierRun
from audit.result import Result, load
from audit.tally.dates import Window
from audit.uses import history


def plan(
    settings: Settings,
    since: date | str | None,
    until: date | str | None,
    named_window: str | None,
    baseline: Result | str | PathLike[str] | None,
) -> Occasion:
    created = now()
    window = Window.of(since, until, named_window, local_day(settings.config, created))
    if baseline is None:
        earlier, notes = history.previous(settings, window)
    else:
        earlier, notes = baseline if isinstance(baseline, Result) else load(baseline), []
    if earlier is None:
        return Occasion(created, window, notes=notes)
    run = EarlierRun(
        kind="history" if baseline is None else "baseline",
        created=earlier.created,
        verdict=earlier.verdict,
        since=earlier.data.since,
        until=earlier.data.until,
    )
    return Occasion(created, window, run, earlier.findings, notes)
