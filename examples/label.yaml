# Ask people about the rows that the model is least sure of, and retrain. See docs/labelling.md.
# It takes every key of a training job, and those below.
kind: label
name: products
data: coded.csv         # the rows that have labels already
text: [description]
label: [code]
codebook: codes.csv     # code and description: what labellers can choose from, and read
test: test.csv          # every round is measured on it
effort: quick

pool: products.parquet  # the rows that may be asked about
id: product_id          # exported labels carry it
batch: 1000             # rows a round
spread: 0               # 0.5 draws them at random from the less confident half of the pool

# The loop stops at whichever comes first.
budget: 5000            # rows in all
rounds: 10
plateau: {rounds: 2, gain: 0.002}

quality:
  labellers: 4          # answers a row
  gateway: 5            # gold questions before any work
  pass_mark: 0.6        # share of gold that must be right, then and later
  gold_share: 0.1       # share of later questions that are gold
  gold_window: 30       # a labeller is judged on this many of their latest gold answers
  strict: false         # true sends 2-1-1 to the expert
