package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// withPlantedSecrets writes tickets.csv, and returns the secrets in it in lower case. The anonymizer can find the first
// kind, each of which is in many rows. The second are words that it cannot know, each in two rows.
func withPlantedSecrets(u *user) (findable, rare []string) {
	random := rand.New(rand.NewPCG(7, 7))
	draw := func(alphabet string, length int) string {
		drawn := make([]byte, length)
		for i := range drawn {
			drawn[i] = alphabet[random.IntN(len(alphabet))]
		}
		return string(drawn)
	}
	const small, digits = "abcdefghijklmnopqrstuvwxyz", "0123456789"
	base62 := small + strings.ToUpper(small) + digits
	var sentences []string
	for _, planted := range [][2]string{
		{"it refuses ghp_%s", draw(base62, 36)},
		{"I use sk_live_%s", draw(base62, 24)},
		{"Authorization: Bearer eyJhbGciOiJub25lIn0.%s.", "eyJ" + draw(base62, 30)},
		{"it prints %s", draw(digits+"abcdef", 40)},
		{"my password is %s", draw(small, 14)},
		{`Danke,\nPasswort: %s`, "Herbst" + draw(digits, 6)},
		{"the verification code is %s", draw(digits, 8)},
		{"-----BEGIN PRIVATE KEY----- %s -----END PRIVATE KEY-----", draw(base62, 64)},
	} {
		sentences, findable = append(sentences, fmt.Sprintf(planted[0], planted[1])), append(findable, strings.ToLower(planted[1]))
	}
	table := "id,text,label,lat,lon,seconds,used,agent,time\n"
	for row := range 600 {
		text, label := complaint(row)
		if row < 40 {
			if row%2 == 0 {
				rare = append(rare, "shelf"+draw(small, 2)+"box"+draw(digits, 2))
			}
			text += strings.Repeat(" in the "+rare[row/2], 3)
		}
		table += fmt.Sprintf("%d,\"Trip %d: %s, and %s\",%s,%.6f,%.6f,%d,%d,a%d,2026-03-%02dT10:00:00Z\n",
			row, row, text, sentences[row%len(sentences)], label,
			1.3+float64(row%2)*1e-3+random.Float64()*5e-5, 103.8+random.Float64()*5e-5,
			200+random.IntN(99), random.IntN(2), row%9, 1+row%28)
	}
	u.write("tickets.csv", table)
	return findable, rare
}

// The entity jobs are left out: they must see names, and say that they anonymize nothing.
func TestNoJobKeepsASecret(t *testing.T) {
	u := newUser(t)
	findable, rare := withPlantedSecrets(u)
	columns := []string{"--text", "text", "--label", "label"}
	shared := map[string]string{}
	for _, args := range [][]string{
		append([]string{
			"train", "tickets.csv", "--name", "routing", "--model", "cnn", "--effort", "quick", "--corpus", "tickets.csv",
		}, columns...),
		append([]string{"train", "tickets.csv", "--name", "plain", "--model", "linear"}, columns...),
		{"models", "export", "routing", "routing.sluice"},
		{"models", "export", "plain", "plain.sluice"},
		{"predict", "routing", "tickets.csv", "--out", "scored.csv"},
		{"evaluate", "routing", "tickets.csv"},
		{"audit", "plain", "tickets.csv", "--out", "audited.csv"},
		{"monitor", "scored.csv", "--out", "dashboard.html"},
		{"anonymize", "tickets.csv", "--text", "text", "--out", "safe.csv"},
		{"embed", "tickets.csv", "--text", "text", "--out", "vectors.txt"},
		{"gates", "tickets.csv", "--lat", "lat", "--lon", "lon", "--note", "text", "--out", "gates.geojson"},
		{"impact", "tickets.csv", "--handle-time", "seconds", "--treatment", "used", "--agent", "agent"},
	} {
		command := u.start(args...)
		shared["the output of "+strings.Join(args, " ")] = command.succeed() + command.stderr.String()
	}
	u.write("fresh.csv", strings.ReplaceAll(u.read("tickets.csv"), "Trip", "Later ride"))
	u.run("calibrate", "routing", "fresh.csv")
	args := []string{"label", "start", "tickets.csv", "--pool", "fresh.csv", "--name", "desk", "--model", "linear"}
	loop := u.start(append(args, columns...)...)
	loop.await("Round 1: wait for people")
	loop.kill()
	u.run("label", "export", "desk", "--out", "tasks.csv")

	models := []string{"routing.sluice", "plain.sluice", "vectors.txt"}
	for _, name := range append([]string{"dashboard.html", "safe.csv", "gates.geojson", "tasks.csv"}, models...) {
		shared[name] = u.read(name)
	}
	for where, content := range shared {
		for _, secret := range findable {
			if strings.Contains(strings.ToLower(content), secret) {
				t.Errorf("%q is in %s", secret, where)
			}
		}
	}
	u.requireNoTrace(findable...)

	for _, word := range rare {
		if !strings.Contains(shared["safe.csv"], word) {
			t.Errorf("%q was anonymized, so it does not try the second defence", word)
		}
		for _, name := range models {
			if strings.Contains(shared[name], word) {
				t.Errorf("%q can be read in %s", word, name)
			}
		}
	}
	if !strings.Contains(shared["vectors.txt"], "overcharged") {
		t.Error("the common words have no vectors")
	}
}
