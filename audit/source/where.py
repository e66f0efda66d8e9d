"""`data.where`: one condition on the columns, rewritten so that it means the same on every engine."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from zoneinfo import ZoneInfo

import sqlglot
from sqlglot import exp

from audit.common.errors import AuditError
from audit.common.text import FALSE_WORDS, TRUE_WORDS, fold, printable, quoted
from audit.source.table import Relation

_LOGIC = {exp.And: "AND", exp.Or: "OR"}
_EQUALITY = {
    exp.EQ: "=",
    exp.NEQ: "<>",
    exp.NullSafeEQ: "IS NOT DISTINCT FROM",
    exp.NullSafeNEQ: "IS DISTINCT FROM",
}
_ORDER = {exp.GT: ">", exp.GTE: ">=", exp.LT: "<", exp.LTE: "<="}
_ARITHMETIC = {exp.Add: "+", exp.Sub: "-", exp.Mul: "*"}
_TEXT_FUNCTIONS = (exp.Lower, exp.Upper, exp.Trim)
_DEEPEST = 100
_ISO_DATE = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}"
_ISO_TIME = _ISO_DATE + r"( [0-9]{2}:[0-9]{2}(:[0-9]{2}(\.[0-9]+)?)?)?$"


def parse(text: str, place: str) -> exp.Expr:
    try:
        statements = [statement for statement in sqlglot.parse(text, read="duckdb") if statement]
    except (sqlglot.errors.SqlglotError, RecursionError):
        statements = []
    if len(statements) != 1 or statements[0].find(exp.Query, exp.Table):
        raise AuditError(
            f"{place}: data.where must be one SQL condition with no subquery, such as "
            "age >= 25 and state = 'NY'. Put double quotes around a column name that has spaces."
        )
    level = [statements[0]]
    for _ in range(_DEEPEST):
        level = [child for node in level for child in node.iter_expressions()]
    if level:
        raise AuditError(f"{place}: data.where has too many terms. Write a long run of ORs as IN (...).")
    return statements[0]


def columns(condition: exp.Expr) -> list[str]:
    return [_name(column) for column in condition.find_all(exp.Column)]


def comparison(column: str, operator: str, value: str) -> str:
    """A condition as a user would write it."""
    is_number = re.fullmatch(r"-?(0|[1-9]\d{0,8})", value)
    constant = value if is_number else "'{}'".format(value.replace("'", "''"))
    return f"{name_in_sql(column)} {operator} {constant}"


def name_in_sql(column: str) -> str:
    """In quotes only where it needs them, since they make a flag hard to type."""
    with suppress(AuditError):
        if columns(parse(f"{column} = 1", "")) == [column]:
            return column
    return '"{}"'.format(column.replace('"', '""'))


def blind_to_blanks(condition: exp.Expr) -> list[str]:
    """The columns whose empty cells fail a test that was not aimed at them, as in `status <> 'withdrawn'`
    or `age >= 18`. With `status = 'done'`, the user has named the rows to keep."""

    def excludes(node: exp.Expr | None) -> bool:
        if node is None:
            return False
        is_open = isinstance(node, (exp.Not, exp.NEQ, exp.Between, *_ORDER)) or node.args.get("negate")
        return bool(is_open) or excludes(node.parent)

    return list(dict.fromkeys(_name(one) for one in condition.find_all(exp.Column) if excludes(one)))


def _name(column: exp.Column) -> str:
    return ".".join(part.name for part in column.parts)


@dataclass
class Filter:
    """Writes the condition anew from its parsed form, so only what is listed here can reach an engine."""

    relation: Relation
    place: str
    timezone: str
    # Columns that are compared as something they may not all be: (name, kind) -> SQL for "is unreadable".
    unreadable: dict[tuple[str, str], str] = field(default_factory=dict)

    def condition(self, node: exp.Expr) -> str:
        kind = type(node)
        if node.args.get("negate"):
            plain = node.copy()
            plain.set("negate", None)
            return f"(NOT {self.condition(plain)})"
        if kind is exp.Paren:
            return self.condition(node.this)
        if kind is exp.Not:
            return f"(NOT {self.condition(node.this)})"
        if kind in _LOGIC:
            return f"({self.condition(node.this)} {_LOGIC[kind]} {self.condition(node.expression)})"
        if kind in _EQUALITY or kind in _ORDER:
            left, right = self._alike([node.this, node.expression], ordered=kind in _ORDER)
            if kind in (exp.EQ, exp.NEQ):
                if node.this.is_string:
                    node, left, right = kind(this=node.expression, expression=node.this), right, left
                return f"({'NOT ' * (kind is exp.NEQ)}{left} IN {self._any_form([right], [node.expression])})"
            return f"({left} {(_EQUALITY | _ORDER)[kind]} {right})"
        if kind is exp.Between and not node.args.get("symmetric"):
            return "({} BETWEEN {} AND {})".format(
                *self._alike([node.this, node.args["low"], node.args["high"]], True)
            )
        if kind is exp.In and node.expressions:
            value, *options = self._alike([node.this, *node.expressions], ordered=False)
            return f"({value} IN {self._any_form(options, node.expressions)})"
        if kind in (exp.Like, exp.ILike) and node.expression.is_string:
            # Left to themselves, two of the engines take a backslash for an escape.
            pattern = self._value(exp.Literal.string(node.expression.name.replace("!", "!!")), "pattern")
            return f"({self._value(node.this, 'text')} LIKE {pattern} ESCAPE '!')"
        if kind is exp.Is and isinstance(node.expression, exp.Null):
            return f"({self._value(node.this, 'text')} IS NULL)"
        if kind is exp.Is and isinstance(node.expression, exp.Boolean):
            return f"COALESCE({self._value(node.this, 'truth')} = {node.expression.sql()}, FALSE)"
        return self._value(node, "truth")

    def _alike(self, nodes: list[exp.Expr], ordered: bool) -> list[str]:
        """The operands of a comparison, all read as the kind that its constants suggest."""
        parts = [part for node in nodes for part in node.walk()]
        strings = [part.name for part in parts if part.is_string]
        if any(isinstance(part, exp.Null) for part in parts):
            raise AuditError(
                f"{self.place}: in data.where nothing equals NULL. Write IS NULL or IS NOT NULL."
            )
        if any(isinstance(part, exp.Boolean) for part in parts):
            kind = "truth"
        elif strings and all(re.match(_ISO_DATE, text) for text in strings):
            kind = "date"
        elif any(part.is_number or type(part) in (*_ARITHMETIC, exp.Div) for part in parts):
            kind = "number"
        else:
            kind = "number" if ordered and all(map(_is_number, strings)) else "text"
        if kind == "date" and all(len(text) == 10 for text in strings):
            kind = "day"  # so that <= '2026-01-31' takes in the whole of that day
        if kind == "text" and ordered:
            raise AuditError(
                f"{self.place}: data.where can order numbers, and dates written as '2026-01-31'. "
                "For text use IN."
            )
        values = [self._value(node, kind) for node in nodes]
        # An empty cell is NULL, and people also look for it with = ''.
        return [f"COALESCE({value}, '')" for value in values] if "" in strings and kind == "text" else values

    def _any_form(self, options: list[str], nodes: Iterable[exp.Expr]) -> str:
        """An accent may be stored with its letter or after it."""
        forms = [
            self._value(exp.Literal.string(unicodedata.normalize(form, node.name)), "text")
            for node in nodes
            if node.is_string and not node.name.isascii()
            for form in ("NFKC", "NFD")
        ]
        return f"({', '.join([*options, *forms])})"

    def _value(self, node: exp.Expr, kind: str) -> str:
        dialect, type_ = self.relation.dialect, type(node)
        if isinstance(node, exp.Column):
            return self._column(_name(node), kind)
        if type_ is exp.Paren or (kind == "text" and type_ in _TEXT_FUNCTIONS and not node.expression):
            return self._value(node.this, kind)  # text is compared trimmed and in one case anyway
        if kind == "truth" and type_ is exp.Boolean:
            return node.sql()
        if kind == "text" and node.is_string:
            return dialect.fold(dialect.literal(node.name))
        if kind == "pattern":
            return dialect.lower.format(dialect.literal(node.name))
        if kind in ("date", "day"):
            if isinstance(node, exp.Cast) and node.to.is_type("date", "timestamp", "timestampntz"):
                whole_day = kind == "date" and node.to.is_type("date")
                return self._value(node.this, "day" if whole_day else kind) + " || ' 00:00:00'" * whole_day
            if node.is_string:
                return dialect.literal(self._moment(node.name)[: 10 if kind == "day" else 19])
        if kind == "number":
            if type_ is exp.Literal and _is_number(node.name):
                return dialect.number(float(node.name))
            if type_ in (exp.Neg, exp.Abs):
                return f"{'-' if type_ is exp.Neg else 'ABS'}({self._value(node.this, kind)})"
            if type_ in _ARITHMETIC:
                return (
                    f"({self._value(node.this, kind)} {_ARITHMETIC[type_]} "
                    f"{self._value(node.expression, kind)})"
                )
            if type_ is exp.Div:
                return f"({self._value(node.this, kind)} / NULLIF({self._value(node.expression, kind)}, 0))"
        raise AuditError(
            f"{self.place}: data.where cannot use {quoted(printable(node.sql('duckdb')))} there. "
            "It takes columns, "
            "constants, comparisons, IN, BETWEEN, LIKE, IS NULL, AND, OR, NOT and arithmetic."
        )

    def _moment(self, text: str) -> str:
        try:
            moment = datetime.fromisoformat(text)
            return str(moment.astimezone(ZoneInfo(self.timezone)) if moment.tzinfo else moment)
        except (ValueError, OverflowError):
            raise AuditError(
                f"{self.place}: {quoted(text)} in data.where is not a date. "
                "Write it as '2026-01-31' or '2026-01-31 09:00'."
            ) from None

    def _column(self, name: str, kind: str) -> str:
        dialect, text = self.relation.dialect, self.relation.written(name)
        if kind == "text":
            return self.relation.folded(name)
        if kind == "number":
            number = self.relation.number(name)
            sql = f"CASE WHEN ABS({number}) < {dialect.number(1e300)} THEN {number} END"
        elif kind == "truth":
            true, false = dialect.literals(TRUE_WORDS), dialect.literals(FALSE_WORDS)
            sql = (
                f"CASE WHEN {dialect.fold(text)} IN {true} THEN TRUE WHEN {dialect.fold(text)} IN {false} "
                "THEN FALSE END"
            )
        else:
            iso = f"REPLACE({self.relation.local_time(name, self.timezone)}, 'T', ' ')"
            # Padded, so that 09:00 and 09:00:00 are one time, and a bare day is its midnight.
            padded = f"SUBSTRING({iso} || SUBSTRING(' 00:00:00', LENGTH({iso}) - 9), 1, 19)"
            value, shape = (f"SUBSTRING({iso}, 1, 10)", _ISO_DATE) if kind == "day" else (padded, _ISO_TIME)
            sql = f"CASE WHEN {dialect.matches(iso, shape)} THEN {value} END"
        self.unreadable[name, kind] = f"({sql} IS NULL AND NOT {self.relation.is_missing(name)})"
        return f"({sql})"


def _is_number(text: str) -> bool:
    return bool(re.fullmatch(r"-?(\d+\.?\d*|\.\d+)(e[-+]?\d{1,2})?", fold(text)))
