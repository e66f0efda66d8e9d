"""Opens the data that a config names, on the engine that holds it."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event
from typing import Any, TypeVar

from sqlglot import exp

from audit.config import checks
from audit.config.loader import Settings
from audit.config.schema import Data
from audit.errors import AuditError
from audit.source import frames, postgres, spark, where
from audit.source.duck import Duck, UntidyCsv
from audit.source.files import open_file
from audit.source.join import joined
from audit.source.paths import File, find_files
from audit.source.table import Engine, Need, Part, Relation, relation
from audit.text import fold

T = TypeVar("T")


@dataclass(frozen=True)
class Source:
    name: str
    engine: Engine
    relation: Relation
    condition: exp.Expr | None
    files: "Files"


@dataclass
class Files:
    """The files that were opened. They are hashed on the side, while the queries run."""

    pool: ThreadPoolExecutor
    stop: Event
    skipped: list[str] = field(default_factory=list)
    _opened: list[tuple[File, str, tuple[int, int], Future[str]]] = field(default_factory=list)

    def add(self, file: File, role: str) -> None:
        self._opened.append((file, role, file.stamp(), self.pool.submit(file.sha256, self.stop)))

    def fingerprints(self) -> list[dict[str, str]]:
        prints = []
        for file, role, stamp, digest in self._opened:
            prints.append({"name": file.name, "role": role, "sha256": digest.result()})
            if file.stamp() != stamp:
                raise AuditError(
                    f"{file.name} changed while it was being read. Run again once it is complete."
                )
        return prints


def read(settings: Settings, frame: Any, reader: Callable[[Source], T]) -> T:
    """Calls `reader` on the open source, and again on tidy copies if the strict CSV read fails."""
    try:
        with _open(settings, frame, copy_csv=False) as source:
            return reader(source)
    except UntidyCsv:
        with _open(settings, frame, copy_csv=True) as source:
            return reader(source)


@contextmanager
def local_engine() -> Iterator[Duck]:
    with TemporaryDirectory(prefix="bias-audit-") as scratch:
        duck = Duck.connect(Path(scratch))
        with duck.connection:
            yield duck


@contextmanager
def _open(settings: Settings, frame: Any, copy_csv: bool) -> Iterator[Source]:
    if "pyspark" in frames.library(frame) and hasattr(type(frame), "to_spark"):  # pandas on Spark
        frame = frame.to_spark()
    data, join = settings.config.data, settings.config.data.join
    condition = where.parse(data.where, settings.place("data", "where")) if data.where else None
    needs = _needs(settings, condition)
    wanted = [need.name for need in needs] + ([join.key] if join else [])
    if frame is None and not (data.path or data.table):
        raise AuditError(
            f"{settings.place('data')}: the config names no data. Add `data: file.csv`, or pass --data."
        )

    with ExitStack() as stack:
        files = Files(stack.enter_context(ThreadPoolExecutor(1)), Event())
        stack.callback(files.stop.set)
        server: Any
        if "pyspark" in frames.library(frame) or (frame is None and data.engine):
            server = stack.enter_context(spark.connect(frame))
        elif frame is None and data.url_env:
            server = stack.enter_context(postgres.connect(data.url_env))
        else:
            server = stack.enter_context(local_engine())

        def parts(options: Data, role: str) -> list[Part]:
            if not isinstance(server, Duck):
                return [
                    server.open_path(options.path, settings.folder)
                    if options.path
                    else server.open_table(options.table)
                ]
            if not options.path:
                raise AuditError(
                    f"{settings.place('data', 'join')}: data.join needs a path, as the data is local."
                )
            found, skipped = find_files(options.path, settings.folder)
            files.skipped += skipped
            for file in found:
                files.add(file, role)
            return [open_file(server, file, options, wanted, copy_csv) for file in found]

        if frame is None:
            main = parts(data, "data")
        else:
            main = [
                frames.open_frame(server, frame, wanted)
                if isinstance(server, Duck)
                else server.open_frame(frame)
            ]
        if join:
            options = Data(
                path=join.path, table=join.table, sheet=join.sheet, encoding=join.encoding or data.encoding
            )
            key = Need(join.key, settings.place("data", "join", "key"))
            rows = joined(server.engine, main, parts(options, "join"), needs, key)
        else:
            rows = relation(server.engine.dialect, main, needs)
        name = main[0].name if frame is not None or data.table else Path(data.path or "").name
        yield Source(name, server.engine, rows, condition, files)


def _needs(settings: Settings, condition: exp.Expr | None) -> Sequence[Need]:
    needs = [Need(column, settings.place(*path)) for column, _role, path in checks.columns(settings.config)]
    if condition is not None:
        needs += [Need(column, settings.place("data", "where")) for column in where.columns(condition)]
    first: dict[str, Need] = {}
    for need in needs:
        first.setdefault(fold(need.name), need)
    return list(first.values())
