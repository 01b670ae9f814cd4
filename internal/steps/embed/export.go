package embed

import (
	"context"
	"strings"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/models/text/anonymize"
	"github.com/sluiceml/sluice/models/vectors"
)

// ExportInput is all that the job has made.
type ExportInput struct {
	Job     job.Embed `json:"job"`
	Corpus  Corpus    `json:"corpus"`
	Vectors Vectors   `json:"vectors"`
}

// Result describes the file of vectors.
type Result struct {
	Out        string           `json:"out"`
	Model      string           `json:"model"`
	Words      int              `json:"words"`
	Dim        int              `json:"dim"`
	Documents  int64            `json:"documents"`
	Anonymized anonymize.Counts `json:"anonymized"`
	Notes      []string         `json:"notes,omitempty"`
}

// Export writes the vectors in word2vec's binary format if the output's name says .bin, and otherwise as text.
func Export(ctx context.Context, env steps.Env, in ExportInput) (Result, error) {
	table, err := store.Load(ctx, env.Store, in.Vectors.Ref, vectors.Load)
	if err != nil {
		return Result{}, err
	}
	write := table.WriteText
	if strings.HasSuffix(strings.TrimSuffix(strings.ToLower(in.Job.Out), ".gz"), ".bin") {
		write = table.WriteBinary
	}
	return Result{
		Out: in.Job.Out, Model: in.Job.Model, Words: len(table.Words), Dim: table.Dim,
		Documents: in.Corpus.Documents, Anonymized: in.Corpus.Anonymized, Notes: in.Corpus.Notes,
	}, datasets.WriteFile(ctx, destination(in.Job), write)
}

// destination names a format only so that any extension is accepted.
func destination(spec job.Embed) datasets.Destination {
	return datasets.Destination{Path: spec.Out, Format: "txt", Input: spec.Data}
}
