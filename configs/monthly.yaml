# Twelve months in which a gap opens. The year as a whole hides it. Try --since 2025-10-01 --until 2026-01-01.
title: Loan approvals by month
extends: equal_opportunity
data:
  path: data/monthly.csv
  count: people
  date: decided
  description: Synthetic decisions for 2025. From July, ever fewer older applicants are approved.
label: repaid
prediction: approved
positive_is: favorable
attributes: [age]
gate: {fail_on: conclusive_breach}
trend: month
expect:
  min_rows: 1000
  max_gap_days: 10
  groups: {age: [under 40, 40-59, 60+]}
