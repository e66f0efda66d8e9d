"""The road, end to end: config, plan, source, tally, statistics, gate, result."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from importlib import import_module
from os import PathLike
from typing import Any

import numpy as np

from audit.common.errors import AuditError
from audit.common.text import fold
from audit.config import checks
from audit.config.loader import ConfigError, ConfigSource, Settings, load_config
from audit.pipeline.assets import read_assets
from audit.pipeline.provenance import RunContext
from audit.plan.compiler import compile_plan
from audit.result import Result
from audit.source import opening
from audit.source.opening import Source
from audit.source.table import ColumnError
from audit.tally.counting import Progress, count
from audit.words.summary import with_headline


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
    settings: Settings, frame: Any, context: RunContext, progress: Progress = lambda _step: None
) -> Result:
    assets = read_assets(settings)

    def of(source: Source) -> Result:
        own = _with_lists(settings, source)
        progress("Counting the rows")
        # The statistics take a third of a second to import, which the engine can spend on the rows.
        with ThreadPoolExecutor(1) as pool:
            pool.submit(import_module, "audit.pipeline.assembly")
            plan = compile_plan(own.config, context.old_gate)
            tally = count(plan, source, context.window)
        from audit.pipeline.assembly import assemble

        progress("Computing the figures")
        return assemble(
            _with_units(own, tally.encoding.rows.source.relation.units), source, tally, context, assets
        )

    # Dividing by zero is how an undefined figure arises, and it ends up as null.
    with np.errstate(all="ignore"):
        return with_headline(opening.read(settings, frame, of))


def _with_lists(settings: Settings, source: Source) -> Settings:
    """An attribute whose column holds lists has groups that overlap, which the config did not need to say."""
    config = settings.config
    lists = {
        name: options.model_copy(update={"separator": "(list)"})
        for name, options in config.attributes.items()
        if not (options.separator or options.columns)
        and source.relation.column(config.column_of(name)).kind == "list"
    }
    if not lists:
        return settings
    config = config.model_copy(update={"attributes": config.attributes | lists})
    why = f"The column of {' and '.join(lists)} holds lists, so its groups overlap."
    if problems := [f"{settings.place(*path)}: {message} {why}" for path, message in checks.problems(config)]:
        raise ConfigError(problems)
    return replace(settings, config=config)


def _with_units(settings: Settings, units: dict[str, str]) -> Settings:
    """An amount whose column is written as $5 or 5% has that unit, unless the config gives it one."""
    config, outcomes = settings.config, {}
    for name, outcome in config.outcomes.items():
        unit = outcome.unit or (None if outcome.per else units.get(fold(outcome.column)))
        outcomes[name] = outcome.model_copy(update={"unit": unit})
    words = config.words
    if config.task == "regression" and (column := config.label or config.prediction):
        words = words.model_copy(update={"unit": words.unit or units.get(fold(column.column))})
    return replace(settings, config=config.model_copy(update={"outcomes": outcomes, "words": words}))
