# Score a table with the model of train.yaml.
kind: predict
model: topics # the current version; or topics@2, or an exported file
data: new-tickets.csv
out: scored.csv # or .parquet, .jsonl, .xlsx, or clickhouse:TABLE
id: id # keep only this column of the input
top: 3 # suggestions for each row
