"""The one exception that users are meant to see."""


class AuditError(Exception):
    """The config, the data or the environment is at fault. The message gives cause and cure."""
