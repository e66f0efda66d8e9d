"""What each column of a file holds, as far as `init` needs to know."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from audit.config.schema import Data
from audit.errors import AuditError
from audit.source.dialect import DUCKDB
from audit.source.duck import UntidyCsv
from audit.source.files import open_file
from audit.source.opening import local_engine
from audit.source.paths import find_files
from audit.source.table import Need, relation
from audit.tally.groups import fold_value
from audit.text import FALSE_WORDS, MISSING_WORDS, TRUE_WORDS, fold, trim

_SAMPLE = 20_000
_OPTIONS = (
    "Give init such a key with --set, as in --set data.skip_lines=1 --set 'data.header_names=[age, sex, "
    "income]'."
)


@dataclass(frozen=True, eq=False)
class Profile:
    name: str
    rows: dict[str, int]  # of each folded value that is not missing
    spelled: dict[str, str]  # each folded value as it is written

    @property
    def words(self) -> set[str]:
        """The words of the name, and the name as one word."""
        words = re.findall(r"[^\W_]+", fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", self.name)))
        return {*words, "".join(words)}

    @property
    def numbers(self) -> list[float]:
        return sorted(
            float(v.replace(",", ".")) for v in self.rows if re.fullmatch(r"-?\d*[.,]?\d+(e[-+]?\d+)?", v)
        )

    @property
    def is_numeric(self) -> bool:
        return bool(self.rows) and len(self.numbers) == len(self.rows)

    @property
    def is_yes_or_no(self) -> bool:
        return bool(self.rows) and set(self.rows) <= {
            *TRUE_WORDS,
            *FALSE_WORDS,
            "0" if "0" in self.rows else "-1",
        }

    @property
    def is_identifier(self) -> bool:
        unique = len(self.rows) > max(20, 0.9 * sum(self.rows.values())) and not any(
            "." in v for v in self.rows if self.is_numeric
        )
        return unique or bool(self.words & {"id", "uuid", "key", "name", "email", "index"})


def profile(data: Data) -> list[Profile]:
    try:
        try:
            return _profile(data, copy_csv=False)
        except UntidyCsv:
            return _profile(data, copy_csv=True)
    except AuditError as error:
        raise AuditError(
            f"{error} {_OPTIONS}"
            if re.search(r"data\.(encoding|sheet|header|skip)", str(error))
            else str(error)
        ) from None


def _profile(data: Data, copy_csv: bool) -> list[Profile]:
    with local_engine() as duck:
        files = find_files(data.path or "", Path())[0]
        first = open_file(duck, files[0], data, [], copy_csv)
        keys = [fold(column.name) for column in first.columns]
        names = [
            column.name
            for column, key in zip(first.columns, keys, strict=True)
            if key and keys.count(key) == 1
        ]
        parts = [first, *(open_file(duck, file, data, names, copy_csv) for file in files[1:])]
        table = relation(DUCKDB, parts, [Need(name, "init") for name in names])
        # A sample of the whole file, because one that is sorted by its label starts with one value only.
        rows = duck.engine.rows(
            f"SELECT * FROM (SELECT {', '.join(map(table.text, names))} FROM ({table.sql}) WHERE NOT no_row) "
            f"USING SAMPLE reservoir({_SAMPLE} ROWS) REPEATABLE (0)"
        )
    if not rows:
        raise AuditError(f"{first.name} has no rows. Check the export that made it.")
    profiles = []
    for name, texts in zip(names, zip(*rows, strict=True), strict=True):
        column = Profile(name, {}, {})
        for text, n in sorted(Counter(filter(None, texts)).items()):
            if (key := fold_value(text, table.decimal_commas)) not in MISSING_WORDS:
                column.rows[key] = column.rows.get(key, 0) + n
                column.spelled.setdefault(key, trim(text))
        profiles.append(column)
    return profiles
