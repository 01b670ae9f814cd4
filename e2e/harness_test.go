// Package e2e tests the real binary, as users run it: every job goes through the embedded Temporal server.
package e2e

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sluiceml/sluice/internal/must"
)

// binary is the program under test: SLUICE_BINARY, or else a fresh build.
var binary = os.Getenv("SLUICE_BINARY")

func TestMain(m *testing.M) {
	folder := must.Get(os.MkdirTemp("", "sluice-e2e"))
	defer os.RemoveAll(folder)
	// No command downloads an encoder, or finds one that this machine happens to have.
	if err := errors.Join(os.Setenv("HF_HUB_OFFLINE", "1"), os.Setenv("HF_HUB_CACHE", filepath.Join(folder, "hub"))); err != nil {
		panic(err)
	}
	if binary == "" {
		binary = filepath.Join(folder, "sluice")
		if output, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", binary, "..").CombinedOutput(); err != nil {
			panic(fmt.Sprintf("building sluice: %v\n%s", err, output))
		}
	}
	m.Run()
}

// user is someone with a working folder and a home of their own.
type user struct {
	t      *testing.T
	folder string
	home   string
	env    []string // added to the environment of each command
}

func newUser(t *testing.T) *user {
	t.Helper()
	return &user{t: t, folder: t.TempDir(), home: filepath.Join(t.TempDir(), "home")}
}

// path returns where the user keeps a file. Commands run in that folder, so they can use the bare name.
func (u *user) path(name string) string { return filepath.Join(u.folder, name) }

func (u *user) write(name, content string) {
	u.t.Helper()
	if err := os.WriteFile(u.path(name), []byte(content), 0o600); err != nil {
		u.t.Fatal(err)
	}
}

func (u *user) read(name string) string {
	u.t.Helper()
	content, err := os.ReadFile(u.path(name))
	if err != nil {
		u.t.Fatal(err)
	}
	return string(content)
}

// readCSV returns a file's rows, each by column name.
func (u *user) readCSV(name string) []map[string]string {
	u.t.Helper()
	records, err := csv.NewReader(strings.NewReader(u.read(name))).ReadAll()
	if err != nil {
		u.t.Fatal(err)
	}
	rows := make([]map[string]string, len(records)-1)
	for i, record := range records[1:] {
		rows[i] = map[string]string{}
		for j, value := range record {
			rows[i][records[0][j]] = value
		}
	}
	return rows
}

// run runs a command that must succeed, and returns its standard output.
func (u *user) run(args ...string) string {
	u.t.Helper()
	return u.start(args...).succeed()
}

// runJSON runs a command with --json, and decodes its result.
func runJSON[R any](u *user, args ...string) R {
	u.t.Helper()
	return decodeJSON[R](u.t, u.run(append(args[:len(args):len(args)], "--json")...))
}

func decodeJSON[R any](t *testing.T, output string) (result R) {
	t.Helper()
	if err := json.Unmarshal([]byte(output), &result); err != nil {
		t.Fatalf("the output is not one JSON object: %v\n%s", err, output)
	}
	return result
}

// refused runs a command that must end with exit status 2, and a short message that holds the given words.
func (u *user) refused(words string, args ...string) {
	u.t.Helper()
	p := u.start(args...)
	status, message := p.wait(), p.stderr.String()
	at := strings.Index(message, "sluice: ")
	if status != 2 || at < 0 || !strings.Contains(message[at:], words) || strings.Count(message[at:], "\n") > 2 {
		u.t.Errorf("sluice %s: want status 2 and a short message with %q; got status %d and:\n%s",
			strings.Join(args, " "), words, status, message)
	}
}

// process is a command that has been started. It is killed when its test ends.
type process struct {
	t              *testing.T
	command        *exec.Cmd
	stdout, stderr sharedBuffer
	ended          chan struct{}
}

// patience bounds every wait. It is generous, since tests measure no speed.
const patience = 5 * time.Minute

func (u *user) start(args ...string) *process {
	u.t.Helper()
	return u.launch(exec.Command(binary, args...))
}

// launch starts a command that the test has prepared, say with a standard input.
func (u *user) launch(command *exec.Cmd) *process {
	u.t.Helper()
	p := &process{t: u.t, command: command, ended: make(chan struct{})}
	command.Dir, command.Stdout, command.Stderr = u.folder, &p.stdout, &p.stderr
	own := []string{"SLUICE_HOME=" + u.home, "SLUICE_STORE=", "SLUICE_WEBHOOK=", "SLUICE_INSTANCE_ROLE=", "TEMPORAL_ADDRESS="}
	command.Env = slices.Concat(os.Environ(), own, u.env)
	if err := command.Start(); err != nil {
		u.t.Fatal(err)
	}
	go func() {
		_ = command.Wait() // The status is read from ProcessState.
		close(p.ended)
	}()
	u.t.Cleanup(p.kill)
	return p
}

// wait returns the exit status.
func (p *process) wait() int {
	p.t.Helper()
	select {
	case <-p.ended:
	case <-time.After(patience):
		p.t.Fatalf("%v has not ended:\n%s", p.command.Args, p.stderr.String())
	}
	return p.command.ProcessState.ExitCode()
}

// succeed waits for exit status 0, and returns the standard output.
func (p *process) succeed() string {
	p.t.Helper()
	if status := p.wait(); status != 0 {
		p.t.Fatalf("%v ended with status %d:\n%s", p.command.Args, status, p.stderr.String())
	}
	return p.stdout.String()
}

// kill is kill -9.
func (p *process) kill() {
	_ = p.command.Process.Kill() // It may have ended already.
	<-p.ended
}

// await waits until the process has printed the given words, on either stream.
func (p *process) await(words string) {
	p.t.Helper()
	p.until(fmt.Sprintf("printed %q", words), func() bool { return strings.Contains(p.stdout.String()+p.stderr.String(), words) })
}

// until waits, while the process runs, for something to have happened.
func (p *process) until(what string, happened func() bool) {
	p.t.Helper()
	for deadline := time.After(patience); !happened(); {
		select {
		case <-time.After(20 * time.Millisecond):
			continue
		case <-p.ended:
		case <-deadline:
		}
		if !happened() {
			p.t.Fatalf("%v never %s:\n%s", p.command.Args, what, p.stderr.String())
		}
	}
}

type sharedBuffer struct {
	mutex  sync.Mutex
	buffer bytes.Buffer
}

func (b *sharedBuffer) Write(data []byte) (int, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.buffer.Write(data)
}

func (b *sharedBuffer) String() string {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.buffer.String()
}
