package cleantext

import (
	"fmt"
	"sync/atomic"
	"unicode/utf8"
)

// Tally strips texts and counts what it takes out of them. It is safe for concurrent use.
type Tally struct {
	characters, removed atomic.Int64 // of what a reader would see, so markup is in neither
	shortened           atomic.Int64 // texts
}

// Strip is the package's Strip.
func (t *Tally) Strip(text string, row ...string) string {
	visible := withoutMarkup(text)
	own := withoutReplies(visible, row)
	characters := utf8.RuneCountInString(visible)
	t.characters.Add(int64(characters))
	if len(own) < len(visible) {
		t.removed.Add(int64(characters - utf8.RuneCountInString(own)))
		t.shortened.Add(1)
	}
	return own
}

// Notes says how much of a source's text was removed, if any was.
func (t *Tally) Notes(source string) []string {
	shortened := t.shortened.Load()
	if shortened == 0 {
		return nil
	}
	percent := 100 * float64(t.removed.Load()) / float64(t.characters.Load())
	note := fmt.Sprintf("%s: stripping quoted replies removed %.1f%% of the text (cells shortened: %d)", source, percent, shortened)
	return []string{note}
}
