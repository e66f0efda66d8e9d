"""Opens the data that a config names, on the engine that holds it."""

from collections.abc import Callable, Iterator, Mapping, Sequence, Sized
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import duckdb

from audit.common.errors import AuditError
from audit.common.signals import orderly_stop
from audit.common.text import fold
from audit.config import checks
from audit.config.loader import Settings
from audit.config.schema import Config
from audit.config.sections import Data
from audit.config.types import is_database
from audit.source.condition import Condition, read_condition
from audit.source.engines import frames, postgres, spark
from audit.source.engines.arrays import frame_of
from audit.source.engines.duck import Duck, UntidyCsv
from audit.source.fields import with_fields
from audit.source.files.fingerprints import Files, side_thread
from audit.source.files.formats import open_files, stacked
from audit.source.files.paths import find_files
from audit.source.files.totals import refuse_stored_totals
from audit.source.join import joined
from audit.source.margins import check_margins
from audit.source.table import Engine, Need, Part, Relation, relation, without_copies

T = TypeVar("T")
# Up to these, the same result to the last digit is worth more than the speed of many threads.
_MODEST_ROWS, _MODEST_BYTES = 3_000_000, 100_000_000


@dataclass(frozen=True)
class Source:
    name: str
    engine: Engine
    relation: Relation
    condition: Condition | None
    files: Files
    notes: list[tuple[str, str]]  # a code and a sentence for each thing that the reader passed over


def read(settings: Settings, frame: Any, reader: Callable[[Source], T]) -> T:
    """Calls `reader` on the open source, and again on tidy copies if the strict CSV read fails."""
    if isinstance(frame, Mapping):
        frame = frame_of(frame)
    elif isinstance(frame, duckdb.DuckDBPyRelation):  # which only its own connection can query
        frame = frame.df()
    try:
        with _open(settings, frame, copy_csv=False) as source:
            return reader(source)
    except UntidyCsv:
        with _open(settings, frame, copy_csv=True) as source:
            return reader(source)


@contextmanager
def local_engine() -> Iterator[Duck]:
    with orderly_stop(), TemporaryDirectory(prefix="bias-audit-") as scratch:
        duck = Duck.connect(Path(scratch))
        with duck.connection:
            yield duck


@contextmanager
def _open(settings: Settings, frame: Any, copy_csv: bool) -> Iterator[Source]:
    if "pyspark" in frames.library(frame) and hasattr(type(frame), "to_spark"):  # pandas on Spark
        frame = frame.to_spark()
    data, join = settings.config.data, settings.config.data.join
    condition = read_condition(data.where, settings.place("data", "where"))
    needs = _needs(settings, condition)
    wanted = [need.name for need in needs] + ([join.key] if join else [])
    if frame is None and not (data.path or data.table):
        raise AuditError(
            f"{settings.place('data')}: the config names no data. Add `data: file.csv`, or pass --data."
        )

    with ExitStack() as stack:
        files = stack.enter_context(side_thread())
        notes: list[tuple[str, str]] = []
        sizes: list[int] = []
        server: Any
        if "pyspark" in frames.library(frame) or (frame is None and data.engine):
            server = stack.enter_context(spark.connect(frame))
        elif frame is None and data.url_env:
            server = stack.enter_context(postgres.connect(data.url_env))
        else:
            server = stack.enter_context(local_engine())

        def single(part: Part) -> Part:
            merged = without_copies(server.engine, part, wanted)
            notes.extend(merged.notes[len(part.notes) :])
            return with_fields(server, merged, wanted)

        def parts(options: Data, role: str) -> list[Part]:
            if not isinstance(server, Duck):
                if options.path:
                    return [single(server.open_path(options.path, settings.folder))]
                return [single(server.open_table(options.table))]
            if not options.path:
                raise AuditError(
                    f"{settings.place('data', 'join')}: data.join needs a path, as the data is local."
                )
            found, skipped = find_files(options.path, settings.folder)
            files.skipped += skipped
            for file in found:
                files.add(file, role)
                sizes.append(file.path.stat().st_size)
            opened = open_files(server, found, options, wanted, copy_csv)
            for file, part in zip(found, opened, strict=True):
                files.watch(file, role, part)
            notes.extend(_first_few([note for part in opened for note in part.notes]))
            if len(opened) == 1 and not opened[0].has_header:
                refuse_stored_totals(server.engine, opened[0], wanted, options)
            return list(map(single, stacked(opened, wanted)))

        if frame is None:
            main = parts(data, "data")
        elif isinstance(server, Duck):
            # In a table of counts, any column may hold lines of totals.
            others = (
                list(map(str, getattr(frame, "columns", ())))
                if data.count and "pandas" in frames.library(frame)
                else []
            )
            main = [single(frames.open_frame(server, frame, [*wanted, *others]))]
            refuse_stored_totals(server.engine, main[0], wanted, data)
        else:
            main = [single(server.open_own(frame))]
        if isinstance(server, Duck) and _sums_fractions(settings.config) and _is_modest(frame, sizes):
            server.keep_order()
        if data.count:
            selected = settings.config.prediction.count if settings.config.prediction else None
            notes += check_margins(server.engine, main, data, selected, condition)
        if join:
            # A second table of the data's own database file needs no path.
            path = join.path or (data.path if isinstance(server, Duck) and is_database(data.path) else None)
            options = Data(
                path=path, table=join.table, sheet=join.sheet, encoding=join.encoding or data.encoding
            )
            key = Need(join.key, settings.place("data", "join", "key"))
            rows = joined(server.engine, main, parts(options, "join"), needs, key)
        else:
            rows = relation(server.engine.dialect, main, needs)
        name = main[0].name if frame is not None or not data.path else Path(data.path or "").name
        yield Source(name, server.engine, rows, condition, files, notes)


def _sums_fractions(config: Config) -> bool:
    """Whether the query adds up floats, whose last digits depend on the order of the rows."""
    amounts = config.score or config.outcomes or config.task == "regression"
    uncertain = any(options.probabilities for options in config.attributes.values())
    return bool(amounts or uncertain or config.data.weight or config.data.cluster)


def _is_modest(frame: Any, sizes: list[int]) -> bool:
    rows = len(frame) if isinstance(frame, Sized) else 0
    return rows <= _MODEST_ROWS and sum(sizes) <= _MODEST_BYTES


def _first_few(notes: list[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """A folder of a thousand files may have a thousand titles."""
    for code in dict(notes):
        alike = [note for note in notes if note[0] == code]
        if len(alike) > 4:
            alike[2:] = [(code, f"{alike[2][1]} {len(alike) - 3:,} more notes of this kind are left out.")]
        yield from alike


def _needs(settings: Settings, condition: Condition | None) -> Sequence[Need]:
    needs = [Need(column, settings.place(*path)) for column, _role, path in checks.columns(settings.config)]
    if condition is not None:
        needs += [Need(column, settings.place("data", "where")) for column in condition.columns]
    first: dict[str, Need] = {}
    for need in needs:
        first.setdefault(fold(need.name), need)
    return list(first.values())
