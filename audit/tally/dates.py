"""Dates as people write them. The query cuts each down to its day, and the few days are parsed here."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

from audit.common.errors import AuditError
from audit.common.text import MISSING_WORDS, fold, quoted
from audit.config.sections import Date
from audit.source.patterns import WITH_ZONE
from audit.source.table import Relation

WINDOWS = ("last-day", "last-week", "last-month", "last-quarter", "last-year")

_TIME = r"[0-9]{1,2}:[0-9]{2}(:[0-9]{2}([.,][0-9]+)?)?"
_WITH_TIME = rf"^(.*[^ ,]),?( +|T){_TIME}( ?[AaPp][Mm])?$"
# Separators have become spaces by the time that these are tried.
_CLEAR = ("%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y", "%Y %m", "%b %Y", "%B %Y")
_DOUBTFUL = (("%d %m %Y", "%d %m %y"), ("%m %d %Y", "%m %d %y"), ("%y %m %d",))
_EPOCH = "%s"
# A spreadsheet's day 0. Nothing in a number shows which of the two it counts from, so the config must.
_SPREADSHEETS = {"excel": date(1899, 12, 30), "excel1904": date(1904, 1, 1)}
_WEEKDAY = r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]* "


@dataclass(frozen=True)
class Window:
    since: date | None = None  # inclusive
    until: date | None = None  # exclusive

    def __bool__(self) -> bool:
        return bool(self.since or self.until)

    def holds(self, day: date) -> bool:
        return (self.since or date.min) <= day and (self.until is None or day < self.until)

    @classmethod
    def of(
        cls, since: date | str | None, until: date | str | None, named: str | None, today: date
    ) -> "Window":
        if named is None:
            window = cls(_day(since, "since"), _day(until, "until"))
            if window.since and window.until and window.since >= window.until:
                raise AuditError(f"since ({since}) must come before until ({until}), which is not included.")
            return window
        if named not in WINDOWS or since or until:
            raise AuditError(f"window is one of {', '.join(WINDOWS)}, and goes without since and until.")
        unit = named.removeprefix("last-")
        end = period_start(today, unit)
        return cls(period_start(end - timedelta(days=1), unit), end)


def _day(value: date | str | None, name: str) -> date | None:
    try:
        return (
            date.fromisoformat(value)
            if isinstance(value, str)
            else value and date(value.year, value.month, value.day)
        )
    except (ValueError, AttributeError):
        raise AuditError(f"{name} must be a date written as 2026-01-31, not {quoted(str(value))}.") from None


def period_start(day: date, unit: str) -> date:
    months = {"month": 1, "quarter": 3, "year": 12}.get(unit)
    if months:
        return date(day.year, (day.month - 1) // months * months + 1, 1)
    return day - timedelta(days=day.weekday() if unit == "week" else 0)


def period_name(day: date, unit: str) -> str:
    """Names sort in time order. Weeks are ISO weeks."""
    if unit == "week":
        return "{:04}-W{:02}".format(*day.isocalendar())
    if unit == "quarter":
        return f"{day.year:04}-Q{(day.month + 2) // 3}"
    return day.isoformat()[: {"day": 10, "month": 7, "year": 4}[unit]]


def day_key(relation: Relation, options: Date) -> str:
    """SQL for a text that is the same all day long. A time with no zone is in the configured zone."""
    dialect, column = relation.dialect, relation.column(options.column)
    if column.kind == "instant":
        key = dialect.local_day(column.sql, options.timezone)
    elif column.kind == "day":
        key = dialect.text(f"CAST({column.sql} AS DATE)")
    elif options.format == _EPOCH:
        number = relation.number(options.column)
        # 1e11 is 1973 in milliseconds, and the year 5138 in seconds.
        seconds = f"FLOOR(CASE WHEN ABS({number}) < 1e11 THEN {number} ELSE {number} / 1000 END)"
        local = dialect.local_day(dialect.from_epoch(seconds), options.timezone)
        key = f"CASE WHEN ABS({number}) < 1e14 THEN {local} ELSE {relation.text(options.column)} END"
    elif options.format in _SPREADSHEETS:
        number = relation.number(options.column)
        whole = dialect.text(f"CAST(FLOOR({number}) AS BIGINT)")
        key = f"CASE WHEN ABS({number}) < 1e14 THEN {whole} ELSE {relation.text(options.column)} END"
    else:
        text = dialect.trim(relation.text(options.column))
        local = dialect.local_day(dialect.instant(text), options.timezone)
        key = (
            f"CASE WHEN LENGTH({text}) <= 10 THEN {text} "
            f"WHEN {dialect.matches(text, WITH_ZONE)} THEN COALESCE({local}, {text}) "
            f"ELSE {dialect.keep_group(text, _WITH_TIME)} END"
        )
    return f"COALESCE({key}, '')"


def parse_days(keys: Iterable[str], options: Date, cure: str = "") -> dict[str, date | None]:
    """The day of each key, or None for a missing one. Day and month are never guessed."""
    if options.format and options.format not in _SPREADSHEETS:
        _check_format(options.format)
    days: dict[str, date | None] = {}
    doubtful = []
    for key in sorted(keys):
        if fold(key) in MISSING_WORDS:
            days[key] = None
        elif day := _clear_day(re.sub(r"^(\d{8})\.0$", r"\1", key), options):  # 20260131, kept as a float
            days[key] = day
        elif not options.format and any(_spaced(key, formats) for formats in _DOUBTFUL):
            doubtful.append(key)
        else:
            raise AuditError(
                f"The column {quoted(options.column)} holds {quoted(key)}, which is not a date. "
                + (cure or _cure(key, options))
            )
    readings = [{key: _spaced(key, formats) for key in doubtful} for formats in _DOUBTFUL]
    whole = [reading for reading in readings if all(reading.values())]
    differing = [key for key in doubtful if not whole or len({reading[key] for reading in whole}) > 1]
    if differing:
        raise AuditError(
            f"The column {quoted(options.column)} holds dates such as {quoted(differing[0])}, and does not "
            "show whether day or month comes first. "
            + (cure or "Give data.date a `format`: '%d/%m/%Y' or '%m/%d/%Y'.")
        )
    return days | whole[0]


def _check_format(format_: str) -> None:
    """strptime fills in January and 1900, so %M for %m would put every row into one month."""
    codes = set(re.findall(r"%(.)", format_))
    if not codes & set("YyGcxs") or ("d" in codes and not codes & set("mbB")):
        raise AuditError(
            f"data.date.format {quoted(format_)} lacks a year (%Y or %y) or a month (%m, %b or %B). Add it."
        )


def _cure(key: str, options: Date) -> str:
    if re.fullmatch(r"\d{5}([.,]\d+)?", key):
        return (
            "If it is a spreadsheet's day number, give data.date `format: excel` "
            "(`excel1904` for a workbook on the 1904 date system)."
        )
    if options.format:
        return f"It does not fit the format {options.format}. Correct the value or data.date.format."
    if re.fullmatch(r"\d{9,13}(\.\d+)?", key):
        return f"If it counts seconds or milliseconds since 1970, give data.date `format: '{_EPOCH}'`."
    return "Correct it, or give data.date a `format`, such as '%d/%m/%Y'."


def _clear_day(key: str, options: Date) -> date | None:
    if not options.format:
        return _iso(key, options) or _spaced(key, _CLEAR)
    if start := _SPREADSHEETS.get(options.format):
        is_day = re.fullmatch(r"[0-9]{5}", key)  # from 1927: a smaller number is a year, or 0 for no date
        return start + timedelta(days=int(key)) if is_day else _iso(key, options)
    without_time = re.sub(r",?( +|T)%[HIX].*$", "", options.format)
    # strptime's %Z reads UTC and then forgets it, and %z keeps it.
    in_utc = _strptime(
        re.sub(r"(UTC|GMT)\b", "Z", key), [options.format.replace("%Z", "%z")], options.timezone
    )
    return in_utc or _strptime(key, (options.format, without_time), options.timezone) or _iso(key, options)


def _iso(key: str, options: Date) -> date | None:
    # Python takes any character for the T, and so would read 1701011200000 as a day in 1701.
    if not re.match(r"\d{4}-?\d\d-?\d\d($|[T ])", key):
        return None
    try:
        return _local(datetime.fromisoformat(re.sub(r" (?=[+-]\d\d:?\d\d$)", "", key)), options.timezone)
    except (ValueError, OverflowError):
        return None


def _spaced(key: str, formats: Iterable[str]) -> date | None:
    words = re.sub(r"[-/.,\s]+", " ", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", key.lower())).strip()
    return _strptime(re.sub(_WEEKDAY, "", words).replace("sept ", "sep "), formats, "UTC")


def _strptime(text: str, formats: Iterable[str], timezone: str) -> date | None:
    for format_ in formats:
        try:
            return _local(datetime.strptime(text, format_), timezone)
        except (ValueError, OverflowError, re.error):
            continue
    return None


def _local(moment: datetime, timezone: str) -> date:
    return (moment.astimezone(ZoneInfo(timezone)) if moment.tzinfo else moment).date()
