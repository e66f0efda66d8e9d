"""The method that this audit used, its provenance, and its sign-off."""

import re
import shlex
from collections.abc import Iterator

from audit import words
from audit.catalog.metrics import Formula, Mean, RatioOfSums
from audit.common.text import quoted
from audit.config.sections import ClassColumn
from audit.report.blocks import Block, Cell, Facts, Heading, Paragraph, Rows, Section, Table, confidence
from audit.words import Story, sureness
from audit.words.figures import plural

_FILES = 12
_GATES = {
    "breach": "This audit fails on any breach, however sure.",
    "real_gap": "This audit fails on a breach whose gap is shown to be real, and warns of other breaches.",
    "conclusive_breach": (
        "This audit fails only on what is clearly beyond the limit, and warns of other breaches."
    ),
    "not_proven": "This audit fails on everything that is not clearly within its limit.",
}
_LEVELS = {
    sureness.BEYOND: "Noise cannot reasonably explain the breach, even allowing for all the checks made.",
    sureness.RECENT: "The last periods are clearly beyond the limit, though the whole span is not.",
    sureness.WIDENED: "The gap has clearly grown, and is now outside the limit.",
    sureness.REAL: (
        "The groups surely differ, allowing for all the checks. Only the side of the limit is in doubt."
    ),
    sureness.UNCONFIRMED: (
        "Taken alone it is significant. On the stricter test that allows for all the checks, it is not."
    ),
    sureness.CHANCE: "The figure is outside its limit, and noise may explain that.",
    sureness.UNKNOWN: "The figure is outside its limit, and has no interval that could be trusted.",
    sureness.WITHIN: "The figure and its whole interval are within the limit.",
    sureness.UNPROVEN: "The figure is within its limit, and its interval is not.",
}


def sections(story: Story) -> Iterator[Section]:
    config = story.config
    blocks: list[Block] = [
        Heading("How to read the figures"),
        *_reading(story),
        Paragraph(_methods(story), style="remark"),
    ]
    blocks += [
        Heading("What an audit cannot show"),
        Paragraph(_limits(story)),
        Heading("Metrics"),
        *_definitions(story),
    ]
    blocks += [Heading("Rules"), _rules(story)] if config.rules else []
    for notice in config.report.notices.values():
        blocks += [
            Heading(notice.title),
            Paragraph(notice.text + (f" ({notice.citation}.)" if notice.citation else "")),
        ]
    yield Section("method", "Method", blocks)
    yield Section(
        "provenance", "Provenance and sign-off", [_provenance(story), *_verify(story), *_sign_off(story)]
    )


def _reading(story: Story) -> Iterator[Block]:
    config = story.config
    rows = f"the clusters by {config.data.cluster}" if config.data.cluster else "the rows"
    text = (
        f"Each figure comes from a sample, so it has a {confidence(story.result)} interval: "
        "the range of true "
        "values that the data support. The fewer the cases, the wider it is. "
        f"Intervals assume that {rows} are "
        "independent, and like those that the model will meet. A figure with no cases is n/a, never zero."
    )
    if config.rules:
        text += " A breach is an observed figure outside its limits; one exactly on a limit passes."
    if any(rule.severity == "fail" for rule in config.rules):
        text += f" {_GATES[config.gate.fail_on]}"
    for rule in config.rules:
        if rule.severity == "fail" and config.fail_on(rule) != config.gate.fail_on:
            text += " " + _GATES[config.fail_on(rule)].replace("This audit", f"The rule {quoted(rule.title)}")
    if config.rules and (config.min_group_size > 1 or config.min_denominator > 1):
        text += (
            f" A group of fewer than {plural(config.min_group_size, 'row')}, or with fewer than "
            f"{plural(config.min_denominator, 'case')} behind a figure, "
            "is judged only on a breach whose gap is significant."
        )
    if config.min_group_share:
        text += (
            f" Groups under {config.min_group_share * 100:g}% of the rows are set aside. "
            f"{config.report.exclusion_reason or ''}"
        )
    yield Paragraph(text)
    periods = (finding for period in story.result.periods or () for finding in period.findings)
    used = set(map(words.level, (*story.ordered, *periods)))
    levels = [
        (f"{level.symbol} {level.label}", meaning) for level, meaning in _LEVELS.items() if level in used
    ]
    if any(f.breach and f.standing == "better" for f in story.ordered):
        levels.append(
            ("△ Better off", "The breach is in the group's favour. The rule limits gaps either way.")
        )
    yield from ([Facts(levels)] if levels else [])


