"""Makes the tally: one grouped query, with the surveys before it and a score's histograms after."""

from collections.abc import Callable
from dataclasses import replace
from itertools import combinations
from math import comb

import numpy as np

from audit.config.loader import Settings
from audit.config.schema import Config
from audit.errors import AuditError
from audit.source.opening import Source
from audit.tally import limits, moments, ranks, surveys
from audit.tally.assemble import Assembler, check_size, with_brier
from audit.tally.cells import Cells, Keys, grouped, widest
from audit.tally.codebook import Codebook
from audit.tally.dates import Window
from audit.tally.groups import MISSING, number_cure
from audit.tally.rows import UNPARSED, Rows
from audit.tally.scores import score_histograms
from audit.tally.sums import Tally
from audit.tally.thousands import survey_thousands
from audit.text import fold, quoted

Progress = Callable[[str], None]


def count(settings: Settings, source: Source, window: Window, progress: Progress) -> Tally:
    config = settings.config
    progress(f"Reading {source.name}")
    rows = Rows(config, source, settings.place("data", "where"))
    rows = survey_thousands(rows)
    surveys.refuse_identifiers(rows)
    rows, days = surveys.survey_dates(rows, window)
    if config.score:
        rows = replace(rows, cutoff=ranks.find_cutoff(rows, config.score))

    scanned = _scanned(config)
    sets = _sets(rows, scanned)
    variables = moments.variables(config, source.engine.dialect, surveys.label_origin(rows))
    cells = _query(rows, sets, variables)
    if not rows.drop_no_rows and _may_hold_no_rows(rows, cells):
        rows = replace(rows, drop_no_rows=True)
        cells = _query(rows, sets, variables)
    _check(rows, cells)

    book = Codebook.of(rows, cells, sets)
    every = with_brier(book.clean(cells))
    used = every.take(every["excluded"] == "")
    sizes = {
        name.replace("brier0", "brier"): len(terms) for name, terms in variables.items() if name != "brier1"
    }
    assembler = Assembler(book, sets, sizes)
    check_size(assembler, used, list(dict.fromkeys([*config.groupings, *scanned])))
    score_range = None
    if config.score and len(used):
        progress("Ranking the scores")
        score_range = float(used["lowest"].min()), float(used["highest"].max())
        probabilities = score_range[0] >= 0 and score_range[1] <= 1 and not config.score.reversed
        assembler = Assembler(book, sets, sizes, probabilities, score_histograms(book, used, score_range))

    groupings = [(), *config.groupings]
    periods = {
        name: used.take(used["period"] == name) for name in sorted(set(used["period"])) if config.trend
    }
    return Tally(
        groupings={g: assembler.grouping(used, g) for g in groupings},
        periods={
            name: {g: assembler.grouping(own, g, name) for g in groupings} for name, own in periods.items()
        },
        scanned={g: Assembler(book, sets).grouping(used, g) for g in scanned},
        dimensions=book.dimensions,
        classes=book.outcomes.classes,
        excluded={
            why: int(n)
            for why, n in sorted(assembler.members(every, ()).spellings("excluded").items())
            if why
        },
        excluded_from=_excluded_from(assembler, every),
        never_positive=book.outcomes.never_positive,
        days=days,
        cutoff=rows.cutoff,
        score_range=score_range,
        source=source.name,
        files=source.files.fingerprints(),
        skipped_files=source.files.skipped,
    )


def _scanned(config: Config) -> list[tuple[str, ...]]:
    depths = range(1, min(config.scan.depth, len(config.scanned)) + 1) if config.scan else ()
    if (number := sum(comb(len(config.scanned), depth) for depth in depths)) > limits.SCANS:
        raise AuditError(
            f"The scan has {number:,} combinations of columns, and the limit is {limits.SCANS:,}: "
            "each has its own groups. Name fewer scan.columns, or lower scan.depth."
        )
    return [columns for depth in depths for columns in combinations(config.scanned, depth)]


def _sets(rows: Rows, scanned: list[tuple[str, ...]]) -> list[Keys]:
    config = rows.config
    controlled = [
        (*grouping, config.dimension(rule.control))
        for rule in config.rules
        if rule.control
        for grouping in config.groupings_of(rule)
    ]
    return widest(
        [tuple(rows.keys[name] for name in names) for names in (*config.groupings, *controlled, *scanned)]
    )


def _query(rows: Rows, sets: list[Keys], variables: dict[str, list[str]]) -> Cells:
    sql, numbers = rows.sql, rows.totals | moments.aggregates(rows.config, variables)
    keys: Keys = ()
    if rows.config.score:
        tenth = "CASE WHEN score >= 0 AND score < 1 THEN FLOOR(score * 10) ELSE 9 END"
        sql, keys = f"SELECT *, {tenth} AS tenth FROM ({sql}) scored", ("tenth",)
        numbers |= {"lowest": "MIN(score)", "highest": "MAX(score)"}
    faults = {f"fault{index}": f"MIN(fault{index})" for index in range(len(rows.faults))}
    return grouped(rows.source.engine, sql, sets, rows.common, numbers, faults, keys)


def _may_hold_no_rows(rows: Rows, cells: Cells) -> bool:
    """Whether some cell looks like an empty row or a repeated header in every key that it has."""
    names = {"", *rows.source.relation.columns}
    suspect = np.ones(len(cells), bool)
    for key in (*rows.keys.values(), "label", "prediction"):
        if key in cells:
            suspect &= cells.recode(key, lambda text: fold(text.removeprefix(UNPARSED)) in names) != 0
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


def _excluded_from(assembler: Assembler, cells: Cells) -> dict[tuple[str, str], tuple[int, int]]:
    losses: dict[tuple[str, str], tuple[int, int]] = {}
    for name in assembler.book.rows.config.attributes:
        own, names = assembler.members(cells, [name]), assembler.book.dimensions[name].names
        own = own.take(assembler.book.codes(own, name) != MISSING)
        codes = assembler.book.codes(own, name)
        lost, every = np.bincount(codes, own["n"] * (own["excluded"] != "")), np.bincount(codes, own["n"])
        losses |= {(name, names[code]): (int(lost[code]), int(every[code])) for code in np.flatnonzero(lost)}
    return losses
