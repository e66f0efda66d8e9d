"""The rows as SQL: filtered, with numbers and dates parsed, and with all other text left as it is."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from audit.config.schema import Config
from audit.source.opening import Source
from audit.source.where import Filter
from audit.tally import dates
from audit.text import fold

# Fourth powers of a number are summed, and must stay finite.
_LARGEST = 1e60
_OPERATORS = {"at_least": ">=", "above": ">", "at_most": "<=", "below": "<"}
_KINDS = {"number": "a number", "truth": "true or false", "day": "a date such as 2026-01-31"}
UNPARSED = "?"  # starts the key of a binned value that is no number


class Fault(NamedTuple):
    """A value that stops the audit. `sql` is its text, and NULL in a sound row."""

    column: str
    sql: str
    expected: str


@dataclass(frozen=True)
class Rows:
    """`sql` has a key per dimension, `label`, `prediction`, `period`, `excluded`, `n`, `w` and the
    numbers."""

    config: Config
    source: Source
    where_place: str
    head: int | None = None  # only the first rows
    drop_no_rows: bool = False  # costs a read of every column, so it is off until it is seen to be needed
    periods: dict[str, str] | None = field(
        default=None, hash=False
    )  # the period of each date key in the window
    cutoff: float | None = None

    @cached_property
    def keys(self) -> dict[str, str]:
        """The SQL name of each attribute, control and scan column."""
        config = self.config
        controls = [config.dimension(rule.control) for rule in config.rules if rule.control]
        return {
            name: f"k{index}"
            for index, name in enumerate(dict.fromkeys([*config.attributes, *controls, *config.scanned]))
        }

    @cached_property
    def numbers(self) -> dict[str, str]:
        """The columns that are parsed as numbers, by their SQL name."""
        config = self.config
        named: dict[str, Any] = {
            "score": config.score and config.score.column,
            "repeats": config.data.count,
            "weight": config.data.weight,
        }
        if config.task == "regression":
            named |= {
                "actual": config.label and config.label.column,
                "predicted": config.prediction and config.prediction.column,
            }
        named |= {
            f"{key}_number": config.column_of(name)
            for name, key in self.keys.items()
            if config.options_of(name).bins
        }
        return {name: column for name, column in named.items() if column}

    @cached_property
    def filter(self) -> tuple[str, dict[tuple[str, str], str]]:
        """The condition of `where`, and the tests for values that it cannot read."""
        if self.source.condition is None:
            return "TRUE", {}
        date = self.config.data.date
        writer = Filter(self.source.relation, self.where_place, date.timezone if date else "UTC")
        return writer.condition(self.source.condition), writer.unreadable

    @cached_property
    def faults(self) -> list[Fault]:
        relation, faults = self.source.relation, []
        for name, column in self.numbers.items():
            text = relation.text(column)
            if name == "repeats":
                sound = "repeats >= 0 AND repeats = FLOOR(repeats) AND repeats < 1e15"
                if (
                    relation.column(column).kind == "text"
                    and relation.thousands.get(fold(column), " ") == " "
                ):
                    # 1.000 and 1,000 are one, or a thousand.
                    sound += f" AND NOT {relation.dialect.matches(text, '^ *[1-9][0-9]{0,2}[.,]000 *$')}"
                test, expected = f"NOT COALESCE({sound}, FALSE)", "a count: a whole number with no separators"
            elif name == "weight":
                test, expected = f"weight < 0 OR ({self._unparsed(name)})", "a weight: a number of 0 or more"
            elif name.endswith("_number"):
                continue  # its text becomes the key, and is checked on the tally
            else:
                test, expected = self._unparsed(name), f"a number (under {_LARGEST:g})"
            faults.append(Fault(column, f"CASE WHEN {test} THEN COALESCE({text}, '') END", expected))
        condition, unreadable = self.filter
        for (column, kind), test in unreadable.items():
            expected = f"{_KINDS.get(kind, _KINDS['day'])}, as data.where compares it with one"
            faults.append(
                Fault(
                    column,
                    f"CASE WHEN {condition} IS NULL AND {test} THEN {relation.text(column)} END",
                    expected,
                )
            )
        return faults

    @property
    def used(self) -> str:
        return f"SELECT * FROM ({self.sql}) every WHERE excluded = ''"

    def first(self, rows: int) -> "Rows":
        return replace(self, head=rows)

    @cached_property
    def filtered(self) -> str:
        """The source's columns, with `day` and the parsed numbers, for the rows that `where` keeps."""
        relation, dialect = self.source.relation, self.source.engine.dialect
        sql = relation.sql if self.head is None else f"SELECT * FROM ({relation.sql}) whole LIMIT {self.head}"
        parsed = [f"{relation.number(column)} AS raw_{name}" for name, column in self.numbers.items()]
        if self.config.data.date:
            parsed.append(f"{dates.day_key(relation, self.config.data.date)} AS day_key")
        condition, unreadable = self.filter
        # A row that `where` cannot decide is kept, so that its value is reported.
        tests = [f"COALESCE({condition}, {' OR '.join(unreadable.values()) or 'FALSE'})"]
        tests += ["NOT no_row"] * self.drop_no_rows
        sql = f"SELECT {', '.join(['*', *parsed])} FROM ({sql}) source WHERE {' AND '.join(tests)}"
        finite = []
        for name in self.numbers:
            test = f"ABS(raw_{name}) < {dialect.number(_LARGEST)}"
            if unknown := [fold(text) for text in self._missing(name) if _is_number(text)]:
                test += (
                    f" AND raw_{name} NOT IN ({', '.join(dialect.number(float(text)) for text in unknown)})"
                )
            finite.append(f"CASE WHEN {test} THEN raw_{name} END AS {name}")
        sql = f"SELECT {', '.join(['*', *finite])} FROM ({sql}) filtered"
        return (
            f"SELECT * FROM ({sql}) counted WHERE COALESCE(repeats, 1) <> 0"
            if "repeats" in self.numbers
            else sql
        )

    @cached_property
    def sql(self) -> str:
        dialect, numbers = self.source.engine.dialect, self.numbers
        chosen = {key: self._key(name, key) for name, key in self.keys.items()}
        chosen |= {
            "label": self._outcome("label", "actual"),
            "prediction": self._outcome("prediction", "predicted"),
        }
        chosen |= {name: name for name in ("score", "actual", "predicted") if name in numbers}
        chosen |= {
            "n": "repeats" if "repeats" in numbers else "1",
            "w": "weight" if "weight" in numbers else "1",
        }
        chosen |= {f"fault{index}": fault.sql for index, fault in enumerate(self.faults)}
        absent = {"missing_prediction": "predicted", "missing_score": "score", "missing_weight": "weight"}
        reasons = [
            f"WHEN {name} IS NULL THEN '{reason}'" for reason, name in absent.items() if name in numbers
        ]
        rows, chosen["period"] = f"({self.filtered}) numbered", "''"
        if self.periods is not None:
            reasons.append("WHEN period_name = '' THEN 'missing_date'")
            # No key is a lone space, and VALUES may not be empty.
            pairs = ", ".join(map(dialect.literals, self.periods.items() or [(" ", "")]))
            rows += f" JOIN (VALUES {pairs}) AS periods (period_key, period_name) ON day_key = period_key"
            chosen["period"] = "period_name"
        chosen["excluded"] = f"CASE {' '.join(reasons)} ELSE '' END" if reasons else "''"
        return f"SELECT {', '.join(f'{sql} AS {name}' for name, sql in chosen.items())} FROM {rows}"

    @property
    def common(self) -> tuple[str, ...]:
        """The keys that every cell has. Those that cannot vary are left out, as each key costs time."""
        config, numbers = self.config, self.numbers
        varies = {
            "label": config.label,
            "prediction": config.has_decision,
            "period": self.periods is not None,
            "excluded": self.periods is not None or numbers.keys() & {"predicted", "score", "weight"},
        }
        return tuple(key for key, present in varies.items() if present)

    @property
    def totals(self) -> dict[str, str]:
        """Aggregates for a cell's rows, weight and squared weight."""
        total = self.source.engine.dialect.float_sum
        rows = {"n": "SUM(n)" if self.config.data.count else "COUNT(*)"}
        return (
            rows | {"w": f"{total}(n * w)", "w2": f"{total}(n * w * w)"} if self.config.data.weight else rows
        )

    def _missing(self, name: str) -> tuple[str, ...]:
        outcome = {"actual": self.config.label, "predicted": self.config.prediction}.get(name)
        binned = (
            self.config.options_of(n).missing for n, key in self.keys.items() if name == f"{key}_number"
        )
        return outcome.missing if outcome else next(binned, ())

    def _unparsed(self, name: str) -> str:
        declared = self.source.relation.is_missing(self.numbers[name], self._missing(name))
        finite = f"COALESCE(ABS(raw_{name}) < {self.source.engine.dialect.number(_LARGEST)}, FALSE)"
        return f"CASE WHEN {finite} THEN FALSE ELSE NOT {declared} END"

    def _key(self, name: str, key: str) -> str:
        dialect = self.source.engine.dialect
        text = f"COALESCE({self.source.relation.text(self.config.column_of(name))}, '')"
        if not (bins := self.config.options_of(name).bins):
            return text
        below = " ".join(
            f"WHEN {key}_number < {dialect.number(edge)} THEN '{index}'" for index, edge in enumerate(bins)
        )
        declared = f"ABS(raw_{key}_number) < {dialect.number(_LARGEST)}"
        return (
            f"CASE {below} WHEN {key}_number IS NOT NULL THEN '{len(bins)}' "
            f"WHEN {declared} THEN '{UNPARSED}' ELSE '{UNPARSED}' || {text} END"
        )

    def _outcome(self, role: str, number: str) -> str:
        outcome, score = getattr(self.config, role), self.config.score
        if number in self.numbers:
            return f"CASE WHEN {number} IS NULL THEN '' ELSE '0' END"
        if outcome:
            return f"COALESCE({self.source.relation.text(outcome.column)}, '')"
        if role == "prediction" and score and self.cutoff is not None:
            test = f"score {_OPERATORS[score.comparison]} {self.source.engine.dialect.number(self.cutoff)}"
            return f"CASE WHEN {test} THEN '1' WHEN score IS NULL THEN '' ELSE '0' END"
        return "''"


def _is_number(text: str) -> bool:
    try:
        return abs(float(fold(text))) < _LARGEST
    except ValueError:
        return False
