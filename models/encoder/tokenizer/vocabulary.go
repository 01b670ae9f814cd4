package tokenizer

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// ParseVocabulary reads the vocab.txt of a BERT checkpoint: one piece a line. Lower-casing also strips accents.
func ParseVocabulary(vocabTxt []byte, lowerCase bool) (*Tokenizer, error) {
	if !utf8.Valid(vocabTxt) {
		return nil, damaged("vocab.txt is not UTF-8")
	}
	ids, count := map[string]int32{}, int32(0)
	for line := range strings.Lines(string(vocabTxt)) {
		ids[strings.TrimRightFunc(line, unicode.IsSpace)] = count
		count++
	}
	t := &Tokenizer{settings: settings{
		Normalizers: []normalizer{{Bert: &bertNormalizer{Clean: true, SpaceHan: true, StripAccents: lowerCase, LowerCase: lowerCase}}},
		SplitSpace:  true, SplitPunctuation: true,
		WordPiece: &wordPiece{Prefix: "##", MaxCharacters: 100},
		UnknownID: ids["[UNK]"], Before: []int32{ids["[CLS]"]}, After: []int32{ids["[SEP]"]},
	}}
	for _, name := range []string{"[UNK]", "[CLS]", "[SEP]", "[PAD]", "[MASK]"} {
		if id, found := ids[name]; found {
			t.Added = append(t.Added, addedToken{ID: id, Content: name})
		} else if name != "[PAD]" && name != "[MASK]" {
			return nil, damaged("vocab.txt has no %s", name)
		}
	}
	return t.compile(ids)
}

// compile completes t with its vocabulary.
func (t *Tokenizer) compile(ids map[string]int32) (_ *Tokenizer, err error) {
	t.Format = format
	for piece, id := range ids {
		if id < 0 || id >= maxIDs {
			return nil, damaged("its ids are out of range")
		}
		t.IDs, t.LongestPiece = max(t.IDs, id+1), max(t.LongestPiece, utf8.RuneCountInString(piece))
	}
	for _, token := range t.Added {
		t.IDs = max(t.IDs, token.ID+1)
	}
	if t.pieces, err = newTrie(ids); err != nil {
		return nil, err
	}
	if err := t.prepare(); err != nil {
		return nil, err
	}
	return t, nil
}
