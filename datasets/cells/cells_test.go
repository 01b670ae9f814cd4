package cells

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/sluiceml/sluice/internal/must"
	_ "github.com/sluiceml/sluice/internal/rapidseed"
)

func TestListsAsEachProgramWritesThem(t *testing.T) {
	for text, want := range map[string][]string{
		"[login, card lost]": {"login", "card lost"}, "[card lost]": {"card lost"}, `[a, 'b, c', NULL]`: {"a", "b, c"},
		"[ 1 12]": {"1", "12"}, "[np.int64(1), np.str_('a')]": {"1", "a"}, `{a,"b c"}`: {"a", "b c"}, "{'a', 'b'}": {"a", "b"},
		"('a',)": {"a"}, "(1, 2)": {"1", "2"}, `c("a", "b")`: {"a", "b"}, "set()": nil, "{}": nil, "[a|b]": {"a", "b"},
		"[a] | [b]": {"[a]", "[b]"}, "(none)": {"(none)"}, `{"a": 1}`: {`{"a": 1}`},
	} {
		if got := SplitList(text, ""); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestListsRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.SliceOfN(rapid.StringMatching(`[a界][a1 ,'"\\\[|]{0,5}[a\]]`), 1, 4).Draw(t, "items")
		var quoted []string
		for _, item := range want {
			quoted = append(quoted, "'"+strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(item)+"'")
		}
		asJSON := string(must.Get(json.Marshal(want)))
		for _, text := range []string{asJSON, "[" + strings.Join(quoted, ", ") + "]", "[" + strings.Join(quoted, " ") + "]"} {
			if got := SplitList(text, ""); !slices.Equal(got, want) {
				t.Fatalf("%s: got %q", text, got)
			}
		}
	})
}

func TestDurationsRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := time.Duration(rapid.Int64Range(-1e10, 1e10).Draw(t, "milliseconds")) * time.Millisecond
		for text, want := range map[string]time.Duration{DurationText(want): want, want.Abs().String(): want.Abs()} {
			if got, ok := ParseDuration(text, ""); !ok || math.Abs(got-want.Seconds()) > 1e-6 {
				t.Fatalf("%s: got %v, %t", text, got, ok)
			}
		}
	})
}

func TestATimeIsReadRightlyInEveryLayout(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		at := time.Unix(60*rapid.Int64Range(17e6, 33e6).Draw(t, "minute"), 0).UTC()
		layout := rapid.SampledFrom(timeLayouts()).Draw(t, "layout")
		if strings.Contains(layout, "07") {
			at = at.In(time.FixedZone("", 3600*rapid.IntRange(-11, 12).Draw(t, "zone")))
		}
		text := at.Format(layout)
		if got, ok := new(TimeParser).Parse(text); !ok || got.Format(layout) != text {
			t.Fatalf("%s: got %v, %t", text, got, ok)
		}
	})
}
