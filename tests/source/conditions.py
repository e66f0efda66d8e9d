"""Conditions for `data.where`, with the rows that each keeps. Every engine is held to them."""

ROWS = """\
g,p,age,home state,ok,at
a,1,9,NY,yes,2026-01-31
b,1,25, ny ,TRUE,2026-01-31 09:00
c,1,25.0,ÉIRE,0,2026-01-31T23:30:00-05:00
d,1,100,a\\b!,no,2026-02-01T00:30:00+01:00
e,1,,,,
f,1,NA,${x}'s,n,2026-02-01 00:00:00
"""
KEPT = {
    "age >= 25": "bcd",
    "age > '10'": "bcd",
    "not age = 25": "ad",
    "age is null or -age / 2 + 1 > -5": "ae",
    "age not between 10 and 99": "ad",
    "age in (9, 1e2)": "ad",
    "\"Home State\" = 'NY' and AGE = '25'": "b",
    "\"home state\" <> 'NY'": "cdf",
    "\"home state\" is distinct from 'NY'": "cdef",
    "\"home state\" not in ('ny', 'éire')": "df",
    "\"home state\" = ''": "e",
    "\"home state\" = '${x}''s'": "f",
    "\"home state\" like 'é%' or \"home state\" like 'a\\b!'": "cd",
    "\"home state\" not like 'N_'": "cdf",
    "ok": "ab",
    "ok is not true": "cdef",
    "ok = false": "cdf",
    "\"at\" <= '2026-01-31'": "abd",
    "\"at\" >= date '2026-02-01'": "cf",
    "\"at\" between '2026-01-31 00:00' and '2026-01-31 09:00'": "ab",
    "\"at\" = '2026-02-01T05:30:00+01:00'": "c",
}
