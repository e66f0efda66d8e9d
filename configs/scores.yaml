# A model that gives a score, with one cut-off for everyone, and a search for subgroups.
title: Readmission risk score
data:
  path: data/scores.csv
  description: Synthetic patients. The score is noisier in rural areas, and runs low for the old there.
label: readmitted
score: {column: risk, threshold: 0.4}
positive_is: favorable  # a patient at risk gets follow-up care
attributes:
  area: {}
  age: {bins: [45, 65]}
rules:
  - {metric: recall, min_ratio: 0.8, rationale: A missed patient gets no follow-up care.}
  - {metric: auc, max_difference: 0.05}
  - {metric: calibration_error, max: 0.1, severity: warn}
scan: {metric: false_negative_rate}
