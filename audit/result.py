"""The result of an audit: immutable, and all that a report needs."""

import html
import json
import re
from datetime import datetime
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from pydantic import Field, ValidationError, model_validator

from audit import wording
from audit.config.layers import Override
from audit.config.schema import Config
from audit.errors import AuditError
from audit.records import (
    Assets,
    Change,
    DataFacts,
    EarlierRun,
    Finding,
    Group,
    Note,
    Period,
    Record,
    ScoreFacts,
    Subgroup,
    Verdict,
    only_if_set,
)
from audit.text import printable

if TYPE_CHECKING:
    import pandas as pd

FORMAT_VERSION = 1
_SHOWN = 10


class Result(Record):
    """The result of a bias audit, as stored in audit.json."""

    format_version: int = FORMAT_VERSION
    verdict: Verdict
    incomplete: tuple[str, ...] = Field(description="Why the data could not answer the question.")
    created: datetime
    config: Config
    config_sha256: str
    overrides: tuple[Override, ...]
    data: DataFacts
    beta: float | None = Field(description="The beta that f_beta used.")
    groups: tuple[Group, ...] = Field(min_length=1)
    findings: tuple[Finding, ...]
    notes: tuple[Note, ...]
    score: ScoreFacts | None = only_if_set()
    periods: tuple[Period, ...] | None = only_if_set()
    subgroups: tuple[Subgroup, ...] | None = only_if_set()
    changes: tuple[Change, ...] | None = only_if_set()
    compared_with: EarlierRun | None = only_if_set()
    assets: Assets = Assets()
    versions: dict[str, str]

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        rules = {rule.title for rule in self.config.rules}
        if self.groups[0].group or any(finding.rule not in rules for finding in self.findings):
            raise ValueError("its groups or findings do not belong to its config")
        return self

    def metrics_frame(self) -> "pd.DataFrame":
        """One row for each metric of each group."""
        import pandas as pd

        return pd.DataFrame(metric_rows(self), columns=METRIC_COLUMNS)

    def findings_frame(self) -> "pd.DataFrame":
        """One row for each finding."""
        import pandas as pd

        return pd.DataFrame(finding_rows(self), columns=FINDING_COLUMNS)

    def assert_passed(self) -> None:
        """Raises AssertionError, with the summary, unless the verdict is `pass`."""
        __tracebackhide__ = True
        if self.verdict != "pass":
            raise AssertionError(str(self))

    def __str__(self) -> str:
        return "\n  ".join(printable(f"{label}: {text}") for label, text in summary(self))

    __repr__ = __str__

    def _repr_html_(self) -> str:
        first, *rest = (f"<b>{label}:</b> {html.escape(text)}" for label, text in summary(self))
        items = "".join(f"<li>{item}</li>" for item in rest)
        # The classes keep a notebook from reading $25k_$50k as mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore"><p>{first}</p><ul>{items}</ul></div>'


METRIC_COLUMNS = ("attribute", "group", "class", "n", "metric", "value", "low", "high")
_FINDING_FIELDS = (
    "n group_value reference_value value low high breach conclusive rows_needed verdict reason message"
)
FINDING_COLUMNS = (
    *("id", "rule", "metric", "measure", "severity", "attribute", "group", "class", "against", "reference"),
    *("min", "max", *_FINDING_FIELDS.split()),
)


def metric_rows(result: Result) -> list[tuple[Any, ...]]:
    return [
        (
            _attribute(group.group),
            wording.group_name(group.group),
            class_,
            group.n,
            metric,
            f.value,
            f.low,
            f.high,
        )
        for group in result.groups
        for class_, metrics in [
            (None, group.metrics),
            *((c, one.metrics) for c, one in (group.classes or {}).items()),
        ]
        for metric, f in metrics.items()
    ]


def finding_rows(result: Result) -> list[tuple[Any, ...]]:
    return [
        (
            *(
                f.id,
                f.rule,
                f.metric,
                f.measure,
                f.severity,
                _attribute(f.group),
                wording.group_name(f.group),
                f.class_,
            ),
            *(f.against, f.reference and wording.group_name(f.reference), f.limits.min, f.limits.max),
            *(getattr(f, name) for name in _FINDING_FIELDS.split()),
        )
        for f in result.findings
    ]


def _attribute(group: wording.Group) -> str:
    return wording.grouping_name(group) if group else "overall"


def title(result: Result) -> str:
    config = result.config
    return config.title or config.model.name or ("Unnamed model" if config.name == "audit" else config.name)


def summary(result: Result) -> list[tuple[str, str]]:
    """The verdict in a line, then each reason and each finding of concern, with a label."""
    why = f"{title(result).rstrip('.')}. {wording.headline(result.verdict, result.findings)}"
    lines = [
        (wording.VERDICTS[result.verdict].upper(), why),
        *(("Incomplete", reason) for reason in result.incomplete),
    ]
    concerns = wording.concerns(result.findings)
    lines += [(wording.VERDICTS[finding.verdict], finding.message) for finding in concerns[:_SHOWN]]
    if len(concerns) > _SHOWN:
        lines.append(
            ("More", f"{len(concerns) - _SHOWN:,} further findings are in the report and in audit.json.")
        )
    lines += [("Overridden", f"{o.key} was {o.before}, and is {o.after} ({o.by}).") for o in result.overrides]
    if trend := wording.trend_summary(result.periods or (), result.config):
        lines.append(("Over time", trend))
    if result.changes is not None:
        lines.append(("Changes", wording.changes_summary(result.changes)))
    if result.config.scan:
        lines += [
            ("Subgroup", wording.subgroup_message(found, result.config.scan.metric))
            for found in (result.subgroups or ())[:3]
        ]
    return lines


def to_json(result: Result) -> bytes:
    # The same JSON, but a name such as ##[error] is no longer a command to a CI runner that sees it printed.
    return re.sub(r"(##(?:vso)?)\[", r"\1\\u005b", result.model_dump_json(indent=1)).encode() + b"\n"


def from_json(content: bytes, name: str) -> Result:
    try:
        stored = json.loads(content)
        version = stored["format_version"]
        if version > FORMAT_VERSION:
            raise AuditError(
                f"{name} has format_version {version}, and this release of bias-audit reads up to "
                f"{FORMAT_VERSION}. Upgrade it."
            )
        return Result.model_validate(stored)
    except ValidationError as invalid:
        first = invalid.errors()[0]
        fault = printable(f"{'.'.join(map(str, first['loc']))}: {first['msg']}")
    except (ValueError, KeyError, TypeError, RecursionError):
        fault = "it is not JSON with a format_version"
    raise AuditError(
        f"{name} is damaged, or is not an audit.json ({fault}). Run the audit again to make one."
    )


def load(path: str | PathLike[str]) -> Result:
    """Opens a stored audit.json, or the one in a folder of reports."""
    file = Path(path) / "audit.json" if Path(path).is_dir() else Path(path)
    try:
        return from_json(file.read_bytes(), str(file))
    except OSError as error:
        raise AuditError(f"Cannot read the result {file}: {error.strerror}. Check the path.") from None
