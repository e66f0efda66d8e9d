# An audit that passes, under the strictest gate.
title: Loan approval model
extends: [four_fifths, equal_opportunity]
model: {name: Loan approval, version: "2.1", owner: Credit risk}
data:
  path: data/loans.csv
  count: people
  description: Synthetic applications, with the same model for everyone.
label: repaid
prediction: approved
positive_is: favorable
words:
  rows: applicants
  label: {positive: would repay, negative: would not repay}
  prediction: {positive: were approved, negative: were declined}
attributes:
  sex: {population: {female: 0.51, male: 0.49}}
  age: {}
intersections: [[sex, age]]
rules:
  - {metric: representation, min: 0.8, rationale: The test data should mirror the applicants.}
gate: {fail_on: not_proven}
