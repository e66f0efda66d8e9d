"""Recomputes the audit that is attached to a report. The attachment is not trusted."""

import json
import logging
import math
import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from audit import pipeline, wording
from audit.config.loader import Settings, load_config
from audit.config.schema import Config
from audit.errors import AuditError
from audit.result import Result, from_json, to_json
from audit.tally.counting import Progress
from audit.tally.dates import Window
from audit.text import printable
from audit.uses.history import DAMAGED

_LOCATION = ("path", "url_env", "table", "engine")
_READING = ("sheet", "encoding", "header_names", "skip_lines")
# Not figures: what the run was made with.
_NOT_COMPARED = {"config", "config_sha256", "overrides", "assets", "versions", "format_version"}
# These describe the copy of the data, and not the audit.
_NOTES_OF_THE_COPY = ("spellings_merged", "files_skipped")


def attached_result(pdf: Path) -> Result:
    import pypdf

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    try:
        file = pdf.open("rb")
    except OSError as error:
        raise AuditError(f"Cannot read {pdf}: {error.strerror}. Check the path.") from None
    try:
        with file:
            found = list(pypdf.PdfReader(file).attachments.get("audit.json", []))
    except Exception:  # a damaged PDF can fail anywhere in pypdf
        raise AuditError(f"{pdf} is not a PDF that can be read. Get the report again.") from None
    if len(found) != 1:
        raise AuditError(
            f"{pdf} has {'more than one' if found else 'no'} audit.json attached. "
            "Verify the PDF as bias-audit wrote it, with report.attach_result on."
        )
    stored = from_json(found[0], f"The audit.json in {pdf}")
    if fault := _impossible(stored):
        raise AuditError(f"The audit.json in {pdf} is damaged ({fault}). Get the report again.")
    return stored


def _impossible(stored: Result) -> str | None:
    """What fits the schema, yet no run could have written."""
    if stored.created.tzinfo is None or not 1970 <= stored.created.year < 9999:
        return "created is no time of a run"
    if stored.data.since and stored.data.until and stored.data.since >= stored.data.until:
        return "its window is empty"
    whole_numbers: list[str] = []
    try:
        json.loads(to_json(stored), parse_int=whole_numbers.append)
    except ValueError:
        return "it holds a value that JSON cannot"
    return "it holds a number too large to count" if any(len(n) > 18 for n in whole_numbers) else None


def verify(stored: Result, data: Path | None, config: Path | None, progress: Progress) -> list[str]:
    """What differs between the stored result and one computed now, on the stored date, window and
    baseline. What had to be taken on trust is told as a warning."""
    if data is None and config is None:
        raise AuditError(
            "verify opens nothing that the PDF names. Give the data with --data PATH or --config CONFIG."
        )
    own = load_config(config, data=data) if config else None
    befores = [change.before for change in stored.changes or () if change.before]
    notes = [note for note in stored.notes if note.code == DAMAGED]
    window = Window(stored.data.since, stored.data.until)
    occasion = pipeline.Occasion(stored.created, window, stored.compared_with, befores, notes)
    fresh = pipeline.audit(_settings(stored, data, own), None, occasion, progress)

    found = list(_other_files(stored, fresh))
    if stored.config_sha256 != pipeline.config_sha256(stored.config):
        found.append("The attached config does not have the hash that is stored beside it.")
    doubts = list(_taken_on_trust(stored, own))
    differences = list(_differences(_figures(stored), _figures(fresh), ""))
    if differences and stored.versions.get("bias-audit") != fresh.versions["bias-audit"]:
        differences = list(_differences(_figures(stored, words=False), _figures(fresh, words=False), ""))
        doubts.append(
            "The report is from another release of bias-audit, so its sentences and notes were not "
            "compared. They are not the same as this release's."
        )
    for doubt in doubts:
        warnings.warn(doubt, stacklevel=2)
    return list(map(printable, [*found, *differences]))


