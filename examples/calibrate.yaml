# Register a new version of the model of train.yaml, with new thresholds and no training.
kind: calibrate
model: topics
data: later-tickets.csv # fresh or trusted rows; any that the model learned from are left out
precision: 0.98
