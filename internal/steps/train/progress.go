package train

import (
	"github.com/sluiceml/sluice/models/fitting"
)

// passes reports a step that goes over its rows several times as one rising figure.
type passes struct {
	host         fitting.Host
	count, begun int64
}

// next begins a pass, and returns the function that reports it to be so many parts along.
func (p *passes) next() func(done, parts int) {
	const units = 1000 // in a pass
	before := p.begun * units
	p.begun++
	return func(done, parts int) {
		p.host.Report(fitting.Status{Done: before + int64(done*units/parts), Total: p.count * units})
	}
}
