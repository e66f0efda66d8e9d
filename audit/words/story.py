"""A ranked result, with the vocabulary to tell it in."""

from audit.result import Result
from audit.result.ranking import Ranking
from audit.result.records import Finding
from audit.words.voice import Voice


class Story(Ranking):
    def __init__(self, result: Result) -> None:
        super().__init__(result)
        self.voice = Voice(result.config)

    def as_told(self, finding: Finding) -> tuple[str | None, Finding]:
        """The figures to tell of a finding: its own or, for a late gap, the last period's, with
        that period."""
        latest = self.latest(finding) if self.is_late(finding) else None
        return latest or (None, finding)


def is_useless(finding: Finding) -> bool:
    """Whether it finds a model that a fixed answer would match."""
    is_gain = finding.metric == "accuracy_gain" and finding.measure == "value" and not finding.class_
    return is_gain and finding.group_value is not None and finding.group_value <= 0
