package secrets

import (
	"strings"

	"github.com/sluiceml/sluice/models/text/anonymize/internal/lexicon"
)

// Shortest is the length in bytes below which a secret cannot be told without a label.
const Shortest = 14

type class uint8

const (
	mark class = iota
	digit
	small
	capital
)

func classOf(c byte) class {
	switch {
	case c >= 'a' && c <= 'z':
		return small
	case c >= 'A' && c <= 'Z':
		return capital
	case c >= '0' && c <= '9':
		return digit
	}
	return mark
}

// makeup counts what a run of ASCII is made of. A piece is a number, or letters that are cased as one word is.
type makeup struct {
	classes [capital + 1]int
	pieces  int
	wordy   int // letters in pieces that are words
	longest int // letters and digits in a row
}

func makeupOf(run string) (m makeup) {
	unbroken := 0
	for start := 0; start < len(run); {
		kind, end := classOf(run[start]), start+1
		if kind == mark {
			start, unbroken = end, 0
			continue
		}
		if kind == capital && end < len(run) && classOf(run[end]) == small {
			kind = small
		}
		for end < len(run) && classOf(run[end]) == kind {
			end++
		}
		hash := lexicon.Seed
		for _, c := range []byte(run[start:end]) {
			m.classes[classOf(c)]++
			hash = lexicon.Mix(hash, rune(c|0x20))
		}
		// Most runs of three letters are a rare word somewhere.
		if size := end - start; kind != digit && size >= 3 && lexicon.Words().Lookup(hash).Get(lexicon.Frequency) >= max(1, 3*(5-size)-1) {
			m.wordy += size
		}
		unbroken += end - start
		m.pieces, m.longest, start = m.pieces+1, max(m.longest, unbroken), end
	}
	return m
}

// IsRandom reports whether a run of letters, digits and the marks of base64 looks drawn by chance. Identifiers and
// paths are mostly words, tracking numbers are mostly digits, and UUIDs come in short groups.
func IsRandom(run string) bool {
	m := makeupOf(run)
	letters, digits := m.classes[small]+m.classes[capital], m.classes[digit]
	size := letters + digits
	switch {
	case m.longest < Shortest && (size < 32 || m.pieces < size/3 || isUUID(run)):
		return isLicenceKey(run)
	case letters == 0 || 2*m.wordy > size:
		return false
	case m.classes[small] >= 2 && m.classes[capital] >= 2:
		return size >= 16 && 3*m.pieces >= size-4*min(digits, 1)-size/4
	case digits > 0:
		return size >= 20 && m.pieces >= 5 && (4*letters >= size || m.longest >= 32)
	}
	return m.longest >= 24 && isUnpronounceable(run)
}

func isUUID(run string) bool {
	const size = 36
	for i := 0; i+size <= len(run); i++ {
		if run[i+8] == '-' && run[i+13] == '-' && run[i+18] == '-' && run[i+23] == '-' {
			return true
		}
	}
	return false
}

// isLicenceKey recognizes four or more equal groups of capitals and digits, as in 7KQ2M-X9RTB-4WFH8-PD3CV.
func isLicenceKey(run string) bool {
	size, groups, mixed := strings.IndexByte(run, '-'), 0, 0
	for group := range strings.SplitSeq(run, "-") {
		m := makeupOf(group)
		if len(group) != size || size < 4 || m.classes[small] > 0 {
			return false
		}
		if groups++; m.pieces > 1 {
			mixed++
		}
	}
	return groups >= 4 && mixed >= 2
}

// isUnpronounceable tells random letters from a long compound word, and from one letter held down.
func isUnpronounceable(run string) bool {
	vowels := 0
	for i := range len(run) {
		if strings.IndexByte("aeiou", run[i]|0x20) >= 0 {
			vowels++
		}
	}
	return 4*vowels < len(run)+2 && entropy(run) > 3.7
}
