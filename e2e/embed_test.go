package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/sluiceml/sluice/internal/generate"
)

func writeFeedback(u *user, rows int) {
	var table strings.Builder
	if err := generate.Feedback(&table, rows); err != nil {
		u.t.Fatal(err)
	}
	u.write("feedback.csv", table.String())
}

func TestEmbed(t *testing.T) {
	u := newUser(t)
	writeFeedback(u, 5000)
	for _, out := range []string{"vectors.txt", "vectors.bin"} {
		result := runJSON[struct{ Words, Dim, Documents int }](u, "embed", "feedback.csv", "--set", "dim=24", "--out", out)
		if result.Words < 40 || result.Dim != 24 || result.Documents != 5000 {
			t.Errorf("%+v", result)
		}
		nearest := runJSON[struct {
			Words []struct{ Neighbours []struct{ Word string } }
		}](u, "neighbours", out, "Wallet").Words[0].Neighbours[0].Word
		if !slices.Contains([]string{"bag", "umbrella", "jacket"}, nearest) {
			t.Errorf("in %s, %q is nearest to wallet", out, nearest)
		}
	}
	if text := u.read("vectors.txt"); !strings.Contains(text, "\n<person> ") || strings.Contains(text, "okafor") {
		t.Error("the vocabulary is not anonymized")
	}
	u.requireNoTrace("okafor", "lindqvist", "example.com", "7700 900")

	u.write("tiny.txt", "one short line\n")
	u.refused("min_count=1", "embed", "tiny.txt", "--out", "tiny.vec")
	u.refused("would change the input", "embed", "tiny.txt", "--out", "tiny.txt")
	u.refused("one of: skipgram, cbow", "embed", "tiny.txt", "--model", "glove", "--out", "tiny.vec")
	u.refused(`did you mean "wallet"`, "neighbours", "vectors.txt", "walet")
	u.refused("tiny.txt", "neighbours", "tiny.txt", "one")
}

func TestEmbedCarriesOnAfterAKill(t *testing.T) {
	args := []string{"embed", "feedback.csv", "--set", "deterministic=true", "--set", "epochs=60", "--out", "vectors.txt"}
	unbroken, killed := newUser(t), newUser(t)
	writeFeedback(unbroken, 5000)
	writeFeedback(killed, 5000)
	unbroken.run(args...)
	first := killed.start(args...)
	first.await("Learn word vectors")
	first.kill()
	killed.run(args...)
	if killed.read("vectors.txt") != unbroken.read("vectors.txt") {
		t.Error("the vectors differ")
	}
}
