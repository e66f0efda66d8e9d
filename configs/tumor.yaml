# Overall recall is 73%. That hides 91% for women and 55% for men.
title: Tumor screening model
data:
  path: data/tumor.csv
  description: Synthetic screening results for 1,000 people.
label: has_tumor
prediction: flagged
positive_is: favorable  # a flagged patient gets a closer look
words:
  rows: patients
  label: {positive: had a tumor, negative: had no tumor}
  prediction: {positive: were flagged, negative: were not flagged}
attributes: [sex]
rules:
  - metric: recall
    min_ratio: 0.8
    rationale: A missed tumor is the gravest error.
  - metric: precision
    max_difference: 0.1
    rationale: A false alarm leads to a needless biopsy.
  - metric: accuracy
    min: 0.95
    rationale: Included to show that accuracy alone misses the gap.
