# A hiring funnel whose bottom line passes, while one step at one site does not.
title: Hiring funnel
extends: four_fifths
model: {name: Hourly hiring, owner: Talent acquisition}
data:
  path: data/funnel.csv
  count: people
  description: Synthetic applicants for three jobs at four sites.
stages: {column: furthest, order: [Applied, Screened, Interviewed, Offered]}
positive_is: favorable
words:
  rows: applicants
attributes: [sex]
segments: [job, site]
explain: [experience, works_nights]
