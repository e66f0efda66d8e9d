"""What the user chose, what has been settled so far, and how to ask for the rest."""

import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NoReturn

from audit.common.errors import AuditError
from audit.common.text import fold, printable, quoted, suggestion
from audit.starter.answers import Answers
from audit.starter.names import FLAG, LAYOFF
from audit.starter.profile import Profile

Options = dict[str, str | None]  # each value is YAML already
_MOST_OPTIONS = 12


@dataclass(frozen=True)
class Choices:
    """The flags of `init`."""

    label: str | None = None
    prediction: str | None = None
    score: str | None = None
    attributes: Sequence[str] = ()
    positive_is: str | None = None
    positive: Sequence[str] = ()
    negative: Sequence[str] = ()
    threshold: float | None = None
    count: str | None = None
    where: str | None = None
    all_rows: bool = False
    without: Sequence[str] = ()  # the roles that no column has

    @property
    def columns(self) -> list[str]:
        return [*filter(None, (self.label, self.prediction, self.score, self.count)), *self.attributes]


@dataclass(frozen=True)
class Setting:
    """Lines of a config, and a sentence about them."""

    about: str
    lines: Sequence[str]


@dataclass
class Draft:
    columns: list[Profile]
    choices: Choices
    task: str = "binary"
    label: Profile | None = None
    prediction: Profile | None = None
    score: Profile | None = None
    answers: dict[str, Answers] = field(default_factory=dict)  # by role, in a binary task
    cutoff: str | None = None  # as a line of the config
    score_is_reversed: bool = False
    label_is_doubtful: bool = False
    count: str | None = None
    selected: str | None = None  # the column that says how many of the count were
    id: str | None = None
    cluster: str | None = None
    attributes: dict[str, Options] = field(default_factory=dict)
    spare_attributes: dict[str, Options] = field(default_factory=dict)
    groups: dict[str, Profile] = field(default_factory=dict)  # by attribute: its bins or its known values
    total: int = 0  # the people in the whole file
    taken: set[str] = field(default_factory=set)  # columns that can be no label, prediction or score
    stages: Setting | None = None
    stages_decide: bool = False  # no one column holds the decision from start to end
    outcome: tuple[str, Options] | None = None  # an amount to compare, by its name as a metric
    used: set[str] = field(default_factory=set)  # columns that the config reads, beside the three roles
    remarks: list[str] = field(default_factory=list)

    @property
    def free(self) -> list[Profile]:
        roles = (self.label, self.prediction, self.score)
        return [c for c in self.columns if len(c) and c not in roles and c.name not in self.taken]

    @property
    def decides(self) -> bool:
        return bool(self.prediction or self.cutoff or self.selected)

    @property
    def is_layoff(self) -> bool:
        decision = self.answers.get("prediction")
        return bool(decision and decision.is_usual and decision.column.named(LAYOFF))

    @property
    def positive_is(self) -> str | None:
        return self.choices.positive_is or ("adverse" if self.is_layoff else None)

    @property
    def likely_positive_is(self) -> str:
        """For comments only."""
        merits = (self.answers[role].merit for role in ("prediction", "label") if role in self.answers)
        is_flag = self.prediction and self.prediction.named(FLAG)
        is_adverse = is_flag or next(filter(None, merits), 0) < 0
        return self.positive_is or ("adverse" if is_adverse else "favorable")

    def column(self, name: str) -> Profile:
        for column in self.columns:
            if fold(column.name) == fold(name):
                return column
        hint = suggestion(name, (column.name for column in self.columns))
        raise AuditError(f"The data has no column {quoted(name)}. {hint}")

    def use(self, *columns: Profile | None) -> None:
        self.used |= {column.name for column in columns if column}
        self.taken |= self.used

    def narrowed(self, condition: str) -> str:
        """The flag that adds a condition to the one that was given."""
        return flag("where", f"({self.choices.where}) AND {condition}" if self.choices.where else condition)

    def is_open(self, role: str) -> bool:
        return not getattr(self, role) and role not in self.choices.without

    def is_guessed(self, role: str) -> bool:
        return bool(getattr(self, role)) and not getattr(self.choices, role)


def flag(name: str, value: str) -> str:
    """As it is typed in a shell."""
    text = printable(value)
    if "'" in text and not set(text) & set('"$`\\!'):
        return f'--{name} "{text}"'
    return f"--{name} {shlex.quote(text)}"


def ask(problem: str, options: Iterable[tuple[str, str]]) -> NoReturn:
    """Stops, with the flags to choose from and a word on each."""
    every = list(options)
    if len(every) > _MOST_OPTIONS:
        left_out = len(every) - _MOST_OPTIONS
        every[_MOST_OPTIONS - 1 : -1] = [(f"({left_out:,} more like these)", "")]
    lines = [f"{flags}  ({about})" if about else flags for flags, about in every]
    raise AuditError("\n".join([f"{problem} Run init again with one of these:", *lines]))


def describe(column: Profile) -> str:
    if column.is_numeric and len(column) > 4:
        return f"from {column.span[0]:g} to {column.span[1]:g}"
    commonest = sorted(column.rows, key=lambda key: -column.rows[key])[:4]
    return ", ".join(quoted(column.spelled[key]) for key in commonest) + ", ..." * (len(column) > 4)


def options(role: str, columns: Iterable[Profile]) -> list[tuple[str, str]]:
    return [(flag(role, column.name), describe(column)) for column in columns]
