# Equalized odds: both kinds of error are about equally common in every group. They are two rules,
# so that a gap in one cannot cancel a gap in the other. Needs a label and a prediction.
rules:
  - metric: recall
    min_ratio: 0.8
    max_ratio: 1.25
    rationale: Actual positives should be found about equally often in every group.
  - metric: false_positive_rate
    min_ratio: 0.8
    max_ratio: 1.25
    ignore_gap_below: 0.01  # 1.2% against 0.8% is a ratio of 1.5, and hardly a gap
    rationale: Actual negatives should be mistaken for positives about equally often in every group.
