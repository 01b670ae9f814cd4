package label

import (
	"context"
	"errors"
	"io/fs"

	"github.com/sluiceml/sluice/internal/home"
	"github.com/sluiceml/sluice/internal/labelling"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/internal/usererr"
)

// Folder returns where a home keeps the project with that name.
func Folder(in home.Folder, name string) home.Folder { return home.Folder(in.Path("labelling", name)) }

func storePath(in home.Folder, name string) string { return Folder(in, name).Path("project.db") }

// With runs use on the named project, and closes it.
func With[R any](ctx context.Context, in home.Folder, name string, use func(*labelling.Project) (R, error)) (result R, err error) {
	if err := store.CheckName(name); err != nil {
		return result, err
	}
	project, err := labelling.Open(ctx, storePath(in, name))
	if errors.Is(err, fs.ErrNotExist) {
		return result, usererr.New("there is no labelling project named %q in %s", name, in).
			Then("begin one with sluice label start, and wait until it has read the pool")
	}
	if err != nil {
		return result, err
	}
	result, err = use(project)
	return result, errors.Join(err, project.Close())
}
