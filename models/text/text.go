// Package text holds what the packages below it, and their users, must agree on.
package text

// Span is a labelled piece of a text, in code points. End is exclusive.
type Span struct {
	Start      int     `json:"start"`
	End        int     `json:"end"`
	Label      string  `json:"label"`
	Confidence float64 `json:"confidence,omitempty"` // a model's probability for exactly this span, if it gives one
}

// HanSize is the number of bytes of a character for which IsHan holds.
const HanSize = 3

// IsHan reports whether r is in the blocks from CJK Extension A to the CJK Unified Ideographs, which hold all Chinese
// characters in everyday use. Stored deny lists were cut into tokens by this range, so it must not change.
func IsHan(r rune) bool { return r >= 0x3400 && r <= 0x9FFF }

// LeadingHan returns the Han character with which s starts. It is inlined, where the library's decoder is not.
func LeadingHan(s string) (rune, bool) {
	if len(s) < HanSize {
		return 0, false
	}
	r := rune(s[0]&0x0F)<<12 | rune(s[1]&0x3F)<<6 | rune(s[2]&0x3F)
	return r, s[0]&0xF0 == 0xE0 && s[1]&0xC0 == 0x80 && s[2]&0xC0 == 0x80 && IsHan(r)
}
