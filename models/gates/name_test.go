package gates_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/sluiceml/sluice/models/gates"
)

func TestNames(t *testing.T) {
	for name, c := range map[string]struct {
		busy, quiet, chatter, want []string
	}{
		"chatter goes and prepositions stay": {
			busy:  []string{"saya tunggu di depan lobby utara", "di depan lobby utara baju merah", "cepat ya", ""},
			quiet: []string{"please wait in front of the bakery", "in front of the bakery, hurry", "baju merah"},
			want:  []string{"Di Depan Lobby Utara", "In Front of the Bakery"},
		},
		"chatter with no list": {
			busy:  []string{"kiitos paljon", "kiitos paljon", "kiitos paljon pääovi", "pääovi", "olen tässä"},
			quiet: []string{"kiitos paljon", "kiitos paljon", "apteekki", "apteekki kiitos paljon", "olen tässä"},
			want:  []string{"Pääovi", "Apteekki"},
		},
		"typos and abbreviations": {
			busy: []string{
				"main entrance", "main entrance", "main entrance", "main entr", "main entrnce", "mian entrance", "mainentrance",
			},
			quiet: []string{"car park"},
			want:  []string{"Main Entrance", "Car Park"},
		},
		"look-alikes at two gates": {
			busy: []string{"lobby utara"}, quiet: []string{"lobby utama"}, want: []string{"Lobby Utara", "Lobby Utama"},
		},
		"a colour names a gate": {
			busy: []string{"red door", "red door", "green coat"}, quiet: []string{"green door", "green door", "red coat", "", "green coat"},
			want: []string{"Red Door", "Green Door"},
		},
		"the user's chatter": {
			busy: []string{"promo code kiosk"}, quiet: []string{"ATM by door 3b"}, chatter: []string{"Promo Code"},
			want: []string{"Kiosk", "ATM by Door 3B"},
		},
		"a waiting area": {
			busy: []string{"waiting area", "waiting"}, quiet: []string{"在东门 谢谢", "东门", "东门 快点"}, want: []string{"Waiting Area", "东门"},
		},
		"a street named after a person": {
			busy:  []string{"Jalan Ahmad Yani", "jalan ahmad yani ya", "tunggu Jalan Ahmad Yani", "Jalan Ahmad Yani pak"},
			quiet: []string{"Mr John Baker", "", "hi", "thanks"},
			want:  []string{"Jalan Ahmad Yani"},
		},
		"a phone number that all write": {
			busy: []string{"kiosk +44 7700 900123", "kiosk 0812-3456-7890"}, quiet: []string{"12 34 56 78", "desk@example.com"},
			want: []string{"Kiosk"},
		},
		"one name at two gates": {busy: []string{"north door"}, quiet: []string{"at north door"}, want: []string{"North Door"}},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMall()
			m.chatter = c.chatter
			m.crowd(200, 0, 0, 5, c.busy...)
			m.crowd(50, 90, 0, 5, c.quiet...)
			m.wantNames(t, c.want...)
		})
	}
}

func TestReasonsAndRunnersUp(t *testing.T) {
	m := newMall()
	m.crowd(200, 0, 0, 5, "north door", "north door", "florist")
	m.crowd(90, 90, 0, 5, "north door")
	m.crowd(80, 0, 90, 5, "")
	m.crowd(12, 90, 90, 3, "bins")
	m.crowd(400, -90, 0, 5, "car park")
	all := m.all(t)[1:]
	want := []gates.Reason{"", gates.NameTaken, gates.TooFewNotes, gates.TooFewBookings}
	hasReason := func(g gates.Gate, r gates.Reason) bool { return g.Reason == r }
	if !slices.EqualFunc(all, want, hasReason) || !slices.Equal(all[0].RunnersUp, []string{"Florist"}) {
		t.Fatalf("%+v", all)
	}

	gates.KeepIDs("", "", all, nil)
	gates.Rename(all, map[string]string{all[2].ID: "North door", all[3].ID: "Bin Store"})
	want = []gates.Reason{gates.NameTaken, gates.NameTaken, "", gates.TooFewBookings}
	if !slices.EqualFunc(all, want, func(g gates.Gate, r gates.Reason) bool { return g.Reason == r }) || all[2].Name != "North door" {
		t.Errorf("after renaming: %+v", all)
	}
}

func TestOneRidersWordsAreNotKept(t *testing.T) {
	m := newMall()
	m.rules.Riders = true
	m.crowd(30, 0, 0, 5, "fountain", "")
	own := m.crowd(200, 0, 0, 5, "zebedee's flat")
	for i := range own {
		own[i].Rider = fmt.Sprint("household ", i%4)
	}
	m.wantNames(t, "Fountain")
	for _, term := range process(t, m.records, m.rules, nil).lexicon {
		if strings.Contains(term.Text, "zebedee") {
			t.Errorf("the lexicon holds %q", term.Text)
		}
	}
}

// Gates that drift a few metres, change their names, or miss a run keep their ids; no two share one.
func TestIDsLast(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var known []gates.Known
		ids := map[int]string{}
		for run := range 4 {
			present := rapid.SliceOfDistinct(rapid.IntRange(0, 7), rapid.ID).Draw(t, "gates")
			found := make([]gates.Gate, len(present))
			for i, number := range present {
				east := 30*float64(number) + rapid.Float64Range(-4, 4).Draw(t, "drift")
				found[i] = gates.Gate{Centre: pinAt(east, 0), Radius: 10, Name: fmt.Sprint("Door ", (number+run)%8)}
			}
			known = gates.KeepIDs("mall", "ride", found, known)
			for i, number := range present {
				for other, id := range ids {
					if (id == found[i].ID) != (other == number) {
						t.Fatalf("gate %d has the id %s, and gate %d had %s", number, found[i].ID, other, id)
					}
				}
				ids[number] = found[i].ID
			}
		}
	})
}
