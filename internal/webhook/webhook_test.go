package webhook

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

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
