package family

import (
	"slices"
	"testing"
)

func TestAnOptionIsFoundAsAnOlderModelSpelledIt(t *testing.T) {
	known := []string{"2.0", "3.0", "3", "007.0", "web"}
	for value, want := range map[string]int{"2": 0, "2.00": 0, "3.0": 2, "007": -1, "007.0": 3, "web": 4, "4": -1} {
		if got := FindOption(TrimZeroFraction(value), func(value string) int { return slices.Index(known, value) }); got != want {
			t.Errorf("%s: got %d, want %d", value, got, want)
		}
	}
}
