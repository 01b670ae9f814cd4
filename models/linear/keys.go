package linear

import (
	"math"
	"unicode/utf8"

	"github.com/sluiceml/sluice/models/text/hashindex"
	"github.com/sluiceml/sluice/models/text/tokenize"
)

// key names a feature by a 64-bit hash. Stored models hold keys, so a change here needs a new format.
type key = uint64

// Each kind of feature starts its hash differently.
const (
	wordSeed key = 0xcbf29ce484222325 + iota<<32
	charSeed
	skipSeed
	optionSeed
	edgeKey // stands before the first token and after the last
	lengthSeed
)

const (
	shortestCharGram = 2
	maxWordBytes     = 40  // bytes of a word that give character n-grams
	leadTokens       = 10  // after which half of Config.Lead is left
	looseWeight      = 0.5 // of triples and skipping pairs, beside a word's 1
)

// extend is FNV-1a.
func extend[T string | []byte](k key, text T) key {
	for i := range len(text) {
		k = (k ^ key(text[i])) * 0x100000001b3
	}
	return k
}

// join is the key of one feature followed by another.
func join(first, second key) key {
	first *= 0x9e3779b97f4a7c15
	return (first ^ first>>29 ^ second) * 0xbf58476d1ce4e5b9
}

func optionKey(column int, value string) key { return extend(join(optionSeed, key(column)), value) }

// charGrams appends the keys of the character n-grams of a word with a space on either side.
func (c Config) charGrams(keys []key, word []byte) []key {
	if first, size := utf8.DecodeRune(word); c.CharGrams == 0 || size == len(word) || first == '<' {
		return keys
	}
	var buffer [maxWordBytes + 2]byte
	padded := append(append(append(buffer[:0], ' '), word[:min(len(word), maxWordBytes)]...), ' ')
	for start := range padded {
		if !utf8.RuneStart(padded[start]) {
			continue
		}
		k := charSeed
		for n, at := 1, start; n <= c.CharGrams && at < len(padded); n++ {
			_, size := utf8.DecodeRune(padded[at:])
			k, at = extend(k, padded[at:at+size]), at+size
			if n >= shortestCharGram {
				keys = append(keys, k)
			}
		}
	}
	return keys
}

// phrase is a feature made of several tokens.
type phrase struct {
	key    key
	weight float32
	loose  bool // a triple, or a pair that skips words
}

// reader cuts texts into tokens and phrases. It is one goroutine's scratch space.
type reader struct {
	config   Config
	splitter tokenize.Splitter
	tokens   []tokenize.Token
	words    []key // one per token
	phrases  []phrase
	touched  uint64 // what Index.Touch returned
}

func newReader(config Config) reader {
	return reader{config: config, splitter: tokenize.Splitter{Punctuation: true}}
}

func (r *reader) read(text string) {
	r.tokens, r.words, r.phrases = r.splitter.Split(text, r.config.MaxTokens), r.words[:0], r.phrases[:0]
	for _, token := range r.tokens {
		r.words = append(r.words, extend(wordSeed, token.Text))
	}
	if r.config.WordGrams > 1 && len(r.words) > 0 {
		r.addRuns()
	}
	r.addSkips()
	r.addLength()
}

// touch brings the phrases' slots of an index into the cache, all at once.
func (r *reader) touch(index *hashindex.Index) {
	var sum uint64
	for _, p := range r.phrases {
		sum += index.Touch(p.key)
	}
	r.touched += sum
}

// addLength tells how long the text is, to within about a fifth. TF-IDF scales that away, and classes often differ in it.
func (r *reader) addLength() {
	if r.config.Length > 0 && len(r.tokens) > 0 {
		band := key(4 * math.Log2(float64(1+len(r.tokens))))
		r.phrases = append(r.phrases, phrase{key: join(lengthSeed, band), weight: float32(r.config.Length)})
	}
}

// lead is the weight of a feature that first occurs at the given token.
func (r *reader) lead(position int) float32 {
	return 1 + float32(r.config.Lead)*leadTokens/(leadTokens+float32(position))
}

func (r *reader) addRuns() {
	previous := edgeKey
	for i, word := range r.words {
		pair, weight := join(previous, word), r.lead(i)
		r.phrases = append(r.phrases, phrase{key: pair, weight: weight})
		if i >= 2 && (r.config.WordGrams == 3 || r.unspaced(i-2) && r.unspaced(i-1) && r.unspaced(i)) {
			r.phrases = append(r.phrases, phrase{join(r.words[i-2], pair), weight * looseWeight, true})
		}
		previous = word
	}
	r.phrases = append(r.phrases, phrase{key: join(previous, edgeKey), weight: 1})
}

func (r *reader) unspaced(i int) bool { return r.tokens[i].Kind == tokenize.Unspaced }

// addSkips pairs nearby words in either order.
func (r *reader) addSkips() {
	if r.config.SkipGrams == 0 {
		return
	}
	for i, word := range r.words {
		if r.tokens[i].Kind == tokenize.Punctuation {
			continue
		}
		for j := max(0, i-r.config.SkipGrams-1); j < i; j++ {
			if r.tokens[j].Kind != tokenize.Punctuation {
				pair := join(skipSeed+min(word, r.words[j]), max(word, r.words[j]))
				r.phrases = append(r.phrases, phrase{pair, looseWeight * r.lead(j), true})
			}
		}
	}
}
