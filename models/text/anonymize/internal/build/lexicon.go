package main

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sluiceml/sluice/models/text/anonymize/internal/lexicon"
)

// word is a line that words.py wrote.
type word struct {
	text  string
	zipf  float64
	entry lexicon.Entry
}

// readWords returns the words, the commonest first.
func readWords(path string) ([]word, error) {
	file, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var words []word
	languages := []string{""}
	for line := range strings.Lines(string(file)) {
		fields := strings.Split(line, "\t")
		w := word{text: fields[0]}
		var personal, capitals float64
		if _, err := fmt.Sscan(strings.Join(fields[2:5], " "), &w.zipf, &personal, &capitals); err != nil {
			return nil, fmt.Errorf("%s: %q: %w", path, line, err)
		}
		if !slices.Contains(languages, fields[1]) {
			languages = append(languages, fields[1])
		}
		w.entry = lexicon.Entry(slices.Index(languages, fields[1]))<<lexicon.Language.Shift |
			band(w.zipf, 0, 2.7, 3.4, 4, 4.6, 5.3, 6)<<lexicon.Frequency.Shift |
			band(personal, 0, 0.03, 0.15, 0.4, 0.65, 0.85, 0.96)<<lexicon.Personal.Shift |
			band(capitals, 0, 0.3, 0.65)<<lexicon.Capitals.Shift
		for letter, list := range map[string]lexicon.Entry{"g": lexicon.Given, "s": lexicon.Surname, "p": lexicon.Place} {
			if strings.Contains(fields[5], letter) {
				w.entry |= list
			}
		}
		words = append(words, w)
	}
	slices.SortStableFunc(words, func(x, y word) int { return cmp.Compare(y.zipf, x.zipf) })
	return words, nil
}

// band counts the limits that a value reaches.
func band(value float64, limits ...float64) (reached lexicon.Entry) {
	for _, limit := range limits {
		if value >= limit {
			reached++
		}
	}
	return reached
}

// packLexicon places the commonest words first, so that they are found at the first probe.
func packLexicon(words []word) (lexicon.Table, error) {
	entries := map[uint64]lexicon.Entry{}
	var order []uint64
	add := func(hash uint64, entry lexicon.Entry) {
		if _, known := entries[hash]; !known {
			order = append(order, hash)
		}
		entries[hash] |= entry
	}
	for _, w := range words {
		hash := lexicon.Hash(w.text)
		first, _ := utf8.DecodeRuneInString(w.text)
		unspaced, commonest := first >= 0x3040, entries[hash]&^lexicon.Prefix
		switch {
		case commonest == 0:
			add(hash, w.entry)
		case unspaced && commonest.Get(lexicon.Personal) == 0: // Characters are looked up before the language is known.
			add(hash, lexicon.Entry(w.entry.Get(lexicon.Personal))<<lexicon.Personal.Shift)
		case !unspaced && entries[lexicon.In(hash, w.entry.Get(lexicon.Language))] == 0:
			add(lexicon.In(hash, w.entry.Get(lexicon.Language)), w.entry)
		}
		for end := range w.text {
			if unspaced && end > 0 {
				add(lexicon.Hash(w.text[:end]), lexicon.Prefix)
			}
		}
	}
	log.Printf("%d entries", len(order))
	if len(order) > lexicon.Slots*9/10 {
		return "", fmt.Errorf("%d entries are too many for %d slots", len(order), lexicon.Slots)
	}
	slots := make([]uint32, lexicon.Slots)
	for _, hash := range order {
		slot, check := lexicon.Locate(hash)
		for slots[slot] != 0 {
			slot = (slot + 1) % lexicon.Slots
		}
		slots[slot] = check | uint32(entries[hash])
	}
	table, err := binary.Append(nil, binary.LittleEndian, slots)
	return lexicon.Table(append(table, fitSpelling(words)...)), err
}

// fitSpelling fits a logistic regression that tells names from ordinary words, by stochastic gradient descent.
func fitSpelling(words []word) []byte {
	const listed = lexicon.Given | lexicon.Surname
	isName := func(e lexicon.Entry) bool { return e.IsName() || e&listed != 0 && e.Get(lexicon.Frequency) <= 2 }
	words = slices.DeleteFunc(slices.Clone(words), func(w word) bool { return w.text >= "\u3040" || w.entry.Get(lexicon.Personal) == 4 })
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(words), func(i, j int) { words[i], words[j] = words[j], words[i] })
	weights := make([]float64, lexicon.Features)
	for _, rate := range []float64{0.03, 0.01} {
		for _, w := range words {
			sum, want := 0.0, 0.0
			lexicon.EachFeature(w.text, func(feature int) { sum += weights[feature] })
			if isName(w.entry) {
				want = 1
			}
			step := rate * (want - 1/(1+math.Exp(-sum)))
			lexicon.EachFeature(w.text, func(feature int) { weights[feature] += step })
		}
	}
	rounded := make([]byte, len(weights))
	for i, weight := range weights {
		rounded[i] = signedByte(weight * lexicon.WeightScale)
	}
	return rounded
}

func signedByte(value float64) byte { return byte(int8(max(-127, min(127, math.Round(value))))) }
