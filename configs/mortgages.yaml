# The gap in approvals that remains after the credit factors.
title: Mortgage approvals
data:
  path: data/mortgages.csv
  id: application
  description: Synthetic applications.
prediction: approved
positive_is: favorable
words:
  rows: applicants
  prediction: {positive: were approved, negative: were declined}
attributes:
  race: {reference: White}
rules:
  - name: approval
    metric: favorable_rate
    min_ratio: 0.9
    adjust: [credit_score, debt_ratio, loan_to_value]
