"""Which files a path stands for, and their fingerprints."""

import glob
import gzip
import hashlib
import io
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Event
from typing import NamedTuple, TextIO
from urllib.parse import unquote

from audit.common.errors import AuditError
from audit.common.text import nearest, quoted
from audit.config.types import DATABASE_ENDINGS

_FORMATS = {
    "csv": (".csv", ".tsv", ".tab", ".psv", ".txt"),
    "parquet": (".parquet", ".pq", ".parq", ".parquet.gzip", ".parquet.snappy"),
    "jsonl": (".jsonl", ".ndjson", ".json"),
    "workbook": (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
    "arrow": (".arrow", ".arrows", ".feather", ".ipc"),
    "stata": (".dta",),
    "spss": (".sav", ".zsav"),
    "sas": (".sas7bdat", ".xpt"),
    "database": DATABASE_ENDINGS,
}
# The others often lie beside a copy of themselves in one of these, so they are read only when named.
_READ_IN_A_FOLDER = ("csv", "parquet", "jsonl", "workbook")
_SIGNATURES = {
    b"\x1f\x8b": "a gzip file. End its name in .gz",
    b"PAR1": "a Parquet file. End its name in .parquet",
    b"PK\x03\x04": "a zip archive or a workbook. Unpack it, or end its name in .xlsx or .ods",
    b"\xd0\xcf\x11\xe0": "a workbook. End its name in .xls",
    b"\x28\xb5\x2f\xfd": "packed with Zstandard. Unpack it, or use gzip",
    b"\xfd7zXZ": "packed with xz. Unpack it, or use gzip",
    b"BZh9": "packed with bzip2. Unpack it, or use gzip",
}
_EXPORT = "Export it as CSV or Parquet, or pass audit.run the frame that pandas.{} gives"
_OTHER_FORMATS = {
    rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01": "a Stata file. End its name in .dta",
    rb"\$FL[23]": "an SPSS file. End its name in .sav",
    rb"\0{12}\xc2\xea\x81\x60": "a SAS file. End its name in .sas7bdat",
    rb"HEADER RECORD\*{7}LIB": "a SAS transport file. End its name in .xpt",
    rb"ARROW1|FEA1|\xff{4}": "an Arrow or Feather file. End its name in .arrow",
    rb"SQLite format 3": "an SQLite database. End its name in .sqlite",
    rb"(?s).{8}DUCK": "a DuckDB database. End its name in .duckdb",
    rb"ORC": f"an ORC file. {_EXPORT.format('read_orc')}",
    rb"\x89HDF": f"an HDF5 file. {_EXPORT.format('read_hdf')}",
    rb"RD[XA][23]\n|X\n\0\0\0": "an R data file. Export it as CSV or Parquet",
    rb"\x80[\x02-\x05]": "a Python pickle. Export it as CSV or Parquet",
}
_TABLE_LOGS = {"_delta_log": "a Delta Lake", ".hoodie": "a Hudi", "metadata/*.metadata.json": "an Iceberg"}
_BLOCK = 1 << 20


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

    @property
    def partitions(self) -> dict[str, str]:
        """Spark and pandas keep a partition's column in the names of folders: sex=F/part-0.parquet."""
        pairs = (folder.split("=", 1) for folder in Path(self.name).parts[:-1] if "=" in folder)
        return {unquote(k): "" if v == "__HIVE_DEFAULT_PARTITION__" else unquote(v) for k, v in pairs}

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

    def refuse_binary(self) -> None:
        """Names a format that no encoding makes text, though some would decode it."""
        with self.errors(), (gzip.open if self.gzipped else open)(self.path, "rb") as stream:
            start = stream.read(1024)
        # A header may start with the same letters, but holds no control characters.
        if re.search(rb"[\0-\x08]|HEADER RECORD\*", start) or not start[:1].isascii():
            known = {re.escape(signature): what for signature, what in _SIGNATURES.items()} | _OTHER_FORMATS
            for pattern, what in known.items():
                if re.match(pattern, start):
                    raise AuditError(f"{self.name} is not text: it is {what}.")

    def wrong_encoding(self, encoding: str) -> AuditError:
        self.refuse_binary()
        return AuditError(
            f"{self.name} is not text in {encoding}. Name its encoding in data.encoding "
            "(Excel on Windows saves cp1252 or utf-16), or save it as UTF-8."
        )

    def last_lines(self, encoding: str, size: int = 0) -> list[str]:
        """The lines in about the last `size` characters, and some thousands at the least."""
        size = max(size, 8000)
        if self.gzipped or not is_utf8(encoding):
            with self.text(encoding) as stream:
                end = ""
                while block := stream.read(_BLOCK):
                    end = (end + block[-size:])[-size:]
        else:
            with self.errors(), self.path.open("rb") as binary:
                binary.seek(max(0, self.stamp()[0] - size))
                end = binary.read().decode(errors="replace")
        lines = io.StringIO(end, newline="").readlines()
        return lines[1:] or lines  # the first may have lost its start

    def blocks(self, stop: Event, unpacked: bool = False) -> Iterator[bytes]:
        with self.errors(), (gzip.open if unpacked and self.gzipped else open)(self.path, "rb") as stream:
            while not stop.is_set() and (block := stream.read(_BLOCK)):
                yield block

    def sha256(self, stop: Event) -> str:
        digest = hashlib.sha256()
        for block in self.blocks(stop):
            digest.update(block)
        if self.gzipped and self.format == "jsonl":
            # DuckDB does not check the trailer that shows a gzip file to be whole. A CSV file's is read
            # with its last lines.
            for _ in self.blocks(stop, unpacked=True):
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
        files, skipped = _data_files([File(p, p.relative_to(path).as_posix()) for p in _below(path)])
        if not files:
            raise AuditError(
                f"The folder {path} holds no CSV, Parquet, JSON Lines or workbook file. Check the path, or "
                "name files of another format by a pattern such as *.arrow."
            )
        return _each_once(files), skipped
    if path.exists():
        raise AuditError(
            f"{path} is not a plain file, and the data is read more than once. Save it to a file."
        )
    files, skipped = _matches(Path(typed).expanduser(), folder)
    if files:
        return _each_once(files), skipped
    if re.match(r"\w\w+://", typed):
        raise AuditError(
            "The data's path is a URL. Download the file first, or use data.url_env or `engine: spark`."
        )
    close = nearest(path.name, (p.name for p in path.parent.glob("*")))
    raise AuditError(
        f"There is no data file {path}. "
        + (f"Did you mean {quoted(close)}? " if close else "")
        + "A path in a config is relative to that config, and one on the command line to the working "
        "directory."
    )


def _matches(pattern: Path, folder: Path) -> tuple[list[File], list[str]]:
    """A pattern stands for the files that it matches, and for the data files in the folders that it does."""
    files: list[File] = []
    skipped: list[str] = []
    plain: set[Path] = set()
    for name in sorted(glob.glob(str(pattern), root_dir=folder, recursive=True)):  # noqa: PTH207
        path = folder / name
        if any(_is_marker(part) for part in Path(name).parts if part not in pattern.parts):
            continue
        for parent in set(path.parents[: len(pattern.parts)]) - plain:
            refuse_table(parent)
            plain.add(parent)
        if path.is_dir():
            inside, others = _data_files(
                [File(p, (name / p.relative_to(path)).as_posix()) for p in _below(path)]
            )
            files, skipped = files + inside, skipped + others
        else:
            files.append(File(path, name))
    return files, sorted(set(skipped) - {file.name for file in files})


def _below(folder: Path) -> list[Path]:
    """Not `rglob`, which passes over linked and unreadable folders without a word."""

    def refuse(error: OSError) -> None:
        raise AuditError(f"Cannot list the folder {error.filename}: {error.strerror}. Check its rights.")

    paths, seen = [], set()
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        here = Path(parent)
        refuse_table(here)
        seen.add(here.resolve())
        folders[:] = sorted(f for f in folders if not _is_marker(f) and (here / f).resolve() not in seen)
        paths += [here / name for name in names if not _is_marker(name)]
    return sorted(paths)


def _data_files(files: list[File]) -> tuple[list[File], list[str]]:
    data = {file for file in files if file.format in _READ_IN_A_FOLDER and not file.path.name.startswith("_")}
    return [file for file in files if file in data], [file.name for file in files if file not in data]


def _each_once(files: list[File]) -> list[File]:
    """A link such as latest.csv is the same rows as its target."""
    first: dict[Path, File] = {}
    for file in files:
        first.setdefault(file.path.resolve(), file)
    return list(first.values())


def refuse_table(folder: Path) -> None:
    for log, kind in _TABLE_LOGS.items():
        if any(folder.glob(log)) if "*" in log else (folder / log).is_dir():
            raise AuditError(
                f"{folder} is {kind} table, whose files still hold deleted and replaced rows. "
                "Read it with `engine: spark` and data.table, or export it."
            )


def _is_marker(name: str) -> bool:
    """Markers, lock files and half-written parts, as Spark, Excel and macOS leave them."""
    is_data = File(Path(name), name).format or "=" in name
    return name.startswith((".", "~$")) or (name.startswith("_") and not is_data)
