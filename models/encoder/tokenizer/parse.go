package tokenizer

import (
	"bytes"
	"cmp"
	"encoding/json"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sluiceml/sluice/internal/usererr"
)

// Parse reads a Hugging Face tokenizer.json. It ignores the file's truncation and padding.
func Parse(tokenizerJSON []byte) (*Tokenizer, error) {
	var file struct {
		Added         []addedToken       `json:"added_tokens"`
		Normalizer    *normalizerJSON    `json:"normalizer"`
		PreTokenizer  *preTokenizerJSON  `json:"pre_tokenizer"`
		Model         modelJSON          `json:"model"`
		PostProcessor *postProcessorJSON `json:"post_processor"`
	}
	if err := json.Unmarshal(tokenizerJSON, &file); err != nil {
		return nil, damaged("%v", err)
	}
	t := &Tokenizer{settings: settings{Added: file.Added}}
	ids, err := t.setModel(file.Model)
	if err := usererr.First(
		err, t.addNormalizer(file.Normalizer), t.addPreTokenizer(file.PreTokenizer), t.setPostProcessor(file.PostProcessor),
	); err != nil {
		return nil, err
	}
	return t.compile(ids)
}

type modelJSON struct {
	Type          string          `json:"type"`
	Vocabulary    json.RawMessage `json:"vocab"`
	Merges        json.RawMessage `json:"merges"`
	UnknownToken  string          `json:"unk_token"`
	Prefix        string          `json:"continuing_subword_prefix"`
	MaxCharacters *int            `json:"max_input_chars_per_word"`
	UnknownID     *int32          `json:"unk_id"`
	ByteFallback  bool            `json:"byte_fallback"`
}

// kind returns the model's type, which old files leave to be told from its fields.
func (m modelJSON) kind() string {
	switch {
	case m.Type != "" || m.Vocabulary == nil:
		return m.Type
	case m.Merges != nil:
		return "BPE"
	case bytes.HasPrefix(m.Vocabulary, []byte("[")):
		return "Unigram"
	case m.MaxCharacters != nil:
		return "WordPiece"
	}
	return "WordLevel"
}

// setModel returns the ids of the model's pieces.
func (t *Tokenizer) setModel(m modelJSON) (map[string]int32, error) {
	switch kind := m.kind(); kind {
	case "WordPiece":
		return t.setWordPiece(m)
	case "Unigram":
		return t.setUnigram(m)
	case "":
		return nil, damaged("it has no model")
	default:
		return nil, unsupported("the model %q", kind)
	}
}

func (t *Tokenizer) setWordPiece(m modelJSON) (ids map[string]int32, _ error) {
	if err := json.Unmarshal(m.Vocabulary, &ids); err != nil {
		return nil, damaged("its vocabulary: %v", err)
	}
	unknown, found := ids[m.UnknownToken]
	if !found {
		return nil, damaged("its vocabulary lacks the unknown token %q", m.UnknownToken)
	}
	t.UnknownID, t.WordPiece = unknown, &wordPiece{Prefix: m.Prefix, MaxCharacters: valueOr(m.MaxCharacters, 100)}
	return ids, nil
}

func (t *Tokenizer) setUnigram(m modelJSON) (map[string]int32, error) {
	if m.ByteFallback {
		return nil, unsupported("Unigram's byte fallback")
	}
	var pieces []pair[score]
	if err := json.Unmarshal(m.Vocabulary, &pieces); err != nil {
		return nil, damaged("its vocabulary: %v", err)
	}
	if len(pieces) == 0 {
		return nil, damaged("its vocabulary is empty")
	}
	ids := make(map[string]int32, len(pieces))
	t.scores = make([]float64, len(pieces))
	for id, piece := range pieces {
		ids[piece.name], t.scores[id] = int32(id), float64(piece.number)
	}
	t.UnknownID, t.Unigram = valueOr(m.UnknownID, -1), &unigram{UnknownScore: slices.Min(t.scores) - unknownPenalty}
	return ids, nil
}

// pair is a JSON array of a token and a number.
type pair[N int32 | score] struct {
	name   string
	number N
}

func (p *pair[N]) UnmarshalJSON(data []byte) error {
	return json.Unmarshal(data, &[2]any{&p.name, &p.number})
}

// score is a decimal read as Hugging Face's JSON parser does: its digits, rounded, over a power of ten. That can be one bit from
// the nearest float, and the bit decides between splits that tie.
type score float64

func (s *score) UnmarshalJSON(data []byte) error {
	whole, fraction, _ := strings.Cut(string(data), ".")
	digits, err := strconv.ParseInt(whole+fraction, 10, 64)
	if err != nil {
		return json.Unmarshal(data, (*float64)(s))
	}
	*s = score(float64(digits) / math.Pow10(len(fraction)))
	return nil
}

type normalizerJSON struct {
	Type         string            `json:"type"`
	Sequence     []*normalizerJSON `json:"normalizers"`
	Clean        bool              `json:"clean_text"`
	SpaceHan     bool              `json:"handle_chinese_chars"`
	StripAccents *bool             `json:"strip_accents"`
	LowerCase    bool              `json:"lowercase"`
	Charsmap     []byte            `json:"precompiled_charsmap"`
	StripLeft    bool              `json:"strip_left"`
	StripRight   bool              `json:"strip_right"`
	Content      string            `json:"content"`
	Pattern      struct {
		String string `json:"String"`
		Regex  string `json:"Regex"`
	} `json:"pattern"`
}

