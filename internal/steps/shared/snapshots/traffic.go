package snapshots

import (
	"cmp"
	"slices"

	"github.com/sluiceml/sluice/models/classifier"
	"github.com/sluiceml/sluice/models/metrics"
)

// route is where a version sent a row, which decides how likely it was to get an answer.
type route uint8

const (
	unrouted  route = iota // its decision is blank
	reviewed               // every one is put to a person
	spotted                // automatic, and marked for a spot check
	unchecked              // automatic, and put to nobody
	routeCount
)

// routed is what is kept of each row of feedback, answered or not.
type routed struct {
	confidence float32 // 0 if unknown
	predicted  uint32  // an answerKey
	version    int32   // its place among the traffics
	route      route
	answered   bool
}

// confidenceBands is how many parts a version's reviews are cut into, since people may answer the surest or the least sure first.
const confidenceBands = 3

// traffic is the rows that one version decided.
//
// They fall into strata: the automatic rows, and each band of the reviews. Within a stratum, the rows that have an answer are
// taken to be a random share. Thinning every stratum to the least of those shares leaves each row of the traffic with the same
// chance, so what remains is a simple random sample and needs no weights.
type traffic struct {
	name  string
	rows  [routeCount]answerRate
	edges []float32 // the confidences at which the bands after the first begin
	bands [confidenceBands]answerRate
	// automatesNothing says that the version is known to send every row to review.
	automatesNothing bool
	// unsourced says that no column tells people's labels from others.
	unsourced bool
}

type answerRate struct{ rows, answered int }

func (a *answerRate) add(answered bool) {
	a.rows, a.answered = a.rows+1, a.answered+int(metrics.Indicator(answered))
}

func (a answerRate) share() float64 { return float64(a.answered) / float64(max(a.rows, 1)) }

// countTraffic counts the rows into their versions' strata.
func countTraffic(traffics []traffic, rows []routed) {
	reviews := make([][]routed, len(traffics))
	for _, row := range rows {
		if traffics[row.version].rows[row.route].add(row.answered); row.route == reviewed {
			reviews[row.version] = append(reviews[row.version], row)
		}
	}
	for version, own := range reviews {
		t := &traffics[version]
		slices.SortFunc(own, func(a, b routed) int { return cmp.Compare(a.confidence, b.confidence) })
		for band := 1; band < confidenceBands && len(own) > 0; band++ {
			t.edges = append(t.edges, own[band*len(own)/confidenceBands].confidence)
		}
		for _, row := range own {
			t.bandOf(row).add(row.answered)
		}
	}
}

func (t *traffic) bandOf(row routed) *answerRate {
	band := 0
	for band < len(t.edges) && row.confidence >= t.edges[band] {
		band++
	}
	return &t.bands[band]
}

// isPrefilled reports whether most rows that nobody was asked about have a label all the same, as when a ticket system
// stores the model's answer.
func (t *traffic) isPrefilled() bool {
	const fewestRows = 10
	return t.unsourced && t.rows[unchecked].answered >= fewestRows && t.rows[unchecked].share() > 0.5
}

// isFiltered reports whether the rows that nobody was asked about are missing, and so perhaps the unanswered reviews too.
func (t *traffic) isFiltered() bool {
	return !t.automatesNothing && t.rows[unchecked].rows <= t.rows[spotted].rows
}

// checkedShare is the chance that an automatic row is a spot check with an answer.
func (t *traffic) checkedShare() float64 { return t.rows[spotted].share() / classifier.SpotCheckOneIn }

// sampleShare is the chance that each row of the traffic has to be in the sample.
func (t *traffic) sampleShare() float64 {
	if t.isPrefilled() || t.isFiltered() {
		return 0
	}
	share := 1.0
	if !t.automatesNothing {
		share = t.checkedShare()
	}
	for _, band := range t.bands {
		if band.rows > 0 {
			share = min(share, band.share())
		}
	}
	return share
}

// samples reports whether an answered row is in the sample. Its draw is uniform from 0 to 1, and blind to its label.
func (t *traffic) samples(row routed, draw float64) bool {
	switch row.route {
	case reviewed:
		return draw*t.bandOf(row).share() < t.sampleShare()
	case spotted:
		return draw*t.checkedShare() < t.sampleShare()
	default: // A correction of an automatic row says nothing of how often there is one.
		return false
	}
}
