# Predictive parity: a positive prediction is about equally likely to be right in every group.
# Needs a label and a prediction.
rules:
  - metric: precision
    min_ratio: 0.8
    max_ratio: 1.25
    rationale: A positive prediction should mean about the same in every group.
