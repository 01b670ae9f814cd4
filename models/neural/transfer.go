package neural

import (
	"strings"

	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/vectors"
)

// shapedFor returns c with the shape that it needs to start from an earlier model, or else from word vectors.
func (c Config) shapedFor(table *vectors.Table, earlier *Model) (Config, error) {
	switch {
	case earlier != nil:
		e := earlier.Config
		c.Embedding, c.Subwords, c.Punctuation = e.Embedding, e.Subwords, e.Punctuation
		if c.Architecture == e.Architecture {
			c.Widths, c.Filters, c.Hidden, c.Pooling, c.Dense = e.Widths, e.Filters, e.Hidden, e.Pooling, e.Dense
		}
	case table != nil && table.Dim > maxEmbedding:
		return c, usererr.New("the word vectors have %d dimensions", table.Dim).Then("use vectors of at most %d", maxEmbedding)
	case table != nil:
		c.Embedding = max(c.Embedding, table.Dim)
	}
	return c, nil
}

// inherit copies the layers of an earlier model of the same architecture, and the outputs of the classes that both have.
// The lexicon has already taken its embeddings, which are all that another architecture can give.
func (m *Model) inherit(earlier *Model) {
	if m.Config.Architecture != earlier.Config.Architecture {
		return
	}
	own, theirs := m.weights.Named(), earlier.weights.Named()
	// Options come last among a layer's inputs. Their rows carry over only if there are as many columns.
	sameOptions := m.Task.Options == earlier.Task.Options
	rows := func(name string) int {
		joined := name == "dense/weights" || name == outputLayer+"/weights" && m.Config.Dense == 0
		if joined && !sameOptions {
			return own[name].Rows - m.Task.Options*optionSize
		}
		return own[name].Rows
	}
	for name, weights := range own {
		if name != tokenTable && name != optionTable && !strings.HasPrefix(name, outputLayer) {
			copy(weights.RowRange(0, rows(name)).Data, theirs[name].Data)
		}
	}
	for i := range m.options.Len() {
		if j := earlier.options.Find(m.options.At(i)); j >= 0 && sameOptions {
			copy(own[optionTable].Row(i), theirs[optionTable].Row(j))
		}
	}
	if m.Task.MultiLabel != earlier.Task.MultiLabel {
		return
	}
	classes := map[string]int{}
	for j, class := range earlier.Task.Classes {
		classes[class] = j
	}
	for _, name := range []string{outputLayer + "/weights", outputLayer + "/bias"} {
		for i, class := range m.Task.Classes {
			if j, shared := classes[class]; shared {
				for row := range rows(name) {
					own[name].Row(row)[i] = theirs[name].Row(row)[j]
				}
			}
		}
	}
}
