# A ranker, with the groups compared within each list.
title: Candidate ranking
data:
  path: data/ranking.csv
  id: candidate
  description: Synthetic lists of 20 candidates for each of 150 jobs.
ranking: {query: job, rank: position, k: 5}
words: {rows: candidates}
attributes:
  sex: {reference: Male}
rules:
  - {metric: top_k_rate, min_ratio: 0.8}
  - {metric: exposure, min_ratio: 0.9}
