"""Prints the report as PDF/A-3a, with audit.json attached."""

import base64
import contextlib
import html
import io
import logging
import re
import sys
import unicodedata
from typing import Any

from pydantic import BaseModel

from audit.common.errors import AuditError
from audit.common.text import printable
from audit.report import fonts
from audit.result import Result, to_json

_JPEG = "data:image/jpeg;base64,"
_PANGO_CURES = {
    "linux": "On Debian or Ubuntu: sudo apt-get install libpango-1.0-0 libpangoft2-1.0-0 "
    "libharfbuzz-subset0. On Fedora: sudo dnf install pango.",
    "darwin": "Run: brew install pango. If it is installed, say where: "
    'export DYLD_FALLBACK_LIBRARY_PATH="$(brew --prefix)/lib".',
    "win32": "Install MSYS2, and in its UCRT64 shell run: pacman -S mingw-w64-ucrt-x86_64-pango. "
    r"If its libraries are not in C:\msys64\ucrt64\bin, set WEASYPRINT_DLL_DIRECTORIES to their folder.",
}


class Printer:
    def __init__(self) -> None:
        try:
            with contextlib.redirect_stdout(io.StringIO()):  # where WeasyPrint prints advice of its own
                import weasyprint
        except OSError:
            raise AuditError(
                "A PDF needs the Pango library, which was not found. "
                f"{_PANGO_CURES.get(sys.platform, _PANGO_CURES['linux'])} "
                "The other formats work without it: --formats html,json."
            ) from None

        class Fetcher(weasyprint.URLFetcher):
            """Opens data: addresses and the bundled fonts, and nothing else that a result may name."""

            def fetch(self, url: str, headers: Any = None) -> Any:
                if url in fonts.files():
                    return weasyprint.urls.URLFetcherResponse(url, fonts.files()[url][2].read_bytes())
                if url.startswith(_JPEG) and (converted := _without_inks(url)):
                    return weasyprint.urls.URLFetcherResponse(url, converted)
                return super().fetch(url, headers)

        self.weasyprint, self.fetcher = weasyprint, Fetcher(allowed_protocols={"data"}, allow_redirects=False)

    def unprintable(self, result: BaseModel) -> frozenset[str]:
        """The characters that no font has. WeasyPrint only logs them, and the PDF/A would be invalid."""
        rare = {c for c in set(result.model_dump_json()) if not fonts.has(c) and printable(c) == c}
        # PDF/A gives private-use characters no meaning, whatever a font draws for them.
        private = {c for c in rare if unicodedata.category(c) in ("Co", "Cn")}
        if not (rare := rare - private):
            return frozenset(private)
        style = f'{fonts.linked_css()} p {{ font-family: "{fonts.FAMILY}", "{fonts.FALLBACK}", sans-serif }}'
        log, logger = io.StringIO(), logging.getLogger("weasyprint")
        handler, level = logging.StreamHandler(log), logger.level
        logger.addHandler(handler)
        logger.setLevel(logging.WARNING)
        try:
            self.write(f"<style>{style}</style><p>{html.escape(' '.join(sorted(rare)))}</p>")
        finally:
            logger.removeHandler(handler)
            logger.setLevel(level)
        return frozenset(
            private
            | {chr(int(code, 16)) for code in re.findall(r"\.notdef.*\(U\+([0-9A-F]+)\)", log.getvalue())}
        )

    def print(self, page: str, result: Result) -> bytes:
        attachment = self.weasyprint.Attachment(
            file_obj=io.BytesIO(to_json(result)),
            name="audit.json",
            description="Every figure of this audit",
            created=result.created,
            modified=result.created,
            relationship="Source",
        )
        attachments = [attachment] if result.config.report.attach_result else []
        return self.write(page, pdf_variant="pdf/a-3a", attachments=attachments)

    def write(self, page: str, **options: Any) -> bytes:
        configuration = self.weasyprint.text.fonts.FontConfiguration()
        return self.weasyprint.HTML(string=page, url_fetcher=self.fetcher).write_pdf(
            font_config=configuration, **options
        )


def _without_inks(address: str) -> bytes | None:
    """A CMYK picture as RGB, the only colours that this PDF/A declares. None for any other."""
    from PIL import Image

    with contextlib.suppress(OSError, ValueError):  # WeasyPrint passes over a picture that cannot be read
        picture = Image.open(io.BytesIO(base64.b64decode(address.removeprefix(_JPEG))))
        if picture.mode == "CMYK":
            converted = io.BytesIO()
            picture.convert("RGB").save(converted, "PNG", icc_profile=None)
            return converted.getvalue()
    return None
