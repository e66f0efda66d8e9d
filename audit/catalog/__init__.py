"""The tables of metrics and of notes."""
