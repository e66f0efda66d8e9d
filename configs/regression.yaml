# A model that predicts an amount.
title: Home valuation model
task: regression
data:
  path: data/regression.csv
  description: Synthetic sales, in dollars. Homes in the south are valued too low, and less exactly.
label: price
prediction: valuation
words:
  rows: homes
  value: valuation
  unit: $
attributes: [district]
rules:
  - {metric: mae, max_ratio: 1.25}
  - {metric: mean_error, min: -5000, max: 5000, rationale: A low valuation shrinks the loan that an owner can get.}
