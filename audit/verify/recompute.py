"""Recomputes the audit that is attached to a report. The attachment is not trusted."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from audit.catalog.notes import ACCEPTABLE
from audit.common.errors import AuditError
from audit.common.text import printable
from audit.config.loader import Settings, load_config
from audit.config.schema import Config
from audit.config.types import is_database
from audit.history.keeping import DAMAGED
from audit.pipeline import steps
from audit.pipeline.provenance import RunContext, config_sha256
from audit.result import Result
from audit.result.stored import release_of, this_release
from audit.tally.counting import Progress
from audit.tally.dates import Window
from audit.verify.differences import Absent, Difference, differences
from audit.verify.same_files import with_stored_line_ends

_LOCATION = ("path", "url_env", "table", "engine")
_READING = ("sheet", "encoding", "header_names", "skip_lines")


def verify(stored: Result, data: Path | None, config: Path | None, progress: Progress) -> list[str]:
    """What differs between the stored result and one computed now, on the stored date, window and
    baseline. What was taken on trust or could not be compared is told as a warning."""
    if data is None and config is None:
        raise AuditError(
            "verify opens nothing that the PDF names. Give the data with --data PATH or --config CONFIG."
        )
    own = load_config(config, data=data) if config else None
    befores = [change.before for change in stored.changes or () if change.before]
    notes = [note for note in stored.notes if note.code == DAMAGED]
    window = Window(stored.data.since, stored.data.until)
    old_gate = _has_old_gate(stored)
    context = RunContext(
        stored.created,
        window,
        stored.compared_with,
        befores,
        notes,
        earlier_notes=stored.notes,
        old_gate=old_gate,
    )
    settings = _settings(stored, data, own)
    fresh = with_stored_line_ends(stored, steps.audit(settings, None, context, progress), settings)

    if stored.suppression:
        from audit.verify.edition import same_edition

        fresh = same_edition(stored, fresh, is_earlier(stored))

    found = list(_other_files(stored, fresh))
    if stored.config_sha256 != config_sha256(stored.config):
        found.append("The attached config does not have the hash that is stored beside it.")
    differing = _that_count(stored, fresh)
    for doubt in (*_taken_on_trust(stored, own), *_blocked_today(stored, fresh)):
        warnings.warn(printable(doubt), stacklevel=2)
    if not found:
        found += _corrected(stored, fresh, differing)
    return [printable(str(difference)) for difference in (*found, *differing)]


def is_earlier(stored: Result) -> bool:
    return () < release_of(stored.versions) < this_release()


def _has_old_gate(stored: Result) -> bool:
    """Whether the report is from before 0.3.0, which changed whose rows are used and who is judged."""
    return () < release_of(stored.versions) < (0, 3, 0)


def reservation(stored: Result) -> str:
    """What the word "verified" must not be read without."""
    text = ""
    if stored.suppression:
        text += " It is a public edition, so what it withholds was not compared."
    if is_earlier(stored):
        text += (
            " It is from an earlier release, so its counts, hashes, values and verdicts were compared, and "
            "not its intervals, its notes or the rest of its pages."
        )
    return text


def _that_count(stored: Result, fresh: Result) -> list[Difference]:
    every = differences(stored, fresh)
    if not is_earlier(stored):
        if any(difference.is_wording for difference in every):
            warnings.warn(
                "Sentences are not compared, and some in the attachment are not those of this release.",
                stacklevel=2,
            )
        return [difference for difference in every if not difference.is_wording]
    if stored.suppression:  # it was not made again, so the fresh result has all that it withholds
        every = [difference for difference in every if difference.then not in (None, Absent)]
    return [
        difference
        for difference in every
        if difference.is_fundamental or "hidden_findings" in difference.fields
    ]


def _corrected(stored: Result, fresh: Result, differing: list[Difference]) -> Iterator[str]:
    """An earlier release's verdict that no longer stands is no mere detail among the differences."""
    if not is_earlier(stored):
        return
    if stored.verdict != fresh.verdict:
        change = f"its verdict is {stored.verdict}, and this release gives {fresh.verdict}"
    elif count := sum(d.field == "verdict" and d.fields[0] == "findings" for d in differing):
        change = f"this release gives {count:,} of its findings another verdict"
    else:
        return
    yield (
        f"The report is from release {stored.versions['bias-audit'][:20]}: {change}. Either a wrong result "
        "has been corrected since, or the report was edited. Do not rely on it: run the audit again."
    )


def _settings(stored: Result, data: Path | None, own: Settings | None) -> Settings:
    """The stored config, with every path and server in it replaced by those of the person who verifies."""
    where: dict[str, Any] = own.config.data.model_dump() if own else {"path": str(data)}
    keys = stored.config.model_dump(mode="json")
    # How the file was read is part of the audit, unless one of the two sides is no local file.
    both_files = stored.data.sha256 and not (where.get("url_env") or where.get("engine"))
    keys["data"] |= {key: where.get(key) for key in (_LOCATION if both_files else _LOCATION + _READING)}
    if both_files and is_database(where["path"]):
        keys["data"]["table"] = stored.config.data.table
    if keys["data"]["join"]:
        if not where.get("join"):
            raise AuditError(
                "This audit joined a second source. "
                "Give --config, with a config whose data.join says where it is."
            )
        keys["data"]["join"] |= {key: where["join"][key] for key in ("path", "table")}
    keys["report"] |= {"logo": None, "stylesheet": None}
    if _has_old_gate(stored):
        keys["report"]["notices"] = {}  # in its day, a law's preset refused no setting
    if _has_old_gate(stored) and not stored.incomplete:  # in its day, no note blocked
        keys["expect"]["accept"] = ACCEPTABLE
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


def _blocked_today(stored: Result, fresh: Result) -> Iterator[str]:
    doubts = [note.code for note in fresh.notes if note.code in ACCEPTABLE]
    if _has_old_gate(stored) and stored.verdict == "pass" and doubts:
        yield (
            "The report passed under the defaults of its day. Today it might be incomplete, for "
            f"{', '.join(dict.fromkeys(doubts))}. Run the audit again."
        )


def _taken_on_trust(stored: Result, own: Settings | None) -> Iterator[str]:
    if any(finding.reason == "baseline" for finding in stored.findings):
        yield "The verdict rests on a baseline, whose figures come from the report and cannot be recomputed."
    if own:
        then, now = _policy(stored.config), _policy(own.config)
        if stored.suppression and all(waiver in now["waivers"] for waiver in then["waivers"]):
            del then["waivers"]  # a public edition keeps only some
        if keys := [key for key in then if then[key] != now[key]]:
            yield (
                f"The report's own config was used, and it differs from {own.origin} in {', '.join(keys)}. "
                "Check that it is the audit you meant."
            )


def _policy(config: Config) -> dict[str, Any]:
    """What decides the verdict. A title, a path or a paper size does not."""
    keys = config.model_dump(exclude={"name", "title", "model", "extends", "history", "report"})
    data = keys.pop("data")
    beside = (*_LOCATION, *_READING, "join", "description", "test_data")
    return keys | {f"data.{key}": value for key, value in data.items() if key not in beside}
