package train

import (
	"cmp"
	"context"
	"slices"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/job"
	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/steps/shared/snapshots"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/encoder"
	"github.com/sluiceml/sluice/models/family"
	"github.com/sluiceml/sluice/models/pretrained"
	"github.com/sluiceml/sluice/models/sweep"
)

// EncoderInput is all that the choice of an encoder depends on.
type EncoderInput struct {
	Split    Split          `json:"split"`
	Corpus   store.Ref      `json:"corpus,omitempty"`
	Named    string         `json:"named"`
	Settings sweep.Settings `json:"settings"`
}

// Encoder is a run's encoder, if it has one.
type Encoder struct {
	steps.Fetched
	Settings   encoder.Settings `json:"settings,omitzero"`
	Unlabelled int              `json:"unlabelled,omitempty"` // how many of the corpus's rows it reads
}

// ChooseEncoder fetches the encoder that the job names, or else the best one for the table's language and size.
func ChooseEncoder(ctx context.Context, env steps.Env, in EncoderInput) (chosen Encoder, err error) {
	var defaults []string
	if in.Named == job.AutoEncoder {
		if defaults, err = in.defaults(ctx, env); err != nil {
			return chosen, err
		}
		if len(defaults) == 0 {
			chosen.Note = "No pretrained encoder was tried, since it would take long on this much text. To use one, name it with --encoder."
			return chosen, nil
		}
	}
	if chosen.Fetched, err = steps.FetchEncoder(ctx, env, in.Named, defaults); err != nil {
		return chosen, err
	}
	if _, needed := in.Settings.EncoderUse(); chosen.Ref == "" {
		if needed {
			err = usererr.New("the pretrained family needs an encoder: %s", chosen.Failure).Then("give its folder with --encoder")
		}
		return chosen, err
	}
	e, err := steps.OpenEncoder(ctx, env, chosen.Ref)
	if err != nil {
		return chosen, err
	}
	chosen.Settings = e.Reading(in.Settings.MaxTokens).Settings
	chosen.Settings.Tags = nil
	chosen.Unlabelled, err = in.corpusRows(ctx, env, chosen.Settings)
	return chosen, err
}

// defaults lists the encoders that can read the table in the time that the effort allows, the most accurate first.
func (in EncoderInput) defaults(ctx context.Context, env steps.Env) (names []string, err error) {
	const sampleRows = 1000
	texts, err := firstTexts(ctx, env, in.Split.fit(), sampleRows)
	if err == nil && in.Corpus != "" && in.Split.Profile.Unjudged { // A codebook may be in another language than the rows.
		texts, err = firstTexts(ctx, env, in.Corpus, sampleRows)
	}
	if err != nil {
		return nil, err
	}
	candidates := encoder.Candidates(encoder.IsEnglish(texts))
	if in.Settings.Effort == family.Quick {
		candidates = candidates[len(candidates)-1:]
	}
	profile := in.Split.Profile
	profile.Rows = in.Split.eachRowOnce().all()
	tokens := profile.EncoderTokens(cmp.Or(in.Settings.MaxTokens, encoder.UsualTokens))
	_, needed := in.Settings.EncoderUse()
	for i, candidate := range candidates {
		affordable := !profile.IsLarge() && tokens*candidate.TokenCost/1e6 <= in.Settings.Effort.EncoderSeconds()
		if affordable || needed && i == len(candidates)-1 {
			names = append(names, candidate.Name)
		}
	}
	return names, nil
}

func (r Rows) all() int { return r.Fit + r.Tuning + r.Calibration }

func firstTexts(ctx context.Context, env steps.Env, ref store.Ref, rows int) (texts []string, err error) {
	err = snapshots.EachExample(ctx, env, ref, func(example *datasets.Example) error {
		if len(texts) == rows {
			return snapshots.ErrEnough
		}
		texts = append(texts, example.Text)
		return nil
	})
	return texts, err
}

