# Copy a table with the personal data in its text replaced. See docs/anonymize.md.
kind: anonymize
data: feedback.csv          # `sluice demo anonymize` generates one
text: [text]
out: feedback-anonymized.csv
spans: true                 # add a column that says where each piece stood
anonymize:
  off: [address]            # road names matter in feedback about maps
  allow: [Ralph Lauren]     # never taken for a person
  deny: [Blue Heron]        # always replaced, by <REDACTED>
  patterns:
    - label: BOOKING
      regexp: 'ADR-\d{6}'
  pseudonyms: false         # true needs a secret in SLUICE_PSEUDONYM_KEY