def _metric_names(story: Story) -> list[str]:
    config, groups = story.config, story.result.groups
    names = [rule.metric for rule in config.rules] + ([config.scan.metric] if config.scan else [])
    if groups:
        names += [metric.name for metric in words.main_metrics(config, groups[0])]
        names += [
            n for n in ("accuracy", "mae", "mean_error", "auc", "calibration_error") if n in groups[0].metrics
        ]
        names += ["selection_rate", "recall", "precision", "f1"] if groups[0].classes and config.label else []
        names += ["prevalence"] if config.score and config.label else []
    return list(dict.fromkeys(config.metric(name).name for name in names))


def _methods(story: Story) -> str:
    result, config = story.result, story.config
    metrics = list(map(story.voice.metric, _metric_names(story)))
    compared = [story.voice.metric(rule.metric) for rule in config.rules if rule.compares_groups]
    measures = {finding.measure for finding in result.findings}
    used = {
        "Wilson intervals for rates": any(m.is_rate for m in metrics),
        "Miettinen-Nurminen for ratios and differences of rates": any(m.is_rate for m in compared),
        "Mantel-Haenszel weights within strata": any(rule.controls for rule in config.rules)
        or config.explain,
        "Breslow-Day for whether strata differ": any(f.homogeneity_p is not None for f in result.findings),
        "DeLong for AUC": any(m.name.endswith("auc") for m in metrics),
        "Student and Welch for means": any(isinstance(m.estimator, Mean) for m in metrics),
        "the jackknife for ratios of sums": any(isinstance(m.estimator, RatioOfSums) for m in metrics),
        "seeded redraws of the counts for composite figures": any(
            isinstance(m.estimator, Formula) for m in metrics
        ),
        "a standardised difference is in standard deviations of all the rows": "smd" in measures,
        "the delete-one-cluster jackknife for clusters": config.data.cluster,
        "paired score intervals (Tango) for two decisions on the same rows": config.champion
        or config.alternatives,
        "a linear and a weighted estimate from probabilities, "
        "with the span of both intervals": result.memberships,
        "Shapley parts, with jackknife intervals, for what accounts for a gap": config.explain,
        "the last 1, 2, 4 and more periods for a recent breach": any(f.recent for f in result.findings),
        "the effective sample size for weights": config.data.weight,
    }
    text = (
        f"Methods: {'; '.join(name for name, is_used in used.items() if is_used)}."
        if any(used.values())
        else ""
    )
    level = f"{(1 - config.confidence) * 50:g}%"
    return text + (
        f" Clearly beyond the limit is a one-sided test at {level}, with Holm's correction; "
        "audit.json calls it conclusive."
        if result.findings
        else ""
    )


def _limits(story: Story) -> str:
    return (
        "It measures these groups, on these metrics, against limits that its authors chose. "
        "It does not show what "
        f"causes a gap, {'whether the labels themselves are right, ' if story.config.label else ''}how "
        "those who are "
        "absent from the data would fare, or whether the model meets any legal duty. "
        "A pass says only that no "
        "configured rule failed on this data."
    )


def _definitions(story: Story) -> Iterator[Block]:
    voice, items = story.voice, []
    for metric in map(voice.metric, _metric_names(story)):
        text = re.sub(r"(?:(?<=\ba)n( ))?actual (positive|negative)", r"\1\2 label", metric.definition)
        if (clauses := voice.clauses(metric.name)) and story.config.task == "binary":
            text = (
                f"Of {f'{voice.noun} {clauses.among}' if clauses.among else f'all {voice.noun}'}, "
                f"the share {voice.who} {clauses.event}."
            )
        beta = story.result.beta
        items.append(
            (
                words.capital(metric.title),
                text + (f" Here β is {beta:.4g}." if beta and metric.name == "f_beta" else ""),
            )
        )
    yield Facts(items)
    if any("TP" in text for _, text in items):
        yield Paragraph(
            "TP, FP, FN and TN are the true positives, false positives, false negatives and true negatives.",
            style="remark",
        )


