package store

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/sluiceml/sluice/internal/usererr"
)

func TestRacingRunsGetTheirOwnNumbersAndRetriesTheSame(t *testing.T) {
	s := InFolder(t.TempDir())
	numbers := make([]int, 16)
	var racers sync.WaitGroup
	for i := range numbers {
		racers.Go(func() {
			version, err := s.Register(t.Context(), Version{Name: "m", Lineage: Lineage{Run: fmt.Sprint(i / 2)}})
			if numbers[i] = version.Number; err != nil {
				t.Error(err)
			}
		})
	}
	racers.Wait()
	slices.Sort(numbers)
	for i, number := range numbers {
		if number != i/2+1 {
			t.Fatalf("8 runs, each tried twice, got %v", numbers)
		}
	}
}

func TestResolveNamesWhatIsMissing(t *testing.T) {
	s := InFolder(t.TempDir())
	if _, err := s.Register(t.Context(), Version{Name: "routing"}); err != nil {
		t.Fatal(err)
	}
	for model, want := range map[string]string{
		"ruting": `nearest is "routing"`, "routing@9": "no version routing@9", "routing@../x": "no version", "..": "no model",
	} {
		if _, err := s.Resolve(t.Context(), model); !usererr.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", model, err)
		}
	}
}

func TestTheFirstWriterWinsAndAFailedOneLeavesNothing(t *testing.T) {
	s, ref := InFolder(t.TempDir()), Name("step", 1, "inputs")
	if err := s.Put(t.Context(), ref, func(io.Writer) error { return io.ErrShortWrite }); err == nil {
		t.Fatal("the failure was lost")
	}
	for _, value := range []string{"first", "second"} {
		if err := PutJSON(t.Context(), s, ref, value); err != nil {
			t.Fatal(err)
		}
	}
	if value, err := JSON[string](t.Context(), s, ref); value != "first" {
		t.Error(value, err)
	}
}

func TestDamagedAndNewerDocumentsAreRefusedByName(t *testing.T) {
	s, ref := InFolder(t.TempDir()), Ref("document.json")
	for content, want := range map[string]string{`{"format": 2, "value": []}`: "newer version", `{"format": 1, "val`: "corrupt"} {
		if err := os.WriteFile(s.Locate(ref), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := JSON[string](t.Context(), s, ref)
		if !usererr.Is(err) || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), s.Locate(ref)) {
			t.Errorf("%s: %v", content, err)
		}
	}
}
