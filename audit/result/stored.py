"""A result as audit.json, and back. What a later release added is kept, and is no damage."""

import json
import re
from functools import reduce
from operator import getitem
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from audit.common.errors import AuditError
from audit.common.text import listing, printable
from audit.result.model import FORMAT_VERSION, Result

# What this release does not know waits under this key, each value with its path, to be stored again.
_UNKNOWN = "unknown_to_this_release"
Steps = list[str | int]


def to_json(result: Result) -> bytes:
    text = result.model_dump_json(indent=1)
    if unknown := unknown_parts(result):
        stored = json.loads(text)
        for (*steps, last), value in unknown:
            reduce(getitem, steps, stored)[last] = value
        text = json.dumps(stored, indent=1, ensure_ascii=False, allow_nan=False)
    return inert_json(text) + b"\n"


def inert_json(text: str) -> bytes:
    """The same JSON, but a name such as ##[error] is no command to a CI runner that sees it printed."""
    return re.sub(r"(##(?:vso)?)\[", r"\1\\u005b", text).encode()


def from_json(content: bytes, name: str) -> Result:
    try:
        stored = json.loads(content)
        version = stored["format_version"]
        if version > FORMAT_VERSION:
            raise AuditError(
                f"{name} has format_version {version}, and this release of bias-audit reads up to "
                f"{FORMAT_VERSION}. Upgrade it."
            )
        return _validate(stored)
    except ValidationError as invalid:
        first = invalid.errors()[0]
        fault = printable(f"{'.'.join(map(str, first['loc']))}: {first['msg']}")
    except (ValueError, KeyError, TypeError, RecursionError):
        fault = "it is not JSON with a format_version"
    raise AuditError(
        f"{name} is damaged, or is not an audit.json ({fault}). Run the audit again to make one."
    )


def _validate(stored: dict[str, Any]) -> Result:
    """A setting whose word this release does not know, such as a new kind of trend, takes its default."""
    try:
        return Result.model_validate(stored, extra="forbid")
    except ValidationError as invalid:
        errors = invalid.errors()
    unknown: list[tuple[Steps, Any]] = []
    for error in errors:
        is_word = error["type"] == "literal_error" and error["loc"][0] == "config"
        if is_word or error["type"] == "extra_forbidden":
            path, parent = _locate(stored, error["loc"])
            if isinstance(parent, dict) and parent[path[-1]] == error["input"]:
                unknown.append((path, parent.pop(path[-1])))
    result = Result.model_validate(stored | {_UNKNOWN: unknown}, extra="allow")
    to_json(result)  # raises where an unknown part could not be stored again
    return result


def _locate(stored: Any, steps: tuple[str | int, ...]) -> tuple[Steps, Any]:
    """An error's path and what holds its last step. Where a field has several types, pydantic adds a step
    for the one that it tried."""
    path, parent = [], None
    for step in steps:
        if step in (
            stored if isinstance(stored, dict) else range(len(stored)) if isinstance(stored, list) else ()
        ):
            path.append(step)
            parent, stored = stored, stored[step]
    return path, parent


def unknown_parts(result: Result) -> list[tuple[Steps, Any]]:
    """The path and the value of each key or setting from a later release."""
    parts: list[tuple[Steps, Any]] = (result.model_extra or {}).get(_UNKNOWN, [])
    return parts


def require_known_config(result: Result, purpose: str) -> None:
    """Showing a later release's result is safe. Acting on a config that is half understood is not."""
    config = result.config
    unknown = [
        ".".join(step for step in path[1:] if isinstance(step, str)) + f": {value}" * isinstance(value, str)
        for path, value in unknown_parts(result)
        if path[0] == "config"
    ]
    unknown += [f"metric: {rule.metric}" for rule in config.rules if not config.knows(rule.metric)]
    if unknown:
        release = printable(result.versions.get("bias-audit", "unknown")[:20])
        raise AuditError(
            f"The result is from release {release}, and its config has settings that this release of "
            f"bias-audit does not know: {listing(list(dict.fromkeys(unknown)))}. Upgrade it to {purpose}."
        )


def load(path: str | PathLike[str]) -> Result:
    """Opens a stored audit.json, or the one in a folder of reports."""
    file = Path(path) / "audit.json" if Path(path).is_dir() else Path(path)
    try:
        return from_json(file.read_bytes(), str(file))
    except OSError as error:
        raise AuditError(f"Cannot read the result {file}: {error.strerror}. Check the path.") from None
