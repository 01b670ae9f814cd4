package datasets

// RowNotes counts the rows that a job could not use, by reason, with examples of their numbers.
// Its zero value is ready.
type RowNotes struct{ notes notes }

// Add records one row of the named table. what completes "3 rows ...".
func (n *RowNotes) Add(table, what string, row int) { n.notes.add(table, what, row) }

// Lines returns one sentence for each reason.
func (n *RowNotes) Lines() []string { return n.notes.lines() }
