package serve

import (
	"context"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/usererr"
)

const (
	pollEvery = time.Second
	// retryEvery is how soon a model that would not load is tried again, in case the fault was the store's.
	retryEvery = 30 * time.Second
)

// rulesFile is a rules file as it was last read. Its zero value is no rules.
type rulesFile struct{ path, text string }

// source is what a version is made from.
type source struct {
	stamp string // changes whenever the model does
	model model
	rules rulesFile
}

func (s source) same(other source) bool { return s.stamp == other.stamp && s.rules == other.rules }

// endpoint is one name in the API, and the version that answers to it.
type endpoint struct {
	name, target, rulesPath string
	env                     steps.Env
	config                  Config

	live    atomic.Pointer[version]
	problem atomic.Pointer[string] // why the newest model or rules are not live; nil if they are

	// Only refresh uses these.
	current, tried    source
	loadErr, buildErr error
	failed            string // the stamp of the model that gave loadErr
	failedAt          time.Time
}

// refresh puts the newest model and rules in place, or as much of them as works. It returns what is wrong with the rest.
func (e *endpoint) refresh(ctx context.Context) error {
	wanted := e.current
	modelErr, rulesErr := e.findModel(ctx, &wanted), e.findRules(&wanted)
	if e.live.Load() == nil && (modelErr != nil || rulesErr != nil) {
		return usererr.First(modelErr, rulesErr)
	}
	switch {
	case wanted.same(e.current):
		e.buildErr, e.tried = nil, wanted
	case !wanted.same(e.tried):
		e.buildErr, e.tried = e.adopt(ctx, wanted), wanted
		if e.buildErr != nil && e.live.Load() != nil && wanted.stamp != e.current.stamp && wanted.rules != e.current.rules {
			// Broken rules must not hold a promotion back, nor the other way round. buildErr tells of either failure.
			if e.adopt(ctx, source{wanted.stamp, wanted.model, e.current.rules}) != nil {
				_ = e.adopt(ctx, source{e.current.stamp, e.current.model, wanted.rules})
			}
		}
	}
	return usererr.First(modelErr, rulesErr, e.buildErr)
}

// findModel leaves wanted as it is on an error.
func (e *endpoint) findModel(ctx context.Context, wanted *source) error {
	name, stamp, err := e.resolve(ctx)
	switch {
	case err != nil || stamp == e.current.stamp:
		return err
	case stamp == e.tried.stamp:
		wanted.stamp, wanted.model = stamp, e.tried.model
		return nil
	case stamp == e.failed && time.Since(e.failedAt) < retryEvery:
		return e.loadErr
	}
	loaded, err := openModel(ctx, e.env, name)
	if err != nil {
		e.failed, e.failedAt, e.loadErr = stamp, time.Now(), err
		return err
	}
	wanted.stamp, wanted.model = stamp, loaded
	return nil
}

// resolve returns a name for what the target means now, and its stamp.
func (e *endpoint) resolve(ctx context.Context) (name, stamp string, err error) {
	if !job.IsModelFile(e.target) {
		version, err := e.env.Store.Resolve(ctx, e.target)
		return version.ID(), version.ID() + " " + string(version.Model), err
	}
	info, err := os.Stat(e.target)
	if err != nil {
		return "", "", usererr.New("the model cannot be read: %v", err)
	}
	return e.target, fmt.Sprint(info.Size(), info.ModTime()), nil
}

// findRules leaves wanted as it is on an error.
func (e *endpoint) findRules(wanted *source) error {
	if e.rulesPath == "" {
		return nil
	}
	text, err := datasets.ReadText(e.rulesPath, "")
	if err == nil {
		wanted.rules = rulesFile{e.rulesPath, string(text)}
	}
	return err
}

func (e *endpoint) adopt(ctx context.Context, from source) error {
	engine, err := from.model.prepare(from.rules, e.config.Top)
	if err != nil {
		return err
	}
	if old := e.live.Load(); old != nil {
		if err := checkSuccessor(old.Description, engine.Description); err != nil {
			return err
		}
	}
	next, err := newVersion(ctx, engine, e.config.ID, e.env.Host.Threads())
	if err == nil {
		e.current = from
		e.live.Store(next)
	}
	return err
}

// checkSuccessor refuses a version that would fail the requests that the live one answers.
func checkSuccessor(old, next Description) error {
	if next.Kind != old.Kind {
		return usererr.New("%s is another kind of model than %s", next.Model, old.Model).
			Then("restart the server once its clients expect that")
	}
	for _, name := range next.required() {
		if !job.HasColumn(old.required(), name) {
			return usererr.New("%s needs the column %q, which %s did not", next.Model, name, old.Model).
				Then("restart the server once its clients send it")
		}
	}
	return nil
}

// follow refreshes the endpoint until ctx ends, and tells of each change once.
func (s *Server) follow(ctx context.Context, e *endpoint) {
	for ticks := time.Tick(pollEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
			s.refresh(ctx, e)
		}
	}
}

func (s *Server) refresh(ctx context.Context, e *endpoint) {
	before := e.live.Load()
	err := e.refresh(ctx)
	live := e.live.Load()
	if live != before {
		s.log.Info("reloaded", "name", e.name, "model", live.Model)
		for _, note := range live.Notes {
			s.log.Warn(note)
		}
	}
	if err == nil {
		e.problem.Store(nil)
	} else if problem := err.Error(); ctx.Err() == nil {
		if known := e.problem.Swap(&problem); known == nil || *known != problem {
			s.log.Warn("a change was not applied", "name", e.name, "serving", live.Model, "problem", problem)
		}
	}
	s.metrics.describe(e.name, before.Model, live.Model, err != nil)
}
