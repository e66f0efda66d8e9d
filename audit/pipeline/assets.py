"""Reads the logo and the stylesheet into the result, so that rendering opens no file."""

import base64

from audit.common.errors import AuditError
from audit.config.loader import Settings
from audit.result.records import Assets

_IMAGES = {b"\x89PNG": "png", b"\xff\xd8\xff": "jpeg"}
_LARGEST = 2_000_000


def read_assets(settings: Settings) -> Assets:
    logo, stylesheet, address = _read(settings, "logo"), _read(settings, "stylesheet"), None
    if logo is not None:
        kind = next((kind for start, kind in _IMAGES.items() if logo.startswith(start)), None)
        if kind is None and b"<svg" not in logo:
            raise AuditError(
                f"{settings.place('report', 'logo')}: the logo is not a PNG, JPEG or SVG file. Save it as "
                "one."
            )
        address = f"data:image/{kind or 'svg+xml'};base64,{base64.b64encode(logo).decode()}"
    try:
        return Assets(logo=address, stylesheet=None if stylesheet is None else stylesheet.decode("utf-8-sig"))
    except UnicodeError:
        raise AuditError(
            f"{settings.place('report', 'stylesheet')}: the stylesheet is not UTF-8. Save it as that."
        ) from None


def _read(settings: Settings, key: str) -> bytes | None:
    if not (name := getattr(settings.config.report, key)):
        return None
    place = settings.place("report", key)
    try:
        with (settings.folder / name).open("rb") as file:
            content = file.read(_LARGEST + 1)
    except OSError as error:
        raise AuditError(f"{place}: cannot read {name}: {error.strerror}. Check the path.") from None
    if len(content) > _LARGEST:
        raise AuditError(f"{place}: {name} is over 2 MB, and every result carries it. Make it smaller.")
    return content
