"""The portfolio as a page, a PDF, a table and lines for a terminal."""

import os
import re
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from audit.report import templating
from audit.report.charts import sparkline
from audit.report.formats import FILES, PAGE_SIGN, PDF_SIGN, spreadsheet
from audit.result.portfolio import Audit, Portfolio
from audit.result.tables import FINDING_COLUMNS, Row, finding_row
from audit.words import changes
from audit.words.figures import plural
from audit.words.names import VERDICTS
from audit.words.summary import SYMBOLS

_SIGNS = {
    "portfolio.html": PAGE_SIGN,
    "portfolio.pdf": PDF_SIGN,
    "portfolio.csv": b"name,verdict,headline,title,owner,",
    "portfolio-findings.csv": FILES["findings.csv"].sign,
}
_NAMED = 6  # under each heading of what needs attention. The table has them all
_HEADINGS = {
    "new_fail": "Newly fails",
    "fail": "Fails",
    "incomplete": "Data falls short",
    "recent_breach": "A gap opened lately",
    "gap_widening": "A gap to watch",
    "new_breach": "New breach",
    "waived": "A breach is waived",
    "waiver_expired": "Waiver has ended",
    "waiver_ending": "Waiver ends soon",
    "stale": "Audit overdue",
    "unreadable": "May be out of date",
    "shared_name": "Name used twice",
}
_MONTHS = "January February March April May June July August September October November December"
_COLUMNS = (
    *("name", "verdict", "headline", "title", "owner", "version", "period", "created", "age_days", "stale"),
    *("public", "runs", "failed_in_a_row"),
)
_CHECKS = ("fail", "warn", "waived", "pass", "not_judged")
_LEADING = [name for name in FINDING_COLUMNS if name not in (*_COLUMNS, "audit_verdict", "message")]


class Heading(NamedTuple):
    code: str
    title: str
    total: int
    entries: list[tuple[int, Audit, str]]  # place in the table, audit and why


def render(portfolio: Portfolio, formats: Sequence[str], folder: Path) -> dict[str, bytes]:
    """The reports that lie outside `folder` are copied into it, so that it can be mailed whole."""
    files, links = dict[str, bytes](), _links(portfolio, folder)
    if "html" in formats or "pdf" in formats:
        outside = {
            link: report
            for report, link in links.items()
            if os.path.realpath(report) != os.path.realpath(folder / link)
        }
        files |= {link: Path(report).read_bytes() for link, report in outside.items()}
    if "html" in formats:
        files["portfolio.html"] = _page(portfolio, links, "html").encode()
    if "pdf" in formats:
        from audit.report.formats.pdf import Printer

        printer = Printer()
        if unprintable := printer.unprintable(portfolio):
            warnings.warn(
                f"No installed font has {plural(len(unprintable), 'character')} of the names in this "
                "portfolio, so the PDF shows each by its code. Install a font that has them (Noto has most).",
                stacklevel=2,
            )
        files["portfolio.pdf"] = printer.write(
            _page(portfolio, links, "pdf", unprintable), pdf_variant="pdf/a-3a"
        )
    if "csv" in formats:
        own = ("verdicts", "changed", "attention", "next_waiver_end", "report")
        columns = (*_COLUMNS, *own, *(f"checks_{verdict}" for verdict in _CHECKS), *_LEADING)
        files["portfolio.csv"] = spreadsheet.table(columns, map(_row, portfolio.audits))
    return files


def summary(portfolio: Portfolio) -> Iterator[tuple[str, str]]:
    yield "Portfolio", f"{_headline(portfolio)} {_counts(portfolio)}"
    for audit in portfolio.audits:
        notes = (note.message for note in audit.attention if note.code not in ("fail", "new_fail"))
        yield audit.label, " ".join((f"{audit.name}.", audit.headline, *notes))


def _row(audit: Audit) -> Row:
    own = audit.model_dump(mode="json", include=set(_COLUMNS))
    row = finding_row(audit.finding, audit.verdict, audit.name, audit.period) if audit.finding else ()
    leading = dict(zip(FINDING_COLUMNS, row, strict=False))
    return (
        *(own[name] for name in _COLUMNS),
        " ".join(run.verdict for run in audit.history),
        _changed(audit),
        " ".join(dict.fromkeys(note.code for note in audit.attention)),
        audit.waivers[0].expires if audit.waivers else None,
        audit.report,
        *(audit.checks.get(verdict, 0) for verdict in _CHECKS),
        *map(leading.get, _LEADING),
    )


def _page(
    portfolio: Portfolio, links: dict[str, str], medium: str, unprintable: frozenset[str] = frozenset()
) -> str:
    environment = templating.environment(lambda text: templating.clean(text, unprintable))
    environment.filters["spelled"] = _spelled
    verdicts = {audit.verdict for audit in portfolio.audits}
    doubtful = portfolio.unreadable or any(audit.attention for audit in portfolio.audits)
    return environment.get_template("portfolio.html").render(
        portfolio=portfolio,
        medium=medium,
        font_faces=templating.font_faces(medium),
        tone="fail" if "fail" in verdicts else "incomplete" if doubtful else "pass",
        headline=_headline(portfolio),
        counts=_counts(portfolio),
        headings=list(_headings(portfolio)),
        verdicts=VERDICTS,
        symbols=SYMBOLS,
        plural=plural,
        changed=_changed,
        sparkline=sparkline,
        link=lambda report: quote(os.fsencode(links[report])),
    )


