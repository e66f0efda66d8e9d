"""The tables of the method and provenance section. Its prose is in templates/method.html."""

from audit import wording
from audit.catalog import METRICS
from audit.config.schema import Config, Outcome
from audit.report.views.blocks import Cell, Facts, Rows, Table
from audit.result import Result

_FILES = 12


def definitions(result: Result) -> Facts:
    config, whole = result.config, result.groups[0]
    names = [rule.metric for rule in config.rules] + [
        metric.name for metric in wording.main_metrics(config, whole)
    ]
    names += [name for name in ("prevalence", "accuracy", "mae", "mean_error") if name in whole.metrics]
    names += [
        m.name
        for m in config.metrics(per_class=True)
        if whole.classes and m.name in ("prevalence", "selection_rate", "recall", "precision", "f1")
    ]
    names += [config.scan.metric] if config.scan else []
    beta = f" Here β is {result.beta:.4g}." if result.beta is not None else ""
    return Facts(
        [
            (METRICS[name].title, METRICS[name].definition + beta * (name == "f_beta"))
            for name in dict.fromkeys(names)
        ]
    )


def rules(config: Config) -> Table:
    rows: Rows = []
    for rule in config.rules:
        groupings = config.groupings_of(rule)
        against = dict.fromkeys(
            wording.AGAINST[config.against(rule, g)]
            for g in groupings
            if g and rule.limits.keys() - {"value"}
        )
        name = Cell(
            wording.rule_title(rule.title, rule.metric),
            METRICS[rule.metric].title * (rule.title != rule.metric),
        )
        terms = Cell(
            "; ".join(wording.measure_terms(rule, m) for m in rule.limits),
            f"against {' or '.join(against)}" if against else "",
        )
        scope = Cell(
            ", ".join(map(wording.grouping_name, groupings)),
            "a breach only warns" * (rule.severity == "warn"),
        )
        rows.append([name, terms, scope, rule.rationale or "Not given."])
    return Table("", ["Rule", "Limits", "Applies to", "Rationale"], rows, words=4, style="rules", whole=True)


def provenance(result: Result) -> Facts:
    config, data, model = result.config, result.data, result.config.model
    roles = {
        "label": _outcome(config.label),
        "prediction": _outcome(config.prediction),
        "score": config.score and config.score.column,
    }
    items = [
        ("Intended use", model.intended_use),
        ("Known limitations", model.limitations),
        ("Columns", "; ".join(f"{role}: {column}" for role, column in roles.items() if column)),
        ("A positive is", config.positive_is and f"{config.positive_is} for the person"),
        ("Extends", ", ".join(config.extends)),
        ("SHA-256 of the data", data.sha256 or "Not taken: the data is a table or a frame, not a file."),
        *((f"SHA-256 of {file.name}", file.sha256) for file in data.files[:_FILES] if len(data.files) > 1),
        ("More files", f"{len(data.files) - _FILES:,} more are in audit.json." * (len(data.files) > _FILES)),
        ("SHA-256 of the tally", data.tally_sha256),
        ("SHA-256 of the config", result.config_sha256),
        (
            "Made",
            f"{result.created:%Y-%m-%d %H:%M} UTC, with "
            f"{', '.join(f'{n} {v}' for n, v in result.versions.items())}",
        ),
    ]
    return Facts([(name, text) for name, text in items if text])


def _outcome(outcome: Outcome | None) -> str | None:
    if outcome is None:
        return None
    return outcome.column + (
        f", where positive is {' or '.join(outcome.positive)}" if outcome.positive else ""
    )
