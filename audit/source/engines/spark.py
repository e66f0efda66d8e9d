"""Spark, in the user's own session and with its settings. Only grouped results are collected."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote
from uuid import uuid4

from audit.common.errors import AuditError
from audit.common.text import printable
from audit.source.dialect import SPARK
from audit.source.files.paths import File, refuse_table
from audit.source.table import Batch, Column, Engine, Kind, Part

_KINDS: dict[str, Kind] = {
    "string": "text",
    "tinyint": "number",
    "smallint": "number",
    "int": "number",
    "bigint": "number",
    "double": "float",
    "float": "single",
    "date": "day",
    "timestamp_ntz": "day",
    "timestamp": "instant",
}
# Written as patterns, because Spark logs a stack trace for a plain path that does not exist.
_TABLE_LOGS = {
    r"\_delta_log": "a Delta Lake",
    r"\.hoodie": "a Hudi",
    "metadata/*.metadata.json": "an Iceberg",
}
_STEPS = re.compile(r"^[\w+.-]+:(?://[^/]*)?|[^/]+")  # a URL's root, then each of its folders
_SKIPS_FILES = ("spark.sql.files.ignoreCorruptFiles", "spark.sql.files.ignoreMissingFiles")
_DROPS_ROWS = re.compile(r"ignore(Corrupt|Missing)Files=true|mode=DropMalformed", re.IGNORECASE)
_EMPTY = "''"
_RAW_STRINGS = "spark.sql.parser.escapedStringLiterals"


class Spark:
    def __init__(self, session: Any, views: ExitStack) -> None:
        self.session, self.views = session, views
        self.engine = Engine(SPARK, self._batches)

    @property
    def _read(self) -> Any:
        """Whatever the session's settings, a damaged file is an error and not fewer rows."""
        return self.session.read.options(ignoreCorruptFiles=False, ignoreMissingFiles=False)

    def open_frame(self, frame: Any, name: str = "the data frame", separator: str | None = None) -> Part:
        view, aliases = f"bias_audit_{uuid4().hex}", [f"f{index}" for index in range(len(frame.columns))]
        frame.toDF(*aliases).createTempView(view)
        # DROP VIEW, because Catalog.dropTempView would also uncache the caller's frame.
        self.views.callback(self.session.sql, f"DROP VIEW IF EXISTS {view}")
        columns = (
            _column(column, alias, type_)
            for alias, (column, type_) in zip(aliases, frame.dtypes, strict=True)
        )
        return Part(name, view, tuple(columns), separator or ",", has_header=separator is not None)

    def open_table(self, table: str) -> Part:
        with _errors():
            frame, name = self.session.table(table), f"the table {printable(table)}"
            described = self.session.sql(
                f"DESCRIBE TABLE EXTENDED IDENTIFIER({SPARK.literal(table)})"
            ).collect()
            if option := _DROPS_ROWS.search(" ".join(str(line[1]) for line in described)):
                raise AuditError(
                    f"The table {printable(table)} has the option {option[0]}, with which Spark leaves out "
                    "rows without a word. Remove the option, or give the table's files as data.path."
                )
            return self.open_own(frame, name)

    def open_own(self, frame: Any, name: str = "the data frame") -> Part:
        """A frame that was read under the session's settings, and not under those of `_read`."""
        with _errors():
            for setting in _SKIPS_FILES:
                if self.session.conf.get(setting, "false").lower() == "true" and frame.inputFiles():
                    raise AuditError(
                        f"{setting} is on, so Spark may leave out rows of {name} without a word. Set it to "
                        "false."
                    )
            return self.open_frame(frame, name)

    def field(self, part: Part, column: Column, keys: Sequence[str]) -> Column:
        sql = f"{column.record}{''.join(f'[{SPARK.literal(key)}]' for key in keys)}"
        with _errors():
            ((_, type_),) = self.session.sql(f"SELECT {sql} FROM {part.sql}").dtypes
        return _column("", sql, type_)

    def open_path(self, typed: str, folder: Path) -> Part:
        local = folder / Path(typed).expanduser()
        path = typed if re.match(r"\w[\w+.-]+:/", typed) else str(local.absolute())
        refuse_table(local)
        if local.exists():
            path = _escaped(path)
        with _errors():
            # Without the option, Spark 3 stops at folders whose partitions differ, before a log is seen.
            files = self.session.read.load(path, "binaryFile", recursiveFileLookup=True).inputFiles()
            self._refuse_table_files(files, typed)
            formats = {File(Path(file), file).format or "csv" for file in files}
            if formats == {"parquet"}:
                return self.open_frame(self._read.option("mergeSchema", True).parquet(path), typed)
            if formats == {"jsonl"}:
                return self.open_frame(self._read.json(path, primitivesAsString=True, mode="FAILFAST"), typed)
            if formats == {"csv"}:
                return self._csv(path, typed)
        raise AuditError(f"With Spark, {typed} must be Parquet, JSON Lines or CSV files, all of one kind.")

    def _refuse_table_files(self, files: list[str], typed: str) -> None:
        """Looks above every file for a table's log, by way of Spark, which alone can reach a URL."""
        levels: dict[int, set[tuple[str, ...]]] = {}
        for file in files:
            parts = tuple(_escaped(unquote(part)) for part in _STEPS.findall(file))
            for depth in range(1, len(parts)):
                levels.setdefault(depth, set()).add(parts[:depth])
        for folders in levels.values():
            # One pattern stands for a level's many partitions. It may match more, so a hit is checked.
            level = [names[0] if len(set(names)) == 1 else "*" for names in zip(*folders, strict=True)]
            for log, kind in _TABLE_LOGS.items():
                if self._exists(*level, log) and any(self._exists(*folder, log) for folder in folders):
                    raise AuditError(
                        f"{printable(typed)} names files of {kind} table, which still hold deleted and "
                        "replaced rows. Read the table with data.table, or export it."
                    )

    def _exists(self, *steps: str) -> bool:
        """False too where it cannot be seen, as above the one folder that a user may read."""
        try:
            self.session.read.format("binaryFile").load("/".join(steps)).inputFiles()
        except _spark_errors():
            return False
        return True

    def _csv(self, path: str, name: str) -> Part:
        lines = self._read.text(path)
        _refuse_unsound_text(lines, self.session.version)
        first = lines.first()
        separator = max(",;\t|", key=(first[0] if first else "").count)
        frame = self._read.csv(
            path,
            sep=separator,
            header=True,
            escape='"',
            multiLine=True,
            ignoreLeadingWhiteSpace=True,
            mode="FAILFAST",
            enforceSchema=False,
            unescapedQuoteHandling="RAISE_ERROR",
        )
        _refuse_swallowed_rows(frame, separator, name)
        return self.open_frame(frame, name, separator)

    def _batches(self, sql: str) -> Iterator[Batch]:
        with _errors():
            yield self.session.sql(sql).collect()


