# Ask people about random rows and those that the model is least sure of, and retrain. See docs/labelling.md.
# It takes every key of a training job, and those below. While it waits: sluice label invite questions PERSON...
kind: label
name: questions
data: few-tickets.csv   # the rows that have labels already
text: [text]
label: [topic]
# codebook: codes.csv   # code and description: what labellers can choose from; with it, data may be left out
test: test-tickets.csv  # every round is measured on it
effort: quick

pool: ticket-pool.csv   # the rows that may be asked about
id: id                  # exported labels carry it
batch: 100              # rows a round
sample: 0.5             # this share of them is a random sample, which measures and calibrates
spread: 0               # the rest come from the least confident rows; this is their share of the pool (0: the model's error rate)

# The loop stops at whichever comes first.
goal: 0.8               # the share of rows to automate, at the job's precision
budget: 500             # rows in all
rounds: 10
plateau: {rounds: 2, gain: 0.01}

quality:
  labellers: 4          # answers a row
  gateway: 5            # gold questions in the entry test
  pass_mark: 0.6        # share of gold that must be right, then and later
  gold_share: 0.1       # share of later questions that are gold
  gold_window: 30       # a labeller is judged on this many of their latest gold answers
  strict: false         # true sends 2-1-1 to the expert
