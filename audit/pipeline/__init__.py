"""Calls the steps of the road in order."""
