package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/sluiceml/sluice/internal/generate"
)

// predictions returns every probability that the user's model gives to new.csv.
func (u *user) predictions() string {
	return u.run("predict", "topics", "new.csv", "--id", "id", "--scores", "--out", "-")
}

func (u *user) hasCheckpoint() bool {
	found, _ := filepath.Glob(filepath.Join(u.home, "store", "checkpoints", "[0-9a-f]*"))
	return len(found) > 0
}

// endless is a training command that outlasts any test.
func endless() []string { return trainTopics("--model", "cnn", "--epochs", "100000") }

var runID = regexp.MustCompile(`Run ([\w-]+-[0-9a-f]{10})`)

func TestKilledAtAnyMomentItEndsWithTheSamePredictions(t *testing.T) {
	train := trainTopics("--model", "bilstm", "--epochs", "40")
	unbroken, broken := withTickets(t, 2500), withTickets(t, 2500)
	unbroken.run(train...)

	for _, moment := range []time.Duration{60, 100, 140, 200, 300, 450} { // through the first start, and the first steps
		p := broken.start(train...)
		time.Sleep(moment * time.Millisecond)
		p.kill()
	}
	p := broken.start(append(train, "--threads", "1")...)
	p.until("made a checkpoint", broken.hasCheckpoint)
	p.kill()

	p = broken.start(train...)
	p.succeed()
	if progress := p.stderr.String(); strings.Contains(progress, "Split into") || broken.hasCheckpoint() {
		t.Errorf("it did not resume, or left its checkpoint:\n%s", progress)
	}
	if broken.predictions() != unbroken.predictions() {
		t.Error("the predictions differ from those of an unbroken run")
	}
}

func TestAKilledSweepRedoesNoTrialAndGivesTheSameEnsemble(t *testing.T) {
	train := trainTopics("--epochs", "3", "--set", "search.embedding=32", "--set", "search.hidden=32", "--threads", "2", "--group", "id")
	t.Run("held out", func(t *testing.T) { killSweep(t, 5200, train) })
	t.Run("cross-fitted", func(t *testing.T) { killSweep(t, 1500, append(train, "--effort", "thorough", "--epochs", "1")) })
}

func killSweep(t *testing.T, rows int, train []string) {
	unbroken, broken := withTickets(t, rows), withTickets(t, rows)
	unbroken.run(train...)

	finished := regexp.MustCompile(`(?m)^(Fit \S+ on \d+ rows|Cross-fit \S+ in \d+ folds) \(`)
	p := broken.start(train...)
	p.until("finished 8 trials", func() bool { return len(finished.FindAllString(p.stderr.String(), -1)) >= 8 })
	p.kill()
	resumed := broken.start(train...)
	resumed.succeed()
	// The server may not have heard of the last few, whose stored results are then found at once.
	for _, trial := range finished.FindAllStringSubmatch(p.stderr.String(), 4) {
		if strings.Contains(resumed.stderr.String(), trial[1]) {
			t.Errorf("%q was done again", trial[1])
		}
	}
	if broken.predictions() != unbroken.predictions() {
		t.Error("the predictions differ from those of an unbroken sweep")
	}
}

func TestCommandsShareAHomeAndOutliveItsHost(t *testing.T) {
	u := withTickets(t, 1500)
	u.writeTickets("other.csv", generate.Desk{Rows: 1500, Seed: 3})
	host := u.start(endless()...)
	host.await("Split into")
	train := trainTopics("--model", "cnn", "--epochs", "30")
	other := []string{"train", "other.csv", "--text", "text", "--label", "team", "--model", "cnn", "--epochs", "30", "--name", "teams"}
	guests := []*process{u.start(train...), u.start(train...), u.start(other...)}
	for _, guest := range guests {
		guest.await("Run train-")
	}
	host.kill()
	for _, guest := range guests {
		guest.succeed()
	}
	models := u.run("models", "list")
	if !strings.Contains(models, "topics@1") || !strings.Contains(models, "teams@1") || strings.Contains(models, "@2") {
		t.Error(models)
	}
}

func TestAnInterruptedRunIsShownAndCanBeCancelled(t *testing.T) {
	u := withTickets(t, 300)
	p := u.start(endless()...)
	p.await("epoch")
	id := runID.FindStringSubmatch(p.stderr.String())[1]
	if shown := u.run("runs", "show", id); !strings.Contains(shown, "Read and anonymize the table") || !strings.Contains(shown, "loss") {
		t.Error(shown)
	}
	if err := p.command.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	if status := p.wait(); status != 1 || !strings.Contains(p.stderr.String(), "the same command carries on") {
		t.Errorf("Ctrl-C gave status %d and:\n%s", status, p.stderr.String())
	}
	if runs := u.run("runs", "list"); !strings.Contains(runs, id+"  running") {
		t.Error(runs)
	}
	if out := u.run("runs", "cancel", id); !strings.Contains(out, "canceled") {
		t.Error(out)
	}

	p = u.start(endless()...)
	p.await("epoch")
	u.run("runs", "cancel", id)
	if status := p.wait(); status != 1 || !strings.HasSuffix(p.stderr.String(), "sluice: the run was cancelled\n") {
		t.Errorf("cancelling gave status %d and:\n%s", status, p.stderr.String())
	}
}
