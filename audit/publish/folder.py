"""Keeps a public edition apart from the full one, which it must neither replace nor be published beside."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from audit.common.errors import AuditError
from audit.common.storage import disk_errors, write_files
from audit.report.formats import FILES, render
from audit.result import Result, load
from audit.result.attached import attached_result

_CURE = "Give --out an empty folder for the public edition."


def require_other_folder(result: Path, out: Path | None) -> None:
    """`result` is the path of the full audit.json, or of its folder."""
    if out is None:
        raise AuditError(f"--suppress-below never writes beside the full result. {_CURE}")
    file = result / "audit.json" if result.is_dir() else result
    with disk_errors(out):
        folders = (file.parent, Path(os.path.realpath(file)).parent)
        real = Path(os.path.realpath(out))  # also where the path leads through a folder that is not made yet
        if real.exists() and any(folder.exists() and real.samefile(folder) for folder in folders):
            raise AuditError(f"{out} is the folder of the full result. {_CURE}")


def write_public(folder: Path, edition: Result, formats: Sequence[str]) -> list[Path]:
    """The reports that are there already are written again too: two editions can give each other away."""
    with disk_errors(folder):
        real = Path(os.path.realpath(folder))
        present = [name for name in FILES if os.path.lexists(real / name)]
        if link := next((name for name in present if (real / name).is_symlink()), None):
            raise AuditError(f"{folder / link} is a link, which may lead to a full report. {_CURE}")
        public = {name: _is_public(real / name) for name in present}
        if full := next((name for name in present if public[name] is False), None):
            raise AuditError(f"{folder / full} is not a public edition. {_CURE}")
        files = render(edition, [*formats, *(FILES[name].format for name in present)])
        for name in present:
            if name not in files or not (any(public.values()) or (real / name).read_bytes() == files[name]):
                raise AuditError(f"{folder / name} is there already, and may be of a full report. {_CURE}")
    return write_files(folder, files)


def _is_public(path: Path) -> bool | None:
    """None where the file does not say."""
    if path.name == "report.pdf":
        with suppress(AuditError):
            return attached_result(path).suppression is not None
    elif path.name == "audit.json":
        with suppress(AuditError):
            return load(path).suppression is not None
        return False
    return None
