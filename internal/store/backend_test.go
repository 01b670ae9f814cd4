package store

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sluiceml/sluice/internal/must"
	"github.com/sluiceml/sluice/internal/servicetest"
	"github.com/sluiceml/sluice/internal/usererr"
)

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writing(content []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	}
}

func TestAFolderAndABucketActAlike(t *testing.T) {
	suite := map[string]func(*testing.T, *Store){
		"first writer wins": testFirstWriterWins, "numbers": testNumbers, "aliases": testAliases, "clean": testClean, "delete": testDelete,
		"damage": testDamage,
	}
	for kind, root := range map[string]func(testing.TB) string{"folder": testing.TB.TempDir, "bucket": servicetest.Bucket} {
		t.Run(kind, func(t *testing.T) {
			location := root(t)
			for name, test := range suite {
				t.Run(name, func(t *testing.T) { test(t, must.Get(At(location+"/"+name, t.TempDir()))) })
			}
			if kind == "bucket" {
				t.Run("credentials", func(t *testing.T) { testCredentials(t, location) })
				t.Run("refusals", func(t *testing.T) { testBucketRefusals(t, location) })
			}
		})
	}
}

func testFirstWriterWins(t *testing.T, s *Store) {
	const part = 5 << 20
	if b, inParts := s.blobs.(*bucket); inParts {
		b.partBytes = part
	}
	for _, size := range []int{0, 10, 2*part + 10} {
		ref, first := Name("blob", 1, size), bytes.Repeat([]byte("1"), size)
		if s.Put(t.Context(), ref, func(io.Writer) error { return io.ErrClosedPipe }) == nil || must.Get(s.Has(t.Context(), ref)) {
			t.Error("a failed write was published")
		}
		ok(t, s.Put(t.Context(), ref, writing(first)))
		ok(t, s.Put(t.Context(), ref, writing(bytes.Repeat([]byte("2"), size+1))))
		file := must.Get(s.Open(t.Context(), ref))
		if !bytes.Equal(must.Get(io.ReadAll(file)), first) {
			t.Errorf("%d bytes were not kept as first written", size)
		}
		ok(t, file.Close())
	}
}

func register(t *testing.T, s *Store, run string, model Ref) Version {
	return must.Get(s.Register(t.Context(), Version{Name: "m", Model: model, Lineage: Lineage{Run: run}}))
}

func testNumbers(t *testing.T, s *Store) {
	numbers := make([]int, 6)
	var runs sync.WaitGroup
	for i := range numbers {
		runs.Go(func() { numbers[i] = register(t, s, fmt.Sprint(i), "model").Number })
	}
	runs.Wait()
	if again := register(t, s, "3", "model"); again.Number != numbers[3] {
		t.Errorf("a retry got %d, not %d", again.Number, numbers[3])
	}
	if slices.Sort(numbers); !slices.Equal(numbers, []int{1, 2, 3, 4, 5, 6}) {
		t.Fatalf("concurrent runs got %v", numbers)
	}
	ok(t, s.Delete(t.Context(), must.Get(s.Versions(t.Context(), "m")), InUse{}))
	if names := must.Get(s.Names(t.Context())); len(names) > 0 || register(t, s, "later", "model").Number != 7 {
		t.Errorf("a number was used again, or these names are left: %v", names)
	}
}

func testAliases(t *testing.T, s *Store) {
	register(t, s, "a", "model")
	register(t, s, "b", "model")
	first := must.Get(s.MoveAlias(t.Context(), "m", Current, Move{}, Move{Version: 1}))
	must.Get(s.MoveAlias(t.Context(), "m", Current, first, Move{Version: 1, Pinned: true}))
	if _, err := s.MoveAlias(t.Context(), "m", Current, first, Move{Version: 2}); !errors.Is(err, ErrMoved) {
		t.Errorf("a stale move gave %v", err)
	}
	if must.Get(s.Resolve(t.Context(), "m")).Number != 1 || !must.Get(s.Alias(t.Context(), "m", Current)).Pinned {
		t.Error("the pin was lost")
	}
}

// step stores a result that refers to others, with one file of its own.
func step(t *testing.T, s *Store, name string, refersTo ...Ref) Ref {
	ref := Name(name, 1, name)
	must.Get(Once(t.Context(), s, ref, func() ([]Ref, error) { return refersTo, s.Put(t.Context(), ref, writing([]byte(name))) }))
	return ref
}

