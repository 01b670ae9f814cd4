// Package labellingtest makes small labelling projects for tests.
package labellingtest

import (
	"context"
	"fmt"
	"hash/crc32"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sluiceml/sluice/internal/labelling"
	"github.com/sluiceml/sluice/models/crowd"
	"github.com/sluiceml/sluice/models/family"
)

// Labels are those of every test project.
var Labels = []string{"apples", "bread", "cheese", "dates", "eggs", "flour", "grapes", "honey", "ice", "jam", "kale", "lemons"}

// Markup is in the text of every row and in every description, and must only ever show as text.
const Markup = `<img src=x onerror="window.ran=1">`

// Truth returns the label of a row, which is the first word of its text.
func Truth(text string) string { return strings.Fields(text)[0] }

// Wrong returns the nth label that is not the truth of text.
func Wrong(text string, n int) string {
	return Labels[(slices.Index(Labels, Truth(text))+1+n)%len(Labels)]
}

// IsGold reports whether text is that of a gold row.
func IsGold(text string) bool { return strings.HasSuffix(text, "!") }

// Text returns the text of row i, which is not a near-duplicate of any other.
func Text(i int) string {
	letters := func(r rune) rune { return 'a' + r%26 }
	noise := fmt.Sprintf("%x", crc32.ChecksumIEEE(fmt.Append(nil, i)))
	noise += fmt.Sprintf("%x", crc32.ChecksumIEEE([]byte(noise)))
	return Labels[i%len(Labels)] + " " + Markup + " " + strings.Map(letters, noise)
}

// Guess offers the first ten labels, with a confidence that depends on the text alone.
func Guess(_ context.Context, rows []family.Row) ([]labelling.Guess, error) {
	guesses := make([]labelling.Guess, len(rows))
	for i, row := range rows {
		confidence := float32(crc32.ChecksumIEEE([]byte(row.Text))) / (1 << 32)
		guesses[i] = labelling.Guess{Confidence: confidence, Labels: Labels[:labelling.Choices]}
	}
	return guesses, nil
}

// New returns a project and its path. It has 60 gold rows and a pool of twice asked rows, and is in its first round.
func New(t testing.TB, quality crowd.Quality, asked int) (*labelling.Project, string) {
	t.Helper()
	setup := labelling.Setup{Name: "groceries", Options: []string{"shop"}, Origin: "test"}
	for _, name := range Labels {
		setup.Labels = append(setup.Labels, labelling.Label{Name: name, Description: "All kinds of " + name + " " + Markup})
	}
	entries := func(add func(labelling.Entry) error) error {
		for i := range 60 + 2*asked {
			entry := labelling.Entry{Row: family.Row{Text: Text(i), Options: []string{"market"}}, Source: fmt.Sprint(i)}
			if i < 60 {
				entry.Use, entry.Label, entry.Text = labelling.Gold, Truth(entry.Text), entry.Text+"!"
			}
			if err := add(entry); err != nil {
				return err
			}
		}
		return nil
	}
	path := filepath.Join(t.TempDir(), "odd name #%.db")
	if err := labelling.Create(t.Context(), path, setup, quality, entries); err != nil {
		t.Fatal(err)
	}
	project, err := labelling.Open(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = project.Close() })
	if err := project.Record(t.Context(), labelling.Result{Model: "groceries@1", Accuracy: 0.5, MacroF1: 0.4}); err != nil {
		t.Fatal(err)
	}
	if n, err := project.OpenRound(t.Context(), labelling.Batch{Round: 1, Size: asked}, Guess); err != nil || n != asked {
		t.Fatalf("asked %d of %d rows: %v", n, asked, err)
	}
	return project, path
}
