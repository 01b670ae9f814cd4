# Find labels that look wrong, and fill in missing ones. `sluice demo audit` makes this model and generates this table.
kind: audit
model: demo-audit       # name, name@version, name@alias or an exported file
data: mislabelled.csv   # has the model's text and label columns; may be its training table
out: audited.csv        # the input's columns, then predicted, confidence and finding
# id: id                # keep only this input column; a ClickHouse output needs it

precision: 0.96         # the share of filled labels that should be right
