package e2e

import (
	"encoding/base64"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

const plantedKey = "planted-pseudonym-key-4471"

var (
	payloadData = regexp.MustCompile(`"data":\s*"([A-Za-z0-9+/=]+)"`)
	workflowIDs = regexp.MustCompile(`"workflowId":\s*"([^"]+)"`)
)

// traces returns, in lower case and by where it is, all that Sluice keeps: every file in the home, which covers
// artifacts, models, reports, logs and Temporal's database, and the decoded history of every run and child run.
func (u *user) traces() map[string]string {
	u.t.Helper()
	traces := map[string]string{}
	var ids []string
	for _, run := range runJSON[struct{ Runs []struct{ ID string } }](u, "runs", "list").Runs {
		ids = append(ids, run.ID)
	}
	for ; len(ids) > 0; ids = ids[1:] {
		if traces["history "+ids[0]] != "" {
			continue
		}
		history := u.run("runs", "show", ids[0], "--history")
		for _, match := range workflowIDs.FindAllStringSubmatch(history, -1) {
			ids = append(ids, match[1])
		}
		for _, match := range payloadData.FindAllStringSubmatch(history, -1) {
			payload, err := base64.StdEncoding.DecodeString(match[1])
			if err != nil {
				u.t.Fatal(err)
			}
			history += "\n" + string(payload)
		}
		if !strings.Contains(history, "\n{\"") {
			u.t.Fatalf("no payload was decoded in the history of %s", ids[0])
		}
		traces["history "+ids[0]] = strings.ToLower(history)
	}
	if len(traces) == 0 {
		u.t.Fatal("there is no run to search")
	}
	err := filepath.WalkDir(u.home, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(path)
		traces[path] = strings.ToLower(string(content))
		return err
	})
	if err != nil {
		u.t.Fatal(err)
	}
	return traces
}

// requireNoTrace fails if Sluice has kept any of the secrets, which are in lower case. It returns what it searched.
func (u *user) requireNoTrace(secrets ...string) map[string]string {
	u.t.Helper()
	traces := u.traces()
	for where, content := range traces {
		for _, secret := range secrets {
			if strings.Contains(content, secret) {
				u.t.Errorf("%q is in %s", secret, where)
			}
		}
	}
	return traces
}
