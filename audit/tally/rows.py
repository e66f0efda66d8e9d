"""The rows as SQL: filtered, with numbers and dates parsed, and with all other text left as it is."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from audit.common.text import FALSE_WORDS, TRUE_WORDS, fold, quoted
from audit.plan import AUDITED, CHAMPION, Model, Plan
from audit.source.opening import Source
from audit.tally import dates
from audit.tally.positions import with_positions

# Fourth powers of a number are summed, and must stay finite.
_LARGEST = 1e60
_OPERATORS = {"at_least": ">=", "above": ">", "at_most": "<=", "below": "<"}
_KINDS = {"number": "a number", "truth": "true or false", "day": "a date such as 2026-01-31"}
_RECEIPTS = {
    None: "{0}",
    "amount": "CASE WHEN {0} > 0 THEN {0} END",
    "share": "CASE WHEN {0} > 0 THEN 100 ELSE 0 END",
}
_ROUNDED = 0.01  # probabilities that add up to within this of 1 are taken to be rounded
UNPARSED = "?"  # starts the key of a binned value that is no number
NO_LIST = "\x1e"  # the key of a row that has no list, not even an empty one
ITEM = "\x1f"  # stands before each item in the key of a list


class Fault(NamedTuple):
    """A value that stops the audit. `sql` is its text, and NULL in a sound row."""

    column: str
    sql: str
    expected: str


class Number(NamedTuple):
    """A column that is parsed as a number."""

    column: str
    missing: tuple[str, ...] = ()
    checked: bool = True  # if not, a value that is no number becomes part of a key


@dataclass(frozen=True)
class Rows:
    """`sql` has each of `keys`, `common` and `numbers`, the faults, and `n` and `w`."""

    plan: Plan
    source: Source
    head: int | None = None  # only the first rows
    drop_no_rows: bool = False  # costs a read of every column, so it is off until it is seen to be needed
    periods: dict[str, str] | None = field(default=None, hash=False)  # by date key, within the window
    has_window: bool = False
    condition: str | None = None  # SQL that stands in for `where`

    @cached_property
    def keys(self) -> dict[str, str]:
        """The SQL name of each dimension."""
        return {name: f"k{index}" for index, name in enumerate(self.plan.dimensions)}

    @cached_property
    def factors(self) -> dict[str, str]:
        """The SQL name of each number that a regression allows for."""
        return {name: f"factor{index}" for index, name in enumerate(self.plan.numbers)}

    @cached_property
    def _numbers(self) -> dict[str, Number]:
        plan, named = self.plan, dict[str, Number]()
        for name, column in (("repeats", plan.design.count), ("weight", plan.design.weight)):
            if column:
                named[name] = Number(column)
        if (prediction := plan.audited.prediction) and prediction.count:
            named["chosen"] = Number(prediction.count, prediction.missing)
        if plan.task == "regression" and plan.label:
            named["actual"] = Number(plan.label.column, plan.label.missing)
        for key, model in plan.models.items():
            if model.score:
                named[f"{key}_score"] = Number(model.score.column)
            if plan.task == "regression" and model.prediction:
                named[f"{key}_predicted"] = Number(model.prediction.column, model.prediction.missing)
            for place, outcome in enumerate(model.outcomes.values()):
                named[f"{key}_outcome{place}"] = Number(outcome.column)
                if outcome.per:
                    named[f"{key}_per{place}"] = Number(outcome.per)
        if ranking := plan.ranking:
            named["ordering"] = Number(ranking.rank or ranking.score or "")
            named |= {"relevance": Number(ranking.relevance)} if ranking.relevance else {}
        named |= {key: Number(plan.numbers[name].column) for name, key in self.factors.items()}
        for name, key in self.keys.items():
            dimension = plan.dimensions[name]
            options = dimension.options
            if options.bins:
                named[f"{key}_number"] = Number(dimension.column, options.missing, checked=False)
            for place, column in enumerate(options.columns.values()):
                named[f"{key}_given{place}"] = Number(column, options.missing, bool(options.probabilities))
        return named

    @cached_property
    def numbers(self) -> dict[str, str]:
        """The columns that are parsed as numbers, by their SQL name."""
        return {name: number.column for name, number in self._numbers.items()}

    @property
    def read_as_numbers(self) -> list[str]:
        """Those, and the columns that `where` compares with a number."""
        compared = [column for column, kind in self.filter[1] if kind == "number"]
        return list(dict.fromkeys([*self.numbers.values(), *compared]))

    @cached_property
    def filter(self) -> tuple[str, dict[tuple[str, str], str]]:
        """The condition of `where`, and the tests for values that it cannot read."""
        if self.condition or self.source.condition is None:
            return self.condition or "TRUE", {}
        date = self.plan.date
        return self.source.condition.sql(self.source.relation, date.timezone if date else "UTC")

    @cached_property
    def faults(self) -> list[Fault]:
        relation = self.source.relation
        faults = [
            Fault(column, f"CASE WHEN {test} THEN COALESCE({relation.text(column)}, '') END", expected)
            for column, test, expected in (*self._bad_numbers(), *self._bad_memberships())
        ]
        condition, unreadable = self.filter
        for (column, kind), test in unreadable.items():
            sql = f"CASE WHEN {condition} IS NULL AND {test} THEN {relation.text(column)} END"
            expected = f"{_KINDS.get(kind, _KINDS['day'])}, as data.where compares it with one"
            faults.append(Fault(column, sql, expected))
        return faults

    def _bad_numbers(self) -> Iterator[tuple[str, str, str]]:
        for name, (column, _, checked) in self._numbers.items():
            if name == "repeats":
                yield column, f"NOT {self._is_a_count(name)}", "a count: a whole number with no separators"
            elif name == "chosen":
                is_wrong = f"NOT {self._is_a_count(name)} OR chosen > repeats"
                test = f"({self._unparsed(name)}) OR (chosen IS NOT NULL AND ({is_wrong}))"
                yield column, test, f"a count from 0 to that in {quoted(self.numbers['repeats'])}"
            elif name in ("weight", "relevance") or "_per" in name:
                kind = "an amount to divide by" if "_per" in name else f"a {name}"
                yield column, f"{name} < 0 OR ({self._unparsed(name)})", f"{kind}: a number of 0 or more"
            elif name in self.factors.values():
                cure = f"If its values are categories, adjust for {{column: {column}, bins: []}}"
                yield column, self._unparsed(name), f"a number, as most of its values are. {cure}"
            elif checked:
                yield column, self._unparsed(name), "a number of ordinary size"

    def _is_a_count(self, name: str) -> str:
        relation, column = self.source.relation, self.numbers[name]
        sound = f"{name} >= 0 AND {name} = FLOOR({name}) AND {name} < 1e15"
        if relation.column(column).kind == "text" and relation.thousands.get(fold(column), " ") == " ":
            # 1.000 and 1,000 are one, or a thousand.
            doubtful = relation.dialect.matches(relation.text(column), "^ *[1-9][0-9]{0,2}[.,]000 *$")
            sound += f" AND NOT {doubtful}"
        return "FALSE" if fold(column) in relation.units else f"COALESCE({sound}, FALSE)"

    def _bad_memberships(self) -> Iterator[tuple[str, str, str]]:
        dialect, relation = self.source.engine.dialect, self.source.relation
        for name, key in self.keys.items():
            options, running = self.plan.dimensions[name].options, "0"
            for place, column in enumerate(options.probabilities.values()):
                running += f" + COALESCE({key}_given{place}, 0)"
                test = f"{key}_given{place} < 0 OR {running} > {dialect.number(1 + _ROUNDED + 1e-9)}"
                yield (
                    column,
                    test,
                    f"a probability: those of {name} run from 0 and add up to at most 1 in a row",
                )
            for place, column in enumerate((options.members or options.one_hot).values()):
                words = dialect.literals((*TRUE_WORDS, *FALSE_WORDS))
                odd = (
                    f"({self._unparsed(f'{key}_given{place}')}) AND {relation.folded(column)} NOT IN {words}"
                )
                outside = f"{key}_given{place} < 0 OR {key}_given{place} > 1"
                expected = "a yes, a no or a number from 0 to 1"
                if options.one_hot:
                    outside, expected = f"{key}_given{place} NOT IN (0, 1)", "a yes or a no"
                yield column, f"({odd}) OR {outside}", f"{expected}, as {name} needs"

    @property
    def used(self) -> str:
        return f"SELECT * FROM ({self.sql}) every WHERE excluded = ''"

    def first(self, rows: int) -> "Rows":
        return replace(self, head=rows)

    @cached_property
    def filtered(self) -> str:
        """The source's columns, with `day_key` and the parsed numbers, for the rows that `where` keeps."""
        relation, dialect = self.source.relation, self.source.engine.dialect
        sql = relation.sql if self.head is None else f"SELECT * FROM ({relation.sql}) whole LIMIT {self.head}"
        parsed = [f"{relation.number(column)} AS raw_{name}" for name, column in self.numbers.items()]
        if self.plan.date:
            parsed.append(f"{dates.day_key(relation, self.plan.date)} AS day_key")
        condition, unreadable = self.filter
        # A row that `where` cannot decide is kept, so that its value is reported.
        tests = [f"COALESCE({condition}, {' OR '.join(unreadable.values()) or 'FALSE'})"]
        tests += ["NOT no_row"] if self.drop_no_rows else []
        sql = f"SELECT {', '.join(['*', *parsed])} FROM ({sql}) source WHERE {' AND '.join(tests)}"
        finite = []
        for name, number in self._numbers.items():
            test = f"ABS(raw_{name}) < {dialect.number(_LARGEST)}"
            if unknown := [dialect.number(float(fold(text))) for text in number.missing if _is_number(text)]:
                test += f" AND raw_{name} NOT IN ({', '.join(unknown)})"
            finite.append(f"CASE WHEN {test} THEN raw_{name} END AS {name}")
        sql = f"SELECT {', '.join(['*', *finite])} FROM ({sql}) filtered"
        return self._with_people(sql) if "repeats" in self.numbers else sql

    def _with_people(self, sql: str) -> str:
        """Adds `people`, whom a line stands for. With the selected beside them, each line becomes two."""
        counted = f"SELECT *, repeats AS people FROM ({sql}) lines"
        if "chosen" in self.numbers:
            people = "CASE WHEN side = '1' THEN COALESCE(chosen, 0) ELSE repeats - COALESCE(chosen, 0) END"
            sides = "(VALUES ('1'), ('0')) AS sides (side)"
            counted = f"SELECT *, {people} AS people FROM ({sql}) lines CROSS JOIN {sides}"
        return f"SELECT * FROM ({counted}) counted WHERE COALESCE(people, 1) <> 0"

    @cached_property
    def sql(self) -> str:
        dialect, numbers, rows = self.source.engine.dialect, self.numbers, f"({self.filtered}) numbered"
        chosen = {"period": "''", "excluded": "''"} | {name: name for name in numbers}
        chosen |= {key: self._key(name, key) for name, key in self.keys.items()}
        chosen |= self._common | self._outcomes | self._probabilities
        chosen |= {
            "n": "people" if "repeats" in numbers else "1",
            "w": "weight" if "weight" in numbers else "1",
        }
        chosen |= {f"fault{index}": fault.sql for index, fault in enumerate(self.faults)}
        if cluster := self.plan.design.cluster:
            chosen["cluster"] = self._identifier(cluster)
        if self.plan.design.id:
            chosen["person"] = self._identifier(self.plan.design.id)
        if self.plan.design.pair:
            chosen["pair"] = self._identifier(self.plan.design.pair)
        if ranking := self.plan.ranking:
            chosen["query"] = f"CASE WHEN ordering IS NOT NULL THEN {self._identifier(ranking.query)} END"
        if self.periods is not None:
            # No key is a lone space, and VALUES may not be empty.
            pairs = ", ".join(map(dialect.literals, self.periods.items() or [(" ", "")]))
            rows += f" JOIN (VALUES {pairs}) AS periods (period_key, period_name) ON day_key = period_key"
        rows = f"SELECT {', '.join(f'{sql} AS {name}' for name, sql in chosen.items())} FROM {rows}"
        return with_positions(rows, ranking, self.source.engine) if ranking else rows

    @property
    def common(self) -> tuple[str, ...]:
        """The keys that every cell has. Those that cannot vary are left out, as each key costs time."""
        return (*self._common, "whole_list") if "relevance" in self.numbers else tuple(self._common)

    @cached_property
    def _common(self) -> dict[str, str]:
        plan, keys = self.plan, {}
        if plan.label:
            keys["label"] = self._class_key(plan.label.column, "actual")
        for model in plan.models.values():
            keys |= self._decision_keys(model)
        # Moments are taken per cell, so a cell's rows must all have an outcome or all lack it.
        for name, sql in self._outcomes.items():
            keys[f"{name}_has"] = f"CASE WHEN {sql} IS NULL THEN '' ELSE '0' END"
        reasons = [f"WHEN {test} THEN '{reason}'" for reason, test in self._exclusions()]
        if self.periods is not None:
            keys["period"] = "period_name"
        return keys | ({"excluded": f"CASE {' '.join(reasons)} ELSE '' END"} if reasons else {})

    def _exclusions(self) -> Iterator[tuple[str, str]]:
        """What no figure can do without. `Encoding` settles who lacks a model's output."""
        if self.plan.old_gate:
            yield from self._old_exclusions()
        if ranking := self.plan.ranking:
            yield "missing_rank", f"ordering IS NULL OR {self._identifier(ranking.query)} IS NULL"
        if "weight" in self.numbers:
            yield "missing_weight", "weight IS NULL"
        if self.periods is not None and (self.has_window or self.plan.old_gate):
            yield "missing_date", "period_name = ''"

    def _old_exclusions(self) -> Iterator[tuple[str, str]]:
        absent = {
            f"{AUDITED}_predicted": "missing_prediction",
            f"{AUDITED}_score": "missing_score",
            "weight": "missing_weight",
            f"{CHAMPION}_predicted": "missing_champion",
            f"{CHAMPION}_score": "missing_champion",
        }
        yield from ((reason, f"{name} IS NULL") for name, reason in absent.items() if name in self.numbers)
        for place in range(len(self.plan.audited.outcomes)) if CHAMPION in self.plan.models else ():
            lacks = f"{AUDITED}_outcome{place} IS NOT NULL AND {CHAMPION}_outcome{place} IS NULL"
            yield "missing_champion", lacks

    @cached_property
    def _outcomes(self) -> dict[str, str]:
        """An outcome counts only beside its `per`, and the champion's only beside the challenger's."""
        chosen, dialect = {}, self.source.engine.dialect
        for key, model in self.plan.models.items():
            for place, outcome in enumerate(model.outcomes.values()):
                needs = [f"{key}_per{place}"] if outcome.per else []
                needs += [f"{AUDITED}_outcome{place}"] if key == CHAMPION else []
                test = " AND ".join([f"{name} IS NOT NULL" for name in needs] or ["TRUE"])
                value = _RECEIPTS[outcome.receipt].format(f"{key}_outcome{place}")
                chosen[f"{key}_outcome{place}"] = dialect.double(f"CASE WHEN {test} THEN {value} END")
        return chosen

    @cached_property
    def _probabilities(self) -> dict[str, str]:
        """`k0_p0`, `k0_p1`...: they add up to 1, and the last is what the named groups leave."""
        chosen, nearly_all = {}, self.source.engine.dialect.number(1 - _ROUNDED - 1e-9)
        for name, key in self.keys.items():
            places = range(len(self.plan.dimensions[name].options.probabilities))
            given = [f"COALESCE({key}_given{place}, 0)" for place in places]
            total = f"({' + '.join(given)})"
            for place, one in enumerate(given):
                # A product of four smaller ones would stop PostgreSQL.
                part = (
                    f"CASE WHEN {one} < 1e-30 THEN 0 WHEN {total} < {nearly_all} THEN {one} ELSE {one} / "
                    f"{total} END"
                )
                chosen[f"{key}_p{place}"] = part
            if given:
                chosen[f"{key}_p{len(given)}"] = (
                    f"CASE WHEN {total} < {nearly_all} THEN 1 - {total} ELSE 0 END"
                )
        return chosen

    def _decision_keys(self, model: Model) -> dict[str, str]:
        keys, dialect = {}, self.source.engine.dialect
        if model.prediction and model.prediction.count:
            keys[f"{model.key}_prediction"] = "CASE WHEN chosen IS NULL THEN '' ELSE side END"
        elif model.prediction:
            keys[f"{model.key}_prediction"] = self._class_key(
                model.prediction.column, f"{model.key}_predicted"
            )
        if model.stages:
            columns = [model.stages.column] if model.stages.column else model.stages.columns
            keys |= {f"{model.key}_stage{place}": self._text(name) for place, name in enumerate(columns)}
            if model.stages.undecided:
                keys[f"{model.key}_status"] = self._text(model.stages.undecided.column)
        if model.score:
            # The number of cut-offs that the score meets: one key, however many are tried.
            score, meets = f"{model.key}_score", _OPERATORS[model.score.comparison]
            bands = [
                f"WHEN {score} {meets} {dialect.number(c)} THEN '{n}'" for n, c in enumerate(model.cutoffs, 1)
            ]
            keys[f"{model.key}_band"] = (
                f"CASE WHEN {score} IS NULL THEN '' {' '.join(bands[::-1])} ELSE '0' END"
            )
        return keys

    @property
    def totals(self) -> dict[str, str]:
        """Aggregates for a cell's rows, weight and squared weight."""
        total, design = self.source.engine.dialect.float_sum, self.plan.design
        rows = {"n": "SUM(n)" if design.count else "COUNT(*)"}
        if not design.weight:
            return rows
        weightless = "SUM(CASE WHEN w = 0 THEN n ELSE 0 END)"
        return rows | {"w": f"{total}(n * w)", "w2": f"{total}(n * w * w)", "weightless": weightless}

    def _identifier(self, name: str) -> str:
        """NULL where the cell is empty. An id is no name, so its case counts."""
        relation = self.source.relation
        if (column := relation.column(name)).kind == "number":  # far quicker than its text
            return column.sql
        cleaned = f"WHEN NOT {relation.is_missing(name)} THEN {relation.folded(name, not self.plan.old_gate)}"
        if column.kind != "text":
            return f"CASE {cleaned} END"
        # Most ids are bare digits, and cleaning those would take most of a query's time.
        text = relation.written(name)
        is_bare = f"{text} <> '' AND NOT ({relation.dialect.matches(text, '[^0-9]')})"
        return f"CASE WHEN {is_bare} THEN {text} {cleaned} END"

    def _text(self, column: str) -> str:
        return f"COALESCE({self.source.relation.text(column)}, '')"

    def _class_key(self, column: str, number: str) -> str:
        return (
            f"CASE WHEN {number} IS NULL THEN '' ELSE '0' END"
            if number in self.numbers
            else self._text(column)
        )

    def _unparsed(self, name: str) -> str:
        number = self._numbers[name]
        declared = self.source.relation.is_missing(number.column, number.missing)
        finite = f"COALESCE(ABS(raw_{name}) < {self.source.engine.dialect.number(_LARGEST)}, FALSE)"
        return f"CASE WHEN {finite} THEN FALSE ELSE NOT {declared} END"

    def _key(self, name: str, key: str) -> str:
        dimension, dialect, relation = (
            self.plan.dimensions[name],
            self.source.engine.dialect,
            self.source.relation,
        )
        options = dimension.options
        if options.probabilities:
            given = ", ".join(f"{key}_given{place}" for place in range(len(options.probabilities)))
            return f"CASE WHEN COALESCE({given}, NULL) IS NULL THEN '' ELSE '0' END"
        if options.columns:
            return " || ".join(self._member(f"{key}_given{place}") for place in range(len(options.columns)))
        if options.separator:
            if relation.column(dimension.column).kind != "list":
                return self._text(dimension.column)
            items = f"{dialect.literal(ITEM)} || {relation.joined(dimension.column, ITEM)}"
            return f"COALESCE({items}, {dialect.literal(NO_LIST)})"
        if not options.bins:
            return self._text(dimension.column)
        below = [
            f"WHEN {key}_number < {dialect.number(edge)} THEN '{n}'" for n, edge in enumerate(options.bins)
        ]
        # Where the bins are only quintiles, nobody has said that the column holds nothing but numbers.
        stray = f"'{UNPARSED}'" if dimension.bin_above else f"'{UNPARSED}' || {self._text(dimension.column)}"
        return (
            f"CASE {' '.join(below)} WHEN {key}_number IS NOT NULL THEN '{len(options.bins)}' "
            f"WHEN ABS(raw_{key}_number) < {dialect.number(_LARGEST)} THEN '{UNPARSED}' ELSE {stray} END"
        )

    def _member(self, number: str) -> str:
        """1 for a member, 0 for none, and ? for an empty cell."""
        dialect, folded = self.source.engine.dialect, self.source.relation.folded(self.numbers[number])
        return (
            f"CASE WHEN {number} >= 0.5 THEN '1' WHEN {number} < 0.5 THEN '0' "
            f"WHEN {folded} IN {dialect.literals(TRUE_WORDS)} THEN '1' "
            f"WHEN {folded} IN {dialect.literals(FALSE_WORDS)} THEN '0' ELSE '{UNPARSED}' END"
        )


def _is_number(text: str) -> bool:
    try:
        return abs(float(fold(text))) < _LARGEST
    except ValueError:
        return False