def _rules(story: Story) -> Table:
    config, voice, rows = story.config, story.voice, Rows()
    for rule in config.rules:
        groupings = config.groupings_of(rule)
        against = dict.fromkeys(
            words.AGAINST[config.against(rule, g)] for g in groupings if g and rule.compares_groups
        )
        against |= dict.fromkeys([words.AGAINST["champion"]] if "change" in rule.limits else [])
        name = Cell(
            voice.rule_title(rule.title, rule.metric),
            voice.metric(rule.metric).title * (rule.title != rule.metric),
        )
        terms = "; ".join(voice.terms(rule, measure) for measure in config.limits(rule))
        scope = Cell(
            ", ".join(map(words.grouping_name, groupings)),
            ("a breach only warns" if rule.severity == "warn" else ""),
        )
        rows.append(
            [
                name,
                Cell(terms, f"against {' or '.join(against)}" if against else ""),
                scope,
                rule.rationale or "Not given.",
            ]
        )
    return Table("", ["Rule", "Limits", "Applies to", "Rationale"], rows, words=4, style="rules", whole=True)


def _provenance(story: Story) -> Facts:
    result, config, data = story.result, story.config, story.result.data
    roles = {
        "label": _column(config.label),
        "prediction": _column(config.prediction),
        "score": config.score and config.score.column,
        "steps": config.stages and ", ".join(config.stages.names),
        **{name: outcome.column for name, outcome in config.outcomes.items()},
    }
    untaken = (
        "Withheld from this edition."
        if result.suppression
        else "Not taken: the data is a table or a frame, not a file."
    )
    versions, file = (
        ", ".join(f"{name} {version}" for name, version in result.versions.items()),
        result.config_file,
    )
    items = [
        ("Intended use", config.model.intended_use),
        ("Columns", "; ".join(f"{role}: {column}" for role, column in roles.items() if column)),
        ("A positive prediction is", config.positive_is and f"{config.positive_is} for the person"),
        (
            "Data",
            data.name
            + "".join(
                f", sheet {f.sheet}{f' of {f.name}' if len(data.files) > 1 else ''}"
                for f in data.files[:_FILES]
                if f.sheet
            ),
        ),
        ("SHA-256 of the data", data.sha256 or untaken),
        *((f"SHA-256 of {f.name}", f.sha256) for f in data.files[:_FILES] if len(data.files) > 1),
        (
            "More files",
            (f"{len(data.files) - _FILES:,} more are in audit.json." if len(data.files) > _FILES else ""),
        ),
        (
            "SHA-256 of the counts",
            data.tally_sha256 and f"{data.tally_sha256} (the sums that every figure is made from)",
        ),
        (
            "Config",
            (file.name if file else config.name)
            + (f", which extends {', '.join(config.extends)}" if config.extends else ""),
        ),
        ("SHA-256 of the config file", file and file.sha256),
        (
            "SHA-256 of the settings",
            f"{result.config_sha256} (the config with its defaults, presets and overrides)",
        ),
        ("Made", f"{result.created:%Y-%m-%d %H:%M} UTC, with {versions}"),
    ]
    return Facts([(name, text) for name, text in items if text])


def _column(column: ClassColumn | None) -> str | None:
    if column is None:
        return None
    return column.column + (f", where positive is {' or '.join(column.positive)}" if column.positive else "")


def _verify(story: Story) -> Iterator[Block]:
    if not story.config.report.attach_result:
        yield Paragraph(
            "The PDF does not carry audit.json, so bias-audit verify has nothing to check. "
            "Set report.attach_result to allow that."
        )
        return
    file = story.result.config_file
    yield Paragraph(
        "The PDF of this report carries audit.json, which has every figure. With the data at hand, "
        "this recomputes them all and says whether they agree:",
        "To check this report",
    )
    source = f"--config {shlex.quote(file.name)}" if file else "--data DATA"
    yield Paragraph(f"bias-audit verify report.pdf {source}", style="command")


def _sign_off(story: Story) -> Iterator[Block]:
    report = story.config.report
    if report.actions:
        rows: Rows = [[a.what, a.owner or "Not named", str(a.due or "No date")] for a in report.actions]
        yield Table("Agreed actions", ["Action", "Owner", "Due"], rows, words=3, whole=True)
    signers = [(one.role, one.name or "", str(one.date or "")) for one in report.sign_off]
    signers = signers or [(role, "", "") for role in ("Prepared by", "Reviewed by", "Approved by")]
    if report.auditor and all(name != report.auditor for _, name, _ in signers):
        signers.insert(0, ("Auditor", report.auditor, ""))
    rows = [[role, name, "", day] for role, name, day in signers]
    yield Table(
        "Sign-off", ["Role", "Name", "Signature", "Date"], rows, words=4, style="signatures", whole=True
    )