def _escaped(path: str) -> str:
    """Hadoop takes every path for a pattern."""
    return "".join("\\" + c if c in "\\[]{}*?" else c for c in path)


def _column(name: str, sql: str, type_: str) -> Column:
    if re.match(r"(array<)?(struct|map)<|array<array<", type_):
        return Column(name, SPARK.text(sql), "struct", record=sql)
    if type_.startswith("array<"):
        return Column(name, f"CAST({sql} AS ARRAY<STRING>)", "list")
    return Column(name, sql, _KINDS.get(type_, "other"))


def _refuse_unsound_text(lines: Any, version: str) -> None:
    """Without a word, Spark replaces bytes that are not UTF-8, and lets an open quote swallow all below."""
    # Spark 3 has no test for UTF-8, and in Spark 4 decoding other bytes is an error.
    as_read = "CAST(value AS BINARY)"
    valid = (
        f"ENCODE(DECODE({as_read}, 'UTF-8'), 'UTF-8') = {as_read}"
        if version.startswith("3.")
        else "IS_VALID_UTF8(value)"
    )
    facts = lines.selectExpr(
        "INPUT_FILE_NAME() AS file",
        f"CAST(NOT ({valid}) AS INT) AS undecoded",
        """LENGTH(value) - LENGTH(REPLACE(value, '"', '')) AS quotes""",
    )
    for file, undecoded, quotes in facts.groupBy("file").sum("undecoded", "quotes").collect():
        if undecoded:
            raise AuditError(f"{printable(file)} is not text in UTF-8, which Spark needs. Save it as that.")
        if quotes % 2:
            raise AuditError(
                f"{printable(file)} has a quote that is never closed. "
                'Close it, and write a quote within a value as "".'
            )


