"""The sums behind an adjusted gap. Each is one pass over the rows, in the engine."""
