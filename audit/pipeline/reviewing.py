"""The road as far as the gate, and from there to the rows that are worth a look."""

import numpy as np

from audit.analysis.review import Case, worth_a_look
from audit.common.errors import AuditError
from audit.config.loader import Settings
from audit.gate.study import Study
from audit.gate.usable import require_usable
from audit.plan.compiler import compile_plan
from audit.source import opening
from audit.tally.counting import count
from audit.tally.dates import Window


def cases_to_review(settings: Settings, window: Window, most: int) -> list[Case]:
    config = settings.config
    if not any(rule.adjust or config.data.pair for rule in config.rules):
        raise AuditError("review needs to know what to expect. Give a rule `adjust`, or the data a `pair`.")
    if not (config.data.id or config.data.pair):
        raise AuditError("review lists people by their id. Name its column in data.id.")

    def of(source: opening.Source) -> list[Case]:
        tally = count(compile_plan(config), source, window)
        if tally.rows_used:
            require_usable(tally)
        return worth_a_look(Study(tally), most)

    with np.errstate(all="ignore"):
        return opening.read(settings, None, of)
