"""What the presets for pay gap reports need of a config, and the outcomes that they add to it."""

from collections.abc import Iterator

from audit.common.text import fold, quoted
from audit.config.document import Problem
from audit.config.schema import STATUTES, Config
from audit.config.sections import Outcome

_WOMEN = {"f", "w", "female", "females", "woman", "women"}


def with_figures(config: Config) -> dict[str, Outcome]:
    """The config's outcomes, with those that the law's table needs."""
    outcomes = dict(config.outcomes)
    if pay := outcomes.get("pay"):
        outcomes["pay"] = pay.model_copy(update={"better": "higher", "bands": 4})
        outcomes["median_pay"] = _like(pay, f"median {pay.title or 'pay'}", quantile=0.5)
    if bonus := outcomes.get("bonus"):
        title = bonus.title or ("bonus" if config.statute == "uk_gender_pay_gap" else "variable pay")
        outcomes["bonus"] = _like(bonus, title, receipt="amount", bands=bonus.bands)
        outcomes["median_bonus"] = _like(bonus, f"median {title}", receipt="amount", quantile=0.5)
        outcomes["got_bonus"] = _like(bonus, f"share with {title}", receipt="share", unit="%")
    return outcomes


def _like(outcome: Outcome, title: str, **keys: object) -> Outcome:
    return outcome.model_copy(update={"title": title, "better": "higher", "bands": None} | keys)


def pay_problems(config: Config) -> Iterator[Problem]:
    if len(laws := [name for name in STATUTES if name in config.report.notices]) > 1:
        yield ("extends",), f"{' and '.join(laws)} each have a page of their own. Give each its own config."
    if not config.reports_pay:
        return
    sex = config.attributes.get("sex")
    if not (sex and sex.reference):
        yield (
            ("attributes",),
            f"{config.statute} needs the men as a reference, as in `sex: {{reference: M}}`.",
        )
    elif fold(sex.reference) in _WOMEN:
        yield (
            ("attributes", "sex", "reference"),
            f"a gap is a share of men's pay, and the reference is {quoted(sex.reference)}. Name the men.",
        )
    for name in ("pay", "bonus"):
        for key in ("per", "cap", "quantile"):
            if getattr(config.outcomes.get(name), key, None) is not None:
                yield (
                    ("outcomes", name, key),
                    f"{config.statute} files the plain mean of {name}. Remove {key}.",
                )
    if (pay := config.outcomes.get("pay")) is None or pay.receipt:
        yield (
            ("outcomes",),
            f"{config.statute} needs an outcome `pay` that everyone has, as in `pay: hourly`.",
        )
