"""Makes the tally: the surveys, one grouped query, and the checks on what it found."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

import numpy as np

from audit.common.errors import AuditError
from audit.common.text import fold, quoted
from audit.plan import WHOLE, Plan
from audit.source.opening import Source
from audit.tally import limits, matching, membership, surveys
from audit.tally.ages import with_ages
from audit.tally.cells import Cells, Keys, grouped, widest
from audit.tally.dates import Window
from audit.tally.encoding import Encoding
from audit.tally.levels import number_cure
from audit.tally.regression import factors
from audit.tally.rows import UNPARSED, Rows
from audit.tally.signs import survey_signs
from audit.tally.tally import Tally
from audit.tally.thousands import survey_thousands
from audit.tally.variables import Variables

Progress = Callable[[str], None]
_FEW_KEYS, _FEW_CROSSINGS = 4, 200


def count(plan: Plan, source: Source, window: Window) -> Tally:
    rows = survey_thousands(survey_signs(with_ages(factors.with_numbers(Rows(plan, source)))))
    rows, days = surveys.survey_dates(rows, window)
    rows = surveys.with_quintiles(rows, surveys.many_numbers(rows.first(limits.HEAD)))
    kinds = surveys.kinds_in_head(rows)
    factors.check_size(rows.plan, dict(zip(rows.keys, kinds, strict=True)))
    rows = surveys.with_cutoffs(rows)
    variables = Variables.of(rows.plan, source.engine.dialect, cache(partial(surveys.origin, rows)))

    # One plain GROUP BY is the quickest, where crossing everything makes few cells.
    is_small = len(kinds) <= _FEW_KEYS and math.prod(kinds) <= _FEW_CROSSINGS and min(kinds, default=0) > 1
    sets = [tuple(rows.keys.values())] if is_small else _sets(rows)
    cells = _query(rows, variables, sets)
    if not rows.drop_no_rows and _may_hold_no_rows(rows, cells):
        rows = replace(rows, drop_no_rows=True)
        cells = _query(rows, variables, sets)
    if late := surveys.many_numbers_in(rows, cells):  # the first rows did not show it
        rows = surveys.with_quintiles(rows, late)
        cells = _query(rows, variables, sets)
    _check(rows, cells)

    encoding = Encoding.of(rows, cells, sets)
    factors.check_size(rows.plan, {name: len(levels.keys) for name, levels in encoding.levels.items()})
    cells = encoding.clean(cells)
    ends = np.searchsorted(cells["set"], np.arange(len(sets) + 1))
    by_set = {keys: cells.take(slice(ends[index], ends[index + 1])) for index, keys in enumerate(sets)}
    tally = Tally(
        encoding,
        variables,
        by_set,
        lambda keys: encoding.clean(_query(rows, variables, [keys])),
        days,
        surveys.dropped_as_blank(rows, window),
        surveys.repeated_ids(rows),
    )
    _check_size(tally)
    matching.refuse_repeats(tally.placing)
    return tally


def _sets(rows: Rows) -> list[Keys]:
    plan = rows.plan
    wanted = [*plan.groupings, *((*test.attributes, *test.control) for test in plan.tests)]
    if plan.covariates:
        # A few columns are crossed at once. Of many, those that matter are crossed when that is known.
        crossed = [plan.covariates] if surveys.cross_cheaply(rows) else [(name,) for name in plan.covariates]
        wanted += [(*columns, *covariates) for columns in wanted for covariates in crossed]
    wanted += [(*segmentation, *columns) for segmentation in plan.segmentations for columns in wanted]
    wanted += [(name,) for test in plan.tests for name in test.adjust if name in plan.dimensions]
    wanted += plan.scan.groupings if plan.scan else []
    return widest([tuple(dict.fromkeys(rows.keys[name] for name in columns)) for columns in wanted])


def _query(rows: Rows, variables: Variables, sets: list[Keys]) -> Cells:
    numbers = (
        rows.totals
        | variables.aggregates(rows.source.engine.dialect)
        | membership.aggregates(rows, variables)
    )
    tenths = {}
    for key in (key for key, model in rows.plan.models.items() if model.score):
        score = f"{key}_score"
        tenths[f"{key}_tenth"] = f"CASE WHEN {score} >= 0 AND {score} < 1 THEN FLOOR({score} * 10) ELSE 9 END"
        numbers |= {f"{key}_lowest": f"MIN({score})", f"{key}_highest": f"MAX({score})"}
    sql = (
        f"SELECT {', '.join(['*', *(f'{sql} AS {name}' for name, sql in tenths.items())])} FROM "
        f"({rows.sql}) scored"
    )
    faults = {f"fault{index}": f"MIN(fault{index})" for index in range(len(rows.faults))}
    return grouped(rows.source.engine, sql, sets, rows.common, numbers, faults, tuple(tenths))


def _may_hold_no_rows(rows: Rows, cells: Cells) -> bool:
    """Whether some cell looks like an empty row or a repeated header in every key that it has."""
    names = {"", *rows.source.relation.columns}
    suspect = np.ones(len(cells), bool)
    # Having an outcome tells nothing: under `receipt: share`, an empty cell is an amount of 0.
    telling = [key for key in rows.common if key not in ("period", "excluded") and not key.endswith("_has")]
    for key in (*rows.keys.values(), *telling):
        suspect &= cells.recode(key, lambda text: fold(text.lstrip(UNPARSED)) in names) != 0
    return bool(suspect.any())


def _check(rows: Rows, cells: Cells) -> None:
    source = rows.source
    for index, fault in enumerate(rows.faults):
        if values := sorted(set(cells[f"fault{index}"]) - {None}):
            raise AuditError(
                f"The column {quoted(fault.column)} of {source.name} holds {quoted(values[0])}, which is not "
                f"{fault.expected}. "
                + number_cure(values[0], "Correct the value, or leave its row out with data.where.")
            )
    # A filter that leaves nothing is an incomplete audit. A source with nothing in it is an error.
    filtered = source.condition is not None or rows.periods is not None
    any_row = f"SELECT 1 FROM ({source.relation.sql}) source WHERE NOT no_row LIMIT 1"
    if not len(cells) and not (filtered and source.engine.rows(any_row)):
        raise AuditError(f"{source.name} has no rows. Check the export or the query that made it.")


def _check_size(tally: Tally) -> None:
    """Refuses before any array of that size is made."""
    plan = tally.plan
    groupings = [*plan.groupings, *(plan.scan.groupings if plan.scan else ())]
    sizes = {attributes: len(tally.layout(WHOLE, attributes)) for attributes in groupings}
    total, largest = sum(sizes.values()), max(sizes, key=sizes.__getitem__)
    if total > limits.GROUPS:
        raise AuditError(
            f"The audit has {total:,} groups in all, and the limit is {limits.GROUPS:,}. The most, "
            f"{sizes[largest]:,}, are in {' × '.join(plan.dimensions[name].title for name in largest)}. "
            "Merge groups with `values` or `bins`, or drop an intersection or a scan column."
        )
    segments = sum(len(tally.slicing(segmentation, False).table) for segmentation in plan.segmentations)
    if segments > limits.SEGMENTS:
        raise AuditError(
            f"The audit has {segments:,} segments, and the limit is {limits.SEGMENTS:,}. "
            "Name fewer or coarser columns in `segments`."
        )
    scopes = [*plan.scopes(), *(plan.scopes(by_period=True) if plan.trend else ())]
    scopes += [scope for decision in plan.alternative_decisions for scope in plan.scopes(decision)]
    entries = sum(len(tally.layout(scope, g)) for scope in scopes for g in plan.groupings_in(scope) if g)
    if (entries := entries * max(len(tally.classes), 1)) > limits.ENTRIES:
        raise AuditError(
            f"Groups times classes, periods, segments, stages and alternatives come to {entries:,}, and the "
            f"limit is {limits.ENTRIES:,}. Use fewer of any, such as a longer `trend` period or a shorter "
            "window."
        )
