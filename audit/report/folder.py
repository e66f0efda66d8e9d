"""A folder of reports. Those of another run must not stay beside those of this one."""

import hashlib
import logging
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from audit.common.errors import AuditError
from audit.common.storage import write_files
from audit.report.formats import FILES, render
from audit.result import Result, load, to_json


def write_reports(
    folder: Path, result: Result, files: Mapping[str, bytes], is_new: bool = False
) -> list[Path]:
    """Writes a result's files, and removes those that are left of another."""
    return write_files(folder, files, lambda: stale_reports(folder, result, files, is_new))


def stale_reports(folder: Path, result: Result, written: Mapping[str, bytes], is_new: bool) -> list[str]:
    """The names of the product's own files that are of another result, less those that the run read.
    Unless the result `is_new`, the folder may hold its other formats already."""
    signs = {name: file.sign for name, file in FILES.items()}
    left = [name for name in own_files(folder, signs, written) if not _was_read(folder / name, result)]
    if is_new or not left:
        return left
    if (folder / "audit.json").is_file():
        with suppress(AuditError):
            return [] if to_json(load(folder)) == to_json(result) else left
    formats = {FILES[name].format for name in left} - (set() if result.config.statute else {"statutory"})
    again = render(result, list(formats))
    return [name for name in left if again.get(name) != (folder / name).read_bytes()]


def own_files(folder: Path, signs: Mapping[str, bytes], written: Iterable[str]) -> list[str]:
    """Those of these names, not about to be written, whose content shows that bias-audit made them."""
    return [name for name in signs if name not in written and _is_own(folder / name, signs[name])]


def _is_own(path: Path, sign: bytes) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    with suppress(Exception), path.open("rb") as file:  # a damaged PDF can fail anywhere in pypdf
        if path.suffix != ".pdf":
            return sign in file.read(1_000)
        import pypdf

        logging.getLogger("pypdf").setLevel(logging.CRITICAL)
        about = pypdf.PdfReader(file).metadata
        return bool(about and about.creator == sign.decode())
    return False


def _was_read(path: Path, result: Result) -> bool:
    """As the run's data or its baseline."""
    if path.name == "audit.json" and (earlier := result.compared_with) and earlier.kind == "baseline":
        with suppress(AuditError):
            if load(path).created == earlier.created:
                return True
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() in {one.sha256 for one in result.data.files}
