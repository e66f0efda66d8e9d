"""From a source to the tally: counts and sums per cell, which is all that leaves the engine."""
