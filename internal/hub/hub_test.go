package hub

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/sluiceml/sluice/internal/atomicfile"
	"github.com/sluiceml/sluice/internal/must"
	_ "github.com/sluiceml/sluice/internal/rapidseed"
	"github.com/sluiceml/sluice/internal/usererr"
)

var needed = []string{"1_Pooling/config.json", configFile, weightsFile, modulesFile, "sentence_bert_config.json", "tokenizer.json"}

func list(folder string) (files []string) {
	_ = fs.WalkDir(os.DirFS(folder), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, path)
		}
		return nil
	})
	return files
}

// expect fetches the model, and checks that its folder has exactly these files.
func (h *fakeHub) expect(t *testing.T, files ...string) string {
	t.Helper()
	folder, err := Fetch(t.Context(), model, nil)
	must.Succeed(t, err)
	if got := list(folder); !slices.Equal(got, files) {
		t.Fatalf("the folder has %v, not %v", got, files)
	}
	for _, file := range files {
		if string(must.Get(os.ReadFile(filepath.Join(folder, file)))) != h.files[file] {
			t.Errorf("%s differs", file)
		}
	}
	return folder
}

func (h *fakeHub) expectNothingHalfWritten(t *testing.T) {
	t.Helper()
	for _, file := range list(h.home) {
		if strings.HasSuffix(file, atomicfile.TempSuffix) || strings.HasSuffix(file, weightsFile) {
			t.Errorf("%s was left", file)
		}
	}
	if _, found := Cached(model); found {
		t.Error("the model counts as cached")
	}
}

func (h *fakeHub) cache() cache { return cache{filepath.Join(h.home, "hub", "models--owner--tiny")} }

func TestFetchesOneCommitOnce(t *testing.T) {
	h := newHub(t)
	t.Setenv("HF_TOKEN", token)
	h.intercept = func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Header.Get("Authorization") != "Bearer "+token {
			t.Errorf("%s lacks the token", r.URL)
		}
		if !strings.Contains(r.URL.Path, commit) && (r.Method != http.MethodHead || !strings.HasSuffix(r.URL.Path, "/main/config.json")) {
			t.Errorf("%s is not tied to the commit", r.URL)
		}
		return false
	}
	var last, all, want int64
	_, err := Fetch(t.Context(), model, func(done, total int64) {
		if done < last || done > total {
			t.Errorf("progress went from %d to %d of %d", last, done, total)
		}
		last, all = done, total
	})
	must.Succeed(t, err)
	for _, file := range needed {
		want += int64(len(h.files[file]))
	}
	if last != want || all != want {
		t.Errorf("progress ended at %d of %d, not %d", last, all, want)
	}

	h.requests.Store(0)
	folder := h.expect(t, needed...)
	if cached, _ := Cached(model); cached != folder || folder != filepath.Join(h.cache().folder, "snapshots", commit) {
		t.Errorf("fetched %s; cached %s", folder, cached)
	}
	if h.requests.Load() != 0 {
		t.Error("a cached model was asked for again")
	}
	absent := list(filepath.Join(h.cache().folder, ".no_exist", commit))
	if !slices.Equal(absent, []string{"2_Normalize/config.json", "config_sentence_transformers.json", "tokenizer_config.json"}) {
		t.Errorf("absent: %v", absent)
	}
}

func TestFetchesAnOldCheckpointWithoutSymbolicLinks(t *testing.T) {
	h := newHub(t)
	symlink = func(string, string) error { return fs.ErrPermission }
	t.Cleanup(func() { symlink = os.Symlink })
	for _, file := range []string{"tokenizer.json", modulesFile, "sentence_bert_config.json"} {
		delete(h.files, file)
	}
	h.answer(modulesFile, http.StatusNotFound) // as a mirror does, with no error code
	folder := h.expect(t, configFile, weightsFile, "vocab.txt")
	if _, found := Cached(model); !found || !must.Get(os.Lstat(filepath.Join(folder, weightsFile))).Mode().IsRegular() {
		t.Error("the weights are not cached as a regular file")
	}
}