// corpusRows returns how many unlabelled rows there is time to encode and to learn from, or 0 if they would add little.
func (in EncoderInput) corpusRows(ctx context.Context, env steps.Env, e encoder.Settings) (int, error) {
	const mostRows, mostCrossFitted, bytesPerToken = 50_000, 10_000, 4
	profile := in.Split.Profile
	if in.Corpus == "" || profile.IsLarge() || profile.MultiLabel {
		return 0, nil
	}
	most, microseconds := mostRows, 1e6*in.Settings.Effort.EncoderSeconds()
	if profile.CrossFitted && in.Settings.Effort != family.Thorough {
		most = mostCrossFitted
	}
	rows := 0
	err := snapshots.EachExample(ctx, env, in.Corpus, func(example *datasets.Example) error {
		microseconds -= float64(min(len(example.Text)/bytesPerToken+2, e.MaxTokens)*e.Layers) * e.LayerCost()
		if rows++; rows == most || microseconds < 0 {
			return snapshots.ErrEnough
		}
		return nil
	})
	if rows < profile.Rows/2 {
		rows = 0
	}
	return rows, err
}

const encodedVersion = 1

// EncodeInput names the texts to encode: a split's rows, and a sample of the corpus.
type EncodeInput struct {
	Split      Split     `json:"split"`
	Corpus     store.Ref `json:"corpus,omitempty"`
	Unlabelled int       `json:"unlabelled,omitempty"`
	Encoder    store.Ref `json:"encoder"`
	MaxTokens  int       `json:"max_tokens"`
}

func unlabelledOf(encoded store.Ref) store.Ref { return encoded.With(".unlabelled") }

// EncodeRows stores the vectors that every trial, fold and later step of the run then looks up.
func EncodeRows(ctx context.Context, env steps.Env, in EncodeInput) (store.Ref, error) {
	ref := store.Name("encoded", encodedVersion+pretrained.Family().Version, in)
	return store.Once(ctx, env.Store, ref, func() (store.Ref, error) {
		about, err := in.Split.loadAbout(ctx, env)
		if err != nil {
			return "", err
		}
		e, err := steps.OpenEncoder(ctx, env, in.Encoder)
		if err != nil {
			return "", err
		}
		var texts []string
		for _, part := range []store.Ref{in.Split.fit(), in.Split.tuning(), in.Split.calibration()} {
			own, err := firstTexts(ctx, env, part, pretrained.MostRows)
			if texts = append(texts, own...); err != nil {
				return "", err
			}
		}
		unlabelled, err := in.sampleCorpus(ctx, env, texts)
		if err != nil {
			return "", err
		}
		vectors, err := pretrained.Encode(ctx, e.Reading(in.MaxTokens), slices.Concat(texts, unlabelled), about.Task.Classes, env.Host)
		if err != nil {
			return "", err
		}
		return ref, cmp.Or(store.PutJSON(ctx, env.Store, unlabelledOf(ref), unlabelled), env.Store.Save(ctx, ref, vectors.Save))
	})
}

// offerVectors returns a context in which a classifier looks up the texts that EncodeRows has read, if it has.
func offerVectors(ctx context.Context, env steps.Env, encoded store.Ref) (context.Context, error) {
	if encoded == "" {
		return ctx, nil
	}
	vectors, err := store.Load(ctx, env.Store, encoded, pretrained.LoadVectors)
	return vectors.Offer(ctx), err
}

// loadEncoded is offerVectors that also gives a fit the encoder and the unlabelled texts.
func (in FitInput) loadEncoded(ctx context.Context, env steps.Env, training *family.Training) (context.Context, error) {
	if in.Encoded == "" {
		return ctx, nil
	}
	vectors, err := store.Load(ctx, env.Store, in.Encoded, pretrained.LoadVectors)
	if err != nil {
		return nil, err
	}
	training.Encoder = vectors.Encoder
	training.Unlabelled, err = store.JSON[[]string](ctx, env.Store, unlabelledOf(in.Encoded))
	return vectors.Offer(ctx), err
}
