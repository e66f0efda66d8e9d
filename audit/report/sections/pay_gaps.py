"""The figures of a pay gap report, as they are filed."""

from collections.abc import Iterator

from audit.report.blocks import Block, Cell, Rows, Table
from audit.report.sections.bands import band_names
from audit.result import pay
from audit.result.index import key
from audit.result.records import Group
from audit.words import figures
from audit.words.names import capital, label, segment_label
from audit.words.story import Story

TITLE = "The figures to file"
_MARK = 0.05  # of the EU's directive. A gap is given with the digits that show its side


def blocks(story: Story) -> Iterator[Block]:
    if not story.config.reports_pay:
        return
    men, others = pay.sexes(story.index)
    everyone = [*filter(None, [men]), *others]
    yield from (_gaps(story, men, group) for group in others)
    if "got_bonus" in story.config.outcomes:
        share = story.voice.metric("got_bonus")
        row = [capital(share.title), *(figures.with_unit(g.value_of(share.name), share) for g in everyone)]
        yield Table("", ["Figure", *(label(group.group) for group in everyone)], [row], style="narrow")
    yield _quarters(everyone)
    if story.result.segments:
        yield from (_categories(story, group) for group in others)


def _amounts(story: Story) -> list[str]:
    return [name for name in ("pay", "bonus") if name in story.config.outcomes]


def _gap(men: Group | None, others: Group | None, metric: str) -> str:
    return figures.percent(pay.gap(men, others, metric), (-_MARK, _MARK))


def _gaps(story: Story, men: Group | None, others: Group) -> Table:
    rows: Rows = []
    for name in _amounts(story):
        title = story.voice.metric(name).title
        for kind, metric in (("Mean", name), ("Median", f"median_{name}")):
            both = [
                figures.with_unit(group.value_of(metric) if group else None, story.voice.metric(name))
                for group in (men, others)
            ]
            rows.append([f"{kind} {title}", *both, _gap(men, others, metric)])
    columns = ["Figure", label(men.group) if men else "Men", label(others.group), "Gap"]
    return Table("", columns, rows, remark="A gap below 0 means that men get less.", style="narrow")


def _quarters(groups: list[Group]) -> Table:
    rows: Rows = [
        [name, *(figures.percent(g.bands["pay"][place].value if g.bands else None) for g in groups)]
        for place, name in enumerate(band_names(4))
    ]
    return Table("", ["By pay", *(label(group.group) for group in groups)], rows, style="narrow")


def _categories(story: Story, others: Group) -> Table:
    names, rows = _amounts(story), Rows()
    breaches = {
        key(f.segment) for f in story.ordered if f.breach and (f.rule, f.group) == ("pay", others.group)
    }
    for segment in (one.segment for one in story.result.segments or () if "sex" not in one.segment):
        men, own = pay.sexes(story.index, segment)[0], story.index.group(others.group, segment)
        mark = (
            "5% or more" if key(segment) in breaches and story.config.statute == "eu_pay_transparency" else ""
        )
        gaps = [Cell(_gap(men, own, name), mark * (name == "pay")) for name in names]
        rows.append([segment_label(segment), *gaps])
    columns = ["Category", *(f"Gap in mean {story.voice.metric(name).title}" for name in names)]
    return Table(
        f"{label(others.group)}, by category of workers", columns, rows, style="narrow", on_paper=None
    )
