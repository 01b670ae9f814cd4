package anonymize

import (
	"sort"
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/sluiceml/sluice/models/text"
)

// view is a text as a person would read it, with its escapes undone and its characters in their plain forms.
// Detectors look at the view, and what they find is replaced in the original.
type view struct {
	text      string // valid until the next text is read
	unescaped bool   // an escape or an invisible character was taken out
	leaves    []leaf // the values, if the original is a JSON list or object

	original string
	copied   int // bytes of the original that buffer stands for
	buffer   []byte
	anchors  []anchor
}

// anchor pairs a place in the view with the same place in the original. Up to the next, they differ at most at the end.
type anchor struct{ view, original int }

// read forgets the previous text. Without unescape it only folds forms.
func (v *view) read(original string, unescape bool) {
	*v = view{text: original, original: original, leaves: v.leaves[:0], buffer: v.buffer[:0], anchors: v.anchors[:0]}
	if unescape && isStructure(original) {
		v.readStructure()
	} else {
		v.readText(0, len(original), unescape, false)
	}
	if v.copied > 0 {
		v.buffer = append(v.buffer, original[v.copied:]...)
		v.text = unsafe.String(unsafe.SliceData(v.buffer), len(v.buffer))
	}
}

// substitute shows the original's bytes from start to end as other text.
func (v *view) substitute(start, end int, with string) {
	v.buffer = append(append(v.buffer, v.original[v.copied:start]...), with...)
	if v.copied = end; len(with) != end-start {
		v.anchors = append(v.anchors, anchor{len(v.buffer), end})
	}
}

// inOriginal returns the place in the original of a place between two characters of the view.
func (v *view) inOriginal(at int) int {
	next := sort.Search(len(v.anchors), func(i int) bool { return v.anchors[i].view > at })
	if next == 0 {
		return at
	}
	return v.anchors[next-1].original + at - v.anchors[next-1].view
}

// readText reads a part of the original. In a JSON string every escape becomes one character, so no finding can cut it.
func (v *view) readText(from, to int, unescape, inJSON bool) {
	part := v.original[:to]
	var inPath, inURL bool // until the next space
	for i := from; i < to; {
		r, size, escaped := rune(part[i]), 1, false
		switch {
		case r >= utf8.RuneSelf:
			if _, found := text.LeadingHan(part[i:]); found {
				i += text.HanSize
				continue
			}
			r, size = utf8.DecodeRuneInString(part[i:])
		case r <= ' ':
			i, inPath, inURL = i+1, false, false
			continue
		case r == ':':
			inURL = inURL || strings.HasPrefix(part[i:], "://")
		case !startsEscape[r] || !unescape:
			i++
			continue
		case r == '\\' && inPath: // C:\Users\tom holds no tab.
		default:
			if decoded, length := leadingEscape(part[i:]); length > 0 {
				r, size, escaped = decoded, length, true
			} else if r == '\\' {
				inPath = startsPath(part[i:])
			}
		}
		if inJSON && r == '\\' && !escaped {
			r, size = jsonEscape(part[i:])
			escaped = true
		}
		v.show(i, i+size, r, escaped, unescape, inURL)
		i += size
	}
}

// startsPath recognizes a backslash, single or doubled, before the name of a folder.
func startsPath(text string) bool {
	name := strings.TrimPrefix(text[1:], `\`)
	return name != "" && isASCIILetter(name[0])
}

// show puts the plain form of r in place of the original's bytes from start to end, if they differ.
func (v *view) show(start, end int, r rune, escaped, unescape, inURL bool) {
	plain := plainForm(r)
	if inURL && v.original[start] == '%' && plain <= ' ' {
		plain = '+'
	}
	if unescape && isInvisible(r) {
		v.substitute(start, end, "")
		v.unescaped = true
	} else if escaped || plain != r {
		v.substitute(start, end, string(plain))
		v.unescaped = v.unescaped || escaped
	}
}
