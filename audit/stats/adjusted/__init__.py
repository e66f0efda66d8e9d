"""Gaps that remain after a regression. docs/methods.md has the formulas."""
