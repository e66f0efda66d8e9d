"""The columns that a config names, and which of their roles can be combined."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

from audit.common.text import fold, quoted
from audit.config.document import KeyPath, Problem
from audit.config.schema import Config
from audit.config.sections import OtherModel

_OTHER = "another model's output"
_SORTING = {"attribute", "control", "factor", "segment", "scan column", "explain column"}
# A column may have any of the roles of one set.
_TOGETHER = (
    {*_SORTING, "outcome", "per"},
    {"date", "control", "segment", "explain column"},
    {"date", "cluster", "explain column"},
    {"cluster", "id"},
    {"query", "cluster", "segment"},
    *({"relevance", role} for role in ("label", "control", "explain column", "outcome")),
    {"cluster", "factor", "explain column"},
    {"label", "factor", "explain column"},
    {"label", "explain column"},
    {"membership", "attribute", "scan column"},
    {"outcome", "per", "label"},
    *({"outcome", "per", _OTHER, role} for role in ("prediction", "score", "stage")),
    {_OTHER, "explain column"},
)


class Use(NamedTuple):
    column: str
    role: str
    path: KeyPath


def columns(config: Config) -> list[Use]:
    """Each column that the config names outside `where`."""
    data, uses = config.data, []
    if config.label:
        uses.append(Use(config.label.column, "label", ("label", "column")))
    uses += _outputs(config)
    plain = {"count": data.count, "weight": data.weight, "date": data.date and data.date.column}
    plain |= {"cluster": data.cluster, "id": data.id, "pair": data.pair}
    if ranking := config.ranking:
        named = {key: getattr(ranking, key) for key in ("query", "rank", "score", "relevance")}
        uses += [Use(column, key, ("ranking", key)) for key, column in named.items() if column]
    uses += [Use(column, role, ("data", role)) for role, column in plain.items() if column]
    for name, outcome in config.outcomes.items():
        uses.append(Use(outcome.column, "outcome", ("outcomes", name, "column")))
        uses += [Use(outcome.per, "per", ("outcomes", name, "per"))] if outcome.per else []
    for path, other in other_models(config):
        uses += [Use(use.column, _OTHER, (*path, *use.path)) for use in _outputs(other)]
        uses += [Use(column, _OTHER, (*path, "outcomes", name)) for name, column in other.outcomes.items()]
    for name, options in config.attributes.items():
        for key in ("probabilities", "members", "one_hot"):
            groups = getattr(options, key).items()
            uses += [Use(column, "membership", ("attributes", name, key, group)) for group, column in groups]
    for name, role, path in dimensions(config):
        options = config.options_of(name)
        if not options.columns:
            uses.append(Use(config.column_of(name), role, path))
    return uses


def dimensions(config: Config) -> Iterator[tuple[str, str, KeyPath]]:
    """Whatever the rows are sorted by, under its attribute's name if it has one, with its role and key."""
    for name in config.attributes:
        yield name, "attribute", ("attributes", name, "column")
    typed: list[tuple[str, str, KeyPath]] = []
    for index, rule in enumerate(config.rules):
        typed += [(name, "control", ("rules", index, "control", at)) for at, name in enumerate(rule.controls)]
        typed += [
            (one.column, "factor", ("rules", index, "adjust", at)) for at, one in enumerate(rule.adjust)
        ]
    for index, names in enumerate(config.segments):
        typed += [(name, "segment", ("segments", index, at)) for at, name in enumerate(names)]
    typed += [(one.column, "explain column", ("explain", at)) for at, one in enumerate(config.explain)]
    for at, one in enumerate(config.scan.columns or config.attributes if config.scan else ()):
        typed.append((one if isinstance(one, str) else one.column, "scan column", ("scan", "columns", at)))
    yield from ((config.dimension(name), role, path) for name, role, path in typed if name)


def other_models(config: Config) -> Iterator[tuple[KeyPath, OtherModel]]:
    if config.champion:
        yield ("champion",), config.champion
    for name, other in config.alternatives.models.items() if config.alternatives else ():
        yield ("alternatives", "models", name), other


def _outputs(model: Config | OtherModel) -> Iterator[Use]:
    for role in ("prediction", "score"):
        if section := getattr(model, role):
            yield Use(section.column, role, (role, "column"))
    if stages := model.stages:
        if stages.column:
            yield Use(stages.column, "stage", ("stages", "column"))
        if stages.undecided:
            yield Use(stages.undecided.column, "stage", ("stages", "undecided", "column"))
        yield from (
            Use(name, "stage", ("stages", "columns", at)) for at, name in enumerate(stages.columns) if name
        )


def role_problems(config: Config) -> Iterator[Problem]:
    by_column: dict[str, dict[str, Use]] = {}
    for use in columns(config):
        by_column.setdefault(fold(use.column), {}).setdefault(use.role, use)
    for uses in by_column.values():
        for first, second in combinations(uses.values(), 2):
            if not any({first.role, second.role} <= roles for roles in _TOGETHER):
                yield (
                    second.path,
                    f"the column {quoted(second.column)} is both {first.role} and {second.role}. "
                    "It cannot have both roles: name another column for one of them.",
                )
                break
