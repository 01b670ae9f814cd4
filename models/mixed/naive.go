package mixed

import (
	"math"

	"github.com/sluiceml/sluice/internal/usererr"
)

// pooled is the plain regression of the response on usage, which ignores who used the treatment and for what.
type pooled struct {
	intercept float64
	slopes    [3]float64 // the estimate, then the high and the low end of its interval
	meanSize  float64    // of usage, whatever its sign
	totals    [3]float64 // of the expected time as observed, for each slope
	unaided   float64
	onOff     bool
}

func (m *Model) fitPooled(e exposure) (*pooled, error) {
	var n, size, x, y, xx, xy, yy float64
	var response entries
	onOff := true
	err := m.sample.Scan(func(chunk Chunk) error {
		m.fixed.terms[len(m.fixed.terms)-1].fill(&response, chunk, m.sample.columns)
		for i, usage := range e.usage(chunk) {
			value := response.values[i]
			onOff = onOff && (usage == 0 || usage == 1)
			n, size, x, y = n+1, size+math.Abs(usage), x+usage, y+value
			xx, xy, yy = xx+usage*usage, xy+usage*value, yy+value*value
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if size == 0 {
		return nil, usererr.New("no row used %s, so its effect cannot be measured", e.names[0]).Then("check the column and the period")
	}
	p := &pooled{intercept: m.responseCentre() + y/n, meanSize: size / n, onOff: onOff}
	if spread := xx - x*x/n; spread > rankTolerance*xx {
		slope := (xy - x*y/n) / spread
		margin := z95 * math.Sqrt(max(yy-y*y/n-slope*slope*spread, 0)/max(n-2, 1)/spread)
		p.intercept, p.slopes = p.intercept-slope*x/n, [3]float64{slope, slope + margin, slope - margin}
	}
	return p, nil
}

func (p *pooled) add(usage []float64, l link) {
	p.unaided += float64(len(usage)) * l.time(p.intercept)
	for j, slope := range p.slopes {
		for _, x := range usage {
			p.totals[j] += l.time(p.intercept + slope*x)
		}
	}
}

// savings is nil if the line predicts no positive time at zero usage.
func (p *pooled) savings() *Range {
	share := func(j int) float64 { return 1 - p.totals[j]/p.unaided }
	if p.unaided <= 0 || !isFinite(share(0)+share(1)+share(2)) {
		return nil
	}
	return &Range{share(0), min(share(1), share(2)), max(share(1), share(2))}
}

// effect is the slope, in the unit of the response's column.
func (p *pooled) effect(all Saving, l link) *Range {
	if l == 0 {
		return &Range{p.slopes[0], p.slopes[2], p.slopes[1]}
	}
	share := p.savings()
	if share == nil {
		return nil
	}
	all.Share = *share
	return new(all.effect())
}
