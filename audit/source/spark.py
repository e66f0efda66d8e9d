"""Spark, in the user's own session and with its settings. Only grouped results are collected."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4

from audit.errors import AuditError
from audit.source.dialect import SPARK
from audit.source.paths import File, refuse_table
from audit.source.table import Batch, Column, Engine, Kind, Part
from audit.text import printable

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
            Column(column, alias, _KINDS.get(type_, "other"))
            for alias, (column, type_) in zip(aliases, frame.dtypes, strict=True)
        )
        return Part(name, view, tuple(columns), separator or ",", has_header=separator is not None)

    def open_table(self, table: str) -> Part:
        with _errors():
            return self.open_frame(self.session.table(table), f"the table {printable(table)}")

    def open_path(self, typed: str, folder: Path) -> Part:
        local = folder / Path(typed).expanduser()
        path = typed if "://" in typed else str(local.absolute())
        refuse_table(local)
        if local.exists():  # Hadoop takes every path for a pattern
            path = "".join("\\" + c if c in "\\[]{}*?" else c for c in path)
        with _errors():
            files = self.session.read.format("binaryFile").load(path).inputFiles()
            formats = {File(Path(file), file).format or "csv" for file in files}
            if formats == {"parquet"}:
                return self.open_frame(self._read.option("mergeSchema", True).parquet(path), typed)
            if formats == {"jsonl"}:
                return self.open_frame(self._read.json(path, primitivesAsString=True, mode="FAILFAST"), typed)
            if formats == {"csv"}:
                return self._csv(path, typed)
        raise AuditError(f"With Spark, {typed} must be Parquet, JSON Lines or CSV files, all of one kind.")

    def _csv(self, path: str, name: str) -> Part:
        lines = self._read.text(path)
        _refuse_unsound_text(lines)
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
        # Spark notices a ragged row only when it parses every column.
        frame.write.format("noop").mode("overwrite").save()
        return self.open_frame(frame, name, separator)

    def _batches(self, sql: str) -> Iterator[Batch]:
        with _errors():
            yield self.session.sql(sql).collect()


def _refuse_unsound_text(lines: Any) -> None:
    """Without a word, Spark replaces bytes that are not UTF-8, and lets an open quote swallow all below."""
    facts = lines.selectExpr(
        "INPUT_FILE_NAME() AS file",
        "CAST(NOT IS_VALID_UTF8(value) AS INT) AS undecoded",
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


@contextmanager
def _errors() -> Iterator[None]:
    from py4j.protocol import Py4JError
    from pyspark.errors import PySparkException

    try:
        yield
    except (PySparkException, Py4JError) as error:
        # The first line with an error class names the file, and the last gives the cause.
        found = re.findall(r"\[[A-Z_.]{5,}\].*|CSV header does not conform.*", str(error)) or [str(error)]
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
            f"Cannot start Spark: {printable(str(error)[:300])} It needs Java 17 or later."
        ) from None
    if session.conf.get(_RAW_STRINGS, "false").lower() == "true":
        raise AuditError(f"{_RAW_STRINGS} changes what the audit's SQL means. Set it to false.")
    with ExitStack() as views:
        yield Spark(session, views)
