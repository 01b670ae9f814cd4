package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/sluiceml/sluice/internal/labelling"
	"github.com/sluiceml/sluice/internal/must"
	"github.com/sluiceml/sluice/internal/steps/label"
)

// inOwnMounts reports whether the test may mount file systems that nobody else sees. If not, it runs it again where it
// may: in a mount namespace, which for anyone but root takes a user namespace too.
func inOwnMounts(t *testing.T) bool {
	const marker, refusal = "SLUICE_TEST_OWN_MOUNTS", "mounting is refused"
	if os.Getenv(marker) != "" {
		folder := t.TempDir()
		if err := syscall.Mount("tmpfs", folder, "tmpfs", 0, ""); err != nil {
			t.Fatal(refusal, err)
		}
		must.Succeed(t, syscall.Unmount(folder, 0))
		return true
	}
	t.Parallel()
	asRoot := func(id int) []syscall.SysProcIDMap { return []syscall.SysProcIDMap{{HostID: id, Size: 1}} }
	for _, namespaces := range []*syscall.SysProcAttr{
		{Unshareflags: syscall.CLONE_NEWNS},
		{Cloneflags: syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS, UidMappings: asRoot(os.Getuid()), GidMappings: asRoot(os.Getgid())},
	} {
		again := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		again.Env, again.SysProcAttr = append(os.Environ(), marker+"=1", "SLUICE_BINARY="+binary), namespaces
		output, err := again.CombinedOutput()
		if again.ProcessState == nil || bytes.Contains(output, []byte(refusal)) {
			continue
		}
		if err != nil {
			t.Errorf("%v\n%s", err, output)
		}
		return false
	}
	const advice = "a small disk cannot be mounted: run as root, or allow unprivileged user namespaces"
	if os.Getenv("CI") == "true" {
		t.Fatal(advice)
	}
	t.Skip(advice)
	return false
}

func mountSmallDisk(t *testing.T, folder string) {
	must.Succeed(t, os.MkdirAll(folder, 0o700))
	must.Succeed(t, syscall.Mount("tmpfs", folder, "tmpfs", 0, "size=24m"))
	t.Cleanup(func() { must.Succeed(t, syscall.Unmount(folder, syscall.MNT_DETACH)) })
}

// fill leaves only spare bytes free on a folder's disk, until free is called.
func fill(t *testing.T, folder string, spare int) (free func()) {
	var disk syscall.Statfs_t
	must.Succeed(t, syscall.Statfs(folder, &disk))
	ballast := filepath.Join(folder, "ballast")
	if err := os.WriteFile(ballast, make([]byte, max(int(disk.Bavail)*int(disk.Bsize)-spare, 0)), 0o600); !errors.Is(err, syscall.ENOSPC) {
		must.Succeed(t, err) // A running command may have taken some of the room first.
	}
	return func() { must.Succeed(t, os.Remove(ballast)) }
}

// requireFull waits for a command to say that the disk of a folder is full.
func (p *process) requireFull(folder string) {
	p.t.Helper()
	status := p.wait()
	_, message, _ := strings.Cut(p.stderr.String(), "sluice: ")
	namesTheDisk := strings.HasPrefix(message, "the disk that holds "+folder)
	if status != 1 || strings.Contains(p.stderr.String(), "[Fx]") || !namesTheDisk || strings.Count(message, "\n") != 2 {
		p.t.Errorf("%v: want to hear that %s is full; got status %d and:\n%s", p.command.Args, folder, status, p.stderr.String())
	}
}

