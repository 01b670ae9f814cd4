package datasets

import (
	"cmp"
	"strings"
	"sync"

	"github.com/sluiceml/sluice/internal/usererr"
)

// spellings keeps the batches of a table from reading one column in two ways, such as with different decimal marks. A batch
// follows the evidence of the first batch, or else that of its own cells. If two batches then differ, that is an error, in
// whatever order they are worked on.
type spellings struct {
	mutex sync.Mutex
	first map[trait]string // what the first batch shows
	used  map[trait]string
}

// trait is one way in which a column's spelling can vary.
type trait struct {
	column Column
	name   string
}

// spelling returns the first answer that evidence gives for a cell of the first batch, or else for a cell of this one.
func (b *Batch) spelling(of trait, texts []string, evidence func(cell string) string) string {
	s := &b.table.spellings
	s.mutex.Lock()
	found, known := s.first[of]
	if !known {
		if s.first == nil {
			s.first, s.used = map[trait]string{}, map[trait]string{}
		}
		found = firstEvidence(b.table.first.Strings(of.column), evidence)
		s.first[of] = found
	}
	s.mutex.Unlock()
	if found != "" {
		return found
	}
	return firstEvidence(texts, evidence)
}

func firstEvidence(texts []string, evidence func(string) string) string {
	for _, cell := range texts {
		if found := evidence(strings.TrimSpace(cell)); found != "" {
			return found
		}
	}
	return ""
}

// agree records that the batch was read with a spelling, unless that is "". It fails if another was read otherwise.
func (b *Batch) agree(on trait, spelling, next string) error {
	s := &b.table.spellings
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.used[on] = cmp.Or(s.used[on], spelling); spelling == "" || s.used[on] == spelling {
		return nil
	}
	const problem = "%s: different parts of the column %q seem to have a different %s"
	return usererr.New(problem, b.table.source, b.fields[on.column].Name, on.name).
		Then("%s", next)
}
