"""Every sentence that the product says about a result. `summary.py` gathers those that lead every output."""
