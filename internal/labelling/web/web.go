// Package web serves a labelling project to the people who hold its links, and nothing to anybody else.
package web

import (
	"bytes"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"io/fs"
	"log/slog"
	"net/http"
	"sync"

	"github.com/sluiceml/sluice/internal/labelling"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/crowd"
)

//go:embed static
var static embed.FS

const maxRequestBytes = 64 << 10

// Link returns the path of the page for token.
func Link(token string) string { return "/l/" + token + "/" }

// Server serves a project, and the one that is begun in its place if it is deleted.
type Server struct {
	http.Handler
	log     *slog.Logger
	mutex   sync.Mutex
	project *labelling.Project
}

// visit is a request that came with a valid link.
type visit struct {
	http.ResponseWriter
	request *http.Request
	project *labelling.Project
	token   string
	person  labelling.Person
}

// NewServer serves project, which it closes. It logs failures of the store, and never a link or a row.
func NewServer(project *labelling.Project, log *slog.Logger) *Server {
	mux := http.NewServeMux()
	s := &Server{Handler: mux, log: log, project: project}
	route := func(method, path string, serve func(visit) error) {
		mux.Handle(method+" "+Link("{token}")+path, s.guard(serve))
	}
	route("GET", "{$}", file("page.html"))
	route("GET", "page.css", file("page.css"))
	route("GET", "page.js", file("page.js"))
	route("GET", "project", describe)
	route("GET", "dashboard", dashboard)
	route("POST", "next", act(func(ctx context.Context, v visit, _ action) (labelling.View, error) {
		return v.project.Next(ctx, v.token)
	}))
	route("POST", "answer", act(func(ctx context.Context, v visit, a action) (labelling.View, error) {
		return v.project.Answer(ctx, v.token, a.Ticket, a.Label)
	}))
	route("POST", "undo", act(undo))
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { refuse(w) })
	return s
}

// Close closes the project that is being served.
func (s *Server) Close() error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.project.Close()
}

// authenticate finds the project and the person that a visit's link is for.
func (s *Server) authenticate(v *visit) (err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	ctx := v.request.Context()
	if v.person, err = s.project.Holder(ctx, v.token); errors.Is(err, labelling.ErrDeleted) {
		var successor *labelling.Project
		if successor, err = s.project.Reopen(ctx); usererr.Is(err) { // The error is logged, and not shown to the visitor.
			return errors.New(err.Error())
		} else if err != nil {
			return err
		}
		_ = s.project.Close() // Its file is gone.
		s.project = successor
		v.person, err = s.project.Holder(ctx, v.token)
	}
	v.project = s.project
	return err
}

func refuse(w http.ResponseWriter) {
	http.Error(w, "This page needs a valid personal link. Ask the person who runs the labelling for one.", http.StatusNotFound)
}

func (s *Server) guard(serve func(visit) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		// The address is the credential, so it must reach neither a cache nor another site.
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("Referrer-Policy", "no-referrer")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; "+
			"connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'")
		v := visit{ResponseWriter: w, request: r, token: r.PathValue("token")}
		err := s.authenticate(&v)
		if err == nil {
			err = serve(v)
		}
		switch {
		case err == nil, r.Context().Err() != nil:
		case errors.Is(err, labelling.ErrNoLink), errors.Is(err, labelling.ErrDeleted), errors.Is(err, fs.ErrNotExist):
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

func describe(v visit) error {
	return reply(v, description{
		Project: v.project.Name, Person: v.person.Name, Expert: v.person.Role == labelling.Expert,
		Labels: v.project.Labels, Options: v.project.Options, None: crowd.NoneOfTheAbove,
	})
}

// action is the body of a POST. Each uses only the fields that it needs.
type action struct {
	Ticket   string `json:"ticket"`
	Label    string `json:"label"`
	Answered int    `json:"answered"`
}

// undo also serves a page that an earlier release left open, which names an answer by its number in the round.
func undo(ctx context.Context, v visit, a action) (labelling.View, error) {
	if a.Ticket == "" {
		view, err := v.project.Next(ctx, v.token)
		if err != nil {
			return view, err
		}
		if a.Answered == view.Answered {
			a.Ticket = view.Undo
		}
	}
	return v.project.Undo(ctx, v.token, a.Ticket)
}

func act(do func(ctx context.Context, v visit, a action) (labelling.View, error)) func(visit) error {
	return func(v visit) error {
		var a action
		if json.NewDecoder(http.MaxBytesReader(v.ResponseWriter, v.request.Body, maxRequestBytes)).Decode(&a) != nil {
			return usererr.New("the request must be a JSON object of at most %d bytes", maxRequestBytes)
		}
		view, err := do(v.request.Context(), v, a)
		if err != nil {
			return err
		}
		return reply(v, view)
	}
}

func dashboard(v visit) error {
	if v.person.Role != labelling.Expert {
		return labelling.ErrNoLink
	}
	status, err := v.project.Status(v.request.Context())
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
