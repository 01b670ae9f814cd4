# Trains a classifier: sluice run examples/train.yaml
# Its table is the generated one that `sluice demo` writes. docs/jobs.md lists every key.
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
  families: [linear, cnn]

precision: 0.96 # at least this share of the automatic rows is right, with 95% confidence
recall:
  billing: 0.9 # at most a tenth of its rows is automatically sent elsewhere
