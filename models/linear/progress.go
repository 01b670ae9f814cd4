package linear

import (
	"github.com/sluiceml/sluice/models/family"
	"github.com/sluiceml/sluice/models/fitting"
)

// readingWork is about how many groups of classes can learn a row in the time that it takes to count or encode it.
const readingWork = 3

// progress reports the phases of a fit as one rising figure, whose unit is one group learning one row.
type progress struct {
	host                    fitting.Host
	counting, groups, total int64
}

func newProgress(training family.Training) progress {
	rows := int64(training.Examples.Len())
	p := progress{host: training.Host, counting: min(rows, maxCountedRows) * readingWork, groups: int64(groupsOf(training.Task))}
	p.total = p.counting + rows*(readingWork+p.groups)
	return p
}

// counted reports that a share of the counting is done.
func (p progress) counted(share float64) { p.report(int64(share * float64(p.counting))) }

// learned reports a position, at which the current chunk has so many rows.
func (p progress) learned(at position, chunkRows int) {
	p.report(p.counting + int64(at.Rows)*(readingWork+p.groups) + int64(chunkRows)*(readingWork+int64(at.Group)))
}

func (p progress) report(done int64) { p.host.Report(fitting.Status{Done: done, Total: p.total}) }
