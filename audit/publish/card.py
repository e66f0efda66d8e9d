"""Puts an audit into a Markdown model card. Every byte outside its own block stays as it was."""

import re
import subprocess
import warnings
from pathlib import Path

from audit.common.errors import AuditError
from audit.common.storage import replace_files, writing_in
from audit.publish.model_index import with_figures
from audit.report.folder import own_files
from audit.report.formats import PDF_SIGN, card_pdf, markdown, render
from audit.result import Result
from audit.result.disclosure import SMALL, small_groups

_NOT_MARKDOWN = (".json", ".yaml", ".yml", ".csv", ".html", ".pdf", ".xml")
_FENCE = re.compile(rb"[ \t]*(`{3,}(?!.*`)|~{3,})(.*)")
_CODE_SPAN = re.compile(rb"(?<![`\\])(`+)(?!`).*?(?<!`)\1(?!`)")
_ANY_MARKER = re.compile(rb"<!--\s*bias-audit:")
_FRONT_MATTER = re.compile(rb"(\xef\xbb\xbf)?\s*---\r?\n")
_HUB = re.compile(rb"\b(huggingface|hf)\.co\b")


def publishable(result: Result) -> Result:
    """The result itself, or its public edition where it could identify people."""
    if result.suppression or not small_groups(result):
        return result
    from audit.publish.edition import public_edition  # here, as it loads a solver

    try:
        return public_edition(result, SMALL)
    except AuditError as error:
        raise AuditError(
            f"The card was left as it is, since the full result could identify people. {error} "
            "To publish every count all the same, pass --full."
        ) from None


def update_card(result: Result, card: Path, with_pdf: bool = True, metadata: bool = False) -> list[Path]:
    pdf = card_pdf(result)
    block = markdown.card_block(result, pdf if with_pdf else None)

    def updated() -> bytes:
        content = with_block(_read(card), result.config.name, block, str(card))
        return with_figures(content, result, str(card)) if metadata else content

    updated()  # so that a fault is told before the slow part
    files = {pdf: render(result, ["pdf"], pdf)["report.pdf"]} if with_pdf else {}
    with writing_in(card.parent):
        # Read again: an editor, or the audit of another name, may have saved it meanwhile.
        # The PDF comes first, so that the card never links to one that is not there.
        files[card.name] = updated()
        changed = {file: new for file, new in files.items() if not _holds(card.parent / file, new)}
        # An earlier run's PDF must not stay beside a card that tells of this one.
        written = replace_files(card.parent, changed, own_files(card.parent, {pdf: PDF_SIGN}, files))
    if pdf in changed and _needs_lfs(card.parent / pdf, files[card.name]):
        warnings.warn(
            "Hugging Face refuses a git push that holds a PDF outside Git LFS. "
            f"Before you commit {pdf} there, run: git lfs track 'bias-audit-*.pdf'",
            stacklevel=2,
        )
    return written


def _needs_lfs(pdf: Path, card: bytes) -> bool:
    """A card for the Hub is known by its front matter, or by its repository's remote."""

    def git(*args: str) -> bytes:
        try:
            return subprocess.run(["git", *args], cwd=pdf.parent, capture_output=True, timeout=10).stdout
        except (OSError, subprocess.TimeoutExpired):
            return b""

    for_the_hub = _FRONT_MATTER.match(card) or _HUB.search(git("remote", "--verbose"))
    return bool(for_the_hub) and not git("check-attr", "filter", "--", pdf.name).strip().endswith(b": lfs")


def with_block(card: bytes, name: str, text: str, where: str) -> bytes:
    start, end = (f"<!-- bias-audit:{name}:{side} -->".encode() for side in ("start", "end"))
    newline = b"\r\n" if b"\r\n" in card else b"\n"
    block = newline.join([start, b"", *text.encode().splitlines(), b"", end])
    prose, open_fence = _without_code(card)
    own = rb"<!--\s*bias-audit:\s*" + re.escape(name.encode()) + rb"\s*:.*?(-->|$)"
    markers = list(re.finditer(own, prose, re.MULTILINE))
    if not markers:
        if open_fence:
            raise AuditError(
                f"The code block at line {open_fence} of {where} is never closed, and would swallow the "
                "audit. The card was left as it is. Close the block."
            )
        gap = 0 if not card or card.endswith(newline * 2) else 1 if card.endswith(b"\n") else 2
        return card + newline * gap + block + newline
    paired = [marker[0] for marker in markers] == [start, end]
    if not paired or _ANY_MARKER.search(prose, markers[0].end(), markers[1].start()):
        lines = ", ".join(str(card.count(b"\n", 0, marker.start()) + 1) for marker in markers)
        raise AuditError(
            f"The markers in {where} (line {lines}) are broken, so it was left as it is. "
            f"It needs one {start.decode()} "
            f"and then one {end.decode()}, with no other marker between them. Mend them, or remove both."
        )
    return card[: markers[0].start()] + block + card[markers[1].end() :]


def _without_code(card: bytes) -> tuple[bytes, int | None]:
    """The card with its code blanked out, since a marker there is an example. And the line of a code block
    that is never closed."""
    lines, fence, opened = [], b"", 0
    for number, line in enumerate(card.splitlines(keepends=True), 1):
        found = _FENCE.match(line)
        lines.append(
            b" " * len(line) if fence or found else _CODE_SPAN.sub(lambda span: b" " * len(span[0]), line)
        )
        if found and not fence:
            fence, opened = found[1], number
        elif found and found[1].startswith(fence) and not found[2].strip():
            fence = b""
    return b"".join(lines), opened if fence else None


def _read(card: Path) -> bytes:
    """Bytes, because loading and saving the card would rewrite its front matter and its line ends."""
    if card.suffix.lower() in _NOT_MARKDOWN:
        raise AuditError(f"{card} is not a Markdown card. Give the path of one, such as README.md.")
    try:
        content = card.read_bytes() if card.exists() else b""
        content.decode()
    except OSError as error:
        raise AuditError(
            f"Cannot read the card {card}: {error.strerror}. Give the path of a Markdown file."
        ) from None
    except UnicodeError:
        raise AuditError(f"The card {card} is not UTF-8 text. Save it as that.") from None
    return content


def _holds(path: Path, content: bytes) -> bool:
    return path.is_file() and path.read_bytes() == content
