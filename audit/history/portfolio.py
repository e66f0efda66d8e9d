"""Gathers many audits into a portfolio: each one's latest run, what changed, and what needs attention."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from operator import itemgetter
from pathlib import Path

from audit.common.errors import AuditError
from audit.common.text import fold, listing, natural_order, printable
from audit.gate.changes import find_changes
from audit.history import keeping
from audit.history.runs import (
    GRAVITY,
    RUN_COLUMNS,
    Faults,
    StoredRun,
    find_runs,
    in_order,
    open_outline,
    open_result,
)
from audit.result import Result, ranking
from audit.result.portfolio import Attention, Audit, Changed, EndingWaiver, Gap, Portfolio, Run, Unreadable
from audit.result.records import Change, Finding
from audit.result.tables import Row, period_name
from audit.tally.dates import Window
from audit.words import cautions, messages, names, numbers
from audit.words.figures import plural
from audit.words.story import Story
from audit.words.summary import summarise
from audit.words.voice import Voice

FINDING_COLUMNS = (*RUN_COLUMNS, "created", "run")
_AT = {name: place for place, name in enumerate(RUN_COLUMNS)}
_CHECK = itemgetter(
    *map(
        _AT.__getitem__,
        ["rule", "metric", "measure", "attribute", "class", "against", "control", "segment", "stage"],
    )
)
_MADE = re.compile(rb'<meta name="dcterms.created" content="([^"]+)"')


@dataclass(frozen=True)
class Terms:
    now: datetime
    max_age: int | None = None
    waiver_notice: int = 60  # days


def gather(paths: Sequence[Path], terms: Terms) -> tuple[Portfolio, Iterator[Row]]:
    """The portfolio, and every finding of every run as rows of FINDING_COLUMNS."""
    faults: Faults = {}
    opened = [found for runs in find_runs(paths, faults).values() if (found := _open(runs, faults, terms))]
    if not (opened or faults):
        raise AuditError(
            f"There is no result in {listing(map(str, paths))}. Give the folders that `run` writes to, "
            "or those of a history."
        )
    audits = sorted(
        ((_with_notes(audit, _doubts(runs, faults)), runs) for audit, runs in opened),
        key=lambda pair: _worst_first(pair[0]),
    )
    portfolio = Portfolio(
        created=terms.now,
        max_age=terms.max_age,
        audits=tuple(audit for audit, _ in audits),
        unreadable=tuple(
            Unreadable(path=printable(str(path)), reason=printable(why))
            for path, why in sorted(faults.items())
        ),
    )
    return portfolio, _rows(audits)


def _rows(audits: list[tuple[Audit, list[StoredRun]]]) -> Iterator[Row]:
    for audit, runs in audits:
        for run, shown in zip(runs, audit.history, strict=True):
            own = (shown.created.isoformat(), shown.status)
            yield from (row + own for row in run.rows)


def _open(runs: list[StoredRun], faults: Faults, terms: Terms) -> tuple[Audit, list[StoredRun]] | None:
    """Only the latest run is read whole, which may show damage that its outline did not."""
    while runs:
        ordered = in_order(runs)
        file = ordered[-1].files[0]
        try:
            return _audit(open_result(file), ordered, terms), ordered
        except AuditError as error:
            faults[file] = str(error)
        except (LookupError, ArithmeticError, TypeError, ValueError) as error:
            faults[file] = f"{file} is damaged (its parts do not agree: {error!r}). Run the audit again."
        ordered[-1].files.remove(file)
        runs = [run for run in runs if run.files]
    return None


def _audit(result: Result, runs: list[StoredRun], terms: Terms) -> Audit:
    latest, config = runs[-1], result.config
    age = terms.now - latest.made
    story = Story(result)
    summary = summarise(story)
    # The chart follows what the headline tells. A pass must not stand for a failure that is withheld.
    finding = story.lead
    if finding and (finding.breach is None or (result.verdict == "fail" and finding.verdict != "fail")):
        finding = None
    counted = [run.verdict for run in reversed(runs) if not run.repeated]
    report = _report(latest)
    audit = Audit(
        name=config.name,
        verdict=result.verdict,
        tone=summary.tone,
        label=summary.label,
        headline=summary.headline,
        title=config.title or config.model.name or config.name,
        owner=config.model.owner,
        version=config.model.version,
        period=period_name(result.data),
        created=latest.made,
        age_days=max(age.days, 0),
        stale=terms.max_age is not None and age.total_seconds() > terms.max_age * 86_400,
        public=result.suppression is not None,
        attention=(),
        checks=dict(story.counts),
        runs=len(runs),
        failed_in_a_row=next((i for i, verdict in enumerate(counted) if verdict != "fail"), len(counted)),
        history=tuple(_history(runs, finding)),
        changed=_changed(result, runs),
        waivers=tuple(sorted(_waivers(result, terms), key=lambda waiver: waiver.expires)),
        finding=finding,
        gap=finding and _gap(finding, result),
        result=printable(str(latest.files[0])),
        # A link cannot be made to a name that is not text.
        report=str(report) if report and printable(str(report)) == str(report) else None,
    )
    return _with_notes(audit, _attention(audit, story))


def _with_notes(audit: Audit, notes: Iterable[tuple[str, str]]) -> Audit:
    more = (Attention(code=code, message=message) for code, message in notes)
    return audit.model_copy(update={"attention": (*audit.attention, *more)})


def _gap(finding: Finding, result: Result) -> Gap:
    voice = Voice(result.config)
    return Gap(
        subject=messages.subject(finding, voice),
        value=numbers.value(voice, finding),
        allowed=numbers.allowed(voice, finding),
    )


def _history(runs: list[StoredRun], finding: Finding | None) -> Iterator[Run]:
    now = next((row for row in runs[-1].rows if finding and row[_AT["id"]] == finding.id), None)
    for run in runs:
        yield Run(
            created=run.made,
            period=period_name(run.data),
            verdict=run.verdict,
            status="latest" if run is runs[-1] else "repeated" if run.repeated else "earlier",
            value=_figure_then(now, run.rows) if now else None,
        )


def _figure_then(now: Row, rows: list[Row]) -> float | None:
    """An id outlasts a change of the metric, reference or control. No line may cross that."""
    against, check = now[_AT["against"]], _CHECK(now)
    judged = [row for row in rows if _CHECK(row) == check and row[_AT["breach"]] is not None]
    for row in judged:
        if row[_AT["id"]] == now[_AT["id"]]:
            same = against != "reference" or row[_AT["reference"]] == now[_AT["reference"]]
            return row[_AT["value"]] if same else None
    # The best-off group has no finding of its own. It stands at parity.
    if against == "best" and any(row[_AT["reference"]] == now[_AT["group"]] for row in judged):
        return 1.0 if now[_AT["measure"]] == "ratio" else 0.0
    return None


def _changed(result: Result, runs: list[StoredRun]) -> Changed | None:
    """Against the like run before it or, failing that, what the run itself was compared with."""
    latest, stored = runs[-1], result.compared_with
    for run in reversed(runs[:-1]):
        alike = keeping.alike(run.window, latest.window)
        if not alike or (latest.window and (run.repeated or run.last_day == latest.last_day)):
            continue
        changes: Sequence[Change] = ()
        if stored and stored.created == run.made and Window(stored.since, stored.until) == run.window:
            changes = result.changes or ()
        elif not (run.public or latest.public):  # a hidden finding would look like one that has gone
            try:
                changes = find_changes(open_outline(run.files[0]).findings, result.findings, result.config)
            except AuditError:
                continue
        period = period_name(run.data)
        return Changed(
            since=period
            if period and period != period_name(latest.data)
            else f"the run of {run.made.date()}",
            verdict_before=run.verdict,
            breaches=dict(Counter(change.change for change in changes)),
        )
    if not stored:
        return None
    return Changed(
        since=f"the {'baseline' if stored.kind == 'baseline' else 'run'} of {stored.created.date()}",
        verdict_before=stored.verdict,
        breaches=dict(Counter(change.change for change in result.changes or ())),
    )


def _waivers(result: Result, terms: Terms) -> Iterator[EndingWaiver]:
    used = Counter(finding.waiver for finding in result.findings)
    for place, waiver in enumerate(result.config.waivers):
        left = (waiver.expires - terms.now.date()).days
        # One that had already ended by the run has shown in its verdict.
        if left <= terms.waiver_notice and (used[place] or waiver.expires >= result.created.date()):
            yield EndingWaiver(
                rule=waiver.rule,
                approved_by=waiver.approved_by,
                expires=waiver.expires,
                days_left=left,
                findings=used[place],
            )


def _attention(audit: Audit, story: Story) -> Iterator[tuple[str, str]]:
    result = story.result
    if audit.failed_in_a_row == 1 and audit.changed and audit.changed.verdict_before != "fail":
        yield "new_fail", "It fails, and did not before."
    elif audit.verdict == "fail":
        yield "fail", f"It has failed {plural(audit.failed_in_a_row, 'run')} in a row."
    if result.incomplete:
        yield "incomplete", " ".join(result.incomplete[:2])
    late = [f.recent for f in result.findings if f.recent and f.recent.breach]
    if late or (result.suppression and result.suppression.recent_breaches):
        began = min((recent.began or recent.first_period for recent in late), default=None)
        when = f"since {names.period_name(began)}" if began else "lately"
        yield "recent_breach", f"A gap has been beyond its limit {when}."
    elif story.slipping:
        yield "gap_widening", f"Its last {result.config.trend or 'period'} is outside a limit."
    elif any(note.code == "gap_widening" for note in result.notes):
        yield "gap_widening", "A gap has widened, and is still within its limit."
    if audit.verdict != "fail" and audit.changed and (new := audit.changed.breaches.get("new")):
        yield "new_breach", f"{plural(new, 'check')} went beyond a limit without failing the audit."
    if audit.checks.get("waived"):
        told = [line.text for line in cautions.waivers(story)]
        yield "waived", " ".join(told[:2]) or "A breach that this edition withholds is waived."
    for waiver in audit.waivers:
        # A public edition may hide the findings that a waiver covers.
        if waiver.findings or audit.public:
            code, verb = ("waiver_expired", "ended") if waiver.days_left < 0 else ("waiver_ending", "ends")
            yield code, f"The waiver of {waiver.rule} {verb} on {waiver.expires}."
    if audit.stale:
        yield "stale", f"Its latest run is {plural(audit.age_days, 'day')} old."


def _doubts(runs: list[StoredRun], faults: Faults) -> Iterator[tuple[str, str]]:
    """Why the latest run that was found may not speak for the model."""
    latest = runs[-1]
    folders = {file.parent for run in runs for file in run.files}
    histories = {folder.parent for folder in folders if keeping.kept_at(folder)}

    def may_be_later(file: Path) -> bool:
        if made := keeping.kept_at(file.parent):
            return made > latest.made and (
                file.parent.parent in histories or file.parts[-3:-2] == (latest.name,)
            )
        return latest.name in (file.name, file.stem, file.parent.name)

    if any(map(may_be_later, faults)):
        yield "unreadable", "A file that cannot be read may hold a later run."

    def home(run: StoredRun) -> Path:
        file = run.files[0]
        return file.parent.parent if keeping.kept_at(file.parent) else file

    def identity(run: StoredRun) -> str:
        # `init` calls every config audit.yaml, and then only the data tells two models apart.
        untitled = re.sub(r"\d+", "#", Path(run.data.name).name) if run.name in ("audit", "config") else ""
        return run.model or untitled

    last = {home(run): run for run in runs}
    if others := [run for run in last.values() if identity(run) != identity(latest)]:
        gravest = min(others, key=lambda run: GRAVITY.index(run.verdict))
        yield (
            "shared_name",
            f"Another model seems to have the name {latest.name} too: {printable(str(gravest.files[0]))}, "
            f"with the verdict {gravest.verdict}. Give each config a name of its own.",
        )


def _report(run: StoredRun) -> Path | None:
    """A report of another run may have been put beside the result, so each is asked its time."""
    for file in run.files:
        if file.suffix.lower() == ".pdf":
            return file
        for report in (file.with_name("report.html"), file.with_name("report.pdf")):
            if report.is_file() and _made(report) == run.made:
                return report
    return None


def _made(report: Path) -> datetime | None:
    with suppress(Exception), report.open("rb") as file:  # a damaged PDF can fail anywhere in pypdf
        if report.suffix == ".html":
            found = _MADE.search(file.read(20_000))
            return datetime.fromisoformat(found[1].decode()) if found else None
        import pypdf

        logging.getLogger("pypdf").setLevel(logging.CRITICAL)
        about = pypdf.PdfReader(file).metadata
        return about.creation_date if about else None
    return None


def _worst_first(audit: Audit) -> tuple:
    if audit.verdict in ("fail", "incomplete"):
        rank = GRAVITY.index(audit.verdict)
    else:
        rank = 2 if audit.attention else 1 + GRAVITY.index(audit.verdict)
    is_trouble = audit.finding and (audit.finding.verdict != "pass" or ranking.is_recent(audit.finding))
    gravest = ranking.rank(audit.finding)[1:-1] if audit.finding and is_trouble else (9,)
    return rank, gravest, natural_order(fold(audit.name))
