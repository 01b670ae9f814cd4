package serve

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/sluiceml/sluice/internal/usererr"
)

// The requests in hand may have bytesInHand of body between them, and each counts as at least leastBytes.
// That bounds both memory and the wait for a core: 8 of the largest requests, or 1,024 small ones.
const bytesInHand, leastBytes = 32 << 20, 32 << 10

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
	body, taken, err := s.admit(w, r)
	defer s.room.Release(taken)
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
	chunks, err := v.score(ctx, rows)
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

// admit reads a body if there is room for it. The caller gives back the room that was taken, whatever the error.
func (s *Server) admit(w http.ResponseWriter, r *http.Request) (body []byte, taken int64, err error) {
	tooLarge := func() error {
		return refuse(http.StatusRequestEntityTooLarge, "the body is larger than %d MiB; send the rows in several requests", MaxBodyBytes>>20)
	}
	if r.ContentLength > MaxBodyBytes {
		return nil, 0, tooLarge()
	}
	var buffer bytes.Buffer
	source := http.MaxBytesReader(w, r.Body, MaxBodyBytes)
	// A body of unknown length is taken to be small until it shows otherwise.
	for need := max(r.ContentLength, leastBytes); err == nil; need = MaxBodyBytes {
		if !s.room.TryAcquire(need - taken) {
			return nil, taken, refuse(http.StatusTooManyRequests, "the server has too many requests in hand; try again in a moment")
		}
		taken = need
		buffer.Grow(int(max(r.ContentLength, 0)) + bytes.MinRead)
		_, err = io.CopyN(&buffer, source, need+1)
	}
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return nil, taken, tooLarge()
	}
	switch {
	case errors.Is(err, io.EOF):
		return buffer.Bytes(), taken, nil
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, taken, refuse(http.StatusRequestTimeout, "the request did not arrive within %s", MaxTime)
	default:
		return nil, taken, refuse(http.StatusBadRequest, "the body was cut short")
	}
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
