"""Recomputing a report."""
