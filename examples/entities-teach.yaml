# Learn new types from about five examples each. See docs/entities.md.
kind: entities-teach
base: requests        # or, with no base: vectors: glove.txt
support: [plans.txt]  # lines such as: upgrade me to [Unlimited Plus](plan)
name: plans
keep_base: true       # find the base's own types too
decode: viterbi       # or nearest
