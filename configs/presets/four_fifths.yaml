# The four-fifths rule: each group gets the favorable decision at least 80% as often as the group
# that gets it most often. Needs a prediction and `positive_is`.
rules:
  - metric: favorable_rate
    min_ratio: 0.8
    against: best
    adverse_impact: true  # Z, Fisher's exact p and the shortfall, beside each ratio
    rationale: A rate below four fifths of the highest group's is generally taken as evidence of adverse impact.

  # Where a positive is adverse, the rule above compares those who were spared: 20% laid off against
  # 2% is 80% against 98%, and passes. So the adverse decision is held to the same ratio.
  - name: adverse_decision
    mirrors: favorable_rate
    metric: selection_rate
    max_ratio: 1.25
    fail_on: real_gap  # a rare decision is noisy
    adverse_impact: true
    rationale: A rare adverse decision can fall mostly on one group while nearly everyone is spared.

report:
  notices:
    four_fifths:
      title: The four-fifths rule
      text: >-
        A selection rate below four fifths of the highest group's is generally taken as evidence of
        adverse impact. Exactly 80% is not. A smaller gap can still count where it is significant
        both statistically and practically. A larger one may be excused where the numbers are small and
        it is not statistically significant, or where special recruiting has made the pool of applicants
        atypical. This is a rule of thumb from US employment and no general
        test of a model. The EEOC has begun to rescind these guidelines (RIN 3046-AB43); no final rule
        was found.
      citation: 29 CFR 1607.4(D), as quoted in secondary sources; checked in December 2026
