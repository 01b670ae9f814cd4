//go:build unix

package e2e

import (
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/sluiceml/sluice/internal/generate"
	"github.com/sluiceml/sluice/internal/must"
	"github.com/sluiceml/sluice/models/encoder/encodertest"
)

// subject is a workflow that faults are tried on. Its job file is KIND.yaml.
type subject struct {
	kind, data, settings string
	out                  string // the file in the folder "out" that holds its result, if any
}

var subjects = []subject{
	{"train", "new.csv", "text: text, label: team, name: teams, model: linear", ""},
	{"calibrate", "new.csv", "model: topics@1, precision: 0.9", ""},
	{"predict", "new.csv", "model: topics, shard_rows: 100", "scored.parquet"},
	{"evaluate", "new.csv", "model: topics", ""},
	{"anonymize", "new.csv", "text: text", "anonymized.xlsx"},
	{"encode", "new.csv", "text: text, encoder: tiny, shard_rows: 100", "vectors.parquet"},
	{"embed", "new.csv", "text: text, dim: 16, deterministic: true", "vectors.txt"},
	{"audit", "new.csv", "model: topics", "audited.csv"},
	{"gates", "bookings.csv", "lat: lat, lon: lon, place: place, note: note", "gates.geojson"},
	{
		"impact", "conversations.csv",
		"handle_time: handle_seconds, treatment: suggested, agent: agent, issue: issue, time: started_at", "savings.csv",
	},
	{"entities-train", "requests.txt", "name: requests, hidden: 8, epochs: 2", ""},
	{"monitor", "predictions.csv", "time: time", "dashboard.html"},
}

func (s subject) command() []string { return []string{"run", s.kind + ".yaml", "--json"} }

var clockReadings = regexp.MustCompile(`Written on [^,]+ UTC|is [\d,]+ hours old`)

// withoutClock drops what a report says of the moment at which it was written, since equal runs may be a minute apart.
func withoutClock(output string) string { return clockReadings.ReplaceAllString(output, "") }

// result is what the job has given the user, in a form that equal runs share.
func (s subject) result(u *user, stdout string) string {
	u.t.Helper()
	switch {
	case s.out != "":
		return withoutClock(u.read("out/" + s.out))
	case s.kind == "evaluate":
		return regexp.MustCompile(`"report": ".*"`).ReplaceAllString(stdout, "") // Each run writes its own.
	case s.kind == "entities-train":
		return u.run("entities", "tag", decodeJSON[struct{ Model string }](u.t, stdout).Model, "new.csv")
	}
	// A run that ends before its fault is followed by one that registers the same model as the next version.
	model := decodeJSON[trained](u.t, stdout).Model
	return strings.ReplaceAll(u.run("predict", model, "tickets.csv", "--id", "id", "--scores", "--out", "-"), model, "MODEL")
}

// withEveryJob returns a user who has each subject's job and data, and a model.
func withEveryJob(t *testing.T) *user {
	u := withTickets(t, 400)
	u.run(trainTopics("--model", "linear")...)
	u.writeBookings(2)
	encodertest.Write(t, u.path("tiny"), encodertest.BERT)
	u.write("requests.txt", strings.Join(generate.Requests(1, 300), "\n"))
	u.writeConversations(generate.Centre{Rows: 1000, Agents: 10, Issues: 5, Months: 2, Effect: -0.5, Seed: 1})
	var traffic strings.Builder
	must.Succeed(t, generate.Traffic{Days: 8, Seed: 1, Busiest: 3}.WriteCSV(&traffic))
	u.write("predictions.csv", traffic.String())
	must.Succeed(t, os.Mkdir(u.path("out"), 0o700))
	for _, s := range subjects {
		if s.out != "" {
			s.settings += ", out: out/" + s.out
		}
		u.write(s.kind+".yaml", "{kind: "+s.kind+", data: "+s.data+", "+s.settings+"}\n")
	}
	return u
}

// copyFrom gives a user another's files and store.
func (u *user) copyFrom(other *user) *user {
	u.t.Helper()
	must.Succeed(u.t, os.CopyFS(u.folder, os.DirFS(other.folder)))
	must.Succeed(u.t, os.CopyFS(filepath.Join(u.home, "store"), os.DirFS(filepath.Join(other.home, "store"))))
	return u
}

func (p *process) signal(signal os.Signal) {
	_ = p.command.Process.Signal(signal) // It may have ended already.
}

