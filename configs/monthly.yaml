# Twelve months in which a gap opens. The year as a whole hides it, and the trend does not.
title: Loan approvals by month
extends: equal_opportunity
data:
  path: data/monthly.csv
  count: people
  date: decided
  description: Synthetic decisions for 2025. Late in the year, ever fewer older applicants are approved.
label: repaid
prediction: approved
positive_is: favorable
words:
  rows: applicants
  label: {positive: would repay, negative: would not repay}
  prediction: {positive: were approved, negative: were declined}
attributes: [age]
gate: {fail_on: conclusive_breach, recent: true}
trend: month
expect:
  min_rows: 1000
  max_gap_days: 10
  groups: {age: [under 40, 40-59, 60+]}
