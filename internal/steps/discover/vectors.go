package discover

import (
	"context"

	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/encoder"
	"github.com/sluiceml/sluice/models/engine/kernels"
	"github.com/sluiceml/sluice/models/fitting"
)

// The microseconds of one core that an encoder may take.
const (
	sampleBudget = 75e6  // for the sample; past it, a faster one is chosen
	restBudget   = 120e6 // for the other rows; past it, a linear model places them
)

// EncoderInput is the job's encoder, and the sample that it is for.
type EncoderInput struct {
	Encoder string `json:"encoder"`
	Sample  Sample `json:"sample"`
}

// FetchEncoder stores the job's encoder, or the most accurate for the sample's language that is fast enough.
func FetchEncoder(ctx context.Context, env steps.Env, in EncoderInput) (steps.Fetched, error) {
	if in.Sample.Texts == 0 {
		return steps.Fetched{}, nil
	}
	var names []string
	candidates := encoder.Candidates(in.Sample.English)
	for i, candidate := range candidates {
		if candidate.TokenCost*in.Sample.Tokens <= sampleBudget || i == len(candidates)-1 {
			names = append(names, candidate.Name)
		}
	}
	return steps.FetchEncoder(ctx, env, in.Encoder, names)
}

// embed returns the texts' vectors. It carries on from the host's checkpoint.
func embed(ctx context.Context, host fitting.Host, e *encoder.Encoder, texts []string) (kernels.Matrix, error) {
	const run, entry = 64, "vectors"
	vectors, done := kernels.NewMatrix(len(texts), e.Width()), 0
	if state := host.Restore(); state != nil {
		if earlier, err := bundle.Tensor[float32](state, entry); err == nil {
			done = copy(vectors.Data, earlier) / e.Width()
		}
	}
	first := done
	each := func(visit func(int) error) (err error) {
		for from := first; from < len(texts) && err == nil; from += run {
			err = visit(from)
		}
		return err
	}
	newWorker := func() func(int) (int, error) {
		session := e.NewSession()
		return func(from int) (int, error) {
			to := min(from+run, len(texts))
			return to, session.Embed(ctx, texts[from:to], vectors.Data[from*e.Width():to*e.Width()])
		}
	}
	return vectors, steps.MapInOrder(ctx, host.Threads(), each, newWorker, func(done int) error {
		if host.Report(fitting.Status{Done: int64(done), Total: int64(len(texts)), Unit: "texts"}); !host.CheckpointDue() {
			return nil
		}
		state := bundle.New()
		bundle.PutTensor(state, entry, vectors.Data[:done*e.Width()])
		return host.Checkpoint(state)
	})
}
