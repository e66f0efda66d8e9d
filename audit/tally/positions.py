"""Each item's place in its list, as SQL. Tied items each get the average of their places.

Sorting is what takes the time. So one sort gives each tie its first and last place, and the averages over
those places come from small tables.
"""

from collections.abc import Callable
from math import lgamma

import numpy as np

from audit.common.errors import AuditError
from audit.config.sections import Ranking
from audit.source.dialect import Dialect
from audit.source.table import Engine
from audit.tally import limits

# The key of a list's first row, which holds the figures of the whole list. The other rows have "".
SCORED, NOTHING_RELEVANT = "0", "1"
_LIST = "PARTITION BY query"
_TIED = "(last_tied - ahead)"


def with_positions(rows: str, ranking: Ranking, engine: Engine) -> str:
    """The rows have `query`, `ordering` and perhaps `relevance`. This adds each variable of a ranking."""
    dialect, k = engine.dialect, ranking.k
    rows = engine.keep(dialect.adding(rows, **_places(ranking)))
    ties = f"SELECT MAX(last_tied), MAX({_TIED}) FROM ({rows}) placed WHERE query IS NOT NULL AND {_TIED} > 1"
    furthest, widest = (int(one or 0) for one in engine.rows(ties)[0])
    if furthest > limits.TIED_PLACES:
        raise AuditError(
            f"A list has ties down to place {furthest:,}, and the limit is {limits.TIED_PLACES:,}. Check "
            "ranking.query, or keep only the items that are shown."
        )
    running = np.cumsum([0, *(1 / np.log2(np.arange(max(furthest, k)) + 2))]).tolist()

    def exposure_up_to(place: str, last: int) -> str:
        return dialect.look_up(running[: last + 1], f"LEAST({place}, {last})")

    def tied_exposure(last: int) -> str:
        return f"({exposure_up_to('last_tied', last)} - {exposure_up_to('ahead', last)}) / {_TIED}"

    alone = f"LN({dialect.number(2)}) / LN({dialect.double('1 + last_tied')})"
    rows = dialect.adding(
        rows,
        exposure=f"CASE WHEN {_TIED} = 1 THEN {alone} ELSE {tied_exposure(furthest)} END",
        top_k=f"{dialect.double(f'LEAST(last_tied, {k}) - LEAST(ahead, {k})')} / {_TIED}",
    )
    if not ranking.relevance:
        return rows
    best = _best_gains(rows, lambda place: exposure_up_to(place, k))
    return _with_figures(
        rows, engine.keep(_list_figures(rows, tied_exposure(k), _chance_to_be_first(dialect, widest), best))
    )


def _places(ranking: Ranking) -> dict[str, str]:
    in_order = f"{_LIST} ORDER BY ordering{'' if ranking.rank else ' DESC'}"
    places = {"ahead": f"RANK() OVER ({in_order}) - 1", "last_tied": f"COUNT(*) OVER ({in_order})"}
    if not ranking.relevance:
        return places
    relevant = "COUNT(CASE WHEN relevance > 0 THEN 1 END)"
    return places | {
        "place": f"ROW_NUMBER() OVER ({in_order})",
        "relevant_so_far": f"{relevant} OVER ({in_order})",
        "relevant_tied": f"{relevant} OVER ({in_order} RANGE BETWEEN CURRENT ROW AND CURRENT ROW)",
    }


def _chance_to_be_first(dialect: Dialect, widest: int) -> str:
    """Were its tie shuffled, the chance that a row's place would hold the list's first relevant item."""
    log_factorials = [lgamma(n + 1) for n in range(widest + 1)]

    def log_ways(among: str, chosen: str) -> str:
        whole, part, rest = (
            dialect.look_up(log_factorials, n) for n in (among, chosen, f"{among} - {chosen}")
        )
        return f"({whole} - {part} - {rest})"

    later, others = "(last_tied - place)", "(relevant_tied - 1)"
    log_chance = f"{log_ways(later, others)} - {log_ways(_TIED, 'relevant_tied')}"
    could_be = (
        f"query IS NOT NULL AND relevant_tied > 0 AND relevant_tied = relevant_so_far AND {others} <= {later}"
    )
    return (
        f"CASE WHEN NOT ({could_be}) THEN 0 WHEN {_TIED} = 1 THEN 1 ELSE EXP(GREATEST({log_chance}, "
        "-200)) END"
    )


def _best_gains(rows: str, exposure_up_to: Callable[[str], str]) -> str:
    """What each list with a relevant item would gain in the ideal order."""
    grades = (
        f"SELECT query, relevance, COUNT(*) AS n FROM ({rows}) items WHERE relevance > 0 GROUP BY query, "
        "relevance"
    )
    grades = f"SELECT *, SUM(n) OVER ({_LIST} ORDER BY relevance DESC) AS reached FROM ({grades}) grades"
    gain = f"relevance * ({exposure_up_to('reached')} - {exposure_up_to('reached - n')})"
    return f"SELECT query, SUM({gain}) AS best_gain FROM ({grades}) ordered GROUP BY query"


def _list_figures(rows: str, seen: str, is_first: str, best_gains: str) -> str:
    sums = (
        f"SUM(relevance * {seen}) AS gain, SUM({is_first} / place) AS mrr, AVG(CASE WHEN relevance > 0 "
        "THEN top_k END) AS recall_at_k"
    )
    return (
        "SELECT lists.query, gain / best_gain AS ndcg, mrr, recall_at_k "
        f"FROM (SELECT query, {sums} FROM ({rows}) items GROUP BY query) lists "
        f"JOIN ({best_gains}) best ON lists.query = best.query"
    )


def _with_figures(rows: str, figures: str) -> str:
    kind = f"CASE WHEN ndcg IS NOT NULL THEN '{SCORED}' WHEN place = 1 AND items.query IS NOT NULL "
    return (
        f"SELECT items.*, ndcg, mrr, recall_at_k, {kind} THEN '{NOTHING_RELEVANT}' ELSE '' END AS whole_list "
        f"FROM ({rows}) items LEFT JOIN ({figures}) lists ON CASE WHEN place = 1 THEN items.query END = "
        "lists.query"
    )
