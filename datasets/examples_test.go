package datasets

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/sluiceml/sluice/models/bundle"
)

func readStoredExamples(t *testing.T, path string, content []byte) (all []Example, err error) {
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	examples, err := OpenExamples(file)
	if err != nil {
		return nil, err
	}
	defer examples.Close()
	err = examples.Each(func(example *Example) error {
		all = append(all, *example)
		return nil
	})
	return all, err
}

func TestDamagedExamplesAreRefused(t *testing.T) {
	want := []Example{
		{Text: "charged twice", Options: []string{"web"}, Labels: []string{"billing", "refund"}, Unit: 7, Time: 9},
		{Text: "late", Options: []string{""}, Labels: []string{"delivery"}, FitOnly: true, Chosen: true},
	}
	var stored bytes.Buffer
	w, err := NewExampleWriter(&stored)
	if err := errors.Join(err, w.Write(want[:1]), w.Write(want[1:]), w.Close()); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "examples")
	if got, err := readStoredExamples(t, path, stored.Bytes()); err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("got %v, %v", got, err)
	}
	for at := 0; at < stored.Len(); at += 7 {
		flipped := bytes.Clone(stored.Bytes())
		flipped[at] ^= 2
		for _, damaged := range [][]byte{flipped, stored.Bytes()[:at]} {
			if got, err := readStoredExamples(t, path, damaged); !errors.Is(err, bundle.ErrCorrupt) {
				t.Errorf("damaged at byte %d: got %v, %v", at, got, err)
			}
		}
	}
}
