# Retrain every night from ClickHouse, and promote only through the gate. See docs/models.md and docs/operations.md.
#   sluice schedule create nightly.yaml --cron '0 2 * * *' --time-zone Asia/Jakarta
kind: train
name: nightly
data: >-
  clickhouse:SELECT text, topic, created, labelled_by FROM tickets
  WHERE topic != '' AND created >= now() - INTERVAL 365 DAY
text: [text]
label: [topic]
time: created               # the newest rows calibrate, and the gate compares on them
label_source:               # the model's own answers must not come back as labels
  column: labelled_by
  people: [agent]
precision: 0.96
gate:
  margin: 0.01              # quality may be one point below the current version's
  coverage_margin: 0.05
  rows: 200                 # the fewest rows, new to both versions, to decide on
  at_least: {coverage: 0.5}
keep: 10                    # older versions are deleted, unless they have an alias
