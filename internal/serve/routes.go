package serve

import (
	"crypto/sha256"
	"crypto/subtle"
	"embed"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"strings"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/sluiceml/sluice/internal/loopback"
)

//go:embed static
var static embed.FS

// action answers a request, or returns why it does not.
type action func(http.ResponseWriter, *http.Request) error

func (s *Server) handler() http.Handler {
	mux := http.NewServeMux()
	route := func(method, path string, act action) {
		mux.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
			if r.Method != method && (method != http.MethodGet || r.Method != http.MethodHead) {
				w.Header().Set("Allow", method)
				s.fail(w, refuse(http.StatusMethodNotAllowed, "this path takes %s", method))
			} else if err := act(w, r); err != nil {
				s.fail(w, err)
			}
		})
	}
	scrape := promhttp.HandlerFor(s.metrics.registry, promhttp.HandlerOpts{})
	route("POST", "/v1/models/{name}/predict", s.measured(s.guarded(s.predict)))
	route("GET", "/v1/models", s.guarded(func(w http.ResponseWriter, _ *http.Request) error {
		return reply(w, http.StatusOK, map[string][]Served{"models": s.Models()})
	}))
	route("GET", "/metrics", s.guarded(func(w http.ResponseWriter, r *http.Request) error {
		scrape.ServeHTTP(w, r)
		return nil
	}))
	// These tell nothing of the models, so they need no token.
	route("GET", "/healthz", func(w http.ResponseWriter, _ *http.Request) error {
		return reply(w, http.StatusOK, map[string]string{"status": "ok"})
	})
	route("GET", "/{$}", file("try.html"))
	for _, name := range []string{"try.js", "try.css", "openapi.json"} {
		route("GET", "/"+name, file(name))
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		s.fail(w, refuse(http.StatusNotFound, "there is no such path; /openapi.json lists them"))
	})
	return mux
}

func file(name string) action {
	return func(w http.ResponseWriter, r *http.Request) error {
		w.Header().Set("Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "+
			"img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'")
		http.ServeFileFS(w, r, static, "static/"+name)
		return nil
	}
}

// guarded asks for the token. With none set, it keeps out the web pages that a browser on this machine has open.
func (s *Server) guarded(act action) action {
	token := sha256.Sum256([]byte(s.config.Token))
	return func(w http.ResponseWriter, r *http.Request) error {
		if s.config.Token == "" {
			if !loopback.Admits(r) {
				return refuse(http.StatusForbidden, "with no token, only this machine's own programs may call, as localhost or 127.0.0.1; "+
					"set %s on the server", TokenVariable)
			}
			return act(w, r)
		}
		scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		digest := sha256.Sum256([]byte(strings.TrimSpace(given)))
		if subtle.ConstantTimeCompare(digest[:], token[:]) != 1 || !strings.EqualFold(scheme, "Bearer") {
			w.Header().Set("WWW-Authenticate", "Bearer")
			const problem = "the token is missing or wrong; send the header Authorization: Bearer TOKEN"
			return &refusal{http.StatusUnauthorized, problem, "Authorization"}
		}
		return act(w, r)
	}
}

// refusalOf returns what the client is told of an error.
func refusalOf(err error) (_ *refusal, expected bool) {
	if own, refused := errors.AsType[*refusal](err); refused {
		return own, true
	}
	return refuse(http.StatusInternalServerError, "the server failed; its log says why"), false
}

func (s *Server) fail(w http.ResponseWriter, err error) {
	refused, expected := refusalOf(err)
	if !expected {
		s.log.Error("a request failed", "problem", err)
	}
	if refused.status == http.StatusTooManyRequests || refused.status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "1")
	}
	_ = reply(w, refused.status, map[string]*refusal{"error": refused}) // It always encodes.
}

func reply[T any](w http.ResponseWriter, status int, body T) error {
	encoded, err := json.Marshal(body)
	if err == nil {
		send(w, status, append(encoded, '\n'))
	}
	return err
}

func send(w http.ResponseWriter, status int, body []byte) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	_, _ = w.Write(body) // A client that has gone needs no answer.
}
