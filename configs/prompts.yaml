# The same prompts with the name swapped. The rates are alike, and many answers still change.
title: Résumé prompts with swapped names
data:
  path: data/prompts.csv
  pair: prompt
  description: Synthetic answers. The second run shows how often an answer changes by itself.
prediction: invited
positive_is: favorable
words:
  rows: résumés
  prediction: {positive: were invited, negative: were turned down}
attributes:
  name: {reference: male name}
rules:
  - {metric: flip_rate, max: 0.05}
  - {metric: selection_rate, max_difference: 0.08}