def _refuse_swallowed_rows(frame: Any, separator: str, name: str) -> None:
    """As `quotes` does for local files. It parses every column, and only then does Spark see a ragged row."""
    cells = [f"f{index}" for index in range(len(frame.columns))]
    edge = f"[{separator}\r\n]"
    row = f"CONCAT_WS({SPARK.literal(separator)}, {', '.join(f'IFNULL({cell}, {_EMPTY})' for cell in cells)})"
    is_as_wide = f"SIZE(SPLIT(line, {SPARK.literal(f'[{separator}]')})) = {len(cells)}"
    # A ditto mark is a whole cell, so a value that two of them enclose ends where a cell would start.
    is_ditto = f"EXISTS(ARRAY({', '.join(cells)}), cell -> {SPARK.matches('cell', f'{edge}$')})"
    rows = frame.toDF(*cells).selectExpr(f"SPLIT({row}, '[\\r\\n]+') AS lines", f"{is_ditto} AS is_ditto")
    sizes = rows.selectExpr(
        "SIZE(lines) AS n", f"SIZE(FILTER(lines, line -> {is_as_wide})) AS wide", "is_ditto"
    )
    suspect = "wide >= 0.9 * n AND (wide >= 5 OR wide >= 2 AND is_ditto)"
    ((most,),) = sizes.selectExpr(f"MAX(CASE WHEN {suspect} THEN n END)").collect()
    if most and len(cells) > 1:
        raise AuditError(
            f"In {printable(name)}, two quotes enclose {most:,} lines that look like rows, which would be "
            'read as one. Remove the lone quotes, or write each as """". If it is one value, save the data '
            "as Parquet or JSON Lines."
        )


def _spark_errors() -> tuple[type[Exception], ...]:
    from pyspark.errors import PySparkException

    try:
        from py4j.protocol import Py4JError
    except ImportError:  # Spark Connect's client has no JVM to talk to
        return (PySparkException,)
    return PySparkException, Py4JError


@contextmanager
def _errors() -> Iterator[None]:
    try:
        yield
    except _spark_errors() as error:
        # The first line with an error class names the file, and the last gives the cause.
        found = (
            re.findall(r"\[[A-Z_.]{5,}\].*|CSV header does not conform.*", str(error))
            or re.findall(r"(?m)^.*(?:Exception|Error): (.+)", str(error))  # Spark 3 has fewer classes
            or [str(error)]
        )
        cause = " ".join(printable(line.strip()[:300]) for line in dict.fromkeys([found[0], found[-1]]))
        raise AuditError(
            f"Spark cannot read the data: {cause} Check the path or table. CSV files need one header, "
            "the same in each, on their first line, and as many cells in every row."
        ) from None


@contextmanager
def connect(frame: Any = None) -> Iterator[Spark]:
    try:
        from pyspark.sql import SparkSession
    except ImportError:
        raise AuditError('Spark needs an extra. In the bias-audit folder: pip install ".[spark]"') from None
    try:
        session = frame.sparkSession if frame is not None else SparkSession.builder.getOrCreate()
    except Exception as error:  # PySpark has no one class for a JVM that does not start
        raise AuditError(
            f"Cannot start Spark: {printable(str(error)[:300])} "
            "It needs Java (17 or later for Spark 4), or a Spark Connect server in SPARK_REMOTE."
        ) from None
    if session.conf.get(_RAW_STRINGS, "false").lower() == "true":
        raise AuditError(f"{_RAW_STRINGS} changes what the audit's SQL means. Set it to false.")
    with ExitStack() as views:
        yield Spark(session, views)
