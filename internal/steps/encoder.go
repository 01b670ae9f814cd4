package steps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/sluiceml/sluice/internal/hub"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/encoder"
	"github.com/sluiceml/sluice/models/fitting"
)

// Downloaded is the unit of a download's progress.
const Downloaded = "bytes downloaded"

// ImportEncoder stores an encoder, given its folder or its name on the Hugging Face Hub, and returns where it is.
// If it cannot be downloaded, the error matches hub.ErrUnavailable.
func ImportEncoder(ctx context.Context, env Env, name string) (store.Ref, error) {
	folder, err := encoderFolder(ctx, env, name)
	if err != nil {
		return "", err
	}
	files, err := listFiles(folder)
	if err != nil {
		return "", usererr.New("the encoder %s cannot be read: %v", name, err)
	}
	convert := func() (store.Ref, error) {
		b, id, err := encoder.Import(os.DirFS(folder))
		if err != nil {
			return "", usererr.New("%s cannot be used as an encoder: %s", name, usererr.Whole(err).Problem).
				Then("check the files in %s, or give another encoder", folder)
		}
		return env.Store.PutShared(ctx, id, b)
	}
	// Hashing a checkpoint takes longer than encoding a small table, so it is recognized by its files' sizes and times.
	ref, err := store.Once(ctx, env.Store, store.Name("encoder", encoder.Format, files), convert)
	if err != nil {
		return "", err
	}
	if _, err := env.Store.Shared(ctx, ref); !usererr.Is(err) {
		return ref, err
	}
	return convert() // The stored one is damaged or gone.
}

func encoderFolder(ctx context.Context, env Env, name string) (string, error) {
	info, err := os.Stat(name)
	switch {
	case err == nil && info.IsDir():
		return name, nil
	case err == nil:
		return "", usererr.New("%s is a file, and an encoder is a folder", name).Then("give the folder that holds config.json")
	case filepath.IsAbs(name) || strings.HasPrefix(name, "."):
		return "", usererr.New("the encoder's folder cannot be read: %v", err)
	}
	return hub.Fetch(ctx, name, func(done, total int64) {
		env.Host.Report(fitting.Status{Done: done, Total: total, Unit: Downloaded})
	})
}

type listedFile struct {
	Path           string
	Size, Modified int64
}

// listFiles lists the files in a folder and in its own folders, through links.
func listFiles(folder string) ([]listedFile, error) {
	var files []listedFile
	for _, pattern := range []string{"*", "*/*.json"} {
		names, err := fs.Glob(os.DirFS(folder), pattern)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			path := filepath.Join(folder, name)
			if info, err := os.Stat(path); err == nil && !info.IsDir() {
				files = append(files, listedFile{path, info.Size(), info.ModTime().UnixNano()})
			}
		}
	}
	_, err := os.ReadDir(folder)
	return files, err
}

// OpenEncoder returns an encoder that ImportEncoder stored. A process maps it once.
func OpenEncoder(ctx context.Context, env Env, ref store.Ref) (*encoder.Encoder, error) {
	b, err := env.Store.Shared(ctx, ref)
	if err != nil {
		return nil, err
	}
	e, err := encoder.Load(b)
	return e, store.Refuse(env.Store.Locate(ref), err)
}

// Fetched is the encoder that a job uses, if any.
type Fetched struct {
	Name string    `json:"name,omitempty"`
	Ref  store.Ref `json:"ref,omitempty"`  // empty if there is none
	Note string    `json:"note,omitempty"` // says why a default was passed over
	// Failure is the cause alone, if no default could be downloaded.
	Failure string `json:"failure,omitempty"`
}

// FetchEncoder imports the encoder that the user named. If the job leaves that to Sluice, it takes the first of the
// defaults that can be downloaded, and may end with none.
func FetchEncoder(ctx context.Context, env Env, named string, defaults []string) (fetched Fetched, err error) {
	switch named {
	case job.NoEncoder, "":
		return fetched, nil
	case job.AutoEncoder:
	default:
		ref, err := ImportEncoder(ctx, env, named)
		return Fetched{Name: named, Ref: ref}, err
	}
	var failure error
	for _, name := range defaults {
		ref, err := ImportEncoder(ctx, env, name)
		if errors.Is(err, hub.ErrUnavailable) {
			failure = cmp.Or(failure, err)
			continue
		}
		if fetched = (Fetched{Name: name, Ref: ref}); failure != nil {
			fetched.Note = fmt.Sprintf("The run used the encoder %s instead of a better one: %s.", name, usererr.Whole(failure).Problem)
		}
		return fetched, err
	}
	if failure != nil {
		fetched.Failure = usererr.Whole(failure).Problem
		fetched.Note = fmt.Sprintf("The run went on without a pretrained encoder, which usually costs accuracy: %s. "+
			"To use one with no network, copy the model's files to a folder and pass --encoder FOLDER.", fetched.Failure)
	}
	return fetched, nil
}
