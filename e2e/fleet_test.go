//go:build unix

package e2e

import (
	"encoding/json"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/sluiceml/sluice/datasets/clickhousetest"
	"github.com/sluiceml/sluice/internal/generate"
	"github.com/sluiceml/sluice/internal/servicetest"
	"github.com/sluiceml/sluice/models/encoder/encodertest"
)

// fleet is a separate Temporal server, and a store that its workers and its users share.
type fleet struct {
	t       *testing.T
	address string
	env     []string
}

func newFleet(t *testing.T, store string) fleet {
	address := servicetest.Temporal(t, "ml")
	return fleet{t: t, address: address, env: []string{
		"TEMPORAL_ADDRESS=" + address, "TEMPORAL_NAMESPACE=ml", "TEMPORAL_CONFIG_FILE=" + os.DevNull, "SLUICE_STORE=" + store,
	}}
}

// fleetWorker is a worker with a home of its own, as on another machine.
type fleetWorker struct {
	*process
	url string
}

func (f fleet) startWorker() fleetWorker {
	u := newUser(f.t)
	u.env = f.env
	p := u.start("worker", "--threads", "1", "--listen", "127.0.0.1:0", "--grace", "1s")
	p.await("/metrics")
	return fleetWorker{process: p, url: regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindString(p.stdout.String())}
}

func (w fleetWorker) get(path string) string {
	w.t.Helper()
	response, err := http.Get(w.url + path)
	if err != nil {
		w.t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body) // The caller looks for what it should hold.
	return string(body)
}

func (w fleetWorker) isFitting() bool {
	return strings.Contains(w.get("/metrics"), `sluice_steps_running{step="FitModel"} 1`)
}

func TestAWorkerKilledInMidSweepChangesNothing(t *testing.T) {
	train := trainTopics("--effort", "quick", "--epochs", "20", "--set", "search.embedding=32", "--set", "search.hidden=32")
	f := newFleet(t, t.TempDir())
	alone, u := withTickets(t, 1200), withTickets(t, 1200)
	alone.run(train...)

	u.env = f.env
	if p := u.start(train...); p.wait() != 1 || !strings.Contains(p.stderr.String(), "no worker is polling") {
		t.Errorf("with no worker:\n%s", p.stderr.String())
	}
	u.refused(`no namespace "other"`, "runs", "list", "--namespace", "other")
	doomed := f.startWorker()
	p := u.start(train...)
	p.until("had a trial on the first worker", doomed.isFitting)
	doomed.signal(syscall.SIGSTOP) // or it might finish the sweep while the second starts
	survivor := f.startWorker()
	doomed.kill()
	p.succeed()
	if u.predictions() != alone.predictions() {
		t.Error("the model differs from that of one unbroken process")
	}
	const promoted = `sluice_steps_total{outcome="done",step="Promote"} 1`
	if survivor.get("/healthz") != "ok\n" || !strings.Contains(survivor.get("/metrics"), promoted) {
		t.Error(survivor.get("/metrics"))
	}

	p = u.start(endless()...)
	p.until("began to fit", survivor.isFitting)
	successor := f.startWorker()
	if err := survivor.command.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	survivor.succeed()
	p.until("carried on elsewhere", successor.isFitting)
	// Had the step's heartbeat timed out instead, that would be its last failure.
	id := runID.FindStringSubmatch(p.stderr.String())[1]
	if shown := u.run("runs", "show", id, "--json"); !strings.Contains(shown, "the step was interrupted") {
		t.Error(shown)
	}
}

// This is the compose file's topology as processes, with a bucket in place of its volume.
func TestAFleetOnABucketAndClickHouseTakesJobsFromAnyClient(t *testing.T) {
	server, f := clickhousetest.Native(t), newFleet(t, servicetest.Bucket(t)+"/team")
	loadTickets(t, server, generate.Desk{Rows: 5000, Seed: 1})
	f.startWorker()
	f.startWorker()

	client := newUser(t)
	client.env = f.env
	output := client.launch(exec.Command(servicetest.Program(t, "temporal"), "workflow", "execute",
		"--address", f.address, "--namespace", "ml",
		"--type", "Train", "--task-queue", "sluice", "--output", "json", "--input",
		`{"job": {"name": "topics", "data": "clickhouse:tickets", "text": ["text"], "label": ["topic"], `+
			`"model": "linear", "gate": true}}`)).succeed()
	if result := decodeJSON[struct{ Result gated }](t, output).Result; result.Model != "topics@1" || !result.Promoted {
		t.Errorf("the other client got: %s", output)
	}

	u := withTickets(t, 10)
	u.env = slices.Concat(f.env, []string{"SLUICE_CLICKHOUSE="}) // Only the workers have its password.
	u.run("predict", "topics", "clickhouse:tickets", "--id", "id", "--out", "clickhouse:scored", "--set", "shard_rows=1")
	if got := server.Rows(t, "SELECT count(), uniqExact(id) FROM scored")[0]; !slices.Equal(got, []string{"5000", "5000"}) {
		t.Errorf("rows and ids: %v", got)
	}
	u.write("score.yaml", "{kind: predict, model: topics, data: new.csv, out: scored.csv}")
	if u.run("run", "score.yaml"); u.read("scored.csv") != u.run("predict", "topics", "new.csv", "--out", "-") {
		t.Error("the fleet scores a local file otherwise than the command does")
	}
	u.writeTickets("many.csv", generate.Desk{Rows: 200, Seed: 2})
	encodertest.Write(t, u.path("tiny"), encodertest.BERT)
	for _, anonymize := range []string{"--anonymize=false", "--anonymize"} { // The shards run in the command, and then on the workers.
		u.requireSameInShards("vectors.csv", "encode", "many.csv", "--text", "text", "--encoder", "tiny", anonymize)
	}
	u.run("clean", "--older-than", "0s")
	u.run("models", "export", "topics")
}

