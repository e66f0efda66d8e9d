"""Where facts become sentences, the same ones for every output."""

from audit.words import doubts as doubts  # these three add their sentences to those of `notes`
from audit.words import incomplete as incomplete
from audit.words import slips as slips
from audit.words.advice import next_steps
from audit.words.changes import change_name, change_remark, changes_summary, own_figures, trend_summary
from audit.words.headline import detail, sentence, tally
from audit.words.names import (
    AGAINST,
    MISSING,
    VERDICTS,
    Group,
    capital,
    dates,
    exclusions,
    full_label,
    group_name,
    grouping_name,
    label,
    lower,
    period_name,
    readable,
    series,
    some,
    where,
    where_segment,
)
from audit.words.story import Story, affected, by_importance, concerns, is_lenient, main_metrics
from audit.words.sureness import PARITY, level, rival
from audit.words.voice import VERBS, Voice, measure_name
from audit.words.whole import put_into_words, summary, title, verdict_label

__all__ = [
    "AGAINST",
    "MISSING",
    "PARITY",
    "VERBS",
    "VERDICTS",
    "Group",
    "Story",
    "Voice",
    "affected",
    "by_importance",
    "capital",
    "change_name",
    "change_remark",
    "changes_summary",
    "concerns",
    "dates",
    "detail",
    "exclusions",
    "full_label",
    "group_name",
    "grouping_name",
    "is_lenient",
    "label",
    "level",
    "lower",
    "main_metrics",
    "measure_name",
    "next_steps",
    "own_figures",
    "period_name",
    "put_into_words",
    "readable",
    "rival",
    "sentence",
    "series",
    "some",
    "summary",
    "tally",
    "title",
    "trend_summary",
    "verdict_label",
    "where",
    "where_segment",
]
