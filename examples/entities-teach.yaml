# Learn new types from about five examples each. See docs/entities.md.
kind: entities-teach
base: requests        # leave it out to start from the encoder alone
support: [plans.txt]  # lines such as: upgrade me to [Unlimited Plus](plan)
name: plans
keep_base: true       # find the base's own types too
decode: viterbi       # or nearest
