"""Puts an audit into a Markdown model card. Every byte outside its own block stays as it was."""

import re
from pathlib import Path

from audit.errors import AuditError
from audit.report import markdown
from audit.report.formats import render
from audit.result import Result
from audit.storage import write_files


def update_card(result: Result, card: Path) -> list[Path]:
    name = result.config.name
    try:
        # Bytes, because loading and saving the card would rewrite its front matter and its line ends.
        before = card.read_bytes() if card.exists() else b""
        before.decode()
    except OSError as error:
        raise AuditError(
            f"Cannot read the card {card}: {error.strerror}. Give the path of a Markdown file."
        ) from None
    except UnicodeError:
        raise AuditError(f"The card {card} is not UTF-8 text. Save it as that.") from None
    pdf = f"bias-audit-{name}.pdf"
    after = with_block(before, name, markdown.card_block(result, pdf), str(card))
    # The PDF first, so that the card never links to one that is not there.
    files = {pdf: render(result, ["pdf"])["report.pdf"], card.name: after}
    changed = {file: content for file, content in files.items() if not _holds(card.parent / file, content)}
    return write_files(card.parent, changed)


def with_block(card: bytes, name: str, text: str, where: str) -> bytes:
    start, end = (f"<!-- bias-audit:{name}:{side} -->".encode() for side in ("start", "end"))
    newline = b"\r\n" if b"\r\n" in card else b"\n"
    block = newline.join([start, b"", *text.encode().splitlines(), b"", end])
    markers = list(
        re.finditer(rb"<!--\s*bias-audit:" + re.escape(name.encode()) + rb":.*?(-->|$)", card, re.MULTILINE)
    )
    if not markers:
        gap = 0 if not card or card.endswith(newline * 2) else 1 if card.endswith(b"\n") else 2
        return card + newline * gap + block + newline
    if [marker[0] for marker in markers] != [start, end] or b"<!-- bias-audit:" in card[
        markers[0].end() : markers[1].start()
    ]:
        lines = ", ".join(str(card.count(b"\n", 0, marker.start()) + 1) for marker in markers)
        raise AuditError(
            f"The markers in {where} (line {lines}) are broken, so it was left as it is. "
            f"It needs one {start.decode()} "
            f"and then one {end.decode()}, with no other marker between them. Mend them, or remove both."
        )
    return card[: markers[0].start()] + block + card[markers[1].end() :]


def _holds(path: Path, content: bytes) -> bool:
    return path.is_file() and path.read_bytes() == content