def _settings(stored: Result, data: Path | None, own: Settings | None) -> Settings:
    """The stored config, with every path and server in it replaced by those of the person who verifies."""
    where: dict[str, Any] = own.config.data.model_dump() if own else {"path": str(data)}
    keys = stored.config.model_dump(mode="json")
    # How the file was read is part of the audit, unless one of the two sides is no local file.
    both_files = stored.data.sha256 and not (where.get("url_env") or where.get("engine"))
    keys["data"] |= {key: where.get(key) for key in (_LOCATION if both_files else _LOCATION + _READING)}
    if keys["data"]["join"]:
        if not where.get("join"):
            raise AuditError(
                "This audit joined a second source. "
                "Give --config, with a config whose data.join says where it is."
            )
        keys["data"]["join"] |= {key: where["join"][key] for key in ("path", "table")}
    keys["report"] |= {"logo": None, "stylesheet": None}
    try:
        settings = load_config(keys | {"extends": None, "history": None})
    except AuditError as error:
        raise AuditError(f"The config that is attached to the report cannot be run.\n{error}") from None
    return replace(settings, folder=own.folder if own else Path(), origin="the attached config")


def _other_files(stored: Result, fresh: Result) -> Iterator[str]:
    """A table or a frame has no bytes to compare. Its counts are compared with the other figures."""
    if not (stored.data.sha256 and fresh.data.sha256):
        return
    counts = "its counts are" if stored.data.tally_sha256 == fresh.data.tally_sha256 else "nor are its counts"
    then, now = (sorted((file.role, file.sha256) for file in result.data.files) for result in (stored, fresh))
    if stored.data.sha256 != fresh.data.sha256:
        yield (
            f"The data is not the same, byte for byte ({counts}): "
            f"{stored.data.sha256[:64]} then, {fresh.data.sha256} now."
        )
    elif then != now:
        yield f"The files that were read, a joined one among them, are not all the same ({counts})."


def _taken_on_trust(stored: Result, own: Settings | None) -> Iterator[str]:
    if any(finding.reason == "baseline" for finding in stored.findings):
        yield "The verdict rests on a baseline, whose figures come from the report and cannot be recomputed."
    if own:
        then, now = _policy(stored.config), _policy(own.config)
        if keys := [key for key in then if then[key] != now[key]]:
            yield (
                f"The report's own config was used, and it differs from {own.origin} in {', '.join(keys)}. "
                "Check that it is the audit you meant."
            )


def _policy(config: Config) -> dict[str, Any]:
    """What decides the verdict. A title, a path or a paper size does not."""
    keys = config.model_dump(exclude={"name", "title", "model", "extends", "history", "report"})
    data = keys.pop("data")
    return keys | {f"data.{key}": data[key] for key in ("where", "count", "weight", "date")}


def _figures(result: Result, words: bool = True) -> dict[str, Any]:
    figures: dict[str, Any] = json.loads(result.model_dump_json(exclude=_NOT_COMPARED))
    for key in ("name", "sha256", "files"):
        del figures["data"][key]
    figures["notes"] = [note for note in figures["notes"] if note["code"] not in _NOTES_OF_THE_COPY and words]
    if not words:
        figures["incomplete"] = len(result.incomplete)
        findings = [f for part in (figures, *figures.get("periods", ())) for f in part["findings"]]
        for finding in filter(None, [*findings, *(change["after"] for change in figures.get("changes", ()))]):
            del finding["message"]
    return figures


def _differences(then: Any, now: Any, path: str) -> Iterator[str]:
    if isinstance(then, dict) and isinstance(now, dict):
        for key in dict.fromkeys([*then, *now]):
            yield from _differences(then.get(key), now.get(key), f"{path} {key}".strip())
    elif isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        for index, (first, second) in enumerate(zip(then, now, strict=True)):
            yield from _differences(first, second, f"{path} [{_label(first) or index}]")
    elif isinstance(then, list) and isinstance(now, list):
        yield f"{path}: {len(then):,} in the report, {len(now):,} now."
        before, after = (dict.fromkeys(filter(None, map(_label, side))) for side in (then, now))
        yield from (f"{path} [{label}]: only in the report." for label in before if label not in after)
        yield from (f"{path} [{label}]: not in the report." for label in after if label not in before)
    elif isinstance(then, float) and isinstance(now, float):
        if not math.isclose(then, now, rel_tol=1e-7, abs_tol=1e-12):
            yield f"{path}: {then:.10g} in the report, {now:.10g} now."
    elif then != now:
        first, second = (json.dumps(side, ensure_ascii=False)[:300] for side in (then, now))
        yield f"{path}: {first} in the report, {second} now."


def _label(entry: Any) -> str:
    if not isinstance(entry, dict):
        return ""
    words = [entry.get(key) for key in ("period", "code", "rule", "measure", "class")]
    return " ".join(filter(None, [*words, wording.where(entry["group"]) if "group" in entry else None]))
