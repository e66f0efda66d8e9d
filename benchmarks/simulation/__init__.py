"""Checks the promises of docs/methods.md on seeded synthetic data, through the product's own code."""
