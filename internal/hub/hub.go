// Package hub downloads pretrained encoders from the Hugging Face Hub, into the cache that Python's huggingface_hub uses.
//
// It is not built on gomlx/go-huggingface, which needs symbolic links, checks no digests and has no offline mode.
package hub

import (
	"cmp"
	"context"
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/sluiceml/sluice/internal/usererr"
)

// ErrUnavailable matches every error of Fetch, except for a malformed name and a context that has ended.
var ErrUnavailable = errors.New("the model is unavailable")

// Fetch returns a folder with the files that an encoder needs, all from one commit of the model's main branch. It uses the
// network only if the cache lacks some of them. Then progress, unless nil, is called on this goroutine with counts of bytes.
func Fetch(ctx context.Context, name string, progress func(done, total int64)) (folder string, err error) {
	name = FullName(name)
	if !validName(name) {
		return "", usererr.New("%q is not the name of a model", name).Then("give a name such as sentence-transformers/all-MiniLM-L6-v2")
	}
	folder, err = fetch(ctx, name, progress)
	switch {
	case err == nil:
		return folder, nil
	case ctx.Err() != nil:
		return "", ctx.Err()
	}
	cause := usererr.Whole(err)
	next := cmp.Or(cause.Next, "check that the cache can be written and has room, or move it with HF_HOME")
	return "", unavailableError{usererr.New("cannot fetch the model %s: %s", name, cause.Problem).Then("%s", next)}
}

func fetch(ctx context.Context, name string, progress func(done, total int64)) (string, error) {
	cache, err := openCache(name)
	if err != nil {
		return "", err
	}
	folder, lack := cache.complete()
	if lack == nil {
		return folder, nil
	}
	if offline() {
		return "", usererr.New("HF_HUB_OFFLINE is set, and %s", usererr.Whole(lack).Problem).
			Then("unset HF_HUB_OFFLINE, or copy the model to %s", cache.folder)
	}
	client, err := newClient(name)
	if err != nil {
		return "", err
	}
	defer client.close()
	return (&download{client: client, cache: cache}).run(ctx, progress)
}

// Cached returns the folder that Fetch would, if that needs no network.
func Cached(name string) (folder string, found bool) {
	name = FullName(name)
	cache, err := openCache(name)
	if err != nil || !validName(name) {
		return "", false
	}
	folder, err = cache.complete()
	return folder, err == nil
}

// FullName gives a name without an owner to sentence-transformers, as that library does.
func FullName(name string) string {
	if name == "" || strings.Contains(name, "/") || ownerless.MatchString(name) {
		return name
	}
	return "sentence-transformers/" + name
}

// ownerless matches the BERT and RoBERTa checkpoints that are older than owners, and that the Hub still knows by their short names.
var ownerless = regexp.MustCompile(`(?i)^((distil)?bert-(base|large)(-multilingual|-german)?-(un)?cased|bert-base-chinese|` +
	`(distil|xlm-)?roberta-(base|large)|camembert-base)$`)

var namePattern = regexp.MustCompile(`^(\w[\w.-]{0,95}/)?\w[\w.-]{0,95}$`)

// validName follows the Hub's rules, which also make a name safe in a URL and as a folder.
func validName(name string) bool {
	return namePattern.MatchString(name) && !strings.Contains(name, "--") && !strings.Contains(name, "..")
}

func offline() bool {
	return slices.Contains([]string{"1", "ON", "YES", "TRUE"}, strings.ToUpper(os.Getenv("HF_HUB_OFFLINE")))
}

type unavailableError struct{ cause *usererr.Error }

func (e unavailableError) Error() string { return e.cause.Error() }

func (e unavailableError) Unwrap() []error { return []error{e.cause, ErrUnavailable} }
