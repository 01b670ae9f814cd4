package serve

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/sluiceml/sluice/internal/steps/shared/scoring"
	"github.com/sluiceml/sluice/internal/usererr"
)

func (s *Server) measured(act action) action {
	return func(w http.ResponseWriter, r *http.Request) error {
		start, status, name := time.Now(), http.StatusOK, ""
		err := act(w, r)
		if err != nil {
			refused, _ := refusalOf(err)
			status = refused.status
		}
		if e := s.find(r.PathValue("name")); e != nil {
			name = e.name
		}
		s.metrics.requests.WithLabelValues(name, strconv.Itoa(status)).Inc()
		s.metrics.latency.WithLabelValues(name).Observe(time.Since(start).Seconds())
		return err
	}
}

func (s *Server) predict(w http.ResponseWriter, r *http.Request) error {
	e := s.find(r.PathValue("name"))
	if e == nil {
		return s.unknownModel(r.PathValue("name"))
	}
	extras, err := extrasOf(r.URL.Query())
	if err != nil {
		return err
	}
	body, taken, err := s.admission.admit(w, r)
	defer s.admission.room.Release(taken)
	if err != nil {
		return err
	}
	v := e.live.Load()
	rows, unseen, err := parseRows(body, v.columns)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(r.Context(), MaxTime)
	defer cancel()
	chunks, err := v.score(ctx, rows, extras)
	switch {
	case err != nil && r.Context().Err() != nil:
		const clientClosedRequest = 499 // nginx's code, which keeps these out of the server's own failures
		return refuse(clientClosedRequest, "the client has gone")
	case errors.Is(err, context.DeadlineExceeded):
		return refuse(http.StatusServiceUnavailable, "the rows could not be scored within %s; send fewer at a time, or try again", MaxTime)
	case err != nil:
		return err
	}
	if r.URL.Query().Get("try") != "true" { // The monitor must not take a person's try-outs for traffic.
		s.record(e.name, v, chunks)
	}
	return sendAnswers(w, v.Model, chunks, unseen)
}

// extrasOf reads ?explain=true and ?scores=true.
func extrasOf(query url.Values) (extras scoring.Extras, err error) {
	for name, wanted := range map[string]*bool{"explain": &extras.Explain, "scores": &extras.Scores} {
		if !query.Has(name) {
			continue
		}
		if *wanted, err = strconv.ParseBool(cmp.Or(query.Get(name), "true")); err != nil {
			return extras, badField(name, "must be true or false")
		}
	}
	return extras, nil
}

func (s *Server) record(name string, v *version, chunks []scoredChunk) {
	now := time.Now().UTC()
	for _, chunk := range chunks {
		s.metrics.count(name, chunk.decisions)
		if s.journal != nil {
			s.journal.add(v, chunk, now)
		}
	}
}

func (s *Server) unknownModel(name string) error {
	var names []string
	for _, e := range s.endpoints {
		names = append(names, e.name)
	}
	problem := fmt.Sprintf("no model of that name is served; the nearest is %q", usererr.Nearest(fmt.Sprintf("%.100s", name), names))
	return &refusal{http.StatusNotFound, problem, "name"}
}

func sendAnswers(w http.ResponseWriter, model string, chunks []scoredChunk, unseen []string) error {
	head := struct {
		Model string   `json:"model"`
		Notes []string `json:"notes,omitempty"`
	}{Model: model}
	for _, name := range unseen {
		head.Notes = append(head.Notes, fmt.Sprintf("No row has %q, which the rules read; it counts as blank.", name))
	}
	body, err := json.Marshal(head)
	if err != nil {
		return err
	}
	const opening, closing = `,"predictions":[`, "]}\n"
	size := len(opening) + len(closing)
	for _, chunk := range chunks {
		size += len(chunk.lines)
	}
	body = append(slices.Grow(body[:len(body)-1], size), opening...)
	for _, chunk := range chunks {
		for line := range bytes.Lines(chunk.lines) {
			body = append(append(body, line[:len(line)-1]...), ',')
		}
	}
	send(w, http.StatusOK, append(bytes.TrimSuffix(body, []byte(",")), closing...))
	return nil
}
