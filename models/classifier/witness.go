package classifier

import (
	"context"
	"slices"

	"github.com/sluiceml/sluice/models/calibrate"
	"github.com/sluiceml/sluice/models/ensemble"
	"github.com/sluiceml/sluice/models/family"
	"github.com/sluiceml/sluice/models/novelty"
)

// witness gathers the evidence on prepared rows. Prediction and calibration share it, so that thresholds are set on
// exactly the path that rows later take. It holds one goroutine's scratch space.
type witness struct {
	text, blank *ensemble.Voter
	reader      *novelty.Reader
	chunk       int

	readings  []novelty.Reading
	blankRows []family.Row
	signals   []float32
}

// textSignals counts the signals of a row with readable text: two from the vote, and the lexicon's.
const textSignals = 2 + novelty.Signals

// textSignalWeights says how well each of those shows a text to be on another subject. The first member's top score does
// best. Known words say next to nothing, since every subject is made of much the same ones.
func textSignalWeights() []float64 {
	const agreement, firstScore, knownWords, knownPairs = 0.2, 0.6, 0, 0.2
	return []float64{agreement, firstScore, knownWords, knownPairs}
}

// testimony is the evidence on one row. Its slices are valid only while it is being visited.
type testimony struct {
	calibrate.Evidence
	unintelligible, crossFitted bool
	asked                       int // members
}

func (c *Classifier) newWitness() *witness {
	// A chunk's probabilities should stay in the cache, and its rows be enough to repay bringing each member's tables there.
	const cellsPerChunk, fewestRows, mostRows = 1 << 18, 64, 4096
	w := &witness{text: c.Text.newVoter(), reader: c.Lexicon.NewReader(), chunk: min(max(cellsPerChunk/c.Text.Vote.Classes, fewestRows), mostRows)}
	if c.Blank != nil {
		w.blank = c.Blank.newVoter()
	}
	return w
}

func (p *Panel) newVoter() *ensemble.Voter {
	models := make([]family.Model, len(p.Members))
	for seat, member := range p.Members {
		models[seat] = member.Model
	}
	return p.Vote.NewVoter(models)
}

// examine visits the rows in order.
func (w *witness) examine(ctx context.Context, rows []family.Row, visit func(i int, t testimony)) error {
	done := 0
	for chunk := range slices.Chunk(rows, w.chunk) {
		w.readings, w.blankRows = w.readings[:0], w.blankRows[:0]
		for _, row := range chunk {
			reading := w.reader.Read(row.Text)
			w.readings = append(w.readings, reading)
			if reading.Unintelligible && w.blank != nil {
				w.blankRows = append(w.blankRows, family.Row{Options: row.Options})
			}
		}
		var blankOutcomes []ensemble.Outcome
		outcomes, err := w.text.Vote(ctx, chunk)
		if err == nil && len(w.blankRows) > 0 {
			blankOutcomes, err = w.blank.Vote(ctx, w.blankRows)
		}
		if err != nil {
			return err
		}
		for i, outcome := range outcomes {
			reading := &w.readings[i]
			w.signals = append(append(w.signals[:0], outcome.Agreement, outcome.FirstScore), reading.Signals[:]...)
			evidence := calibrate.Evidence{Probabilities: outcome.Probabilities, Signals: w.signals, Nearness: outcome.Nearness}
			if reading.Unintelligible && w.blank != nil {
				evidence, blankOutcomes = calibrate.Evidence{Probabilities: blankOutcomes[0].Probabilities}, blankOutcomes[1:]
			}
			visit(done+i, testimony{Evidence: evidence, unintelligible: reading.Unintelligible, asked: outcome.Asked})
		}
		done += len(chunk)
	}
	return nil
}
