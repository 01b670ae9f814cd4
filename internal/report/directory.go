package report

import (
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"slices"
	"strings"
)

// Directory is a run of entries of one kind. If there are more than a few, it opens with an index and a search,
// which looks in the titles and in the text of the tables. A page has at most one.
type Directory struct {
	Search  string // labels the search box
	Entries []Entry
}

// Entry is one titled part of a Directory.
type Entry struct {
	Title  string
	Blocks []Block
}

func (Directory) templateName() string { return "directory" }

// Index returns the positions of the entries in the order of their titles, or nil if they are too few to need one.
func (d Directory) Index() (positions []int) {
	const fewEntries = 3
	for i := 0; len(d.Entries) > fewEntries && i < len(d.Entries); i++ {
		positions = append(positions, i)
	}
	slices.SortStableFunc(positions, func(a, b int) int {
		return cmp.Compare(strings.ToLower(d.Entries[a].Title), strings.ToLower(d.Entries[b].Title))
	})
	return positions
}

//go:embed search.js
var searchScript string

// contentPolicy lets a page load nothing, and run no script but the search.
func contentPolicy() string {
	digest := sha256.Sum256([]byte(searchScript))
	return "default-src 'none'; style-src 'unsafe-inline'; img-src data:; script-src 'sha256-" +
		base64.StdEncoding.EncodeToString(digest[:]) + "'"
}
