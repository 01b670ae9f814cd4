package tokenizer

import (
	"errors"
	"fmt"

	"github.com/sluiceml/sluice/models/bundle"
)

// format is the version of what Save writes.
const format = 1

const (
	settingsEntry = "tokenizer"
	piecesEntry   = "pieces"
	scoresEntry   = "scores"
	charsmapEntry = "charsmap"
)

// Save stores the tokenizer in b, which should be a view of its own.
func (t *Tokenizer) Save(b *bundle.Bundle) error {
	bundle.PutTensor(b, piecesEntry, t.pieces)
	bundle.PutTensor(b, scoresEntry, t.scores)
	bundle.PutTensor(b, charsmapEntry, t.charsmap)
	return bundle.PutJSON(b, settingsEntry, t.settings)
}

// Load returns the tokenizer that Save stored. It uses b's tables in place, without reading them through or changing them.
func Load(b *bundle.Bundle) (*Tokenizer, error) {
	stored, err := bundle.JSON[settings](b, settingsEntry)
	if err != nil {
		return nil, err
	}
	if err := bundle.CheckFormat(stored.Format, format); err != nil {
		return nil, err
	}
	pieces, piecesErr := bundle.Tensor[uint64](b, piecesEntry)
	scores, scoresErr := bundle.Tensor[float64](b, scoresEntry)
	rules, rulesErr := bundle.Tensor[uint8](b, charsmapEntry)
	if err := errors.Join(piecesErr, scoresErr, rulesErr); err != nil {
		return nil, err
	}
	t := &Tokenizer{settings: stored, pieces: pieces, scores: scores, charsmap: rules}
	if err := t.prepare(); err != nil {
		return nil, fmt.Errorf("%w: %w", bundle.ErrCorrupt, err)
	}
	return t, nil
}
