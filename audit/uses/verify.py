"""Recomputes the audit that is attached to a report. The attachment is not trusted."""

import json
import logging
import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from audit import pipeline, wording
from audit.config.loader import Settings, load_config
from audit.errors import AuditError
from audit.result import Result, from_json
from audit.tally.counting import Progress
from audit.tally.dates import Window
from audit.text import printable

_LOCATION = ("path", "url_env", "table", "engine")
# Not figures: where the data lay, what the run was made with, and what needs the earlier run whole.
_NOT_COMPARED = {"config", "config_sha256", "overrides", "assets", "versions", "changes", "format_version"}
_HISTORY_NOTE = "history_damaged"


def attached_result(pdf: Path) -> Result:
    import pypdf

    logging.getLogger("pypdf").setLevel(logging.ERROR)
    try:
        found = pypdf.PdfReader(pdf).attachments.get("audit.json", [])
    except OSError as error:
        raise AuditError(f"Cannot read {pdf}: {error.strerror}. Check the path.") from None
    except Exception:  # a damaged PDF can fail anywhere in pypdf
        raise AuditError(f"{pdf} is not a PDF that can be read. Get the report again.") from None
    if len(found) != 1:
        raise AuditError(
            f"{pdf} has {'more than one' if found else 'no'} audit.json attached. "
            "Verify the PDF as bias-audit wrote it, with report.attach_result on."
        )
    return from_json(found[0], f"The audit.json in {pdf}")


def verify(stored: Result, data: Path | None, config: Path | None, progress: Progress) -> list[str]:
    """What differs between the stored result and one computed now, on the stored date, window and
    baseline."""
    befores = [change.before for change in stored.changes or () if change.before]
    notes = [note for note in stored.notes if note.code == _HISTORY_NOTE]
    window = Window(stored.data.since, stored.data.until)
    occasion = pipeline.Occasion(stored.created, window, stored.compared_with, befores, notes)
    fresh = pipeline.audit(_settings(stored, data, config), None, occasion, progress)

    differences = []
    if stored.data.sha256 and fresh.data.sha256 and stored.data.sha256 != fresh.data.sha256:
        same = (
            "its counts are the same"
            if stored.data.tally_sha256 == fresh.data.tally_sha256
            else "nor are its counts"
        )
        differences.append(
            f"The data is not the same, byte for byte ({same}): "
            f"{stored.data.sha256} then, {fresh.data.sha256} now."
        )
    if stored.config_sha256 != pipeline.config_sha256(stored.config):
        differences.append("The attached config does not have the hash that is stored beside it.")
    then, now = (
        _figures(result, stored.versions.get("bias-audit") == fresh.versions["bias-audit"])
        for result in (stored, fresh)
    )
    return list(map(printable, [*differences, *_differences(then, now, "")]))


def _settings(stored: Result, data: Path | None, config: Path | None) -> Settings:
    """The stored config, with every path and server in it replaced by those of the person who verifies."""
    if data is None and config is None:
        raise AuditError(
            "verify opens nothing that the PDF names. Give the data with --data PATH or --config CONFIG."
        )
    own = load_config(config, data=data) if config else None
    where: dict[str, Any] = own.config.data.model_dump() if own else {"path": str(data)}
    keys = stored.config.model_dump(mode="json")
    keys["data"] |= {key: where.get(key) for key in _LOCATION}
    if keys["data"]["join"]:
        if not where.get("join"):
            raise AuditError(
                "This audit joined a second source. "
                "Give --config, with a config whose data.join says where it is."
            )
        keys["data"]["join"] |= {key: where["join"][key] for key in ("path", "table")}
    if keys["data"]["url_env"] or keys["data"]["engine"]:
        keys["data"] |= dict.fromkeys(("sheet", "encoding", "header_names", "skip_lines"))
    keys["report"] |= {"logo": None, "stylesheet": None}
    settings = load_config(keys | {"extends": None, "history": None})
    return replace(settings, folder=own.folder if own else Path(), origin="the attached config")


def _figures(result: Result, same_release: bool) -> dict[str, Any]:
    figures = json.loads(result.model_dump_json(exclude=_NOT_COMPARED))
    for key in ("name", "sha256", "files"):
        del figures["data"][key]
    figures["changes"] = {change.id: change.change for change in result.changes or ()}
    figures["notes"] = sorted({note.code for note in result.notes} - {"spellings_merged", "files_skipped"})
    if not same_release:  # which may word things differently
        figures["incomplete"] = len(result.incomplete)
        for part in (figures, *figures.get("periods", ())):
            for finding in part["findings"]:
                del finding["message"]
    return figures


def _differences(then: Any, now: Any, path: str) -> Iterator[str]:
    if isinstance(then, dict) and isinstance(now, dict):
        for key in dict.fromkeys([*then, *now]):
            yield from _differences(then.get(key), now.get(key), f"{path} {key}".strip())
    elif isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        for index, (first, second) in enumerate(zip(then, now, strict=True)):
            yield from _differences(first, second, f"{path} [{_label(first, index)}]")
    elif isinstance(then, float) and isinstance(now, float):
        if not math.isclose(then, now, rel_tol=1e-7, abs_tol=1e-12):
            yield f"{path}: {then:.10g} in the report, {now:.10g} now."
    elif then != now:
        shown = [
            f"{len(side)} entries"
            if isinstance(side, list) and len(str(side)) > 200
            else json.dumps(side)[:200]
            for side in (then, now)
        ]
        yield f"{path}: {shown[0]} in the report, {shown[1]} now."


def _label(entry: Any, index: int) -> str:
    if not isinstance(entry, dict):
        return str(index)
    words = [entry.get("period"), entry.get("rule"), "group" in entry and wording.where(entry["group"])]
    return " ".join(word for word in words if word) or str(index)
