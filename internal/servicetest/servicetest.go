// Package servicetest gives tests the real programs that a cluster of workers needs, on loopback only. .ci/install-services
// installs them. A test whose program is missing is skipped, or fails if CI=true.
package servicetest

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"
)

// Program returns the path of a program: the one that .ci/install-services installed, or else the one on the PATH.
func Program(t testing.TB, name string) string {
	t.Helper()
	cache := cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(os.Getenv("HOME"), ".cache"))
	for _, candidate := range []string{filepath.Join(cache, "sluice-services", "bin", name), name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	if os.Getenv("CI") == "true" {
		t.Fatalf("%s is missing: run .ci/install-services", name)
	}
	t.Skipf("%s is missing: run .ci/install-services", name)
	return ""
}

const loopback = "127.0.0.1"

// Temporal starts a separate Temporal server with the given namespace, and returns its address.
func Temporal(t testing.TB, namespace string) string {
	t.Helper()
	program, port := Program(t, "temporal"), freePorts(t, 1)[0]
	address := net.JoinHostPort(loopback, port)
	server := start(t, program, "server", "start-dev", "--headless", "--ip", loopback, "--port", port, "--namespace", namespace,
		"--dynamic-config-value", "frontend.enableServerVersionCheck=false")
	server.until(func() error {
		if err := dial(address); err != nil {
			return err
		}
		flags := []string{"--address", address, "--namespace", namespace, "--disable-config-env", "--disable-config-file"}
		return exec.Command(program, append([]string{"workflow", "count"}, flags...)...).Run()
	})
	return address
}

func dial(address string) error {
	connection, err := net.Dial("tcp", address)
	if err != nil {
		return err
	}
	return connection.Close()
}

// freePorts returns ports below the range that the system hands out, where the service's own sockets cannot take them first.
func freePorts(t testing.TB, count int) []string {
	t.Helper()
	const lowest, choices = 20_000, 10_000
	var ports []string
	for _, offset := range rand.Perm(choices) {
		port := strconv.Itoa(lowest + offset)
		if listener, err := net.Listen("tcp", net.JoinHostPort(loopback, port)); err == nil && listener.Close() == nil {
			if ports = append(ports, port); len(ports) == count {
				return ports
			}
		}
	}
	t.Fatal("there are too few free ports")
	return nil
}

// service is a program that runs until its test ends.
type service struct {
	t     testing.TB
	log   string
	ended chan struct{}
}

func start(t testing.TB, program string, args ...string) service {
	t.Helper()
	folder := t.TempDir()
	s := service{t: t, log: filepath.Join(folder, "log"), ended: make(chan struct{})}
	log, err := os.Create(s.log)
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	command := exec.Command(program, args...)
	// It gets none of the tester's settings or keys.
	command.Dir, command.Env, command.Stdout, command.Stderr = folder, []string{"HOME=" + folder, "TMPDIR=" + folder}, log, log
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		_ = command.Wait() // It reports the kill.
		close(s.ended)
	}()
	t.Cleanup(func() {
		_ = command.Process.Kill() // It may have ended already.
		<-s.ended
	})
	return s
}

func (s service) until(ready func() error) {
	s.t.Helper()
	for deadline := time.After(2 * time.Minute); ; {
		err := ready()
		if err == nil {
			return
		}
		select {
		case <-time.After(200 * time.Millisecond):
			continue
		case <-s.ended:
		case <-deadline:
		}
		log, _ := os.ReadFile(s.log) // The test fails either way.
		s.t.Fatal(fmt.Errorf("the service did not start: %w\n%s", err, log))
	}
}
