# Turn a crowd's answers into one label a task. See docs/labelling.md.
kind: aggregate
data: answers.csv      # one row an answer
task: task             # the names of its columns
worker: worker
label: label
out: labels.csv        # task, label, confidence, status
method: auto           # majority, dawid-skene, or auto: Dawid-Skene where there are enough answers
min_confidence: 0.97   # from which a label of Dawid-Skene is reliable
# gold: known.csv      # task and label: measures how often a reliable label is right
