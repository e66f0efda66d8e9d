"""What the audit was made from, and who signs it."""

import shlex
from collections.abc import Iterator
from pathlib import PurePath

from audit.report.blocks import Block, Facts, Paragraph, Rows, Table
from audit.words.story import Story

TITLE = "Provenance and sign-off"
_FILES = 12


def blocks(story: Story) -> Iterator[Block]:
    yield Facts([(name, text) for name, text in _facts(story) if text])
    yield sign_off(story)


def how_to_check(story: Story, file: str | None) -> Paragraph:
    """`file` is the one among those written that holds the result."""
    data, source, config = story.result.data, story.config.data, story.result.config_file
    if file is None:
        return Paragraph(
            "No file that holds the result was written beside this one. Render it with the json format.",
            "To check this report",
        )
    is_one_file = (
        source.path and data.name == PurePath(source.path).name and not source.join and not source.engine
    )
    if is_one_file or not config:
        whence = f"--data {shlex.quote(data.name if is_one_file else 'DATA')}"
    else:
        whence = f"--config {shlex.quote(config.name)}"
    beside = "the data" if whence.startswith("--data") else "the config"
    return Paragraph(
        f"Put {file} beside {beside}, and run:",
        "To check this report",
        [f"bias-audit verify {shlex.quote(file)} {whence}"],
    )


def _facts(story: Story) -> Iterator[tuple[str, str | None]]:
    result, config, data = story.result, story.config, story.result.data
    roles = {
        "label": config.label and config.label.column,
        "prediction": config.prediction and config.prediction.column,
        "score": config.score and config.score.column,
        "pair": config.data.pair,
        **(config.ranking.model_dump(exclude={"k"}) if config.ranking else {}),
        "steps": config.stages and ", ".join(config.stages.names),
        **{name: outcome.column for name, outcome in config.outcomes.items()},
    }
    yield "Intended use", config.model.intended_use
    yield "Columns", "; ".join(f"{role}: {column}" for role, column in roles.items() if column)
    yield "A positive is", config.positive_is
    yield "SHA-256 of the data", data.sha256
    for file in data.files[:_FILES]:
        if len(data.files) > 1 or file.sheet:
            yield f"{file.name}, sheet {file.sheet}" if file.sheet else file.name, file.sha256
    yield (
        "More files",
        f"{len(data.files) - _FILES:,} are in audit.json." if len(data.files) > _FILES else None,
    )
    yield "Of the counts", data.tally_sha256
    if result.config_file:
        yield f"Of {result.config_file.name}", result.config_file.sha256
    yield "Of the settings", result.config_sha256
    yield "Extends", ", ".join(config.extends)
    versions = ", ".join(f"{name} {version}" for name, version in result.versions.items())
    yield "Made", f"{result.created:%Y-%m-%d %H:%M} UTC, {versions}"


def sign_off(story: Story) -> Table:
    report = story.config.report
    signers = [(one.role, one.name or "", str(one.date or "")) for one in report.sign_off]
    signers = signers or [(role, "", "") for role in ("Prepared", "Reviewed", "Approved")]
    if report.auditor and all(name != report.auditor for _, name, _ in signers):
        signers.insert(0, ("Auditor", report.auditor, ""))
    rows: Rows = [[role, name, "", day] for role, name, day in signers]
    return Table("", ["Role", "Name", "Signature", "Date"], rows, range(4), style="signatures", on_paper=None)