func TestUsesWhatPythonCached(t *testing.T) {
	base := []string{configFile, weightsFile, "tokenizer.json"}
	for name, c := range map[string]struct {
		files, absent []string
		complete      bool
	}{
		"sentence-transformers": {needed, []string{"tokenizer_config.json", "config_sentence_transformers.json"}, true},
		"a plain BERT":          {base, []string{"tokenizer_config.json", modulesFile}, true},
		"snapshot_download":     {append(base, ".gitattributes"), nil, true},
		"pooling is unknown":    {base, []string{"tokenizer_config.json"}, false},
		"no weights":            {[]string{configFile, "tokenizer.json", ".gitattributes"}, nil, false},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHub(t)
			t.Setenv("HF_HUB_OFFLINE", "1")
			s := snapshot{h.cache(), commit}
			must.Succeed(t, s.setMain(commit))
			for _, file := range c.files {
				must.Succeed(t, os.MkdirAll(filepath.Dir(s.path(file)), 0o777))
				must.Succeed(t, os.WriteFile(s.path(file), []byte(h.files[file]), 0o666))
			}
			for _, file := range c.absent {
				must.Succeed(t, s.markAbsent(file))
			}
			_, err := Fetch(t.Context(), model, nil)
			if _, found := Cached(model); found != c.complete || (err == nil) != c.complete || h.requests.Load() != 0 {
				t.Errorf("cached: %v; error: %v; %d requests", found, err, h.requests.Load())
			}
		})
	}
}

func TestRepairsASnapshotWithoutFetchingTheWeightsAgain(t *testing.T) {
	h := newHub(t)
	folder := h.expect(t, needed...)
	must.Succeed(t, os.Remove(must.Get(filepath.EvalSymlinks(filepath.Join(folder, modulesFile)))))
	must.Succeed(t, os.Remove(filepath.Join(folder, weightsFile)))
	h.expect(t, needed...)
	if h.bodies.Load() != 1 {
		t.Errorf("the weights were sent %d times", h.bodies.Load())
	}
}

func TestConcurrentFetchesShareOneDownload(t *testing.T) {
	h := newHub(t)
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			if _, err := Fetch(t.Context(), model, nil); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	h.expect(t, needed...)
	if h.bodies.Load() != 1 {
		t.Errorf("the weights were sent %d times", h.bodies.Load())
	}
}

func TestResumesABrokenDownload(t *testing.T) {
	h := newHub(t)
	h.storage = func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Range") == "" {
			h.sendHalf(w, r)
		} else {
			h.sendWeights(w, r)
		}
	}
	h.expect(t, needed...)
}

func TestWaitsForASlowServer(t *testing.T) {
	h := newHub(t)
	t.Setenv("HF_HUB_DOWNLOAD_TIMEOUT", "2")
	h.files[weightsFile] = strings.Repeat("w", 25)
	h.storage = func(w http.ResponseWriter, _ *http.Request) {
		for range h.files[weightsFile] {
			fmt.Fprint(w, "w")
			w.(http.Flusher).Flush()
			time.Sleep(100 * time.Millisecond)
		}
	}
	h.expect(t, needed...)
}

func TestCancelling(t *testing.T) {
	h := newHub(t)
	h.storage = h.stall
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := Fetch(ctx, model, func(done, total int64) {
		if done > total/4 {
			cancel()
		}
	})
	if !errors.Is(err, context.Canceled) || errors.Is(err, ErrUnavailable) {
		t.Errorf("got %v", err)
	}
	h.expectNothingHalfWritten(t)
}