// runOfBlanks matches the one regular expression that SentencePiece's converted tokenizers use: " {2,}".
var runOfBlanks = regexp.MustCompile(`^ (?:\+|\{([1-9]),\})$`)

func (t *Tokenizer) addNormalizer(n *normalizerJSON) error {
	if n == nil {
		return nil
	}
	var stage normalizer
	switch n.Type {
	case "Sequence":
		return addEach(n.Sequence, t.addNormalizer)
	case "BertNormalizer":
		stage.Bert = &bertNormalizer{
			Clean: n.Clean, SpaceHan: n.SpaceHan, StripAccents: valueOr(n.StripAccents, n.LowerCase), LowerCase: n.LowerCase,
		}
	case "Precompiled":
		stage.Precompiled, t.charsmap = true, n.Charsmap
	case "Strip":
		stage.Strip = &strip{Left: n.StripLeft, Right: n.StripRight}
	case "Replace":
		stage.Replace = &replacement{Pattern: n.Pattern.String, Content: n.Content}
		if n.Pattern.Regex != "" {
			match := runOfBlanks.FindStringSubmatch(n.Pattern.Regex)
			if match == nil {
				return unsupported("a Replace normalizer with the regular expression %q", n.Pattern.Regex)
			}
			stage.Replace.Pattern = " "
			stage.Replace.MinRun, _ = strconv.Atoi(cmp.Or(match[1], "1")) // It is one digit.
		}
	default:
		return unsupported("the normalizer %q", n.Type)
	}
	t.Normalizers = append(t.Normalizers, stage)
	return nil
}

type preTokenizerJSON struct {
	Type           string              `json:"type"`
	Sequence       []*preTokenizerJSON `json:"pretokenizers"`
	Replacement    string              `json:"replacement"`
	AddPrefixSpace *bool               `json:"add_prefix_space"`
	Prepend        prependScheme       `json:"prepend_scheme"`
	Split          *bool               `json:"split"`
}

func (t *Tokenizer) addPreTokenizer(p *preTokenizerJSON) error {
	switch {
	case p == nil:
	case t.Metaspace != nil:
		return unsupported("the pre-tokenizer %q after Metaspace", p.Type)
	case p.Type == "Sequence":
		return addEach(p.Sequence, t.addPreTokenizer)
	case p.Type == "BertPreTokenizer":
		t.SplitSpace, t.SplitPunctuation = true, true
	case p.Type == "WhitespaceSplit":
		t.SplitSpace = true
	case p.Type == "Metaspace":
		t.Metaspace = &metaspace{Mark: p.Replacement, Prepend: cmp.Or(p.Prepend, prependAlways), Split: valueOr(p.Split, true)}
		if !valueOr(p.AddPrefixSpace, true) {
			t.Metaspace.Prepend = prependNever
		}
	default:
		return unsupported("the pre-tokenizer %q", p.Type)
	}
	return nil
}

type postProcessorJSON struct {
	Type           string       `json:"type"`
	First          *pair[int32] `json:"cls"`
	Last           *pair[int32] `json:"sep"`
	TrimOffsets    bool         `json:"trim_offsets"`
	AddPrefixSpace bool         `json:"add_prefix_space"`
	Template       []struct {
		Special *struct {
			Name string `json:"id"`
		} `json:"SpecialToken"` // nil for the text
	} `json:"single"`
	Specials map[string]struct {
		IDs []int32 `json:"ids"`
	} `json:"special_tokens"`
}

func (t *Tokenizer) setPostProcessor(p *postProcessorJSON) error {
	if p == nil {
		return nil
	}
	switch p.Type {
	case "TemplateProcessing":
		return t.setTemplate(p)
	case "BertProcessing", "RobertaProcessing":
		if p.First == nil || p.Last == nil {
			return damaged("%s lacks cls or sep", p.Type)
		}
		t.Before, t.After = []int32{p.First.number}, []int32{p.Last.number}
		t.TrimOffsets, t.KeepFirstSpace = p.TrimOffsets, p.AddPrefixSpace
		return nil
	}
	return unsupported("the post-processor %q", p.Type)
}

func (t *Tokenizer) setTemplate(p *postProcessorJSON) error {
	side, texts := &t.Before, 0
	for _, item := range p.Template {
		if item.Special == nil {
			side, texts = &t.After, texts+1
			continue
		}
		special, found := p.Specials[item.Special.Name]
		if !found {
			return damaged("its template has the undefined token %q", item.Special.Name)
		}
		*side = append(*side, special.IDs...)
	}
	if texts != 1 {
		return unsupported("a template that holds the text %d times", texts)
	}
	return nil
}

func addEach[T any](stages []T, add func(T) error) error {
	for _, stage := range stages {
		if err := add(stage); err != nil {
			return err
		}
	}
	return nil
}

func valueOr[T any](value *T, otherwise T) T {
	if value == nil {
		return otherwise
	}
	return *value
}
