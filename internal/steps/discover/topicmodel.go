package discover

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/encoder"
	"github.com/sluiceml/sluice/models/engine/kernels"
	"github.com/sluiceml/sluice/models/family"
	"github.com/sluiceml/sluice/models/fitting"
	"github.com/sluiceml/sluice/models/linear"
	"github.com/sluiceml/sluice/models/topics"
)

// topicModel gives any text a topic. A text that was clustered keeps its own. Any other goes to the topic whose centre is nearest to
// its vector. Without an encoder, a linear model that was trained on the clustered texts chooses the topic.
type topicModel struct {
	keys   []uint64 // of the clustered texts, rising
	topics []int32  // theirs
	space  topics.Space
	linear family.Model // nil if the encoder is used, or there is only one topic
}

func newTopicModel(ctx context.Context, texts []string, c topics.Clustering, fitLinear bool, threads int) (p *topicModel, err error) {
	p = &topicModel{space: c.Space}
	type known struct {
		key   uint64
		topic int32
	}
	all, training := make([]known, len(texts)), family.Training{Seed: 1, Host: fitting.Cores(threads)}
	var examples family.InMemory
	for i, text := range texts {
		if all[i] = (known{keyOf(text), c.Topic[i]}); c.Topic[i] != topics.None {
			examples = append(examples, family.Example{Row: family.Row{Text: text}, Labels: c.Topic[i : i+1]})
		}
	}
	for _, k := range sortedBy(all, func(k known) uint64 { return k.key }) {
		p.keys, p.topics = append(p.keys, k.key), append(p.topics, k.topic)
	}
	if fitLinear && c.Centres.Rows > 1 {
		for topic := range c.Centres.Rows {
			training.Task.Classes = append(training.Task.Classes, strconv.Itoa(topic))
		}
		training.Examples = examples
		p.linear, err = linear.Default().Fit(ctx, training)
	}
	return p, err
}

type topicModelHeader struct {
	Format int     `json:"format"`
	Topics int     `json:"topics"`
	Width  int     `json:"width"`
	Least  float32 `json:"least"`
	Linear bool    `json:"linear"`
}

func (p *topicModel) save(b *bundle.Bundle) error {
	centres := p.space.Centres
	bundle.PutTensor(b, "keys", p.keys)
	bundle.PutTensor(b, "topics", p.topics)
	bundle.PutTensor(b, "mean", p.space.Mean)
	bundle.PutTensor(b, "centres", centres.Data, centres.Rows, centres.Cols)
	if p.linear != nil {
		if err := p.linear.Save(b.Sub("linear")); err != nil {
			return err
		}
	}
	return bundle.PutJSON(b, "placer", topicModelHeader{version, centres.Rows, centres.Cols, p.space.Least, p.linear != nil})
}

func loadTopicModel(b *bundle.Bundle) (*topicModel, error) {
	header, err := bundle.JSON[topicModelHeader](b, "placer")
	if err := cmp.Or(err, bundle.CheckFormat(header.Format, version)); err != nil {
		return nil, err
	}
	keys, badKeys := bundle.Tensor[uint64](b, "keys")
	known, badTopics := bundle.Tensor[int32](b, "topics", len(keys))
	mean, badMean := bundle.Tensor[float32](b, "mean", header.Width)
	centres, badCentres := bundle.Tensor[float32](b, "centres", header.Topics, header.Width)
	if err := cmp.Or(badKeys, badTopics, badMean, badCentres); err != nil {
		return nil, err
	}
	p := &topicModel{keys: keys, topics: known}
	p.space = topics.Space{Mean: mean, Centres: kernels.Dense(centres, header.Topics, header.Width), Least: header.Least}
	if header.Linear {
		p.linear, err = linear.Load(b.Sub("linear"))
	}
	return p, err
}

// assignFunc returns each text's topic. Only one goroutine calls it at a time.
type assignFunc func(texts []string) ([]int32, error)

// newWorker takes the encoder of Clustered, or nil.
func (p *topicModel) newWorker(ctx context.Context, e *encoder.Encoder) assignFunc {
	placeOthers := func(texts []string) ([]int32, error) { return make([]int32, len(texts)), nil }
	if e != nil {
		placeOthers = p.byEncoder(ctx, e)
	} else if p.linear != nil {
		placeOthers = p.byWords(ctx)
	}
	return func(texts []string) ([]int32, error) {
		placed := slices.Repeat([]int32{topics.None}, len(texts))
		var others []int
		for i, text := range texts {
			key := keyOf(text)
			if at, clustered := slices.BinarySearch(p.keys, key); clustered {
				placed[i] = p.topics[at]
			} else if key != 0 && len(p.keys) > 0 {
				others = append(others, i)
			}
		}
		found, err := placeOthers(steps.Pluck(others, func(i int) string { return texts[i] }))
		for at, topic := range found {
			placed[others[at]] = topic
		}
		return placed, err
	}
}

func (p *topicModel) byEncoder(ctx context.Context, e *encoder.Encoder) assignFunc {
	session := e.NewSession()
	var vectors kernels.Matrix
	return func(texts []string) ([]int32, error) {
		vectors.Resize(len(texts), e.Width())
		placed, err := make([]int32, len(texts)), session.Embed(ctx, texts, vectors.Data)
		for i := range placed {
			placed[i] = p.space.Place(vectors.Row(i))
		}
		return placed, err
	}
}

// byWords gives no topic to a text that scores no higher than one with no words.
func (p *topicModel) byWords(ctx context.Context) assignFunc {
	scorer := p.linear.NewScorer()
	var scores kernels.Matrix
	return func(texts []string) ([]int32, error) {
		rows := append(steps.Pluck(texts, func(text string) family.Row { return family.Row{Text: text} }), family.Row{})
		scores.Resize(len(rows), p.linear.Width())
		if err := scorer.Score(ctx, rows, scores.Data); err != nil {
			return nil, err
		}
		placed, blank := slices.Repeat([]int32{topics.None}, len(texts)), slices.Max(scores.Row(len(texts)))
		for i := range placed {
			if best := slices.Max(scores.Row(i)); best > blank {
				placed[i] = int32(slices.Index(scores.Row(i), best))
			}
		}
		return placed, nil
	}
}
