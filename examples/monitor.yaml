# Watch stored predictions. `sluice demo monitor` generates a predictions.csv to try it on.
#   sluice schedule create monitor.yaml --every 15m --webhook URL
kind: monitor
data: predictions.csv   # or the folder or table of `sluice serve --log`
time: time
time_zone: UTC          # whose hours and weekdays your customers keep
out: dashboard.html

label: label            # people's labels; only those on spot checks count
# checked: reviewed.csv # if they are in another table, joined on `id`
precision: 0.96         # leave it out to test each version's own promise

spikes: {false_alarms: 1, min_ratio: 1.75, min_rows: 10}
drift: {label_mix: 0.15, confidence: 0.05, auto_share: 0.05}

# retrain: train-nightly   # a schedule to trigger
retrain_on: [label_mix, confidence, auto_share, precision]
