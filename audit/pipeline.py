"""The road, end to end: config, source, tally, metrics, findings, result."""

import base64
import hashlib
import platform
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import partial
from importlib.metadata import version
from os import PathLike
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np

from audit.config.loader import ConfigError, ConfigSource, Settings, load_config
from audit.config.schema import Config
from audit.errors import AuditError
from audit.gate import completeness, verdicts
from audit.gate.changes import find_changes
from audit.gate.findings import apply_rules, class_index
from audit.gate.notes import find_notes
from audit.gate.sweeps import score_facts
from audit.records import Assets, DataFacts, DataFile, EarlierRun, Finding, Note, Period, finite
from audit.result import Result
from audit.source import opening
from audit.source.table import ColumnError
from audit.stats import curves
from audit.stats.groups import describe_groups, find_beta
from audit.stats.sample import samples_of
from audit.stats.scan import scan
from audit.tally.counting import Progress, count
from audit.tally.dates import Window
from audit.tally.digest import tally_sha256
from audit.tally.sums import Tally

_IMAGES = {b"\x89PNG": "png", b"\xff\xd8\xff": "jpeg"}
_LARGEST_ASSET = 2_000_000


@dataclass(frozen=True)
class Occasion:
    """Everything beside the config and the data that a result depends on."""

    created: datetime
    window: Window
    earlier: EarlierRun | None = None
    earlier_findings: Sequence[Finding] = ()
    notes: Sequence[Note] = ()


def now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


def local_day(config: Config, moment: datetime) -> date:
    return moment.astimezone(ZoneInfo(config.data.date.timezone if config.data.date else "UTC")).date()


def config_sha256(config: Config) -> str:
    """Defaults are left out, so that a key added in a later release does not change the hash."""
    return hashlib.sha256(config.model_dump_json(exclude_defaults=True).encode()).hexdigest()


def configure(
    config: ConfigSource, data: Any = None, assignments: Sequence[str] = ()
) -> tuple[Settings, Any]:
    """The settings, and the frame if `data` is one. Unknown columns are reported with the config's other
    faults."""
    path, frame = (data, None) if isinstance(data, str | PathLike) else (None, data)
    try:
        return load_config(config, assignments, path), frame
    except ConfigError as faults:
        try:
            if (
                faults.salvaged
                and faults.salvaged.config.attributes
                and not faults.salvaged.config.data.engine
            ):
                opening.read(faults.salvaged, frame, lambda _source: None)
        except ColumnError as columns:
            raise ConfigError([*faults.problems, *str(columns).splitlines()]) from None
        except AuditError:
            pass  # may follow from a fault of the config, and will show once that is mended
        raise


def audit(
    settings: Settings, frame: Any, occasion: Occasion, progress: Progress = lambda _step: None
) -> Result:
    assets = _assets(settings)
    # Dividing by zero is how an undefined figure arises, and it ends up as null.
    with np.errstate(all="ignore"):
        tally = opening.read(
            settings, frame, lambda source: count(settings, source, occasion.window, progress)
        )
        progress("Computing the figures")
        return _result(settings, tally, occasion, assets)