func expect(t *testing.T, s *Store, want bool, refs ...Ref) {
	t.Helper()
	for _, ref := range refs {
		if must.Get(s.Has(t.Context(), ref)) != want {
			t.Errorf("%s: present should be %v", ref, want)
		}
	}
}

func testClean(t *testing.T, s *Store) {
	snapshot, other := step(t, s, "snapshot"), step(t, s, "other")
	reading, model := step(t, s, "reading", snapshot), step(t, s, "classifier", other)
	register(t, s, "run", model)
	foreign := []Ref{"gates/city/ids-1.json", "artifacts/notes.txt", "checkpoints/mine"}
	for _, ref := range append(foreign, Ref(checkpointKey("open")), Ref(checkpointKey("dead"))) {
		ok(t, s.Put(t.Context(), ref, writing(nil)))
	}
	cleanUp := CleanUp{Before: time.Now().Add(-time.Hour)}
	if freed := must.Get(s.Clean(t.Context(), cleanUp)); freed.Files > 0 || freed.SparedBytes == 0 {
		t.Errorf("recent files were not spared: %+v", freed)
	}
	cleanUp.Before, cleanUp.DryRun = time.Now().Add(time.Hour), true
	cleanUp.InUse.Scan(fmt.Appendf(nil, `{"name":%q}`, reading))
	cleanUp.InUse.HoldCheckpoint("open")
	foreseen := must.Get(s.Clean(t.Context(), cleanUp))
	cleanUp.DryRun = false
	if freed := must.Get(s.Clean(t.Context(), cleanUp)); freed != foreseen || freed.Files != 4 {
		t.Errorf("freed %+v after foreseeing %+v", freed, foreseen)
	}
	expect(t, s, true, append(foreign, reading, snapshot, model, Ref(checkpointKey("open")))...)
	expect(t, s, false, other, other.With(".json"), model.With(".json"), Ref(checkpointKey("dead")))
}

func testDelete(t *testing.T, s *Store) {
	shared, own, running := step(t, s, "shared"), step(t, s, "own"), step(t, s, "running")
	for i, model := range []Ref{shared, shared, own, own.With(".aliased"), running, shared} {
		register(t, s, fmt.Sprint(i), model)
	}
	must.Get(s.MoveAlias(t.Context(), "m", "staging", Move{}, Move{Version: 4}))
	var inUse InUse
	inUse.Scan(fmt.Appendf(nil, `["m@2", "m@11", %q]`, running))
	surplus := must.Get(s.Surplus(t.Context(), "m", 1, inUse))
	if got := IDs(surplus); !slices.Equal(got, []string{"m@1", "m@3", "m@5"}) {
		t.Errorf("the surplus is %v", got)
	}
	ok(t, s.Delete(t.Context(), surplus, inUse))
	expect(t, s, true, shared, running)
	expect(t, s, false, own, own.With(".json"))
}

func testBucketRefusals(t *testing.T, location string) {
	refused := func(location, words string) {
		t.Helper()
		s, err := At(location, t.TempDir())
		if err == nil {
			err = s.Put(t.Context(), "key", writing(nil))
		}
		if !usererr.Is(err) || !strings.Contains(err.Error(), words) || strings.Contains(err.Error(), "wrong-secret") {
			t.Errorf("want a refusal with %q; got %v", words, err)
		}
	}
	refused("s3://key:wrong-secret@bucket", "s3://BUCKET/PREFIX")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "wrong-secret")
	refused(location, "refuses access")
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	refused(location, "no keys")

	profiles := filepath.Join(t.TempDir(), "credentials")
	profile := fmt.Appendf(nil, "[ml]\naws_access_key_id=%s\naws_secret_access_key=%s\n", servicetest.AccessKey, servicetest.SecretKey)
	ok(t, os.WriteFile(profiles, profile, 0o600))
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", profiles)
	t.Setenv("AWS_PROFILE", "ml")
	ok(t, must.Get(At(location, t.TempDir())).Put(t.Context(), "key", writing(nil)))

	overwriting := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer overwriting.Close()
	t.Setenv("AWS_ENDPOINT_URL", overwriting.URL)
	refused(location, "ignores conditional writes")
}