func TestEveryWorkflowGivesItsCleanResultAfterFaults(t *testing.T) {
	original := withEveryJob(t)
	for seed, s := range subjects {
		t.Run(s.kind, func(t *testing.T) {
			t.Parallel()
			u := newUser(t).copyFrom(original)
			p := u.start(s.command()...)
			p.await("Run ")
			began := time.Now()
			stdout := p.succeed()
			took, want := time.Since(began), s.result(u, stdout)

			// The same folder, since a report may name its data.
			must.Succeed(t, os.RemoveAll(u.folder))
			must.Succeed(t, os.RemoveAll(u.home))
			u.copyFrom(original)
			if s.out != "" {
				u.write("out/."+s.out+".ABCDEFGHIJ.partial", "left by a killed writer")
			}
			random := rand.New(rand.NewPCG(uint64(seed), 1))
			for _, signal := range []os.Signal{os.Kill, os.Interrupt} {
				p := u.start(s.command()...)
				p.await("Run ")
				time.Sleep(time.Duration(random.Float64() * float64(took) / 2))
				p.signal(signal)
				if p.wait() > 0 && !strings.Contains(p.stderr.String(), "the same command carries on") {
					t.Errorf("after the signal %q:\n%s", signal, p.stderr.String())
				}
				if found, err := os.ReadFile(u.path("out/" + s.out)); err == nil && withoutClock(string(found)) != want {
					t.Errorf("the signal %q left a wrong output", signal)
				}
			}

			// Two at once, and the one that hosts Temporal stands still for a while.
			host := u.start(s.command()...)
			host.await("Run ")
			host.signal(syscall.SIGSTOP)
			guest := u.start(s.command()...)
			time.Sleep(300 * time.Millisecond)
			host.signal(syscall.SIGCONT)
			for _, stdout := range []string{host.succeed(), guest.succeed()} {
				if s.result(u, stdout) != want {
					t.Error("the result differs from that of an unbroken run")
				}
			}
			if left, _ := filepath.Glob(u.path("out/.*.partial")); len(left) > 0 {
				t.Errorf("unfinished files stay beside the output: %v", left)
			}
		})
	}
}

// A run is named after its files' content. If it took in other content, the command on the first would resume it.
func TestARunRefusesAnInputThatChangesOrVanishes(t *testing.T) {
	u := withEveryJob(t)
	up := u.start("up", "--port", "0", "--ui-port", "0")
	up.await("Ctrl-C")
	for i, s := range subjects {
		if s.kind == "monitor" { // Its input is a log, which may grow.
			continue
		}
		content := u.read(s.data)
		// A command opens the log once it has checked its data, and then waits for the server.
		must.Succeed(t, os.Remove(filepath.Join(u.home, "sluice.log")))
		up.signal(syscall.SIGSTOP)
		p := u.start(s.command()...)
		p.until("opened the log", func() bool { _, err := os.Stat(filepath.Join(u.home, "sluice.log")); return err == nil })
		if i%2 == 0 {
			u.write(s.data, content[:strings.LastIndex(content[:len(content)/2], "\n")+1])
		} else {
			must.Succeed(t, os.Remove(u.path(s.data)))
		}
		up.signal(syscall.SIGCONT)
		if p.wait() != 2 || !strings.Contains(p.stderr.String(), s.data+" changed or vanished") {
			t.Errorf("%s:\n%s", s.kind, p.stderr.String())
		}
		u.write(s.data, content)
	}
	if written, _ := os.ReadDir(u.path("out")); len(written) > 0 {
		t.Errorf("refused runs wrote %v", written)
	}
}

func TestAHomeThatOthersCanReadShowsThemNothing(t *testing.T) {
	u := withTickets(t, 200)
	must.Succeed(t, os.Mkdir(u.home, 0o755))
	u.run(trainTopics("--model", "linear")...)
	u.run("demo", "anonymize")
	entries, err := os.ReadDir(u.home)
	must.Succeed(t, err)
	for _, entry := range entries {
		if info, err := entry.Info(); err != nil || info.Mode()&fs.ModePerm&0o077 != 0 {
			t.Errorf("%s is not private: %v", entry.Name(), err)
		}
	}
}

func TestAnOutputNeverReplacesWhatTheJobReads(t *testing.T) {
	u := withTickets(t, 200)
	u.run(trainTopics("--model", "linear")...)
	u.run("models", "export", "topics", "--out", "topics.sluice")
	u.write("job.yaml", "{kind: embed, data: new.csv, text: text, out: job.yaml}")
	for link, file := range map[string]string{"data.csv": "new.csv", "model.csv": "topics.sluice"} {
		must.Succeed(t, os.Symlink(file, u.path(link)))
		u.refused("would change the input", "predict", "topics.sluice", "new.csv", "--out", link)
	}
	u.refused("would change the input", "run", "job.yaml")
}

func TestTextLikeAFormulaStaysTextInASpreadsheet(t *testing.T) {
	u := withOldHome(t, "home-released")
	texts := []string{"=1+1", "+SUM(A1:A2) was charged", "-2+3 days late", "@(1+1)"}
	u.write("odd.csv", "id,amount,channel,text\n007,-1.5,web,"+strings.Join(texts, "\n007,-1.5,web,")+"\n")
	for _, command := range [][]string{{"predict", "topics", "odd.csv"}, {"anonymize", "odd.csv", "--text", "text"}} {
		u.run(append(command, "--out", "out.csv")...)
		u.run(append(command, "--out", "out.xlsx")...)
		book, err := excelize.OpenFile(u.path("out.xlsx"))
		must.Succeed(t, err)
		sheet, rows := book.GetSheetName(0), u.readCSV("out.csv")
		for i, text := range texts {
			if row := rows[i]; row["text"] != "'"+text || row["id"] != "007" || row["amount"] != "-1.5" {
				t.Errorf("%s wrote the row %v", command[0], row)
			}
			cell := "D" + strconv.Itoa(i+2)
			formula, _ := book.GetCellFormula(sheet, cell)
			if value, err := book.GetCellValue(sheet, cell); err != nil || formula != "" || value != text {
				t.Errorf("%s wrote %q with the formula %q: %v", command[0], value, formula, err)
			}
		}
		must.Succeed(t, book.Close())
	}
}
