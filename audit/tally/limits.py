"""The sizes beyond which an audit is refused. Rows are not limited."""

GROUPS_PER_ATTRIBUTE = 1_000
GROUPS = 20_000
CLASSES = 100
# Groups times classes times periods: each is a set of figures in the result.
ENTRIES = 200_000
# What one query may return, and the distinct values of one of its keys.
CELLS = 3_000_000
SPELLINGS = 100_000
HEAD = 50_000  # the rows that a quick look takes in
SCANS = 500  # combinations of columns
