"""What an audit found: its records, audit.json, and ways to look things up. No prose."""

from audit.result.model import FORMAT_VERSION, Result
from audit.result.stored import from_json, load, to_json

__all__ = ["FORMAT_VERSION", "Result", "from_json", "load", "to_json"]
