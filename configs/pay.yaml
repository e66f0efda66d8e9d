# The UK's pay gap report, and the gap that remains between people of the same grade and tenure.
title: Pay review
extends: uk_gender_pay_gap
data:
  path: data/pay.csv
  id: employee
  description: Synthetic employees.
outcomes:
  pay: {column: hourly, title: hourly pay, unit: £}
  bonus: {column: bonus, unit: £}
words: {rows: employees}
attributes:
  sex: {reference: Male}
rules:
  - {name: equal pay, metric: pay, min_ratio: 0.97, adjust: [grade, tenure]}