func TestFailuresNameTheirCause(t *testing.T) {
	send := func(change func(string) string) func(*testing.T, *fakeHub) {
		return func(_ *testing.T, h *fakeHub) {
			h.storage = func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, change(h.files[weightsFile])) }
		}
	}
	answer := func(file string, status int, headers ...string) func(*testing.T, *fakeHub) {
		return func(_ *testing.T, h *fakeHub) { h.answer(file, status, headers...) }
	}
	modules := func(content string) func(*testing.T, *fakeHub) {
		return func(_ *testing.T, h *fakeHub) { h.files[modulesFile] = content }
	}
	for _, c := range []struct {
		want    string
		arrange func(*testing.T, *fakeHub)
	}{
		{"no such model", answer(configFile, 404, "X-Error-Code", "RepoNotFound")},
		{"no such model", func(t *testing.T, h *fakeHub) { t.Setenv("HF_TOKEN", ""); h.answer(configFile, 401) }},
		{"did not accept HF_TOKEN", answer(configFile, 401, "X-Error-Message", token)},
		{"gated", answer(weightsFile, 403, "X-Error-Code", "GatedRepo")},
		{"503 Service Unavailable", answer(modulesFile, 503)},
		{"does not answer as", answer(configFile, 200)},
		{"does not answer as", answer(weightsFile, 200, "Etag", "../outside", "Content-Length", "1")},
		{"too many redirects", answer(configFile, 302, "Location", configFile)},
		{"3.0 GiB; the limit is 2.0 GiB", answer(weightsFile, 200, "Etag", "abc", "Content-Length", "3221225472")},
		{"no config.json", func(_ *testing.T, h *fakeHub) { delete(h.files, configFile) }},
		{"no model.safetensors", func(_ *testing.T, h *fakeHub) { delete(h.files, weightsFile) }},
		{"only pytorch_model.bin", func(_ *testing.T, h *fakeHub) { delete(h.files, weightsFile); h.files["pytorch_model.bin"] = "w" }},
		{"no tokenizer.json or vocab.txt", func(_ *testing.T, h *fakeHub) {
			delete(h.files, "tokenizer.json")
			delete(h.files, "vocab.txt")
		}},
		{"modules.json is damaged", modules("[")},
		{"outside the model", modules(`[{"path": "../other"}]`)},
		{"did not arrive", send(strings.ToUpper)},
		{"did not arrive", send(func(s string) string { return s[1:] })},
		{"did not arrive", send(func(s string) string { return s + s })},
		{"broke off", func(_ *testing.T, h *fakeHub) { h.storage = h.sendHalf }},
		{"sent nothing for 1s", func(t *testing.T, h *fakeHub) { t.Setenv("HF_HUB_DOWNLOAD_TIMEOUT", "1"); h.storage = h.stall }},
		{"sent nothing for 50ms", func(t *testing.T, h *fakeHub) {
			t.Setenv("HF_HUB_DOWNLOAD_TIMEOUT", "0.05")
			h.intercept = func(_ http.ResponseWriter, r *http.Request) bool { <-r.Context().Done(); return true }
		}},
		{"cannot reach", func(_ *testing.T, h *fakeHub) {
			h.storage = func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
		}},
		{"cannot reach", func(_ *testing.T, h *fakeHub) { h.server.Close() }},
		{"HF_HUB_OFFLINE is set", func(t *testing.T, _ *fakeHub) { t.Setenv("HF_HUB_OFFLINE", "true") }},
		{"HF_ENDPOINT is not", func(t *testing.T, _ *fakeHub) { t.Setenv("HF_ENDPOINT", "/a/folder") }},
		{"cache can be written", func(t *testing.T, h *fakeHub) {
			must.Succeed(t, os.WriteFile(filepath.Join(h.home, "hub"), nil, 0o666))
		}},
	} {
		t.Run(c.want, func(t *testing.T) {
			h := newHub(t)
			t.Setenv("HF_TOKEN", token)
			c.arrange(t, h)
			_, err := Fetch(t.Context(), model, nil)
			if !errors.Is(err, ErrUnavailable) || !usererr.Is(err) || !strings.Contains(err.Error(), c.want) {
				t.Fatalf("got %v", err)
			}
			if usererr.Whole(err).Next == "" {
				t.Errorf("no next step: %v", err)
			}
			if strings.Contains(err.Error(), token) || strings.Contains(err.Error(), "secret") {
				t.Errorf("a secret is in %v", err)
			}
			h.expectNothingHalfWritten(t)
		})
	}
}

func TestCacheFolder(t *testing.T) {
	home := newHub(t).home
	for _, name := range []string{"HF_HOME", "XDG_CACHE_HOME"} {
		t.Setenv(name, "")
	}
	t.Setenv("USERPROFILE", home)
	for _, c := range []struct{ variable, value, want string }{ // Each overrides those before it.
		{"HOME", home, ".cache/huggingface/hub"},
		{"XDG_CACHE_HOME", home + "/xdg", "xdg/huggingface/hub"},
		{"HF_HOME", "~/hf", "hf/hub"},
		{"HF_HUB_CACHE", home + "/models", "models"},
	} {
		t.Setenv(c.variable, c.value)
		if got := must.Get(openCache(model)).folder; got != filepath.Join(home, c.want, "models--owner--tiny") {
			t.Errorf("with %s: %s", c.variable, got)
		}
	}
}

func TestNames(t *testing.T) {
	h := newHub(t)
	for name, want := range map[string]string{
		"all-MiniLM-L6-v2":          "sentence-transformers/all-MiniLM-L6-v2",
		"bert-base-nli-mean-tokens": "sentence-transformers/bert-base-nli-mean-tokens",
		"bert-base-uncased":         "bert-base-uncased",
		model:                       model,
	} {
		if got := FullName(name); got != want {
			t.Errorf("%s became %s", name, got)
		}
	}
	for _, name := range []string{"", "a/b/c", "../b", "a--b", "/tmp", "a b"} {
		if _, err := Fetch(t.Context(), name, nil); !usererr.Is(err) || errors.Is(err, ErrUnavailable) || h.requests.Load() > 0 {
			t.Errorf("%q: %v", name, err)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		name := FullName(rapid.StringMatching(`[ab./\\:-]{0,6}`).Draw(t, "name"))
		if folder := must.Get(openCache(name)).folder; validName(name) && filepath.Dir(folder) != filepath.Join(h.home, "hub") {
			t.Fatalf("%q is kept in %s", name, folder)
		}
	})
}
