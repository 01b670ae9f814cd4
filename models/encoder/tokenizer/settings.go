package tokenizer

import (
	"slices"
	"unicode/utf8"

	"github.com/sluiceml/sluice/internal/usererr"
)

// settings is all of a tokenizer but its tables, in the order of the stages.
type settings struct {
	Format    int   `json:"format"`
	IDs       int32 `json:"ids"`
	UnknownID int32 `json:"unknown_id"`

	Added       []addedToken `json:"added,omitempty"`
	Normalizers []normalizer `json:"normalizers,omitempty"`

	SplitSpace       bool       `json:"split_space,omitempty"`
	SplitPunctuation bool       `json:"split_punctuation,omitempty"`
	Metaspace        *metaspace `json:"metaspace,omitempty"`

	WordPiece    *wordPiece `json:"wordpiece,omitempty"` // either this or Unigram
	Unigram      *unigram   `json:"unigram,omitempty"`
	LongestPiece int        `json:"longest_piece"` // in characters

	Before         []int32 `json:"before,omitempty"` // the special tokens around a text
	After          []int32 `json:"after,omitempty"`
	TrimOffsets    bool    `json:"trim_offsets,omitempty"`     // an added token's offsets leave out the white space that it took,
	KeepFirstSpace bool    `json:"keep_first_space,omitempty"` // except for one character at the start of the text
}

const (
	maxIDs         = 1 << 24
	maxNormalizers = 16
)

// prepare checks all that Append relies on, and derives the rest of t.
func (t *Tokenizer) prepare() (err error) {
	if err := usererr.First(t.checkModel(), t.checkIDs(), t.checkNormalizers(), t.checkMetaspace()); err != nil {
		return err
	}
	if t.raw, err = t.indexAdded(false); err != nil {
		return err
	}
	if t.normalized, err = t.indexAdded(true); err != nil {
		return err
	}
	t.lookahead += t.LongestPiece + maxClusterBytes
	if t.WordPiece != nil {
		t.continuing = t.pieces.root()
		for _, b := range []byte(t.WordPiece.Prefix) {
			t.continuing = t.pieces.child(t.continuing, b)
		}
	}
	return nil
}

func (t *Tokenizer) checkModel() error {
	switch {
	case (t.WordPiece == nil) == (t.Unigram == nil):
		return damaged("it has no model")
	case len(t.pieces) == 0 || t.LongestPiece < 1 || t.LongestPiece > maxPieceBytes:
		return damaged("its vocabulary is empty")
	case len(t.scores) > t.Size():
		return damaged("it has more scores than tokens")
	}
	return nil
}

func (t *Tokenizer) checkIDs() error {
	for _, id := range t.namedIDs() {
		if id < 0 || id >= min(t.IDs, maxIDs) {
			return damaged("the id %d is out of range", id)
		}
	}
	if t.IDs < 1 || t.IDs > maxIDs {
		return damaged("its ids are out of range")
	}
	return nil
}

// namedIDs returns the ids that the settings refer to.
func (s *settings) namedIDs() []int32 {
	ids := slices.Concat(s.Before, s.After)
	for _, token := range s.Added {
		ids = append(ids, token.ID)
	}
	if s.UnknownID != -1 || s.WordPiece != nil {
		ids = append(ids, s.UnknownID)
	}
	return ids
}

// checkNormalizers also bounds how much a text can grow.
func (t *Tokenizer) checkNormalizers() error {
	if len(t.Normalizers) > maxNormalizers {
		return unsupported("a sequence of %d normalizers", len(t.Normalizers))
	}
	mapped := false
	for _, n := range t.Normalizers {
		switch r := n.Replace; {
		case n.Bert != nil:
		case r != nil:
			if r.Pattern == "" || utf8.RuneCountInString(r.Content) > utf8.RuneCountInString(r.Pattern) {
				return unsupported("a Replace normalizer that lengthens %q to %q", r.Pattern, r.Content)
			}
		case n.Strip != nil:
		case !n.Precompiled || !t.charsmap.valid():
			return damaged("its precompiled charsmap is cut short")
		case mapped:
			return unsupported("a second Precompiled normalizer")
		default:
			mapped = true
		}
	}
	return nil
}

func (t *Tokenizer) checkMetaspace() error {
	switch m := t.Metaspace; {
	case m == nil:
	case utf8.RuneCountInString(m.Mark) != 1:
		return damaged("Metaspace's replacement %q is not one character", m.Mark)
	case m.Prepend != prependAlways && m.Prepend != prependFirst && m.Prepend != prependNever:
		return unsupported("the prepend scheme %q", m.Prepend)
	}
	return nil
}

func damaged(format string, args ...any) error {
	return usererr.New("the tokenizer is damaged: "+format, args...).Then("download or export the model again")
}

func unsupported(format string, args ...any) error {
	return usererr.New("the tokenizer uses "+format+", which Sluice does not support", args...).
		Then("choose an encoder with a WordPiece or Unigram tokenizer like that of BERT, MPNet or XLM-R")
}
