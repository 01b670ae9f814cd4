# Add the vector of each row's text to a table. The first run downloads the encoder. See docs/encode.md.
kind: encode
data: tickets.csv     # `sluice demo train` generates one
text: [text]          # several columns are encoded together
out: vectors.parquet  # or .jsonl, .arrow, .csv, or clickhouse:TABLE
id: id                # keep only this column of the input
anonymize: false      # true replaces personal data first
# encoder: my-checkpoint  # a name on Hugging Face, or a folder
