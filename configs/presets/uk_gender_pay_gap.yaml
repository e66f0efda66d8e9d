# The six figures of the UK's gender pay gap report. The law sets no pass mark, so there is no rule.
#
# Your config gives an attribute `sex` whose `reference` is the men, and an outcome `pay` with the
# column of hourly pay. An outcome `bonus` is optional. Leave the pay of those on reduced pay empty.
report:
  notices:
    uk_gender_pay_gap:
      title: Gender pay gap report
      text: >-
        A gap is men's pay less women's, as a percentage of men's. Bonus gaps are among those who got a
        bonus. People on one rate of pay are spread in the same mix over each quarter that they fall in,
        so a filing in whole people may differ by rounding.
      citation: SI 2017/172; checked in December 2026
