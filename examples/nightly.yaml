# Retrain every night on people's answers to reviews and spot checks. See docs/feedback.md and docs/operations.md.
#   sluice serve nightly --id id --log clickhouse:prediction_log
#   sluice schedule create nightly.yaml --cron '0 2 * * *' --time-zone Asia/Jakarta
kind: train
name: nightly
# The first labels: a random sample of the tickets. Answers to reviews must not be added to it.
data: clickhouse:SELECT text, topic, created FROM first_labels
# Every row that was scored, with a topic only where a person gave it. The log may be empty at first.
feedback:
  - >-
    clickhouse:SELECT t.text AS text, if(t.labelled_by = 'agent', t.topic, '') AS topic, t.created AS created,
    p.model AS model, p.predicted AS predicted, p.confidence AS confidence, p.decision AS decision, p.spot_check AS spot_check
    FROM prediction_log AS p LEFT JOIN tickets AS t ON p.id = toString(t.id)
    WHERE p.time >= now() - INTERVAL 365 DAY
# From files, in place of those two:
#   data: first-labels.csv
#   feedback: [reviewed/]   # a folder of what predict wrote, with people's answers in the column topic
# Or from the server's log, which has no text:
#   feedback: [log/]
#   checked: answers.csv    # id, text and topic
text: [text]
label: [topic]
precision: 0.96
gate:                       # the promotion check
  margin: 0.01              # quality may be one point below the current version's
  coverage_margin: 0.05
  rows: 200                 # the fewest held-out rows to decide on
keep: 10                    # older versions are deleted, unless they have an alias
