package hub

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

const (
	model  = "owner/tiny"
	commit = "0123456789abcdef0123456789abcdef01234567"
	token  = "hf_madeUpForTheTest"
)

// fakeHub serves one generated model as the Hub does: small files after a relative redirect, and the weights from another server.
type fakeHub struct {
	files            map[string]string
	intercept        func(w http.ResponseWriter, r *http.Request) (answered bool) // before the Hub answers
	storage          http.HandlerFunc                                             // sends the weights
	requests, bodies atomic.Int32                                                 // to the Hub; to the storage
	server           *httptest.Server
	home             string
}

func newHub(t *testing.T) *fakeHub {
	h := &fakeHub{home: t.TempDir(), files: map[string]string{
		configFile: `{"model_type": "bert"}`, weightsFile: strings.Repeat("weights ", 1<<16),
		"tokenizer.json": `{"model": {}}`, "vocab.txt": "[UNK]\n", "README.md": "Generated.",
		"sentence_bert_config.json": `{"max_seq_length": 8}`, "1_Pooling/config.json": `{"pooling_mode_mean_tokens": true}`,
		modulesFile: `[{"path": ""}, {"path": "1_Pooling"}, {"path": "2_Normalize", "type": "sentence_transformers.models.Normalize"}]`,
	}}
	h.storage = h.sendWeights
	storage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("the token was sent to the storage")
		}
		h.bodies.Add(1)
		h.storage(w, r)
	}))
	h.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h.requests.Add(1)
		if h.intercept == nil || !h.intercept(w, r) {
			h.resolve(w, r, storage.URL)
		}
	}))
	t.Cleanup(storage.Close)
	t.Cleanup(h.server.Close)
	for _, name := range []string{"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "HF_HUB_OFFLINE", "HF_HUB_DOWNLOAD_TIMEOUT", "HF_TOKEN"} {
		t.Setenv(name, "")
	}
	t.Setenv("HF_HOME", h.home)
	t.Setenv("HF_ENDPOINT", h.server.URL)
	return h
}

func (h *fakeHub) resolve(w http.ResponseWriter, r *http.Request, storage string) {
	path, redirected := strings.CutPrefix(r.URL.Path, "/api/resolve-cache")
	rest, known := strings.CutPrefix(path, "/"+model+"/resolve/")
	_, name, _ := strings.Cut(rest, "/")
	content, found := h.files[name]
	w.Header().Set("X-Repo-Commit", commit)
	switch {
	case !known:
		refuse(w, http.StatusUnauthorized, "RepoNotFound")
	case !found:
		refuse(w, http.StatusNotFound, "EntryNotFound")
	case name == weightsFile:
		w.Header().Set("X-Linked-Etag", fmt.Sprintf(`"%x"`, sha256.Sum256([]byte(content))))
		w.Header().Set("X-Linked-Size", strconv.Itoa(len(content)))
		http.Redirect(w, r, storage+"/weights?signature=secret", http.StatusFound)
	case !redirected:
		http.Redirect(w, r, "/api/resolve-cache"+path, http.StatusTemporaryRedirect)
	default:
		w.Header().Set("Etag", fmt.Sprintf(`W/"%x"`, sha1.Sum([]byte(content))))
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(content))
	}
}

func (h *fakeHub) sendWeights(w http.ResponseWriter, r *http.Request) {
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader([]byte(h.files[weightsFile])))
}

// sendHalf promises all the weights, and sends half.
func (h *fakeHub) sendHalf(w http.ResponseWriter, _ *http.Request) {
	weights := h.files[weightsFile]
	w.Header().Set("Content-Length", strconv.Itoa(len(weights)))
	fmt.Fprint(w, weights[:len(weights)/2])
	w.(http.Flusher).Flush()
}

func (h *fakeHub) stall(w http.ResponseWriter, r *http.Request) {
	h.sendHalf(w, r)
	<-r.Context().Done()
}

// answer replaces the Hub's answers about one file.
func (h *fakeHub) answer(file string, status int, headers ...string) {
	h.intercept = func(w http.ResponseWriter, r *http.Request) bool {
		if !strings.HasSuffix(r.URL.Path, "/"+file) {
			return false
		}
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		w.WriteHeader(status)
		return true
	}
}

func refuse(w http.ResponseWriter, status int, code string) {
	w.Header().Set("X-Error-Code", code)
	w.WriteHeader(status)
}
