package tokenizer

import (
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// normalizer is one stage of normalizing. Exactly one field is set.
type normalizer struct {
	Bert        *bertNormalizer `json:"bert,omitempty"`
	Replace     *replacement    `json:"replace,omitempty"`
	Strip       *strip          `json:"strip,omitempty"`
	Precompiled bool            `json:"precompiled,omitempty"` // applies the tokenizer's charsmap
}

// normalize returns text after all normalizers. The result is valid until the next call.
func (t *Tokenizer) normalize(s *scratch, text aligned) aligned {
	for i, n := range t.Normalizers {
		out := &s.stages[i%2]
		out.reset()
		switch {
		case n.Bert != nil:
			n.Bert.apply(out, text)
		case n.Replace != nil:
			n.Replace.apply(out, text)
		case n.Strip != nil:
			n.Strip.apply(out, text)
		default:
			t.charsmap.apply(out, text)
		}
		text = *out
	}
	return text
}

type bertNormalizer struct {
	Clean        bool `json:"clean"` // drops control characters, and makes all white space a blank
	SpaceHan     bool `json:"space_han"`
	StripAccents bool `json:"strip_accents"`
	LowerCase    bool `json:"lower_case"`
}

func (n *bertNormalizer) apply(out *aligned, text aligned) {
	for i := 0; i < len(text.bytes); {
		from := text.origins[i]
		if b := text.bytes[i]; ' ' <= b && b <= '~' {
			if n.LowerCase && 'A' <= b && b <= 'Z' {
				b += 'a' - 'A'
			}
			out.addByte(b, from)
			i++
			continue
		}
		r, size := utf8.DecodeRune(text.bytes[i:])
		switch {
		case n.Clean && isControl(r):
		case n.Clean && unicode.IsSpace(r):
			out.addByte(' ', from)
		case n.SpaceHan && isHan(r):
			out.addByte(' ', from)
			n.addCharacter(out, r, text.bytes[i:i+size], from)
			out.addByte(' ', from)
		default:
			n.addCharacter(out, r, text.bytes[i:i+size], from)
		}
		i += size
	}
}

// The arithmetic of Hangul syllables: The Unicode Standard, section 3.12.
const (
	firstSyllable, lastSyllable          = 0xAC00, 0xD7A3
	leadingBase, vowelBase, trailingBase = 0x1100, 0x1161, 0x11A7
	vowelCount, trailingCount            = 21, 28
)

// addCharacter adds r, which is encoded as given, decomposed and without its accents if those are stripped.
func (n *bertNormalizer) addCharacter(out *aligned, r rune, encoded []byte, from origin) {
	if !n.StripAccents {
		n.addCased(out, r, from)
		return
	}
	if firstSyllable <= r && r <= lastSyllable {
		r -= firstSyllable
		out.addRune(leadingBase+r/(vowelCount*trailingCount), from)
		out.addRune(vowelBase+r/trailingCount%vowelCount, from)
		if r%trailingCount != 0 {
			out.addRune(trailingBase+r%trailingCount, from)
		}
		return
	}
	if parts := norm.NFD.Properties(encoded).Decomposition(); parts != nil {
		encoded = parts
	}
	for len(encoded) > 0 {
		part, size := utf8.DecodeRune(encoded)
		if !isAccent(part) {
			n.addCased(out, part, from)
		}
		encoded = encoded[size:]
	}
}

func (n *bertNormalizer) addCased(out *aligned, r rune, from origin) {
	switch {
	case !n.LowerCase:
		out.addRune(r, from)
	case r == 'İ': // the only letter whose lower case is two characters
		out.addString("i\u0307", from)
	default:
		out.addRune(unicode.ToLower(r), from)
	}
}

// replacement puts Content in place of each Pattern, or of each run of at least MinRun of them if that is not zero.
type replacement struct {
	Pattern string `json:"pattern"`
	MinRun  int    `json:"min_run,omitempty"`
	Content string `json:"content"`
}

func (n *replacement) apply(out *aligned, text aligned) {
	for i := 0; i < len(text.bytes); {
		end, count := i, 0
		for hasPrefix(text.bytes[end:], n.Pattern) && (count == 0 || n.MinRun > 0) {
			end, count = end+len(n.Pattern), count+1
		}
		if count >= max(n.MinRun, 1) {
			out.addString(n.Content, text.origins[end-1])
		} else {
			end = max(end, i+1)
			out.add(text.slice(i, end))
		}
		i = end
	}
}

// strip removes white space from the ends.
type strip struct {
	Left  bool `json:"left"`
	Right bool `json:"right"`
}

func (n *strip) apply(out *aligned, text aligned) {
	if n.Left {
		text = text.from(leadingSpace(text.bytes))
	}
	if n.Right {
		text = text.slice(0, len(text.bytes)-trailingSpace(text.bytes))
	}
	out.add(text)
}