func TestAFullDiskIsNamedAndNothingIsLost(t *testing.T) {
	if !inOwnMounts(t) {
		return
	}
	original := withEveryJob(t)
	withSmallDisks := func(t *testing.T) (u *user, store, out string) {
		u = newUser(t)
		store, out = filepath.Join(u.home, "store"), u.path("out")
		for _, folder := range []string{u.home, store, out} {
			mountSmallDisk(t, folder)
		}
		return u.copyFrom(original), store, out
	}
	for _, s := range subjects {
		t.Run(s.kind, func(t *testing.T) {
			t.Parallel()
			u, store, out := withSmallDisks(t)
			var disks []string
			if !slices.Contains([]string{"evaluate", "anonymize", "audit", "monitor", "predict"}, s.kind) {
				disks = append(disks, store)
			}
			if s.out != "" {
				disks = append(disks, out)
			}
			for _, disk := range disks {
				free := fill(t, disk, 0)
				u.start(s.command()...).requireFull(disk)
				free()
			}
			if written, _ := os.ReadDir(out); len(written) > 0 {
				t.Errorf("failed runs left %v", written)
			}

			// The home fills up in mid-run. A quick run may get by on the room that its history already has.
			p := u.start(s.command()...)
			p.await("Run ")
			p.signal(syscall.SIGSTOP)
			free := fill(t, u.home, 0)
			p.signal(syscall.SIGCONT)
			if p.wait() != 0 {
				p.requireFull(u.home)
			}
			free()
			got := s.result(u, u.run(s.command()...))
			u.home = newUser(t).home
			must.Succeed(t, os.CopyFS(filepath.Join(u.home, "store"), os.DirFS(filepath.Join(original.home, "store"))))
			if want := s.result(u, u.run(s.command()...)); got != want {
				same := 0
				for same < min(len(got), len(want)) && got[same] == want[same] {
					same++
				}
				from := max(same-80, 0)
				t.Errorf("the result differs from that of an unbroken run:\n%.400s\n%.400s\nThe run on the full disk said:\n%s",
					got[from:], want[from:], p.stderr.String())
			}
		})
	}
	// The run history runs out of room as it is made, as it is opened, and in mid-run.
	t.Run("home", func(t *testing.T) {
		t.Parallel()
		u, _, _ := withSmallDisks(t)
		train := subjects[0]
		for _, spare := range []int{0, 100 << 10, -1, 0, 40 << 10, 400 << 10, 1 << 20} {
			if spare < 0 {
				u.run("runs", "list")
				continue
			}
			free := fill(t, u.home, spare)
			u.start(train.command()...).requireFull(u.home)
			free()
		}
		if train.result(u, u.run(train.command()...)) != train.result(original, original.run(train.command()...)) {
			t.Error("the model differs from that of an unbroken run")
		}
	})
}

func TestLabellingOnAFullDiskLosesNoAcknowledgedAnswer(t *testing.T) {
	if !inOwnMounts(t) {
		return
	}
	u, truth := withPool(t)
	mountSmallDisk(t, u.home)
	command := startLoop("--batch", "30", "--rounds", "1", "--solo")
	loop := u.start(command...)
	loop.await("Round 1: wait for people")
	loop.kill()
	link := runJSON[struct{ Links []struct{ Path string } }](u, "label", "invite", "desk", "ann").Links[0].Path
	client := &pageClient{t: t}
	server := client.serve(u)

	view, acknowledged := client.post(link+"next", nil), 0
	answer := func() map[string]string {
		return map[string]string{"ticket": view.Question.Ticket, "label": truth(view.Question.Text)}
	}
	for ; acknowledged < 5; acknowledged++ {
		view = client.post(link+"answer", answer())
	}
	free := fill(t, u.home, 0)
	for ; ; acknowledged++ { // SQLite's log may have room for a few more.
		body, err := json.Marshal(answer())
		must.Succeed(t, err)
		response, err := http.Post(*client.address.Load()+link+"answer", "application/json", bytes.NewReader(body))
		must.Succeed(t, err)
		defer response.Body.Close()
		if response.StatusCode == http.StatusServiceUnavailable { // The page keeps the answer, and sends it again.
			break
		}
		must.Succeed(t, json.NewDecoder(response.Body).Decode(&view))
	}
	server.await("the disk that holds " + u.home)
	u.start("label", "invite", "desk", "bo").requireFull(u.home)
	// A loop that only waits needs room if Temporal's own log has none left. Then it must say so.
	again, waits := u.start(command...), false
	again.until("waited or failed", func() bool {
		waits = strings.Contains(again.stderr.String(), "wait for people")
		return waits || strings.Contains(again.stderr.String(), "sluice: ")
	})
	if !waits {
		again.requireFull(u.home)
	}
	again.kill()
	server.kill() // Only now, or that command would be the project's last user, and would make room by deleting its log.
	free()

	if stored := runJSON[labelling.Status](u, "label", "status", "desk").Answers; stored != acknowledged {
		t.Errorf("%d answers were acknowledged, and %d are stored", acknowledged, stored)
	}
	for client.serve(u); view.Question != nil; acknowledged++ {
		view = client.post(link+"answer", answer())
	}
	if result := runJSON[label.Result](u, command...); acknowledged != 30 || result.Reliable != 30 || result.Model != "desk@2" {
		t.Errorf("after %d answers: %+v", acknowledged, result)
	}
}

// This one needs no right to mount.
func TestAnOutputPastTheFileSizeLimitLeavesTheOldOne(t *testing.T) {
	u := withTickets(t, 1000)
	u.write("out.csv", "earlier")
	const underFileLimit = `ulimit -f 8; exec "$0" anonymize tickets.csv --text text --out out.csv`
	u.launch(exec.Command("sh", "-c", underFileLimit, binary)).requireFull(u.folder)
	if left, _ := filepath.Glob(u.path(".*.partial")); len(left) > 0 || u.read("out.csv") != "earlier" {
		t.Errorf("the output has changed, or left %v", left)
	}
}
