# The figures of Article 9 of the EU's pay transparency directive, and Article 10's mark of 5%.
#
# Your config gives an attribute `sex` whose `reference` is the men, and an outcome `pay` with the
# column of basic pay. An outcome `bonus` is the variable pay. `segments` names the categories of workers.
# The directive knows no minimum size.
min_group_size: 1
min_denominator: 1
missing_group: not_judged

rules:
  - metric: pay
    by: [sex]
    min_ratio: 0.95
    max_ratio: 1.05
    at_limit: breach  # "at least 5%"
    severity: warn  # a gap may be justified, which no figure can settle
    rationale: A gap of 5% or more in a category of workers calls for a joint assessment, unless it is justified or remedied.

report:
  notices:
    eu_pay_transparency:
      title: Pay transparency report
      text: >-
        A gap is men's pay less women's, as a percentage of men's. Gaps in variable pay are among those who
        got any. A mean gap of at least 5% in a category of workers, either way, calls for a joint pay
        assessment unless it is justified or remedied. Member states may ask for more.
      citation: Directive (EU) 2023/970, Articles 9 and 10, seen in excerpts; checked in December 2026
