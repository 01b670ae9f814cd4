// Package serve answers predictions over HTTP, through the same code as the batch commands.
// It needs the store, and not Temporal. Nothing of a request's text is logged or kept.
package serve

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/usererr"
)

// Limits on a request.
const (
	MaxBodyBytes = 4 << 20
	MaxRows      = 10_000
	// MaxTime bounds the reading of a request, and again its scoring.
	MaxTime = 20 * time.Second
)

// TokenVariable is the environment variable that holds the bearer token.
const TokenVariable = "SLUICE_TOKEN"

// Config says what to serve.
type Config struct {
	Models []string // each as in `sluice predict`
	Rules  []string // FILE for every model, or NAME=FILE for one
	ID     string   // a column that is given back with each answer, and logged
	Top    int
	Log    string // a folder or clickhouse:TABLE to which predictions are appended
	Token  string // if set, it is asked of every client
}

// Server is a set of loaded models.
type Server struct {
	config    Config
	log       *slog.Logger
	endpoints []*endpoint
	metrics   *metrics
	journal   *journal // nil if nothing is logged
	admission *admission
}

// New loads the models and their rules. Any fault in them is an error now; later it only leaves the old ones in place.
func New(ctx context.Context, env steps.Env, config Config, log *slog.Logger) (s *Server, err error) {
	s = &Server{config: config, log: log, metrics: newMetrics(), admission: newAdmission()}
	for _, target := range config.Models {
		name := (&job.Applied{Model: target}).Title()
		if s.find(name) != nil && !job.IsModelFile(target) {
			name = target // so that routing and routing@candidate can run side by side
		}
		if s.find(name) != nil {
			return nil, usererr.New("two models would be served as %q", name).
				Then("name each once; put a bare name before its other versions")
		}
		s.endpoints = append(s.endpoints, &endpoint{name: name, target: target, env: env, config: config})
	}
	if err := s.assignRules(); err != nil {
		return nil, err
	}
	for _, e := range s.endpoints {
		if err := e.refresh(ctx); err != nil {
			return nil, err
		}
		model := e.live.Load().Model
		s.metrics.describe(e.name, model, model, false)
	}
	if config.Log != "" {
		s.journal, err = openJournal(ctx, config.Log, s.metrics.dropped)
	}
	return s, err
}

func (s *Server) assignRules() error {
	for _, path := range s.config.Rules {
		chosen := s.endpoints
		if name, file, named := strings.Cut(path, "="); named && s.find(name) != nil {
			chosen, path = []*endpoint{s.find(name)}, file
		}
		if !job.IsFile(path) {
			return usererr.New("--rules %q is not a file", path).Then("name a file, which is read again when it changes")
		}
		for _, e := range chosen {
			if e.rulesPath != "" {
				return usererr.New("%s has two rules files", e.name).Then("give each model its own, as --rules NAME=FILE")
			}
			e.rulesPath = path
		}
	}
	return nil
}

// find returns the endpoint with a name, or with a target spelled so; nil if there is none.
func (s *Server) find(name string) *endpoint {
	if at := slices.IndexFunc(s.endpoints, func(e *endpoint) bool { return e.name == name || e.target == name }); at >= 0 {
		return s.endpoints[at]
	}
	return nil
}

// Listen opens an address. Any but a loopback one needs a token.
func Listen(address, token string) (net.Listener, error) {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, usererr.New("cannot listen on %q: %v", address, err).Then("give --listen a host and a port, such as 127.0.0.1:8320")
	}
	if token == "" && !resolved.IP.IsLoopback() {
		return nil, usererr.New("other machines could reach %s, so it needs a bearer token", address).
			Then("set %s to a long random secret, or listen on 127.0.0.1", TokenVariable)
	}
	listener, err := net.ListenTCP("tcp", resolved)
	if err != nil {
		return nil, usererr.New("cannot serve: %v", err).Then("choose another address with --listen")
	}
	return listener, nil
}

// Serve answers requests until ctx ends. It then finishes those in hand, and writes the rest of the log.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	ctx, stop := context.WithCancel(ctx)
	server := &http.Server{
		Handler: s.handler(), ErrorLog: slog.NewLogLogger(s.log.Handler(), slog.LevelError),
		ReadTimeout: MaxTime, WriteTimeout: 3 * MaxTime, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
	}
	var tasks sync.WaitGroup
	var serveErr, logErr error
	drained := make(chan struct{})
	for _, e := range s.endpoints {
		tasks.Go(func() { s.follow(ctx, e) })
	}
	if s.journal != nil {
		tasks.Go(func() {
			logErr = s.journal.keep(drained, func(err error) { s.log.Error("the log is behind", "problem", err) })
		})
	}
	tasks.Go(func() {
		defer stop()
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			serveErr = err
		}
	})
	<-ctx.Done()
	shutdownErr := server.Shutdown(context.WithoutCancel(ctx)) // The server's own timeouts bound it.
	close(drained)
	tasks.Wait()
	return errors.Join(serveErr, shutdownErr, logErr)
}

// Served is a model as the API lists it.
type Served struct {
	Name string `json:"name"`
	Description
	ID      string `json:"id,omitempty"`      // the column that identifies a row
	Problem string `json:"problem,omitempty"` // why a newer version or rules file is not being served
}

// Models describes what is being served.
func (s *Server) Models() []Served {
	served := make([]Served, len(s.endpoints))
	for i, e := range s.endpoints {
		served[i] = Served{Name: e.name, Description: e.live.Load().Description, ID: s.config.ID}
		if problem := e.problem.Load(); problem != nil {
			served[i].Problem = *problem
		}
	}
	return served
}
