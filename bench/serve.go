package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
)

// loadScript makes wrk send the bodies in a file, in turn.
const loadScript = `
local requests, at = {}, 0
function init(args)
  for body in io.lines(args[1]) do requests[#requests + 1] = wrk.format("POST", nil, nil, body) end
end
function request()
  at = at % #requests + 1
  return requests[at]
end
function done(summary, latency)
  local e = summary.errors
  io.write(string.format('\n{"requests": %d, "seconds": %f, "failed": %d, "p99": %f}', summary.requests, summary.duration / 1e6,
    e.connect + e.read + e.write + e.status + e.timeout, latency:percentile(99) / 1e3))
end
`

// server is a running `sluice serve` of one model.
type server struct {
	*bench
	url    string
	path   string // to which rows are posted
	answer *bytes.Buffer
}

// serve starts a server, which runs until b.atExit is called.
func (b *bench) serve(model string, flags ...string) server {
	args := append([]string{"--home", b.home, "--json", "serve", model, "--listen", "127.0.0.1:0"}, flags...)
	command := exec.Command(b.binary, args...)
	stdout, err := command.StdoutPipe()
	b.must(errors.Join(err, command.Start()))
	b.atExit = func() { _ = command.Process.Kill() } // It may have ended already.
	var started struct{ URL string }
	b.must(json.NewDecoder(stdout).Decode(&started))
	name := strings.TrimSuffix(filepath.Base(model), ".sluice")
	return server{b, started.URL, "/v1/models/" + name + "/predict", new(bytes.Buffer)}
}

func benchServe(b *bench) {
	table, test := b.data("text/banking77/train.csv"), b.data("text/banking77/test.csv")
	b.sluice(b.trainArgs(table)...)
	b.sluice("calibrate", "bench", test) // a second version, to promote under load
	b.sluice("models", "promote", "bench@1")
	many := b.repeated(test)
	fileRate := b.scoringRate(many, strconv.Itoa(runtime.GOMAXPROCS(0)))
	s := b.serve("bench")
	defer b.atExit()

	singles := b.bodies(test, 1)
	times := s.post(singles)
	slices.Sort(times)
	median, p99 := 1e3*times[len(times)/2], 1e3*times[len(times)*99/100]
	b.alone("serve: one Banking77 row at a time, median and 99th percentile", "%.2f ms, %.2f ms", median, p99)

	const batchRows = 1000
	batches := b.bodies(many, batchRows)
	inTurn := s.batchRate(batches, batchRows)
	b.rate("serve: batches of 1,000 from one client in turn, rows/s, against predict from file to file", inTurn, fileRate)
	run := s.wrk(batches, 4, 10)
	concurrent := batchRows * (run.Requests - run.Failed) / run.Seconds
	b.rate("serve: batches of 1,000 from wrk on 4 connections, rows/s, against the same", concurrent, fileRate)
	s.load(singles)
}

func (s server) batchRate(bodies [][]byte, rowsEach int) float64 {
	return float64(rowsEach*len(bodies)) / fastest(2, func() measured { return timed(func() { s.post(bodies) }) }).wall
}

// bodies returns a table's texts as requests of so many rows each.
func (b *bench) bodies(table string, rows int) (bodies [][]byte) {
	records := b.csvRows(table)
	text := slices.Index(records[0], "text")
	for records = records[1:]; len(records) >= rows; records = records[rows:] {
		var request []map[string]string
		for _, record := range records[:rows] {
			request = append(request, map[string]string{"text": record[text]})
		}
		body, err := json.Marshal(map[string][]map[string]string{"rows": request})
		b.must(err)
		bodies = append(bodies, body)
	}
	return bodies
}

// read returns an answer, which is valid until the next. The client shares the server's cores, so it makes no garbage.
func (s server) read(response *http.Response, err error) []byte {
	s.must(err)
	s.answer.Reset()
	_, err = s.answer.ReadFrom(response.Body)
	s.must(errors.Join(err, response.Body.Close()))
	if response.StatusCode != http.StatusOK {
		s.must(fmt.Errorf("status %d: %s", response.StatusCode, s.answer))
	}
	return s.answer.Bytes()
}

// post sends one request after another, and returns the seconds that each took.
func (s server) post(bodies [][]byte) (times []float64) {
	for _, body := range bodies {
		start := time.Now()
		s.read(http.Post(s.url+s.path, "application/json", bytes.NewReader(body)))
		times = append(times, time.Since(start).Seconds())
	}
	return times
}

func (s server) residentMiB() float64 {
	var size float64
	resident := regexp.MustCompile(`\nprocess_resident_memory_bytes (\S+)`)
	if found := resident.FindSubmatch(s.read(http.Get(s.url + "/metrics"))); found != nil {
		s.must(json.Unmarshal(found[1], &size))
	}
	return size / (1 << 20)
}

// loadRun is what loadScript prints.
type loadRun struct{ Requests, Seconds, Failed, P99 float64 }

// wrk sends the bodies over and over, from the same cores.
func (s server) wrk(bodies [][]byte, connections, seconds int) loadRun {
	script, lines := s.temp("load.lua"), s.temp("bodies.jsonl")
	s.must(errors.Join(os.WriteFile(script, []byte(loadScript), 0o600), os.WriteFile(lines, bytes.Join(bodies, []byte("\n")), 0o600)))
	wrk := exec.Command("wrk", "-t1", "-c", strconv.Itoa(connections), "-d", strconv.Itoa(seconds),
		"-s", script, s.url+s.path, "--", lines)
	output := s.measure(wrk).stdout
	return decode[loadRun](s.bench, measured{stdout: output[bytes.LastIndexByte(output, '\n'):]})
}

// load runs wrk for a minute, and promotes a version half way through.
func (s server) load(bodies [][]byte) {
	finished := make(chan loadRun)
	go func() { finished <- s.wrk(bodies, 16, 60) }()
	var memory []any
	for sample := 1; sample <= 5; sample++ {
		time.Sleep(10 * time.Second)
		if memory = append(memory, s.residentMiB()); sample == 3 {
			s.sluice("models", "promote", "bench@2")
		}
	}
	run := <-finished
	if !bytes.Contains(s.read(http.Get(s.url+"/v1/models")), []byte("bench@2")) {
		s.must(errors.New("the promotion did not take effect"))
	}
	s.alone("serve: single rows from wrk on 16 connections for a minute, with a promotion",
		"%.0f requests/s, %.0f failed, 99th percentile %.1f ms",
		run.Requests/run.Seconds, run.Failed, run.P99)
	s.alone("serve: memory under that load, every 10 s", "%.0f, %.0f, %.0f, %.0f, %.0f MiB", memory...)
}
