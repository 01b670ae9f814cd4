package runs

import (
	"context"
	"slices"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/store"
)

// ID covers the job and all that it reads. Starting a workflow whose id is open returns the open run:
// that is how the same command resumes, and why a changed job or file must get another id.
func ID(ctx context.Context, env steps.Env, spec job.Spec) (string, error) {
	inputs, err := Fingerprint(ctx, env, spec)
	if err != nil {
		return "", err
	}
	digest := store.Digest(append(inputs, store.Digest(spec)))
	return spec.Kind() + "-" + spec.Title() + "-" + digest[:10], nil
}

// Fingerprint identifies the content of each file and model that a job reads. It also keeps standard input for rereading.
func Fingerprint(ctx context.Context, env steps.Env, spec job.Spec) ([]string, error) {
	var inputs []string
	paths := spec.Paths()
	for _, model := range paths.Models {
		if *model != "" && !job.IsModelFile(*model) {
			version, err := env.Store.Resolve(ctx, *model)
			if err != nil {
				return nil, err
			}
			inputs = append(inputs, version.ID())
		}
	}
	for _, folder := range paths.EncoderFolders() {
		stored, err := steps.ImportEncoder(ctx, env, folder) // It is named by its content.
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, string(stored))
	}
	for _, source := range paths.Sources() {
		content, err := datasets.Fingerprint(ctx, source)
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, content)
	}
	return inputs, nil
}

// UsesLocalFiles reports whether a job reads or writes anything that a cluster's workers may not have.
func UsesLocalFiles(spec job.Spec) bool {
	paths := spec.Paths()
	isLocal := func(location *string) bool { return *location == "-" || job.IsFile(*location) }
	locations := slices.Concat(paths.Files, paths.Outputs)
	for _, table := range paths.Tables {
		locations = append(locations, &table.Path)
	}
	usesModelFile := slices.ContainsFunc(paths.Models, func(model *string) bool { return job.IsModelFile(*model) })
	return usesModelFile || len(paths.EncoderFolders()) > 0 || slices.ContainsFunc(locations, isLocal)
}