def _headline(portfolio: Portfolio) -> str:
    audits = portfolio.audits
    fails = sum(audit.verdict == "fail" for audit in audits)
    others = sum(bool(audit.attention) for audit in audits) - fails
    models, need = plural(len(audits), "model"), "needs" if others == 1 else "need"
    if not audits:
        return "No result could be read."
    if fails:
        more = f", and {others:,} more {need} attention" if others else ""
        text = f"{fails:,} of {models} {'fails its audit' if fails == 1 else 'fail their audits'}{more}."
    elif others:
        text = f"No audit fails, but {others:,} of {models} {need} attention."
    elif all(audit.verdict == "pass" for audit in audits):
        text = "The one model passes its audit." if len(audits) == 1 else f"All {models} pass their audits."
    else:
        text = "No audit fails, but not every model has a rule that could fail it."
    if lost := len(portfolio.unreadable):
        text += f" {plural(lost, 'file')} could not be read."
    return text


def _counts(portfolio: Portfolio) -> str:
    count = Counter[str](audit.verdict for audit in portfolio.audits)
    verbs = {
        "fail": ("fails", "fail"),
        "incomplete": ("is incomplete", "are incomplete"),
        "none": ("has no verdict", "have no verdict"),
        "pass": ("passes", "pass"),
    }
    parts = [f"{count[kind]:,} {verb[count[kind] != 1]}" for kind, verb in verbs.items() if count[kind]]
    return f"{plural(len(portfolio.audits), 'model')}: {', '.join(parts)}." if parts else ""


def _headings(portfolio: Portfolio) -> Iterator[Heading]:
    for code, title in _HEADINGS.items():
        entries = [
            (place, audit, _briefly(audit, code))
            for place, audit in enumerate(portfolio.audits, 1)
            if any(note.code == code for note in audit.attention)
        ]
        if code == "waiver_ending":
            entries.sort(key=lambda entry: min(w.expires for w in entry[1].waivers if w.days_left >= 0))
        elif code == "stale":
            entries.sort(key=lambda entry: entry[1].created)
        if code == "fail" and any(note.code == "new_fail" for a in portfolio.audits for note in a.attention):
            title = "Also fails"
        if entries:
            yield Heading(code, title, len(entries), entries[:_NAMED])


def _briefly(audit: Audit, code: str) -> str:
    if code == "fail" and audit.failed_in_a_row > 1:
        return f"{audit.failed_in_a_row:,} runs in a row"
    if code == "stale":
        return f"{plural(audit.age_days, 'day')} old"
    ends = [
        _spelled(waiver.expires)
        for waiver in audit.waivers
        if (waiver.findings or audit.public)
        and code == ("waiver_expired" if waiver.days_left < 0 else "waiver_ending")
    ]
    return ends[0] if ends else ""


def _changed(audit: Audit) -> str:
    if not (changed := audit.changed):
        return ""
    counts = ", ".join(changes.counted(changed.breaches))
    before, now = (VERDICTS[verdict].lower() for verdict in (changed.verdict_before, audit.verdict))
    verdict = "the same verdict" if before == now else f"from {before} to {now}"
    return (
        f"Since {changed.since}: {verdict}. Breaches: {counts}."
        if counts
        else f"Since {changed.since}: {verdict}."
    )


def _spelled(dates: object) -> str:
    """Days, months and spans as people write them."""

    def named(found: re.Match[str]) -> str:
        day = f"{int(found[3])}\N{NO-BREAK SPACE}" if found[3] else ""
        return f"{day}{_MONTHS.split()[int(found[2]) - 1]} {found[1]}"

    text = str(dates).replace("../", "up to ").replace("/..", " onward").replace("/", " to ")
    return re.sub(r"(\d{4})-(0[1-9]|1[0-2])(?:-(\d\d))?", named, text)


def _links(portfolio: Portfolio, folder: Path) -> dict[str, str]:
    """For each report, its path within the folder: where it lies, or where its copy will."""
    links, inside = {}, Path(os.path.realpath(folder))
    for audit in portfolio.audits:
        if audit.report:
            report = Path(os.path.realpath(audit.report))
            is_inside = report.is_relative_to(inside)
            links[audit.report] = (
                report.relative_to(inside).as_posix() if is_inside else f"report-{audit.name}{report.suffix}"
            )
    return links


def signs(folder: Path) -> dict[str, bytes]:
    """The files that a portfolio may have left in the folder, each with what tells it from a user's."""
    copies = {
        path.name: PAGE_SIGN if path.suffix == ".html" else PDF_SIGN for path in folder.glob("report-*.*")
    }
    return _SIGNS | copies
