package starter

import (
	"context"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/store"
)

// workflowID covers the job and all that it reads. Starting a workflow whose id is open returns the open run:
// that is how the same command resumes, and why a changed job or file must get another id.
func (a *app) workflowID(ctx context.Context, spec job.Spec) (string, error) {
	inputs, err := a.fingerprint(ctx, spec)
	if err != nil {
		return "", err
	}
	digest := store.Digest(append(inputs, store.Digest(spec)))
	return spec.Kind() + "-" + spec.Title() + "-" + digest[:10], nil
}

// fingerprint identifies the content of each file and model that a job reads. It also keeps standard input for rereading.
func (a *app) fingerprint(ctx context.Context, spec job.Spec) ([]string, error) {
	var inputs []string
	paths := spec.Paths()
	for _, model := range paths.Models {
		if *model != "" && !job.IsModelFile(*model) {
			version, err := a.store.Resolve(ctx, *model)
			if err != nil {
				return nil, err
			}
			inputs = append(inputs, version.ID())
		}
	}
	for _, folder := range paths.EncoderFolders() {
		stored, err := steps.ImportEncoder(ctx, a.env(), folder) // It is named by its content.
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
