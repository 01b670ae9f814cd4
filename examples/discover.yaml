# Group unlabelled text into topics, and draft a codebook. The first run downloads an encoder. See docs/discover.md.
kind: discover
data: inbox.csv                    # `sluice demo discover` generates one
text: [text]
out: topics.csv                    # each row with topic and topic_name
codebook_out: topics-codebook.csv  # to edit, then for train and label start
name: inbox                        # runs with the same name keep their topics' ids
# topics: 8                        # by default, as many as the text shows
# model: routing                   # only the rows that it sends to review or finds unfamiliar
# encoder: none                    # or a name on Hugging Face, or a folder
