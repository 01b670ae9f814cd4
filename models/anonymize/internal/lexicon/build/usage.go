package main

import (
	"bufio"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"unicode"

	"gonum.org/v1/gonum/floats"

	"github.com/sluiceml/sluice/models/anonymize/internal/lexicon"
)

// vector is a word's direction, followed by a 1 for the intercept.
type vector struct {
	word   string
	values []float64
}

// readVectors reads GloVe's text format, in which the commonest words come first.
func readVectors(path string) ([]vector, error) {
	const length = 5 // at which one learning rate suits the weights and the intercept
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var vectors []vector
	lines := bufio.NewScanner(file)
	for lines.Scan() {
		fields := strings.Fields(lines.Text())
		if len(fields) < 2 || strings.ContainsFunc(fields[0], func(r rune) bool { return !unicode.IsLower(r) }) {
			continue
		}
		values := make([]float64, len(fields)-1, len(fields))
		for i, field := range fields[1:] {
			if values[i], err = strconv.ParseFloat(field, 64); err != nil {
				return nil, fmt.Errorf("%s: %w", path, err)
			}
		}
		floats.Scale(length/floats.Norm(values, 2), values)
		vectors = append(vectors, vector{fields[0], append(values, 1)})
	}
	return vectors, lines.Err()
}

// addUsage marks words by whether they are used as names are. The lists teach it: a logistic regression on the
// vectors tells the words that are only names from those that are never names.
func addUsage(words map[string]lexicon.Class, vectors []vector) {
	const (
		others  = english | lexicon.Place | lexicon.Foreign
		trusted = 200_000 // the vectors of rarer words say little
	)
	weights, random := make([]float64, len(vectors[0].values)), rand.New(rand.NewPCG(1, 1))
	for _, rate := range []float64{0.03, 0.01, 0.003, 0.001} {
		for _, i := range random.Perm(len(vectors)) {
			v := vectors[i]
			isName, isOther := words[v.word]&names != 0, words[v.word]&others != 0
			if isName == isOther {
				continue
			}
			miss := -1 / (1 + math.Exp(-floats.Dot(weights, v.values)))
			if isName {
				miss++
			}
			floats.AddScaled(weights, rate*miss, v.values)
		}
	}
	for _, v := range vectors[:min(trusted, len(vectors))] {
		switch odds := floats.Dot(weights, v.values); {
		case odds > 2.5:
			words[v.word] |= lexicon.Personal | lexicon.VeryPersonal
		case odds > 0.25:
			words[v.word] |= lexicon.Personal
		case odds < -2:
			words[v.word] |= lexicon.Impersonal
		}
	}
}
