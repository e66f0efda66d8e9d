"""The sizes beyond which an audit is refused. Rows are not limited."""

GROUPS_PER_ATTRIBUTE = 1_000
GROUPS = 20_000
CLASSES = 100
# Groups times classes times slices: each is a set of figures in the result.
ENTRIES = 200_000
# What one query may return, and the distinct values of one of its keys.
CELLS = 3_000_000
SPELLINGS = 100_000
HEAD = 50_000  # the rows that a quick look takes in
SEGMENTS = 1_000
STRATUM_CELLS = 30_000_000
REST_CELLS = 30_000_000
# Beyond these, a segment or a period holds only the metrics that the rules are about.
FULL_SEGMENT_ENTRIES = 2_000
FULL_PERIOD_ENTRIES = 20_000

# Of a regression: its columns, the groups that it compares, and its columns squared times its slices.
MODEL_COLUMNS = 200
MODEL_GROUPS = 30
MODEL_CELLS = 4_000_000
TIED_PLACES = 50_000  # of a ranked list
