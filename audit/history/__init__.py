"""Runs over time: keeping them, comparing them, and the portfolio."""
