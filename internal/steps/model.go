package steps

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/bundle"
)

// Opened is a model of any kind, with its identity.
type Opened[M any] struct {
	ID      string        // name@version, or an exported file's name
	Version store.Version // empty for an exported file
	Model   M
}

// OpenModel loads the model that a user named: name, name@version, name@alias, or an exported file.
func OpenModel[M any](ctx context.Context, env Env, name string, decode func(*bundle.Bundle) (M, error)) (opened Opened[M], err error) {
	if !job.IsModelFile(name) {
		if opened.Version, err = env.Store.Resolve(ctx, name); err != nil {
			return opened, err
		}
		opened.ID = opened.Version.ID()
		opened.Model, err = store.Load(ctx, env.Store, opened.Version.Model, decode)
		return opened, err
	}
	if content, held := datasets.ReadMemory(name); held {
		opened.ID = strings.TrimSuffix(filepath.Base(name), job.ModelExtension) // A client names it after its version.
		b, err := bundle.Read(bytes.NewReader(content), int64(len(content)))
		if err == nil {
			opened.Model, err = decode(b)
		}
		return opened, store.Refuse(opened.ID, err)
	}
	file, err := os.Open(name)
	if err != nil {
		return opened, usererr.New("the model cannot be read: %v", err)
	}
	defer file.Close()
	opened.ID = filepath.Base(name)
	opened.Model, err = store.LoadFile(file, decode)
	return opened, err
}
