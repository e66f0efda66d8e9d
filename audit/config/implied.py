"""Writes out what a config leaves implied, so that the stored one says all that was audited."""

from typing import Any

from audit.config.pay_reports import with_figures
from audit.config.schema import Config
from audit.config.sections import Rule

_MIRRORED = ("by", "against", "control", "adjust", "severity")


def written_out(config: Config) -> Config:
    """The config with today's defaults, and with each rule that `mirrors` another settled."""
    update: dict[str, Any] = {}
    if "unknown_names" not in config.model_fields_set:
        update["unknown_names"] = "missing"
    if config.trend and "recent" not in config.gate.model_fields_set:
        update["gate"] = config.gate.model_copy(update={"recent": True})
    if config.reports_pay:
        update["outcomes"] = with_figures(config)
    update["rules"] = tuple(_mirrored(config, rule) for rule in config.rules if applies(config, rule))
    return config.model_copy(update=update)


def applies(config: Config, rule: Rule) -> bool:
    return not rule.mirrors or config.positive_is == "adverse"


def _mirrored(config: Config, rule: Rule) -> Rule:
    """A `mirrors` that names no rule stays, for the checks to refuse."""
    other = config.rule_named(rule.mirrors) if rule.mirrors else None
    if other is None:
        return rule
    inherited = {key: getattr(other, key) for key in _MIRRORED if key not in rule.model_fields_set}
    return rule.model_copy(update=inherited | {"mirrors": None})
