"""From the tally to figures: values, intervals and tests, on arrays with one entry per group."""
