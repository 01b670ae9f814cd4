//go:build unix

package e2e

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sluiceml/sluice/datasets/clickhousetest"
	"github.com/sluiceml/sluice/examples"
	"github.com/sluiceml/sluice/internal/generate"
)

// TestTheDemoThenEveryExampleAndDocumentedCommand follows a reader who has run the demo and moved to its folder.
// Only lines that start with sluice are run, so none of the docs' made-up addresses is used. Commands that need
// ClickHouse get the test engine, and are skipped without it. `sluice worker` gets a Temporal server in the same way.
func TestTheDemoThenEveryExampleAndDocumentedCommand(t *testing.T) {
	u := newUser(t)
	demo := runJSON[struct {
		Folder  string
		Reports []struct{ Of, Path string }
	}](u, "demo")
	u.folder = demo.Folder
	if len(demo.Reports) < 5 {
		t.Errorf("the demo lists the reports %v", demo.Reports)
	}
	for _, report := range demo.Reports {
		if page, err := os.ReadFile(report.Path); err != nil || !strings.Contains(string(page), "</html>") {
			t.Errorf("the report of %s is no page: %v", report.Of, err)
		}
	}

	cacheTinyEncoder(t)
	var onClickHouse, onCluster []string
	for _, line := range append(exampleCommands(t), documentedCommands(t)...) {
		switch {
		case strings.Contains(line, "clickhouse:") || strings.Contains(line, "nightly.yaml") || strings.Contains(line, "train-nightly"):
			onClickHouse = append(onClickHouse, line)
		case strings.HasPrefix(line, "sluice worker"):
			onCluster = append(onCluster, line)
		default:
			u.typeIn(line)
		}
	}
	t.Run("ClickHouse", func(t *testing.T) {
		server := clickhousetest.HTTP(t)
		server.Use(t)
		loadWarehouse(t, server)
		reader := &user{t: t, folder: u.folder, home: u.home}
		for _, line := range onClickHouse {
			reader.typeIn(line)
		}
	})
	t.Run("cluster", func(t *testing.T) {
		reader := newUser(t)
		reader.env = newFleet(t, t.TempDir()).env
		for _, line := range onCluster {
			reader.typeIn(line)
		}
	})
}

// typeIn has a shell run a line. A command that runs until it is stopped is stopped once it is ready.
// Servers get a free loopback port, and training gets less effort: other tests run the long sweeps.
func (u *user) typeIn(line string) {
	u.t.Helper()
	u.t.Log(line)
	var ready, added string
	switch starts := func(words string) bool { return strings.HasPrefix(line, "sluice "+words) }; {
	case starts("up"):
		ready = "Ctrl-C"
	case starts("serve"), starts("label serve"):
		ready, added = "Ctrl-C", " --listen 127.0.0.1:0"
	case starts("worker"):
		ready, added = "Working on", " --listen 127.0.0.1:0"
	case starts("label start"), starts("run label.yaml"):
		ready, added = "wait for people", " --set model=linear"
	case starts("train 'clickhouse:"), strings.Contains(line, "nightly.yaml"):
		added = " --set model=linear"
	case starts("train"):
		added = " --set effort=quick"
	}
	p := u.launch(exec.Command("sh", "-c", `exec "$0"`+strings.TrimPrefix(line, "sluice")+added, binary))
	if ready == "" {
		p.succeed()
		return
	}
	p.await(ready)
	p.kill()
}

// exampleCommands runs each example job. Those that make a model come before those that use it.
func exampleCommands(t *testing.T) (lines []string) {
	names, err := fs.Glob(examples.Files, "*.yaml")
	if err != nil {
		t.Fatal(err)
	}
	first := []string{"train.yaml", "entities-train.yaml", "entities-teach.yaml"}
	for _, name := range append(first, slices.DeleteFunc(names, func(name string) bool { return slices.Contains(first, name) })...) {
		if name != "rules.yaml" { // It is no job; docs/rules.md uses it.
			lines = append(lines, "sluice run "+name)
		}
	}
	return lines
}

// documentedCommands returns the sluice commands in the sh blocks of the README and the docs.
func documentedCommands(t *testing.T) (lines []string) {
	for _, page := range pages(t) {
		for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(page.text, -1) {
			for line := range strings.SplitSeq(strings.ReplaceAll(block[1], "\\\n", ""), "\n") {
				if line, _, _ = strings.Cut(line, " #"); strings.HasPrefix(line, "sluice ") && !strings.HasPrefix(line, "sluice demo") {
					lines = append(lines, strings.TrimSpace(line))
				}
			}
		}
	}
	if len(lines) < 30 {
		t.Fatalf("the docs show only these commands: %q", lines)
	}
	return lines
}

type page struct{ path, text string }

// pages returns the README, then the docs by name.
func pages(t *testing.T) (all []page) {
	paths, err := filepath.Glob("../docs/*.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range append([]string{"../README.md"}, paths...) {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, page{filepath.FromSlash(path), string(text)})
	}
	return all
}

// loadWarehouse makes the tables that the docs and nightly.yaml read.
func loadWarehouse(t *testing.T, server *clickhousetest.Server) {
	loadTickets(t, server, generate.Desk{Rows: 1000, Seed: 1})
	server.Exec(t,
		"RENAME TABLE tickets TO undated",
		"CREATE TABLE tickets ENGINE = MergeTree ORDER BY id AS "+
			"SELECT *, now() - toIntervalHour(id) AS created, 'agent' AS labelled_by FROM undated",
		"CREATE TABLE first_labels ENGINE = MergeTree ORDER BY id AS SELECT * FROM tickets WHERE id > 400",
		`CREATE TABLE prediction_log ENGINE = MergeTree ORDER BY time AS SELECT created AS time, toString(t.id) AS id, 'nightly@1' AS model,
			topic AS predicted, 0.5 AS confidence, 'review' AS decision, false AS spot_check FROM tickets AS t WHERE t.id <= 400`,
	)
}

func TestLinksBetweenDocsLeadSomewhere(t *testing.T) {
	all := pages(t)
	anchors := map[string]bool{}
	for _, page := range all {
		for _, heading := range regexp.MustCompile(`(?m)^#+ (.+)$`).FindAllStringSubmatch(page.text, -1) {
			plain := regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading[1]), "")
			anchors[page.path+"#"+strings.ReplaceAll(plain, " ", "-")] = true
		}
	}
	for _, page := range all {
		prose := regexp.MustCompile("(?s)```.*?```|`[^`\n]*`").ReplaceAllString(page.text, "")
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)(#[^)]*)?\)`).FindAllStringSubmatch(prose, -1) {
			target := page.path
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page.path), link[1])
			}
			if _, err := os.Stat(target); err != nil || link[2] != "" && !anchors[target+link[2]] {
				t.Errorf("%s links to %s%s, which is not there", page.path, link[1], link[2])
			}
		}
	}
}
