package vectors

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	_ "github.com/sluiceml/sluice/internal/rapidseed"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/bundle"
)

func TestWhatIsWrittenReadsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := &Table{Dim: rapid.IntRange(2, 9).Draw(t, "dim")}
		want.Words = rapid.SliceOfNDistinct(rapid.StringMatching(`[a-z0-9é车<>_]{1,6}`), 1, 8, rapid.ID).Draw(t, "words")
		size := len(want.Words) * want.Dim
		want.Values = rapid.SliceOfN(rapid.Float32Range(-1e6, 1e6), size, size).Draw(t, "values")
		for _, write := range []func(io.Writer) error{want.WriteText, want.WriteBinary} {
			var file bytes.Buffer
			if err := write(&file); err != nil {
				t.Fatal(err)
			}
			if got, err := Read(&file, 0); err != nil || !cmp.Equal(want, got) {
				t.Fatal(err, cmp.Diff(want, got))
			}
		}
		b := bundle.New()
		if err := want.Save(b); err != nil {
			t.Fatal(err)
		}
		if got, err := Load(b); err != nil || !cmp.Equal(want, got) {
			t.Fatal(err, cmp.Diff(want, got))
		}
	})
}

func TestReadsTheUsualFormats(t *testing.T) {
	want := &Table{Words: []string{"bus", "taxi"}, Dim: 2, Values: []float32{1, -0.5, 0.002, 2}}
	for name, file := range map[string]string{
		"GloVe":                   "bus 1 -0.5\ntaxi 2e-3 2",
		"fastText":                "2 2\nbus 1 -0.5 \ntaxi 0.002 2 \n",
		"Windows":                 "\uFEFF2 2\r\nbus 1 -0.5\r\n\r\ntaxi 0.002 2\r\n",
		"Windows with no header":  "\uFEFFbus 1 -0.5\r\ntaxi 0.002 2\r\n",
		"blank first lines":       "\n2 2\n\nbus 1 -0.5\ntaxi 0.002 2\n",
		"repeated word":           "bus 1 -0.5\nbus 7 7\ntaxi 0.002 2\n",
		"more words than the cap": "3 2\nbus 1 -0.5\ntaxi 0.002 2\ntram 1 1\n",
		"binary with no newlines": "2 2\nbus \x00\x00\x80\x3f\x00\x00\x00\xbftaxi \x6f\x12\x03\x3b\x00\x00\x00\x40",
	} {
		if got, err := Read(strings.NewReader(file), 2); err != nil || !cmp.Equal(want, got) {
			t.Error(name, err, cmp.Diff(want, got))
		}
	}
	got, err := Read(strings.NewReader("bus 1 2\n. . . 3 4\n"), 0)
	if err != nil || got.Words[1] != ". . ." {
		t.Errorf("a word with spaces: %v, %v", got, err)
	}
}

func TestWordsMayHoldSpacesAndNumbers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := &Table{Dim: rapid.IntRange(25, 60).Draw(t, "dim")}
		phrase := rapid.StringMatching(`[a-zé车]{1,5}( ([a-zé车]{1,5}|66|2\.0)){1,2}`)
		phrases := rapid.SliceOfNDistinct(phrase, 1, 3, rapid.ID).Draw(t, "phrases")
		want.Words = rapid.Permutation(append(phrases, "bus", "taxi", "tram", "7")).Draw(t, "words")
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 1))
		for range len(want.Words) * want.Dim {
			want.Values = append(want.Values, float32(random.NormFloat64()))
		}
		var text, binary bytes.Buffer
		if err := errors.Join(want.WriteText(&text), want.WriteBinary(&binary)); err != nil {
			t.Fatal(err)
		}
		_, headless, _ := strings.Cut(text.String(), "\n")
		for _, file := range []string{text.String(), headless, binary.String()} {
			if got, err := Read(strings.NewReader(file), 0); err != nil || !cmp.Equal(want, got) {
				t.Fatal(err, cmp.Diff(want, got))
			}
		}
	})
}

var corruptFiles = map[string]string{
	"":                                      "no vectors",
	"id,text\n1,hello\n":                    "first line",
	"99999999999 300\n":                     "ends after 0",
	"2 99999999999\nbus 1\n":                "first line",
	"-1 2\n":                                "declares -1",
	"3 2\nbus 1 2\ntaxi 3 4\n":              "ends after 2 of the 3",
	"2 2\nbus \x00\x00\x80\x3f\x00":         "ends after 0",
	"1 1\nbus \x00\x00\xc0\x7f":             "not finite",
	"2 3\nbus 0.125 0.25\ntaxi 1 2 3\n":     "vector 1",
	"bus 1 2\ntaxi 3":                       "vector 2",
	"bus 1 2\ntaxi 3 4 5\n":                 "vector 2",
	"bus 1 2\ntaxi 0.25 0.5 -1\n":           "vector 2",
	"bus 0.25 2\rtaxi 3 4\r":                "carriage return",
	"bus 0.25 2\ntaxi 0.25 4 tram 0.25 2\n": "vector 2",
	"bus 1 2\ntaxi NaN 4\n":                 "vector 2",
	"bus 1 2\ntaxi 1 1e99\n":                "vector 2",
	"a 1\n" + strings.Repeat("x", 1<<21):    "more than",
}

func TestRefusesCorruptFiles(t *testing.T) {
	for file, want := range corruptFiles {
		if _, err := Read(strings.NewReader(file), 0); !usererr.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", file, err, want)
		}
	}
}

func TestAFailedReadIsNotAShortTable(t *testing.T) {
	broken := io.MultiReader(strings.NewReader("bus 1 2\n"), iotest.ErrReader(io.ErrUnexpectedEOF))
	if _, err := Read(broken, 0); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Fatal(err)
	}
}

func TestNearest(t *testing.T) {
	table := &Table{Words: []string{"bus", "soup", "tram", "blank", "coach"}, Dim: 2, Values: []float32{1, 0, -1, 0, 3, 4, 0, 0, 9, 0}}
	want := []Neighbour{{"coach", 1}, {"tram", 0.6}, {"blank", 0}}
	if diff := cmp.Diff(want, table.Nearest(0, 3)); diff != "" {
		t.Error(diff)
	}
}

func FuzzRead(f *testing.F) {
	f.Add("2 2\nbus 1 -0.5\ntaxi 2e-3 2\n")
	for file := range corruptFiles {
		f.Add(file[:min(len(file), 100)])
	}
	f.Fuzz(func(t *testing.T, file string) {
		table, err := Read(strings.NewReader(file), 0)
		if err != nil && !usererr.Is(err) {
			t.Fatal(err)
		}
		if err == nil && (len(table.Words) == 0 || len(table.Values) != len(table.Words)*table.Dim) {
			t.Fatalf("%d words, %d values", len(table.Words), len(table.Values))
		}
	})
}

func BenchmarkReadText(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 1))
	var file []byte
	for i := range 40_000 {
		file = strconv.AppendInt(append(file, 'w'), int64(i), 10)
		for range 100 {
			file = strconv.AppendFloat(append(file, ' '), random.NormFloat64()/2, 'g', 5, 32)
		}
		file = append(file, '\n')
	}
	b.SetBytes(int64(len(file)))
	for b.Loop() {
		if _, err := Read(bytes.NewReader(file), 0); err != nil {
			b.Fatal(err)
		}
	}
}
