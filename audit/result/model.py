"""The result of an audit: immutable, and all that a report needs."""

from datetime import datetime
from typing import TYPE_CHECKING, Self

from pydantic import Field, model_validator

from audit.config.layers import Override
from audit.config.schema import Config
from audit.result.records import (
    Alternative,
    Assets,
    Change,
    ConfigFile,
    DataFacts,
    EarlierRun,
    Finding,
    Group,
    GroupName,
    Membership,
    Note,
    PastRun,
    Period,
    Proxy,
    Record,
    ScoreFacts,
    Search,
    Segment,
    Stage,
    Subgroup,
    Suppression,
    Verdict,
    only_if_set,
)

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

FORMAT_VERSION = 1


class Result(Record):
    """The result of a bias audit, as stored in audit.json."""

    format_version: int = FORMAT_VERSION
    verdict: Verdict
    headline: str = Field(default="", description="The sentence that leads every output.")
    incomplete: tuple[str, ...] = Field(description="Why the data could not answer the question.")
    created: datetime
    config: Config
    config_sha256: str
    config_file: ConfigFile | None = only_if_set()
    overrides: tuple[Override, ...]
    data: DataFacts
    beta: float | None = Field(description="The beta that f_beta used.")
    groups: tuple[Group, ...] = Field(description="Everyone first, unless a public edition hides that.")
    findings: tuple[Finding, ...]
    notes: tuple[Note, ...]
    score: ScoreFacts | None = only_if_set()
    periods: tuple[Period, ...] | None = only_if_set()
    subgroups: tuple[Subgroup, ...] | None = only_if_set()
    changes: tuple[Change, ...] | None = only_if_set()
    compared_with: EarlierRun | None = only_if_set()
    past_runs: tuple[PastRun, ...] | None = only_if_set("From the history, oldest first.")
    segments: tuple[Segment, ...] | None = only_if_set()
    stages: tuple[Stage, ...] | None = only_if_set()
    champion: tuple[Group, ...] | None = only_if_set("The groups' figures under the champion.")
    memberships: tuple[Membership, ...] | None = only_if_set()
    proxies: tuple[Proxy, ...] | None = only_if_set("Strongest first.")
    alternatives: tuple[Alternative, ...] | None = only_if_set()
    search: Search | None = only_if_set()
    hidden: tuple[GroupName, ...] | None = only_if_set("The groups that a public edition leaves out.")
    suppression: Suppression | None = only_if_set()
    assets: Assets = Assets()
    versions: dict[str, str]

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        rules = {rule.title for rule in self.config.rules}
        has_everyone = self.suppression or (self.groups and not self.groups[0].group)
        if not has_everyone or any(finding.rule not in rules for finding in self.findings):
            raise ValueError("its groups or findings do not belong to its config")
        names = {rule.metric for rule in self.config.rules} | {finding.metric for finding in self.findings}
        names.update(*(group.metrics for group in self.groups))
        if unknown := sorted(name for name in names if not self.config.knows(name)):
            raise ValueError(f"there is no metric {unknown[0]}")
        return self

    @property
    def overall(self) -> Group | None:
        """Everyone's figures. Only a public edition can lack them."""
        return self.groups[0] if self.groups and not self.groups[0].group else None

    # Conveniences. Each calls outward when it is used, so that this module imports nothing after it.

    def metrics_frame(self) -> "pd.DataFrame":
        """One row for each metric of each group. `scope` tells the whole from its parts."""
        import pandas as pd

        from audit.result.tables import METRIC_COLUMNS, metric_rows

        return pd.DataFrame(metric_rows(self), columns=METRIC_COLUMNS)

    @property
    def by_group(self) -> "pd.DataFrame":
        """One row for each group, and one column for each metric."""
        import pandas as pd

        from audit.result.tables import wide_rows

        rows = wide_rows(self)
        index = pd.MultiIndex.from_tuples(list(rows), names=["attribute", "group"])
        return pd.DataFrame(list(rows.values()), index, dtype=float)

    def plot(self, metric: str | None = None, ax: "Axes | None" = None) -> "Figure":
        """A metric by group or, without one, the leading finding."""
        from audit.report.formats.figure import plot

        return plot(self, metric, ax)

    def findings_frame(self) -> "pd.DataFrame":
        """One row for each finding."""
        import pandas as pd

        from audit.result.tables import FINDING_COLUMNS, finding_rows

        return pd.DataFrame(finding_rows(self), columns=FINDING_COLUMNS)

    def flat_metrics(self) -> dict[str, float]:
        """Every figure that is defined, under a key that MLflow accepts and that stays from run to run."""
        from audit.result.flat import flat_metrics

        return flat_metrics(self)

    def assert_passed(self) -> None:
        """Raises AssertionError, with the summary, unless the verdict is `pass`."""
        __tracebackhide__ = True
        if self.verdict != "pass":
            from audit.report.formats.terminal import as_text

            raise AssertionError(as_text(self, verbose=True))

    def __str__(self) -> str:
        from audit.report.formats.terminal import as_text

        return as_text(self)

    __repr__ = __str__

    def _repr_html_(self) -> str:
        from audit.report.formats.notebook import notebook_view

        return notebook_view(self)
