# Measure the model of train.yaml on a table that has its input and label columns.
kind: evaluate
model: topics
data: later-tickets.csv # rows that the model has not seen
by: channel # the figures of each channel too
