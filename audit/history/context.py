"""Settles a run's time, its window and the earlier runs that it is compared with."""

from datetime import date
from os import PathLike

from audit.common.errors import AuditError
from audit.config.loader import Settings
from audit.history import keeping
from audit.pipeline.provenance import RunContext, local_day, now
from audit.result import Result, load
from audit.result.records import EarlierRun, RunComparison
from audit.tally.dates import Window
from audit.words import notes
from audit.words.figures import plural
from audit.words.voice import Voice

Stored = Result | str | PathLike[str]


def run_context(
    settings: Settings,
    since: date | str | None,
    until: date | str | None,
    named_window: str | None,
    baseline: Stored | None,
) -> RunContext:
    created = now()
    window = Window.of(since, until, named_window, local_day(settings.config, created))
    earlier, damaged = keeping.previous(settings, window) if baseline is None else (opened(baseline), [])
    past_runs = keeping.past_runs(settings, window)
    if earlier is None:
        return RunContext(created, window, notes=damaged, past_runs=past_runs)
    run = EarlierRun(
        kind="history" if baseline is None else "baseline",
        created=earlier.created,
        verdict=earlier.verdict,
        since=earlier.data.since,
        until=earlier.data.until,
    )
    subject = None if baseline is None else (earlier.config, earlier.data)
    return RunContext(created, window, run, earlier.findings, damaged, past_runs, subject, earlier.notes)


def compare_runs(old: Result, new: Result) -> RunComparison:
    from audit.gate.changes import find_changes, what_differs  # here, so that a run starts without SciPy

    old, new = opened(old), opened(new)
    before, after = old.data, new.data
    if any(result.suppression and not result.data.sha256 for result in (old, new)):
        # A hash that was withheld is no sign of other data.
        before, after = (
            data.model_copy(update={"sha256": None, "tally_sha256": None}) for data in (before, after)
        )
    differences = what_differs((old.config, before), (new.config, after))
    return RunComparison(
        before=old.verdict,
        after=new.verdict,
        changes=tuple(find_changes(old.findings, new.findings, new.config)),
        notes=tuple(notes.notes(differences, Voice(new.config))),
    )


def opened(result: Stored) -> Result:
    """A run to compare with. A withheld breach would look like one that is new, or gone."""
    found = result if isinstance(result, Result) else load(result)
    if found.suppression and (hidden := sum(found.suppression.hidden_findings.values())):
        raise AuditError(
            f"{'This result' if found is result else result} is a public edition that withholds "
            f"{plural(hidden, 'finding')}, so it cannot be compared with another run. Give the full result."
        )
    return found
