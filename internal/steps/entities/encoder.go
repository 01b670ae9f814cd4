package entities

import (
	"context"

	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/shared/spans"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/entities"
)

// EncoderInput is what a base's encoder is chosen by.
type EncoderInput struct {
	Examples store.Ref `json:"examples"`
	Named    string    `json:"named"` // as in the job
}

// ChooseEncoder stores the encoder that the job names, or else the best that can be had for its texts.
func ChooseEncoder(ctx context.Context, env steps.Env, in EncoderInput) (steps.Fetched, error) {
	examples, err := store.JSON[[]entities.Example](ctx, env.Store, in.Examples)
	if err != nil {
		return steps.Fetched{}, err
	}
	if !entities.Encodable(examples) {
		if in.Named == job.AutoEncoder {
			return steps.Fetched{Note: "The run went on without a pretrained encoder: there is too much text to keep its vectors."}, nil
		}
		return steps.Fetched{}, usererr.New("the texts come to over %d tokens, the limit with an encoder", entities.MaxEncodedTokens).
			Then("train on fewer, or with --encoder none")
	}
	return steps.FetchEncoder(ctx, env, in.Named, entities.DefaultEncoders(examples))
}

// openEncoder returns none for an empty ref.
func openEncoder(ctx context.Context, env steps.Env, name string, ref store.Ref) (e entities.Encoder, err error) {
	if ref != "" {
		e.Name = name
		e.Encoder, err = steps.OpenEncoder(ctx, env, ref)
	}
	return e, err
}

// encoder returns the encoder that the job names. The default is that of the model being taught, which may have none.
func (in teachInputs) encoder(ctx context.Context, env steps.Env, named string) (_ entities.Encoder, note string, _ error) {
	if base := in.base.Model.Model; base != nil && named == job.AutoEncoder {
		return base.Encoder(), "", nil
	}
	fetched, err := steps.FetchEncoder(ctx, env, named, entities.DefaultEncoders(in.Examples))
	if err != nil {
		return entities.Encoder{}, "", err
	}
	e, err := openEncoder(ctx, env, fetched.Name, fetched.Ref)
	return e, fetched.Note, err
}

// adviseEncoder returns the note on how the encoder was chosen. If there is no such note and no encoder, it says what that costs.
func adviseEncoder(model spans.Model, note string) []string {
	switch {
	case note != "":
		return []string{note}
	case model.EncoderName() != nil || model.VectorWords() > 0:
		return nil
	}
	return []string{"The model has no encoder and no word vectors, so it knows new words only by their spelling and neighbours. " +
		"--encoder " + entities.EnglishEncoder + ", for English, finds much more."}
}
