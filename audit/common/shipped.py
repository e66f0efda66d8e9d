"""The folders that ship with the package. A wheel has them inside it, and a checkout at its top."""

from pathlib import Path

_PACKAGE = Path(__file__).parent.parent


def _folder(packaged: str, in_checkout: str) -> Path:
    return _PACKAGE / packaged if (_PACKAGE / packaged).is_dir() else _PACKAGE.parent / in_checkout


TEMPLATES = _folder("templates", "templates")
PRESETS = _folder("presets", "configs/presets")
