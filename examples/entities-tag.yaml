# Add a column of spans to a table. See docs/entities.md.
kind: entities-tag
model: plans
data: new-requests.txt  # any table; `text: COLUMN` names its column of text
out: tagged.jsonl
