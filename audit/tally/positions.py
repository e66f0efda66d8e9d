"""Each item's place in its list, as SQL. Tied items each get the average of their places."""

from audit.config.sections import Ranking
from audit.source.dialect import Dialect

# The key of a list's first row, which holds the figures of the whole list. The other rows have "".
SCORED, NOTHING_RELEVANT = "0", "1"
_LIST, _TIE = "PARTITION BY query", "PARTITION BY query, ordering"


def with_positions(rows: str, ranking: Ranking, dialect: Dialect) -> str:
    """The rows have `query`, `ordering` and perhaps `relevance`. This adds each variable of a ranking."""
    first = "ordering" if ranking.rank else "ordering DESC"
    places = {"place": f"ROW_NUMBER() OVER ({_LIST} ORDER BY {first})"}
    ties = {
        "exposure": f"AVG({_exposure('place', dialect)}) OVER ({_TIE})",
        "top_k": f"AVG({dialect.double(f'CASE WHEN place <= {ranking.k} THEN 1 ELSE 0 END')}) OVER ({_TIE})",
    }
    if not ranking.relevance:
        return dialect.adding(dialect.adding(rows, **places), **ties)
    places["best_place"] = f"ROW_NUMBER() OVER ({_LIST} ORDER BY COALESCE(relevance, 0) DESC)"
    earliest = "MIN" if ranking.rank else "MAX"
    places["first_relevant"] = f"{earliest}(CASE WHEN relevance > 0 THEN ordering END) OVER ({_LIST})"
    ties["seen"] = f"AVG({_in_top('place', ranking.k, dialect)}) OVER ({_TIE})"
    ties["last_tied"] = f"MAX(place) OVER ({_TIE})"
    ties["tied_relevant"] = f"COUNT(CASE WHEN relevance > 0 THEN 1 END) OVER ({_TIE})"
    return _with_list_figures(dialect.adding(dialect.adding(rows, **places), **ties), ranking.k, dialect)


def _exposure(place: str, dialect: Dialect) -> str:
    return f"LN({dialect.number(2)}) / LN({dialect.double(f'1 + {place}')})"


def _in_top(place: str, k: int, dialect: Dialect) -> str:
    return f"CASE WHEN {place} <= {k} THEN {_exposure(place, dialect)} ELSE 0 END"


def _with_list_figures(rows: str, k: int, dialect: Dialect) -> str:
    # Were a tie shuffled: the chance that a place holds a relevant item, given that none before it does.
    chance = f"{dialect.double('tied_relevant')} / (last_tied - place + 1)"
    could_be_first = f"ordering = first_relevant AND {chance} <= 1"
    passed = f"CASE WHEN {could_be_first} AND {chance} < 1 THEN LN(1 - {chance}) ELSE 0 END"
    none_before = f"SUM({passed}) OVER ({_TIE} ORDER BY place ROWS UNBOUNDED PRECEDING) - {passed}"
    rows = dialect.adding(rows, none_before=none_before)

    def total(value: str) -> str:
        return f"SUM({value}) OVER ({_LIST})"

    first_here = f"CASE WHEN {could_be_first} THEN EXP(GREATEST(none_before, -200)) * {chance} / place END"
    figures = {
        "ndcg": f"{total('relevance * seen')} / {total('relevance * ' + _in_top('best_place', k, dialect))}",
        "mrr": total(first_here),
        "recall_at_k": f"AVG(CASE WHEN relevance > 0 THEN top_k END) OVER ({_LIST})",
    }
    is_scored = "place = 1 AND first_relevant IS NOT NULL"
    return dialect.adding(
        rows,
        **{name: f"CASE WHEN {is_scored} THEN {sql} END" for name, sql in figures.items()},
        whole_list=f"CASE WHEN {is_scored} THEN '{SCORED}' WHEN place = 1 AND query IS NOT NULL "
        f"THEN '{NOTHING_RELEVANT}' ELSE '' END",
    )
