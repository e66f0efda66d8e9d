"""From the tally to the result: the gate's findings, and all that informs beside them."""

import platform
from datetime import date
from importlib.metadata import version

from audit.analysis import cutoffs, explanations, groups
from audit.analysis.alternatives import Searcher, Trial
from audit.analysis.data_notes import data_notes
from audit.analysis.finding_notes import finding_notes
from audit.analysis.subgroups import find_subgroups, subgroup_notes
from audit.catalog.notes import KINDS
from audit.config.loader import Settings
from audit.gate import completeness, verdicts
from audit.gate.changes import change_notes, find_changes, what_differs
from audit.gate.expectations import Occasion
from audit.gate.findings import Ruling, findings_of, judge
from audit.gate.study import Study
from audit.gate.usable import require_usable
from audit.pipeline.provenance import RunContext, config_sha256, data_sha256, local_day
from audit.plan import CHAMPION, EVERYONE, WHOLE, Decision, Scope
from audit.result import Result
from audit.result.records import (
    Assets,
    ConfigFile,
    DataFacts,
    DataFile,
    Fact,
    Finding,
    Note,
    Period,
    fact,
    finite,
)
from audit.source.opening import Source
from audit.tally.dates import Window
from audit.tally.digest import tally_sha256
from audit.tally.tally import Tally
from audit.words import notes
from audit.words.messages import worded
from audit.words.voice import Voice


def assemble(settings: Settings, source: Source, tally: Tally, context: RunContext, assets: Assets) -> Result:
    config, plan, study = settings.config, tally.plan, Study(tally)
    data, today = _data_facts(source, tally, context.window), local_day(config, context.created)
    voice = Voice(config)
    if tally.rows_used:
        require_usable(tally)
    trial, doubts = _trial(study, WHOLE.decision, context, today, voice)
    rulings = [explanations.explained(study, ruling) for ruling in trial.rulings]
    findings, edges = findings_of(rulings), cutoffs.score_edges(study)
    (described,) = groups.describe(study, WHOLE, edges)

    subgroups = find_subgroups(study, findings) if plan.scan else None
    changes = find_changes(context.earlier_findings, findings, config) if context.earlier else None
    facts = [*doubts, *data_notes(study, described), *finding_notes(study, rulings, today)]
    facts += [fact("files_skipped", names=source.files.skipped)] if source.files.skipped else []
    facts += what_differs(context.baseline_subject, (config, data)) if context.baseline_subject else []
    facts += [*subgroup_notes(subgroups or ()), *change_notes(changes or ())]
    read = [Note(code=code, level=KINDS[code].level, message=message) for code, message in source.notes]
    every_note = notes.in_order([*read, *notes.notes(facts, voice), *context.notes])
    alternatives = search = None
    if plan.alternatives and tally.rows_used:
        alternatives, search = Searcher(
            study, trial, lambda other: _trial(study, other, context, today, voice)[0]
        ).search()
    return Result(
        verdict=trial.verdict,
        incomplete=tuple(note.message for note in every_note if note.level == "blocks"),
        created=context.created,
        config=config,
        config_sha256=config_sha256(config),
        config_file=settings.file and ConfigFile(name=settings.file[0], sha256=settings.file[1]),
        overrides=settings.overrides,
        data=data,
        beta=finite(study.context.beta),
        groups=described,
        findings=findings,
        notes=every_note,
        score=None if edges is None else cutoffs.score_facts(study, edges, rulings),
        periods=_periods(study, voice) if plan.trend else None,
        subgroups=subgroups,
        changes=changes,
        compared_with=context.earlier,
        past_runs=context.past_runs or None,
        segments=groups.segments(study) if plan.segmentations else None,
        stages=groups.stages(study)[0],
        champion=groups.describe(study, Scope(Decision(CHAMPION)))[0] if CHAMPION in plan.models else None,
        memberships=groups.memberships(study) or None,
        proxies=explanations.find_proxies(study) if plan.covariates else None,
        alternatives=alternatives,
        search=search,
        assets=assets,
        versions={
            "python": platform.python_version(),
            **{name: version(name) for name in ("bias-audit", "duckdb", "numpy", "scipy")},
        },
    )


def _trial(
    study: Study, decision: Decision, context: RunContext, today: date, voice: Voice
) -> tuple[Trial, list[Fact]]:
    """The gate, on the audited decision or on an alternative, and the notes that can block its pass."""
    tally, is_baseline = study.tally, context.earlier and context.earlier.kind == "baseline"
    allowances = verdicts.Allowances(today, {f.id: f for f in context.earlier_findings if is_baseline})
    rulings = (
        judge(study, study.plan.scopes(decision), allowances, decision == WHOLE.decision)
        if tally.rows_used
        else []
    )
    _word(rulings, voice)
    doubts = completeness.doubts(
        study, decision, Occasion(today, context.window, context.failed_before), rulings
    )
    is_blocked = any(one.level == "blocks" for one in doubts)
    verdict = verdicts.overall(study.plan.policy, findings_of(rulings), is_blocked)
    return Trial(rulings, verdict, not is_blocked), doubts


def _word(rulings: list[Ruling], voice: Voice) -> None:
    """One finding at a time, so that a large audit never holds them all twice."""
    for ruling in rulings:
        for entry, finding in ruling.findings.items():
            ruling.findings[entry] = worded(finding, voice)


def _periods(study: Study, voice: Voice) -> list[Period]:
    findings: dict[str | None, list[Finding]] = {period: [] for period in study.tally.periods}
    if not findings:
        return []
    rulings = judge(study, study.plan.scopes(by_period=True), verdicts.Allowances(), in_full=False)
    _word(rulings, voice)
    for ruling in rulings:
        grouping = ruling.check.grouping
        for entry, finding in ruling.findings.items():
            findings[grouping.slices[grouping.slice_of[entry]].period].append(finding)
    described = groups.describe(study, Scope(by_period=True))
    return [
        Period(period=name, groups=own, findings=findings[name])
        for name, own in zip(study.tally.periods, described, strict=True)
    ]


def _data_facts(source: Source, tally: Tally, window: Window) -> DataFacts:
    digest = tally_sha256(tally)
    files = tuple(map(DataFile.model_validate, source.files.fingerprints()))
    return DataFacts(
        name=source.name,
        rows=tally.rows,
        rows_used=tally.rows_used,
        excluded=tally.excluded,
        partial=tally.partial or None,
        since=window.since,
        until=window.until,
        first_date=min(tally.days, default=None),
        last_date=max(tally.days, default=None),
        sha256=data_sha256(files),
        tally_sha256=digest,
        files=files,
        clusters=tally.clusters.count,
        largest_cluster=tally.clusters.largest,
        two_valued=tally.variables.two_valued(tally.used(EVERYONE, ())) or None,
    )
