"""A result as audit.json, and back."""

import json
import re
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from audit.common.errors import AuditError
from audit.common.text import printable
from audit.result.model import FORMAT_VERSION, Result
from audit.result.upgrade import upgraded

Release = tuple[int, ...]


def to_json(result: Result) -> bytes:
    return inert_json(result.model_dump_json(indent=1)) + b"\n"


def inert_json(text: str) -> bytes:
    """The same JSON, but a name such as ##[error] is no command to a CI runner that sees it printed."""
    return re.sub(r"(##(?:vso)?)\[", r"\1\\u005b", text).encode()


def load(path: str | PathLike[str]) -> Result:
    """Opens a stored audit.json, or the one in a folder of reports."""
    file = Path(path) / "audit.json" if Path(path).is_dir() else Path(path)
    try:
        return from_json(file.read_bytes(), str(file))
    except OSError as error:
        raise AuditError(f"Cannot read the result {file}: {error.strerror}. Check the path.") from None


def from_json(content: bytes, name: str) -> Result:
    """The whole result, or an error: one that is half understood could mislead."""
    try:
        stored = json.loads(content)
        if (number := stored["format_version"]) > FORMAT_VERSION:
            raise AuditError(
                f"{name} has format_version {number}, and this release of bias-audit reads up to "
                f"{FORMAT_VERSION}. Upgrade it."
            )
        return upgraded(stored)
    except ValidationError as invalid:
        first = invalid.errors()[0]
        fault = printable(f"{'.'.join(map(str, first['loc']))}: {first['msg']}")
        if release_of(stored.get("versions")) > this_release():
            raise AuditError(
                f"{name} is from a later release of bias-audit, and this one cannot read it whole ({fault}). "
                "Upgrade it."
            ) from None
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        fault = "it is not JSON with the parts of a result"
    raise AuditError(
        f"{name} is damaged, or is not an audit.json ({fault}). Run the audit again to make one."
    )


def release_of(versions: Any) -> Release:
    """The release that made a result, given its `versions`. Empty where they name none."""
    name = versions.get("bias-audit") if isinstance(versions, dict) else None
    found = re.match(r"(\d{1,9})\.(\d{1,9})\.(\d{1,9})", str(name))
    return tuple(map(int, found.groups())) if found else ()


def this_release() -> Release:
    return release_of({"bias-audit": version("bias-audit")})
