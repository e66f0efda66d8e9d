"""The columns that a rule adjusts for: which of them are numbers, and whether they are too many."""

from collections.abc import Mapping
from dataclasses import replace
from math import prod

from audit.common.errors import AuditError
from audit.common.text import quoted
from audit.plan import Plan
from audit.source.patterns import GAPS, SIGNED
from audit.tally import limits
from audit.tally.rows import Rows

_DIGITS = f"^ *-?[0-9][0-9.,{GAPS}]*$"
_LOOKED_AT = 5_000


def with_numbers(rows: Rows) -> Rows:
    """A column is a number if most of its first values are. Any text in it then stops the audit."""
    plan = rows.plan
    for name, dimension in rows.plan.dimensions.items():
        if dimension.may_be_number and _holds_numbers(rows, dimension.column):
            plan = plan.with_number(name)
    return replace(rows, plan=plan)


def _holds_numbers(rows: Rows, column: str) -> bool:
    relation, dialect = rows.source.relation, rows.source.engine.dialect
    if relation.column(column).kind in ("number", "float", "single"):
        return True
    values = (
        f"SELECT {relation.text(column)} AS given FROM ({relation.sql}) whole "
        f"WHERE NOT {relation.is_missing(column)} LIMIT {_LOOKED_AT}"
    )
    shapes = [dialect.matches("given", shape) for shape in (SIGNED, _DIGITS)]
    is_number = " OR ".join([f"{dialect.try_double('given')} IS NOT NULL", *shapes])
    sql = f"SELECT COUNT(CASE WHEN {is_number} THEN 1 END), COUNT(*) FROM ({values}) head"
    numbers, every = rows.source.engine.rows(sql)[0]
    return bool(2 * numbers > every)


def check_size(plan: Plan, levels: Mapping[str, int]) -> None:
    """`levels` has the number of values of each dimension."""
    for test in (test for test in plan.tests if test.adjust):
        sizes = {name: levels.get(name, 1) for name in test.adjust}
        groups, largest = prod(levels[name] for name in test.attributes), max(sizes, key=sizes.__getitem__)
        if (columns := sum(sizes.values())) > limits.MODEL_COLUMNS:
            raise AuditError(
                f"The rule {quoted(test.rule)} adjusts for {columns:,} numbers and categories, and the limit "
                f"is {limits.MODEL_COLUMNS}. The most, {sizes[largest]:,}, are the values of "
                f"{quoted(plan.title_of(largest))}. Merge them, or use a coarser column."
            )
        if groups > limits.MODEL_GROUPS:
            raise AuditError(
                f"The rule {quoted(test.rule)} adjusts the gaps of up to {groups:,} groups of "
                f"{' × '.join(test.attributes)}, and the limit is {limits.MODEL_GROUPS}. Merge groups with "
                "`values`, or name other attributes in the rule's `by`."
            )
