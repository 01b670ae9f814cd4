package classifier

import (
	"context"
	"slices"

	"github.com/sluiceml/sluice/models/calibrate"
	"github.com/sluiceml/sluice/models/ensemble"
	"github.com/sluiceml/sluice/models/family"
	"github.com/sluiceml/sluice/models/novelty"
)

// scorer gathers the evidence on prepared rows. Prediction and calibration share it, so that thresholds are set on
// exactly the path that rows later take. It holds one goroutine's scratch space.
type scorer struct {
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

// evidence is the evidence on one row. Its slices are valid only while it is being visited.
type evidence struct {
	calibrate.Evidence
	unintelligible, crossFitted bool
	asked                       int // members
}

func (c *Classifier) newScorer() *scorer {
	// A chunk's probabilities should stay in the cache, and its rows be enough to repay bringing each member's tables there.
	const cellsPerChunk, fewestRows, mostRows = 1 << 18, 64, 4096
	chunk := min(max(cellsPerChunk/c.Text.Vote.Classes, fewestRows), mostRows)
	s := &scorer{text: c.Text.newVoter(), reader: c.Lexicon.NewReader(), chunk: chunk}
	if c.Blank != nil {
		s.blank = c.Blank.newVoter()
	}
	return s
}

func (e *Ensemble) newVoter() *ensemble.Voter {
	models := make([]family.Model, len(e.Members))
	for place, member := range e.Members {
		models[place] = member.Model
	}
	return e.Vote.NewVoter(models)
}

// examine visits the rows in order.
func (s *scorer) examine(ctx context.Context, rows []family.Row, visit func(i int, t evidence)) error {
	done := 0
	for chunk := range slices.Chunk(rows, s.chunk) {
		s.readings, s.blankRows = s.readings[:0], s.blankRows[:0]
		for _, row := range chunk {
			reading := s.reader.Read(row.Text)
			s.readings = append(s.readings, reading)
			if reading.Unintelligible && s.blank != nil {
				s.blankRows = append(s.blankRows, family.Row{Options: row.Options})
			}
		}
		var blankOutcomes []ensemble.Outcome
		outcomes, err := s.text.Vote(ctx, chunk)
		if err == nil && len(s.blankRows) > 0 {
			blankOutcomes, err = s.blank.Vote(ctx, s.blankRows)
		}
		if err != nil {
			return err
		}
		for i, outcome := range outcomes {
			reading := &s.readings[i]
			s.signals = append(append(s.signals[:0], outcome.Agreement, outcome.FirstScore), reading.Signals[:]...)
			given := calibrate.Evidence{Probabilities: outcome.Probabilities, Signals: s.signals, Nearness: outcome.Nearness}
			if reading.Unintelligible && s.blank != nil {
				given, blankOutcomes = calibrate.Evidence{Probabilities: blankOutcomes[0].Probabilities}, blankOutcomes[1:]
			}
			visit(done+i, evidence{Evidence: given, unintelligible: reading.Unintelligible, asked: outcome.Asked})
		}
		done += len(chunk)
	}
	return nil
}
