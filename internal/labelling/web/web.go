// Package web serves a labelling project to the people who hold its links, and nothing to anybody else.
package web

import (
	"bytes"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"

	"github.com/sluiceml/sluice/internal/labelling"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/crowd"
)

//go:embed static
var static embed.FS

const maxRequestBytes = 64 << 10

// Link returns the path of the page for token.
func Link(token string) string { return "/l/" + token + "/" }

type server struct {
	project *labelling.Project
	log     *slog.Logger
}

// visit is a request that came with a valid link.
type visit struct {
	http.ResponseWriter
	request *http.Request
	token   string
	person  labelling.Person
}

// Handler serves project. It logs failures of the store, and never a link or a row.
func Handler(project *labelling.Project, log *slog.Logger) http.Handler {
	s, mux := server{project, log}, http.NewServeMux()
	route := func(method, path string, serve func(visit) error) {
		mux.Handle(method+" "+Link("{token}")+path, s.guard(serve))
	}
	route("GET", "{$}", file("page.html"))
	route("GET", "page.css", file("page.css"))
	route("GET", "page.js", file("page.js"))
	route("GET", "project", s.describe)
	route("GET", "dashboard", s.dashboard)
	route("POST", "next", act(func(ctx context.Context, token string, _ action) (labelling.View, error) {
		return project.Next(ctx, token)
	}))
	route("POST", "answer", act(func(ctx context.Context, token string, a action) (labelling.View, error) {
		return project.Answer(ctx, token, a.Ticket, a.Label)
	}))
	route("POST", "undo", act(func(ctx context.Context, token string, a action) (labelling.View, error) {
		return project.Undo(ctx, token, a.Answered)
	}))
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { refuse(w) })
	return mux
}

func refuse(w http.ResponseWriter) {
	http.Error(w, "This page needs a valid personal link. Ask the person who runs the labelling for one.", http.StatusNotFound)
}

func (s server) guard(serve func(visit) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		// The address is the credential, so it must reach neither a cache nor another site.
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("Referrer-Policy", "no-referrer")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; "+
			"connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'")
		token := r.PathValue("token")
		person, err := s.project.Holder(r.Context(), token)
		if err == nil {
			err = serve(visit{w, r, token, person})
		}
		switch {
		case err == nil, r.Context().Err() != nil:
		case errors.Is(err, labelling.ErrNoLink):
			refuse(w)
		case errors.Is(err, labelling.ErrStale):
			http.Error(w, err.Error(), http.StatusConflict)
		case usererr.Is(err):
			http.Error(w, err.Error(), http.StatusBadRequest)
		default:
			s.log.Error("a request failed", "error", err)
			http.Error(w, "The server could not use its store.", http.StatusServiceUnavailable)
		}
	}
}

func file(name string) func(visit) error {
	return func(v visit) error {
		http.ServeFileFS(v.ResponseWriter, v.request, static, "static/"+name)
		return nil
	}
}

func reply[T any](v visit, body T) error {
	v.Header().Set("Content-Type", "application/json")
	return json.NewEncoder(v).Encode(body)
}

// description is what the page loads once.
type description struct {
	Project string            `json:"project"`
	Person  string            `json:"person"`
	Expert  bool              `json:"expert"`
	Labels  []labelling.Label `json:"labels"`
	Options []string          `json:"options"`
	None    string            `json:"none"`
}

func (s server) describe(v visit) error {
	return reply(v, description{
		Project: s.project.Name, Person: v.person.Name, Expert: v.person.Role == labelling.Expert,
		Labels: s.project.Labels, Options: s.project.Options, None: crowd.NoneOfTheAbove,
	})
}

// action is the body of a POST. Each uses only the fields that it needs.
type action struct {
	Ticket   string `json:"ticket"`
	Label    string `json:"label"`
	Answered int    `json:"answered"`
}

func act(do func(ctx context.Context, token string, a action) (labelling.View, error)) func(visit) error {
	return func(v visit) error {
		var a action
		if json.NewDecoder(http.MaxBytesReader(v.ResponseWriter, v.request.Body, maxRequestBytes)).Decode(&a) != nil {
			return usererr.New("the request must be a JSON object of at most %d bytes", maxRequestBytes)
		}
		view, err := do(v.request.Context(), v.token, a)
		if err != nil {
			return err
		}
		return reply(v, view)
	}
}

func (s server) dashboard(v visit) error {
	if v.person.Role != labelling.Expert {
		return labelling.ErrNoLink
	}
	status, err := s.project.Status(v.request.Context())
	if err != nil {
		return err
	}
	var page bytes.Buffer
	if err := Dashboard(status).Render(&page); err != nil {
		return err
	}
	v.Header().Set("Refresh", "30")
	_, err = page.WriteTo(v)
	return err
}
