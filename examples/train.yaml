# Train a classifier. See docs/train.md; docs/jobs.md lists every key.
# `sluice demo` copies these files beside the data that they name. There: sluice run train.yaml
kind: train
name: topics
data: tickets.csv # or clickhouse:TABLE, or clickhouse:SELECT ...

text: text # a list joins several columns
option: [channel] # categories to use beside the text
label: [team, topic] # from coarse to fine; `labels: tags` when a row can have several
label_map:
  invoice: billing_paperwork # renames or merges; "" leaves a label's rows out

time: created # the newest rows calibrate

effort: quick # standard tries more models, and thorough more than 30
search:
  families: [linear, cnn] # with pretrained in the list, or with no list, an encoder is downloaded and tried

precision: 0.96 # at least this share of the automatic rows is right, with 95% confidence
recall:
  billing: 0.9 # at most a tenth of its rows is automatically sent elsewhere