def _result(settings: Settings, tally: Tally, occasion: Occasion, assets: Assets) -> Result:
    config, earlier = settings.config, occasion.earlier
    today, beta = local_day(config, occasion.created), find_beta(config, tally)
    edges = curves.score_edges(tally) if tally.score_range else None
    samples = samples_of(config, tally.groupings, beta)
    curves_of = None if edges is None else partial(curves.curves, edges=edges)
    groups = list(describe_groups(config, tally, samples, curves_of))

    outcomes = []
    if tally.rows_used:
        completeness.require_usable(config, tally)
        baseline = {f.id: f for f in occasion.earlier_findings if earlier and earlier.kind == "baseline"}
        outcomes = apply_rules(config, samples, tally.classes, verdicts.Allowances(today, baseline))
    findings = [finding for outcome in outcomes for finding in outcome.findings]
    incomplete = completeness.reasons(config, tally, occasion.window, today, outcomes)

    periods = [_period(config, tally, name, beta) for name in tally.periods]
    subgroups = []
    if config.scan and tally.rows_used:
        subgroups = scan(
            config, tally, class_index(config.scan.class_, tally.classes) if config.scan.class_ else None
        )
    return Result(
        verdict=verdicts.overall(config, findings, bool(incomplete)),
        incomplete=tuple(incomplete),
        created=occasion.created,
        config=config,
        config_sha256=config_sha256(config),
        overrides=settings.overrides,
        data=_data_facts(tally, occasion.window),
        beta=finite(beta),
        groups=tuple(groups),
        findings=tuple(findings),
        notes=(*find_notes(config, tally, groups, outcomes, today), *occasion.notes),
        score=None if edges is None else score_facts(config, tally, edges, outcomes),
        periods=tuple(periods) if config.trend else None,
        subgroups=tuple(subgroups) if config.scan else None,
        changes=tuple(find_changes(occasion.earlier_findings, findings)) if earlier else None,
        compared_with=earlier,
        assets=assets,
        versions={
            "python": platform.python_version(),
            **{name: version(name) for name in ("bias-audit", "duckdb", "numpy", "scipy")},
        },
    )


def _period(config: Config, tally: Tally, name: str, beta: float) -> Period:
    samples = samples_of(config, tally.periods[name], beta)
    outcomes = apply_rules(config, samples, tally.classes, verdicts.Allowances())
    findings = tuple(finding for outcome in outcomes for finding in outcome.findings)
    return Period(period=name, groups=tuple(describe_groups(config, tally, samples)), findings=findings)


def _data_facts(tally: Tally, window: Window) -> DataFacts:
    files = tuple(DataFile.model_validate(file) for file in tally.files)
    hashes = [file.sha256 for file in files if file.role == "data"]
    together = hashlib.sha256("".join(f"{one}\n" for one in sorted(hashes)).encode()).hexdigest()
    return DataFacts(
        name=tally.source,
        rows=tally.rows,
        rows_used=tally.rows_used,
        excluded=tally.excluded,
        since=window.since,
        until=window.until,
        first_date=min(tally.days, default=None),
        last_date=max(tally.days, default=None),
        sha256=together if len(hashes) > 1 else next(iter(hashes), None),
        tally_sha256=tally_sha256(tally),
        files=files,
    )


def _assets(settings: Settings) -> Assets:
    def read(key: str) -> bytes | None:
        if not (name := getattr(settings.config.report, key)):
            return None
        try:
            with (settings.folder / name).open("rb") as file:
                content = file.read(_LARGEST_ASSET + 1)
        except OSError as error:
            raise AuditError(
                f"{settings.place('report', key)}: cannot read {name}: {error.strerror}. Check the path."
            ) from None
        if len(content) > _LARGEST_ASSET:
            raise AuditError(
                f"{settings.place('report', key)}: {name} is over 2 MB, and every result carries it. "
                "Make it smaller."
            )
        return content

    logo, stylesheet, address = read("logo"), read("stylesheet"), None
    if logo is not None:
        kind = next(
            (kind for start, kind in _IMAGES.items() if logo.startswith(start)), "svg+xml" * (b"<svg" in logo)
        )
        if not kind:
            raise AuditError(
                f"{settings.place('report', 'logo')}: the logo is not a PNG, JPEG or SVG file. "
                "Save it as one."
            )
        address = f"data:image/{kind};base64,{base64.b64encode(logo).decode()}"
    try:
        return Assets(logo=address, stylesheet=None if stylesheet is None else stylesheet.decode("utf-8-sig"))
    except UnicodeError:
        raise AuditError(
            f"{settings.place('report', 'stylesheet')}: the stylesheet is not UTF-8. Save it as that."
        ) from None
