"""Which files a path stands for, and their fingerprints."""

import glob
import gzip
import hashlib
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Event
from typing import NamedTuple, TextIO

from audit.errors import AuditError
from audit.text import nearest, quoted

_FORMATS = {
    "csv": (".csv", ".tsv", ".tab", ".psv", ".txt"),
    "parquet": (".parquet", ".pq"),
    "jsonl": (".jsonl", ".ndjson", ".json"),
    "workbook": (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
}
_BLOCK = 1 << 22


class File(NamedTuple):
    path: Path
    name: str  # relative to the folder or pattern that was given

    @property
    def gzipped(self) -> bool:
        return self.path.suffix.lower() == ".gz"

    @property
    def format(self) -> str | None:
        name = self.path.name.lower().removesuffix(".gz")
        return next((format_ for format_, endings in _FORMATS.items() if name.endswith(endings)), None)

    @contextmanager
    def text(self, encoding: str) -> Iterator[TextIO]:
        opener = gzip.open if self.gzipped else open
        codec = "utf-8-sig" if is_utf8(encoding) else encoding
        with self.errors(encoding), opener(self.path, "rt", encoding=codec, newline="") as stream:
            yield stream

    @contextmanager
    def errors(self, encoding: str = "utf-8") -> Iterator[None]:
        try:
            yield
        except UnicodeError:
            raise self.wrong_encoding(encoding) from None
        except (EOFError, gzip.BadGzipFile, zlib.error):
            raise AuditError(f"{self.name} is cut off, or is not a gzip file. Fetch it again.") from None
        except OSError as error:
            raise AuditError(
                f"Cannot read or copy {self.name}: {error.strerror}. Check rights and disk space."
            ) from None

    def wrong_encoding(self, encoding: str) -> AuditError:
        return AuditError(
            f"{self.name} is not text in {encoding}. Name its encoding in data.encoding "
            "(Excel on Windows saves cp1252 or utf-16), or save it as UTF-8."
        )

    def sha256(self, stop: Event) -> str:
        digest = hashlib.sha256()
        with self.errors():
            with self.path.open("rb") as stream:
                while not stop.is_set() and (block := stream.read(_BLOCK)):
                    digest.update(block)
            if self.gzipped:
                # DuckDB does not check the trailer that shows a gzip file to be whole.
                with gzip.open(self.path) as unpacked:
                    while not stop.is_set() and unpacked.read(_BLOCK):
                        pass
        return digest.hexdigest()

    def stamp(self) -> tuple[int, int]:
        with self.errors():
            status = self.path.stat()
        return status.st_size, status.st_mtime_ns


def is_utf8(encoding: str) -> bool:
    return encoding.lower().replace("-", "").replace("_", "") in ("utf8", "utf8sig")


def find_files(typed: str, folder: Path) -> tuple[list[File], list[str]]:
    """The files to read, and the names of those in a folder that are no data files."""
    path = folder / Path(typed).expanduser()
    if path.is_file():
        return [File(path, path.name)], []
    if path.is_dir():
        inside = [File(p, p.relative_to(path).as_posix()) for p in sorted(path.rglob("*")) if not p.is_dir()]
        visible = [file for file in inside if not _hidden(file.name)]
        if not any(file.format for file in visible):
            raise AuditError(
                f"The folder {path} holds no CSV, Parquet, JSON Lines or workbook file. Check the path."
            )
        return [file for file in visible if file.format], [file.name for file in visible if not file.format]
    if path.exists():
        raise AuditError(
            f"{path} is not a plain file, and the data is read more than once. Save it to a file."
        )
    names = sorted(glob.glob(str(Path(typed).expanduser()), root_dir=folder, recursive=True))  # noqa: PTH207
    files = [File(folder / name, name) for name in names if (folder / name).is_file()]
    if files := [file for file in files if not file.path.name.startswith(("~$", "_SUCCESS"))]:
        return files, []
    close = nearest(path.name, (p.name for p in path.parent.glob("*")))
    raise AuditError(
        f"There is no data file {path}. "
        + (f"Did you mean {quoted(close)}? " if close else "")
        + (
            "A path in a config is relative to that config, and one on the command line to the working "
            "directory."
        )
    )


def _hidden(name: str) -> bool:
    """Markers, lock files and half-written parts, as Spark and Excel leave them."""
    return any(part.startswith((".", "_", "~$")) and "=" not in part for part in name.split("/"))
