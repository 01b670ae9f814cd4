package e2e

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/sluiceml/sluice/internal/must"
)

// inOwnMounts reports whether the test may mount file systems that nobody else sees. If not, it runs it again where it may.
func inOwnMounts(t *testing.T) bool {
	const marker = "SLUICE_TEST_OWN_MOUNTS"
	if os.Getenv(marker) != "" {
		return true
	}
	again := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	again.Env = append(os.Environ(), marker+"=1", "SLUICE_BINARY="+binary)
	again.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS}
	if output, err := again.CombinedOutput(); errors.Is(err, syscall.EPERM) {
		t.Skip("mounting needs root")
	} else if err != nil {
		t.Errorf("%v\n%s", err, output)
	}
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
	must.Succeed(t, os.WriteFile(ballast, make([]byte, max(int(disk.Bavail)*int(disk.Bsize)-spare, 0)), 0o600))
	return func() { must.Succeed(t, os.Remove(ballast)) }
}

// requireFull waits for a command to say that the disk of a folder is full.
func (p *process) requireFull(folder string) {
	p.t.Helper()
	status := p.wait()
	_, message, _ := strings.Cut(p.stderr.String(), "sluice: ")
	if status != 1 || strings.Contains(p.stderr.String(), "[Fx]") || !strings.HasPrefix(message, "the disk that holds "+folder) || strings.Count(message, "\n") != 2 {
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
			if s.kind != "evaluate" && s.kind != "anonymize" && s.kind != "audit" && s.kind != "monitor" {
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
			if s.result(u, u.run(s.command()...)) == "" {
				t.Error("there is no result")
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

// This one needs no right to mount.
func TestAnOutputPastTheFileSizeLimitLeavesTheOldOne(t *testing.T) {
	u := withTickets(t, 1000)
	u.write("out.csv", "earlier")
	u.launch(exec.Command("sh", "-c", `ulimit -f 8; exec "$0" anonymize tickets.csv --text text --out out.csv`, binary)).requireFull(u.folder)
	if left, _ := filepath.Glob(u.path(".*.partial")); len(left) > 0 || u.read("out.csv") != "earlier" {
		t.Errorf("the output has changed, or left %v", left)
	}
}
