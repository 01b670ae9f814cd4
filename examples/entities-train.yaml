# Train a base entity model. See docs/entities.md.
kind: entities-train
name: requests
data: [requests.txt]  # `sluice demo entities` generates one; also JSON Lines of spans, CoNLL, Label Studio
encoder: auto         # or a name on Hugging Face, a folder, or none
epochs: 12            # leave it out to let Sluice choose
hidden: 96            # units in each direction of the BiLSTM
