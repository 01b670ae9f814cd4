package webhook

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/sluiceml/sluice/internal/usererr"
)

func TestOnlyPassingFaultsAreWorthRetrying(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		status, _ := strconv.Atoi(string(body))
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(status)
	}))
	address := server.URL + "/secret-token"
	for status, final := range map[int]bool{302: true, 404: true, 429: false, 503: false} {
		if err := Post(t.Context(), address, status); err == nil || usererr.Is(err) != final {
			t.Errorf("status %d gave %v", status, err)
		}
	}
	if err := Post(t.Context(), address, 204); err != nil {
		t.Error(err)
	}
	server.Close()
	if err := Post(t.Context(), address, 200); err == nil || strings.Contains(err.Error(), "secret-token") {
		t.Errorf("a closed server gave %v", err)
	}
}

func TestRetryAfterIsReadAsSecondsOrADate(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.Header().Set("Retry-After", strings.Trim(string(body), `"`))
		w.WriteHeader(http.StatusTooManyRequests)
	}))
	defer server.Close()
	date := func(in time.Duration) string { return time.Now().Add(in).UTC().Format(http.TimeFormat) }
	for asked, want := range map[string]time.Duration{
		"120": 2 * time.Minute, date(time.Minute): time.Minute, date(-time.Hour): 0, "-1": 0, "soon": 0,
	} {
		if busy, ok := errors.AsType[*Busy](Post(t.Context(), server.URL, asked)); !ok || busy.Delay.Round(time.Minute) != want {
			t.Errorf("Retry-After: %s gave %+v", asked, busy)
		}
	}
	if err := Post(t.Context(), server.URL, "86400"); !usererr.Is(err) || !strings.Contains(err.Error(), "24h") {
		t.Errorf("a day's wait gave %v", err)
	}
}
