# Learn word vectors from text. See docs/embed.md.
kind: embed
data: feedback.csv   # `sluice demo embed` generates one; a .txt file has one document a line
text: [text]
out: vectors.txt     # vectors.bin for word2vec's binary format
model: skipgram      # or cbow
dim: 100
min_count: 5         # rarer words get no vector
epochs: 5
deterministic: true  # train on one core, so that every run gives the same vectors
