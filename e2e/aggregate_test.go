package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/sluiceml/sluice/internal/steps/label"
)

func TestAggregateVotesOnFewAnswers(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("answers.csv", "Task;Worker;Label\nt10;a;007\nt10;b;007\nt10;c;NA\nt10;d;x\nt2;a;X\nt2;b; x\nt2;c;NA\nt2;d;NA\nt2;e;\n")
	printed := u.run("label", "aggregate", "answers.csv", "--out", "labels.csv")
	if got, want := u.read("labels.csv"), "task,label,confidence,status\nt2,NA,0.5,review\nt10,007,0.5,reliable\n"; got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	if !strings.Contains(printed, "only in case") || !strings.Contains(printed, "(row 10)") {
		t.Errorf("the run must tell of the respelled label and the blank row:\n%s", printed)
	}
	u.refused("--worker", "label", "aggregate", "answers.csv", "--out", "x.csv", "--worker", "who")
	u.refused("dawid-skene", "label", "aggregate", "answers.csv", "--out", "x.csv", "--method", "best")
	u.refused("answers.csv", "label", "aggregate", "answers.csv", "--out", "answers.csv")
}

func TestAggregateLearnsWhomToTrust(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	answers, gold, random := "task,worker,label\n", "task,label\n", rand.New(rand.NewPCG(1, 1))
	for task := range 300 {
		gold += fmt.Sprintf("%d,%d\n", task, task%3)
		for worker, care := range []float64{0.9, 0.9, 0.9, 0, 0, 0, 0} {
			said := task % 3
			if random.Float64() >= care {
				said = random.IntN(3)
			}
			answers += fmt.Sprintf("%d,%d,%d\n", task, worker, said)
		}
	}
	u.write("answers.csv", answers)
	u.write("gold.csv", gold)
	command := []string{"label", "aggregate", "answers.csv", "--gold", "gold.csv", "--out"}
	vote := runJSON[label.Aggregated](u, append(command, "vote.csv", "--method", "majority")...)
	model := runJSON[label.Aggregated](u, append(command, "model.csv")...)
	g := model.Gold
	tooFewReliable := g.Reliable < 180 || g.ReliableRight*100 < 95*g.Reliable
	if model.Method != "dawid-skene" || g.Right < vote.Gold.Right+9 || tooFewReliable {
		t.Errorf("%s: %+v; the vote: %+v", model.Method, g, vote.Gold)
	}
	u.write("job.yaml", u.run(append(command, "workflow.csv", "--print-job")...))
	if u.run("run", "job.yaml"); u.read("workflow.csv") != u.read("model.csv") {
		t.Error("the workflow and the command differ")
	}
}
