# Approval and price in one audit, where race is known only as probabilities.
title: Auto loan approval and pricing
model: {name: Auto lending, owner: Consumer credit}
data:
  path: data/lending.csv
  description: Synthetic applications, with race estimated from surname and address.
prediction: approved
positive_is: favorable
outcomes:
  apr: {column: apr, better: lower, title: APR, unit: "%"}  # empty where there was no loan
words:
  rows: applicants
  prediction: {positive: were approved, negative: were declined}
attributes:
  race:
    probabilities: {White: p_white, Black: p_black, Hispanic: p_hispanic}
    reference: White
segments: [channel]
rules:
  - {name: approval, metric: favorable_rate, min_ratio: 0.8}
  - {name: price, metric: apr, max_smd: 0.3, side: worse}
