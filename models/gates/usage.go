package gates

import (
	"math"
	"slices"

	"github.com/sluiceml/sluice/models/phrases"
)

const (
	chatterSpread = 0.08 // of the most that a word could tell about a note's gate
	chanceNats    = 2    // that chatter may tell by luck
	enoughUses    = 10   // uses, each weighed by the entropy of its place's gates
	wellNoted     = 20   // notes at a gate, from which a word's absence tells something
	everywhere    = 0.6  // of the well-noted gates
	enoughGates   = 4
)

// notesByGate returns each gate's distinct notes, in order of voter.
func notesByGate(service Service, clustering Clustering) (notes [][]phrases.Note) {
	notes = make([][]phrases.Note, len(clustering.Gates))
	for i, booking := range service.Bookings {
		if gate := clustering.GateOf[i]; gate >= 0 && len(booking.Note) > 0 {
			notes[gate] = append(notes[gate], phrases.Note{Voter: booking.Voter, Words: booking.Note})
		}
	}
	order := func(a, b phrases.Note) int {
		if a.Voter != b.Voter {
			return int(a.Voter) - int(b.Voter)
		}
		return slices.Compare(a.Words, b.Words)
	}
	for gate := range notes {
		slices.SortFunc(notes[gate], order)
		notes[gate] = slices.CompactFunc(notes[gate], func(a, b phrases.Note) bool { return order(a, b) == 0 })
	}
	return notes
}

// Usage learns which words are chatter: those that are written as often at one gate of a place as at the next.
type Usage struct {
	Words map[Word]WordUsage
	Gates int // that are well noted
}

// WordUsage is the evidence on one word.
type WordUsage struct {
	Told     float64 // mutual information with the gate, in nats, less what chance would give
	Tellable float64 // the same if the word were written at one gate only
	Gates    int     // well-noted gates at which it is written
}

// NewUsage returns a Usage with no evidence yet.
func NewUsage() *Usage { return &Usage{Words: map[Word]WordUsage{}} }

// Add takes in the evidence of one service at one place.
func (u *Usage) Add(service Service, clustering Clustering) {
	var models []*phrases.Model
	var voters, entropy float64
	for _, notes := range notesByGate(service, clustering) {
		if len(notes) > 0 {
			models = append(models, phrases.NewModel(notes))
			voters += float64(models[len(models)-1].Voters())
		}
	}
	type sums struct{ uses, logRatios float64 }
	words := map[Word]sums{}
	for _, model := range models {
		share := float64(model.Voters()) / voters
		entropy -= share * math.Log(share)
		if model.Voters() >= wellNoted {
			u.Gates++
		}
		for word, count := range model.Words {
			n := float64(count)
			words[word] = sums{words[word].uses + n, words[word].logRatios + n*math.Log(n/share)}
			if model.Voters() >= wellNoted {
				u.add(word, WordUsage{Gates: 1})
			}
		}
	}
	for word, sum := range words {
		chance := min(float64(len(models)-1)/2, sum.uses*entropy)
		u.add(word, WordUsage{Told: sum.logRatios - sum.uses*math.Log(sum.uses) - chance, Tellable: sum.uses*entropy - chance})
	}
}

// Merge adds the evidence of other, which has the same lexicon.
func (u *Usage) Merge(other *Usage) {
	u.Gates += other.Gates
	for word, more := range other.Words {
		u.add(word, more)
	}
}

func (u *Usage) add(word Word, more WordUsage) {
	sum := u.Words[word]
	u.Words[word] = WordUsage{sum.Told + more.Told, sum.Tellable + more.Tellable, sum.Gates + more.Gates}
}

// IsChatter reports whether a word says nothing of where its writer stands. If no place has two gates to compare,
// that is a word written at most gates.
func (u *Usage) IsChatter(word Word) bool {
	w := u.Words[word]
	if w.Tellable >= enoughUses {
		return w.Told < chatterSpread*w.Tellable+chanceNats
	}
	return w.Gates >= enoughGates && float64(w.Gates) >= everywhere*float64(u.Gates)
}

// isProven reports whether a word is known to differ from gate to gate.
func (u *Usage) isProven(word Word) bool {
	return u.Words[word].Tellable >= enoughUses && !u.IsChatter(word)
}
