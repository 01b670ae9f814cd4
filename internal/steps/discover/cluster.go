package discover

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/sluiceml/sluice/internal/steps"
	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/models/encoder"
	"github.com/sluiceml/sluice/models/engine/kernels"
	"github.com/sluiceml/sluice/models/topics"
)

const mostExamples = 5

// ClusterInput is all that the topics depend on.
type ClusterInput struct {
	Sample    Sample    `json:"sample"`
	Encoder   store.Ref `json:"encoder,omitempty"`
	Topics    int       `json:"topics,omitempty"`
	EncodeAll bool      `json:"encode_all,omitempty"`
}

// Clustered is a sample's topics.
type Clustered struct {
	Topics     store.Ref `json:"topics"`           // a list of topic
	TopicModel store.Ref `json:"placer,omitempty"` // empty if there are no topics
	// Encoder places the rows outside the sample. If it is empty, a linear model does.
	Encoder    store.Ref `json:"encoder,omitempty"`
	Slow       bool      `json:"slow,omitempty"` // the encoder has such rows to read
	Silhouette float64   `json:"silhouette"`
}

// topic is what is stored of one.
type topic struct {
	topics.Description
	ID         string       `json:"id,omitempty"` // once it has one
	Examples   []string     `json:"examples"`
	At         topics.Point `json:"at"`
	Nearest    int          `json:"nearest"` // itself, if it is the only one
	Similarity float64      `json:"similarity"`
	Verdict    Verdict      `json:"verdict,omitzero"`
}

// Cluster finds and describes the sample's topics, and stores what places any text among them.
func Cluster(ctx context.Context, env steps.Env, in ClusterInput) (Clustered, error) {
	name := store.Name("discover-topics", version, in)
	return store.Once(ctx, env.Store, name, func() (Clustered, error) {
		clustered := Clustered{Topics: name.With(".topics")}
		rows, err := store.JSON[[]row](ctx, env.Store, in.Sample.Ref)
		if err != nil || len(rows) == 0 {
			return clustered, cmp.Or(err, store.PutJSON(ctx, env.Store, clustered.Topics, []topic{}))
		}
		texts := textsOf(rows)
		vectors, e, err := vectorsOf(ctx, env, in.Encoder, texts)
		if err != nil {
			return clustered, err
		}
		clustering, err := topics.Cluster(ctx, vectors, in.Topics, env.Host)
		if err != nil {
			return clustered, err
		}
		if e != nil && (in.EncodeAll || in.Sample.Rest*e.LayerCost()*float64(e.Layers) <= restBudget) {
			clustered.Encoder, clustered.Slow = in.Encoder, in.Sample.Rest > 0
		}
		p, err := newTopicModel(ctx, texts, clustering, clustered.Encoder == "", env.Host.Threads())
		if err != nil {
			return clustered, err
		}
		clustered.TopicModel, clustered.Silhouette = name.With(".placer"), clustering.Silhouette
		if err := env.Store.Save(ctx, clustered.TopicModel, p.save); err != nil {
			return clustered, err
		}
		return clustered, store.PutJSON(ctx, env.Store, clustered.Topics, describe(rows, clustering))
	})
}

// vectorsOf returns the texts' vectors by an encoder, or by their words if there is none.
func vectorsOf(ctx context.Context, env steps.Env, ref store.Ref, texts []string) (vectors kernels.Matrix, e *encoder.Encoder, err error) {
	if ref == "" {
		vectors, err = topics.WordVectors(ctx, texts)
	} else if e, err = steps.OpenEncoder(ctx, env, ref); err == nil {
		vectors, err = embed(ctx, env.Host, e, texts)
	}
	return vectors, e, err
}

func describe(rows []row, clustering topics.Clustering) []topic {
	members, similarities := clustering.Members(), clustering.Similarities()
	points, all, names := topics.Layout(similarities), make([]topic, len(members)), map[string]int{}
	for i, description := range topics.Describe(textsOf(rows), members) {
		own := steps.Pluck(members[i], func(at int) row { return rows[at] })
		t := topic{Description: description, At: points[i], Nearest: i, Examples: examplesOf(own), Verdict: verdictOn(own, description)}
		for other, similarity := range similarities.Row(i) {
			if other != i && (t.Nearest == i || float64(similarity) > t.Similarity) {
				t.Nearest, t.Similarity = other, float64(similarity)
			}
		}
		t.Name = cmp.Or(t.Name, "unnamed")
		if names[t.Name]++; names[t.Name] > 1 {
			t.Name = fmt.Sprintf("%s %d", t.Name, names[t.Name])
		}
		all[i] = t
	}
	return all
}

// examplesOf spreads its choice over the more typical half of the rows, since the most typical are nearly alike.
func examplesOf(rows []row) (examples []string) {
	step := max(len(rows)/(2*mostExamples), 1)
	for i := 0; i < len(rows) && len(examples) < mostExamples; i += step {
		examples = append(examples, rows[i].Text)
	}
	return examples
}

// Verdict is what the job's model makes of a topic's texts.
type Verdict struct {
	Label      string  `json:"label"`      // that it gives most often
	Share      float64 `json:"share"`      // of the texts, that get that label
	Confidence float64 `json:"confidence"` // the mean
	Unfamiliar float64 `json:"unfamiliar"` // a share of the texts
	New        bool    `json:"new"`
}

// verdictOn calls a topic new if the model finds its texts unfamiliar and they have a word in common. The second test is needed
// because the outliers of many labels are unfamiliar too, and cluster together, but share no word.
func verdictOn(rows []row, d topics.Description) (v Verdict) {
	const leastUnfamiliar, leastShared = 0.5, 0.25
	counts, each := map[string]int{}, 1/float64(len(rows))
	for _, r := range rows {
		if v.Confidence += r.Confidence * each; r.Unfamiliar {
			v.Unfamiliar += each
		}
		if r.Label != "" {
			counts[r.Label]++
		}
	}
	for _, label := range slices.Sorted(maps.Keys(counts)) {
		if counts[label] > counts[v.Label] {
			v.Label, v.Share = label, float64(counts[label])*each
		}
	}
	for _, share := range d.Keywords {
		v.New = v.New || share >= leastShared && v.Unfamiliar >= leastUnfamiliar
	}
	return v
}