// Temporal Cloud asks for TLS and an API key, and refuses such a key gRPC's health check. So does this front to a local server.
func TestAClusterBehindTLSAndAnAPIKey(t *testing.T) {
	const key = "planted-api-key"
	f := newFleet(t, t.TempDir())
	transport := &http.Transport{Protocols: new(http.Protocols)}
	transport.Protocols.SetUnencryptedHTTP2(true)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: f.address})
	proxy.Transport, proxy.FlushInterval, proxy.ErrorLog = transport, -1, log.New(io.Discard, "", 0)
	front := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+key || strings.HasPrefix(r.URL.Path, "/grpc.health.") {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	front.EnableHTTP2 = true
	front.StartTLS()
	t.Cleanup(front.Close)

	u := withTickets(t, 200)
	u.write("authority.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw})))
	f.env = append(f.env, "TEMPORAL_ADDRESS="+front.Listener.Addr().String(),
		"TEMPORAL_TLS_SERVER_CA_CERT_PATH="+u.path("authority.pem"), "TEMPORAL_API_KEY="+key)
	u.env = slices.Concat(f.env, []string{"TEMPORAL_API_KEY=wrong-api-key"})
	if p := u.start("runs", "list"); p.wait() != 1 || !strings.Contains(p.stderr.String(), "TEMPORAL_API_KEY") ||
		strings.Contains(p.stderr.String(), "wrong-api-key") {
		t.Errorf("with a wrong key:\n%s", p.stderr.String())
	}
	u.env = f.env
	w := f.startWorker()
	u.run(trainTopics("--model", "linear")...)
	u.requireNoTrace(key)
	if health := w.get("/healthz"); health != "ok\n" {
		t.Errorf("a working worker says: %s", health)
	}

	w.kill() // The server goes on listing it for minutes.
	if p := u.start(trainTopics("--model", "linear")...); p.wait() != 1 || !strings.Contains(p.stderr.String(), "no worker is polling") {
		t.Errorf("after the last worker died:\n%s", p.stderr.String())
	}
}

func TestTheComposeFileIsValidAndSafe(t *testing.T) {
	u := newUser(t)
	compose := func() *process {
		file, err := filepath.Abs("../docker-compose.yml")
		if err != nil {
			t.Fatal(err)
		}
		compose := servicetest.Program(t, "docker-compose")
		return u.launch(exec.Command(compose, "--env-file", os.DevNull, "--file", file, "config", "--format", "json"))
	}
	u.env = []string{"POSTGRES_PASSWORD=", "CLICKHOUSE_PASSWORD="}
	if compose().wait() == 0 {
		t.Error("it starts with no passwords")
	}
	u.env = []string{"POSTGRES_PASSWORD=one", "CLICKHOUSE_PASSWORD=two", "SLUICE_USER=1234:1234"}
	type service struct {
		Image, Restart, User string
		Entrypoint           []string
		Volumes              []struct {
			ReadOnly bool `json:"read_only"`
		}
		Build, Healthcheck json.RawMessage
		Ports              []struct {
			HostIP string `json:"host_ip"`
		}
	}
	services := decodeJSON[struct{ Services map[string]service }](t, compose().succeed()).Services
	for name, s := range services {
		unpinned := s.Build == nil && !regexp.MustCompile(`:\d+\.\d+`).MatchString(s.Image)
		if unpinned || s.Healthcheck == nil && s.Restart == "unless-stopped" {
			t.Errorf("%s has no pinned image, or no health check", name)
		}
		for _, port := range s.Ports {
			if port.HostIP != "127.0.0.1" || name == "worker" {
				t.Errorf("%s has a port that is open to the network, or keeps it from scaling", name)
			}
		}
	}
	for _, volume := range services["worker"].Volumes {
		if volume.ReadOnly || services["worker"].User != "1234:1234" || !slices.Contains(services["store-owner"].Entrypoint, "1234:1234") {
			t.Error("a worker cannot write to the jobs' folder, or to the store")
		}
	}
	if services["worker"].Build == nil {
		t.Error("there is no worker")
	}
}
