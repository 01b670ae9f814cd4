package label

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/sluiceml/sluice/internal/home"
	"github.com/sluiceml/sluice/internal/labelling"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/internal/usererr"
)

func folderOf(in home.Folder, name string) home.Folder {
	return home.Folder(in.Path("labelling", name))
}

// StorePath returns the file of the project with that name.
func StorePath(in home.Folder, name string) string { return folderOf(in, name).Path("project.db") }

// With runs use on the named project, and closes it.
func With[R any](ctx context.Context, in home.Folder, name string, use func(*labelling.Project) (R, error)) (result R, err error) {
	if err := store.CheckName(name); err != nil {
		return result, err
	}
	project, err := labelling.Open(ctx, StorePath(in, name))
	if errors.Is(err, fs.ErrNotExist) {
		return result, missing(in, name)
	}
	if err != nil {
		return result, err
	}
	result, err = use(project)
	return result, errors.Join(err, project.Close())
}

func exists(in home.Folder, name string) bool {
	_, err := os.Stat(StorePath(in, name))
	return err == nil
}

// Delete removes a project with all its answers, even a damaged one. Its models stay.
func Delete(in home.Folder, name string) error {
	if err := store.CheckName(name); err != nil {
		return err
	}
	if !exists(in, name) {
		return missing(in, name)
	}
	return os.RemoveAll(string(folderOf(in, name)))
}

func missing(in home.Folder, name string) error {
	return usererr.New("there is no labelling project named %q in %s", name, in).
		Then("begin one with sluice label start, and wait until it has read the pool")
}
