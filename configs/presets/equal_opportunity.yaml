# Equal opportunity: people who merit the favorable decision get it about equally often in every
# group. That is recall where a positive is favorable, and specificity where it is adverse.
# Needs a label, a prediction and `positive_is`.
rules:
  - metric: opportunity_rate
    min_ratio: 0.8
    max_ratio: 1.25
    rationale: People who merit the favorable decision should get it about equally often in every group.
