package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// bench runs commands and prints the table.
type bench struct {
	environment []string // added to that of the commands being measured

	binary, python, client, peers, peerCommand, dataFolder, vectors string
	atExit                                                          func() // if set, it stops what a case has running
	scratch, home                                                   string
}

// measured is what a finished command took and printed.
type measured struct {
	wall, cpu float64 // seconds
	peakMiB   float64 // 0 where the system does not tell
	stdout    []byte
}

func (b *bench) must(err error) {
	if err != nil {
		if b.atExit != nil {
			b.atExit()
		}
		_ = os.RemoveAll(b.scratch) // The error at hand matters more.
		log.Fatal(err)
	}
}

// data returns the path of a data set, such as "text/banking77/train.csv".
func (b *bench) data(name string) string {
	return filepath.Join(b.dataFolder, filepath.FromSlash(name))
}

// temp returns the path of a file that is deleted afterwards.
func (b *bench) temp(name string) string { return filepath.Join(b.scratch, name) }

// freshHome makes later commands start from nothing, so that no step is reused.
func (b *bench) freshHome() {
	b.home = b.temp("home")
	b.must(os.RemoveAll(b.home))
}

// sluice runs the binary with --json.
func (b *bench) sluice(args ...string) measured {
	return b.measure(exec.Command(b.binary, append([]string{"--home", b.home, "--json"}, args...)...))
}

// peer runs one of the peers' scripts.
func (b *bench) peer(script string, args ...string) measured {
	command := []string{b.python, filepath.Join(b.peers, script)}
	switch {
	case b.peerCommand != "":
		command = strings.Fields(b.peerCommand)
	case filepath.Ext(script) == ".R":
		command[0] = "Rscript"
	}
	return b.measure(exec.Command(command[0], append(command[1:], args...)...))
}

func (b *bench) measure(command *exec.Cmd) measured {
	var stdout, stderr bytes.Buffer
	command.Stdout, command.Stderr, command.Env = &stdout, &stderr, append(command.Environ(), b.environment...)
	start := time.Now()
	b.must(command.Start())
	peak := make(chan float64, 1)
	go func() { peak <- watchPeak(command.Process.Pid) }()
	if err := command.Wait(); err != nil {
		b.must(fmt.Errorf("%s: %w\n%s", command, err, stderr.String()))
	}
	state := command.ProcessState
	return measured{
		wall:    time.Since(start).Seconds(),
		cpu:     (state.UserTime() + state.SystemTime()).Seconds(),
		peakMiB: <-peak,
		stdout:  stdout.Bytes(),
	}
}

// watchPeak returns a process's peak memory in MiB once it has ended, or 0 on systems other than Linux.
// The peak that the system reports at its end would include that of its parent.
func watchPeak(pid int) (peak float64) {
	for ; ; time.Sleep(20 * time.Millisecond) {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)) // Without it the loop ends.
		_, line, _ := strings.Cut(string(status), "VmHWM:")
		if _, err := fmt.Sscan(line, &peak); err != nil { // A process that has ended has no such line.
			return peak / 1024
		}
	}
}

// timed measures work in this process.
func timed(work func()) measured {
	start := time.Now()
	work()
	return measured{wall: time.Since(start).Seconds()}
}

// fastest returns the quickest of several tries, for commands so short that noise matters.
func fastest(tries int, run func() measured) measured {
	best := run()
	for range tries - 1 {
		if next := run(); next.wall < best.wall {
			best = next
		}
	}
	return best
}

// decode reads the JSON that a command printed.
func decode[R any](b *bench, m measured) R {
	var result R
	b.must(json.Unmarshal(m.stdout, &result))
	return result
}

// rate prints two rates, of which the higher is the faster.
func (b *bench) rate(what string, ours, theirs float64) {
	b.row(what, humanize.Comma(int64(ours)), humanize.Comma(int64(theirs)), fmt.Sprintf("%.2fx", ours/theirs))
}

// seconds prints two durations.
func (b *bench) seconds(what string, ours, theirs float64) {
	b.row(what, fmt.Sprintf("%.2f s", ours), fmt.Sprintf("%.2f s", theirs), fmt.Sprintf("%.1fx", theirs/ours))
}

// quality prints two scores.
func (b *bench) quality(what string, ours, theirs float64) {
	b.row(what, fmt.Sprintf("%.3f", ours), fmt.Sprintf("%.3f", theirs), "")
}

// alone prints a figure that has no peer.
func (b *bench) alone(what, format string, args ...any) {
	b.row(what, fmt.Sprintf(format, args...), "", "")
}

func (*bench) row(cells ...string) { fmt.Printf("| %s |\n", strings.Join(cells, " | ")) }
