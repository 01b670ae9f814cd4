package linear

import (
	"context"
	"iter"
	"math"
	"math/rand/v2"

	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/engine/kernels"
	"github.com/sluiceml/sluice/models/family"
	"github.com/sluiceml/sluice/models/fitting"
)

const (
	maxClasses      = 1 << 16
	chunkTerms      = 32 << 20 // 256 MiB
	wholeAllowance  = 3        // times that for data that may then be one chunk, since streaming costs a point or two
	maxChunkRows    = 1 << 18
	fitWords        = 1 << 17 // word vectors that a fit remembers
	smallestWeight  = 0.01
	groupsPerThread = 2 // fitted between two possible checkpoints

	// The more rows there are, the fewer passes they need. A fit makes as many as keep it within maxUpdates, counted
	// over all groups of classes.
	maxUpdates   = 10_000_000
	wholePasses  = 12
	streamPasses = 4
)

// Fit implements family.Config. It ignores training.Vectors and training.From.
func (c Config) Fit(ctx context.Context, training family.Training) (family.Model, error) {
	return c.fit(ctx, training, chunkTerms)
}

func (c Config) fit(ctx context.Context, training family.Training, chunkTerms int) (family.Model, error) {
	if err := c.Validate(); err != nil {
		return nil, err
	}
	classes := len(training.Task.Classes)
	if classes > maxClasses {
		return nil, usererr.New("there are %d labels; a linear model takes at most %d", classes, maxClasses).
			Then("check that the label column is not an id or free text")
	}
	f := &fit{config: c, Training: training, progress: newProgress(training)}
	counted, err := countFeatures(ctx, c, training, f.progress.counted)
	if err != nil {
		return nil, err
	}
	f.sample, f.features = counted.sample, counted.features(c)
	if f.state, err = restore(training.Host.Restore(), groupsOf(training.Task), len(f.features.Keys)); err != nil {
		return nil, err
	}
	if f.sample.rows == training.Examples.Len() && f.sample.rows <= maxChunkRows {
		chunkTerms *= wholeAllowance
	}
	if err := f.stream(ctx, chunkTerms); err != nil {
		return nil, err
	}
	f.solvers, f.bayes = nil, nil
	tokens := float64(f.sample.tokens) / float64(max(1, f.sample.rows))
	return assemble(header{Format: format, Config: c, Classes: classes, Tokens: tokens}, f.features, f.groups), nil
}

func groupsOf(task family.Task) int { return (len(task.Classes) + width - 1) / width }

// fit is one run of Fit.
type fit struct {
	family.Training
	*state
	config   Config
	features *features
	sample   sample
	solvers  []*solver
	bayes    *bayes // nil if unused
	progress progress
}

// each yields the examples in order, and then an error if one stopped it.
func each(ctx context.Context, examples family.Examples) iter.Seq2[family.Example, error] {
	return func(yield func(family.Example, error) bool) {
		for i := range examples.Blocks() {
			block, err := examples.Block(i)
			if err == nil {
				err = ctx.Err()
			}
			if err != nil {
				yield(family.Example{}, err)
				return
			}
			for _, example := range block {
				if !yield(example, nil) {
					return
				}
			}
		}
	}
}

// stream encodes the examples that are not yet learned, and learns them a chunk at a time.
func (f *fit) stream(ctx context.Context, chunkTerms int) error {
	e := newEncoder(f.config, f.features, fitWords)
	var c chunk
	read := 0
	for example, err := range each(ctx, f.Examples) {
		if err != nil {
			return err
		}
		if read++; read <= f.Rows {
			continue
		}
		c.add(e.vector(example.Row), example.Labels)
		f.progress.learned(f.position, len(c.rows))
		if c.terms < chunkTerms && len(c.rows) < maxChunkRows && read < f.Examples.Len() {
			continue
		}
		if err := f.learn(ctx, &c); err != nil {
			return err
		}
		c.reset()
	}
	return nil
}

// learn fits every group of classes to a chunk. Groups share nothing, so the number of threads changes no result.
func (f *fit) learn(ctx context.Context, c *chunk) error {
	if len(c.rows) < f.Examples.Len() {
		for i := range c.rows { // Later rows pull less and less, or the last chunk would count for more than the others.
			c.rows[i].weight = float32(f.Examples.Len()-f.Rows-i) / float32(f.Examples.Len())
		}
	} else if f.config.Bayes > 0 && !f.Task.MultiLabel {
		f.bayes = newBayes(c.rows, len(f.features.Keys), f.config.Bayes*evenness(f.sample))
	}
	for f.Group < len(f.groups) {
		threads := f.Host.Threads()
		end := min(f.Group+threads*groupsPerThread, len(f.groups))
		if err := f.learnGroups(ctx, c, end, threads); err != nil {
			return err
		}
		f.Group = end
		f.progress.learned(f.position, len(c.rows))
		if f.Host.CheckpointDue() {
			if err := f.checkpoint(f.Host); err != nil {
				return err
			}
		}
	}
	f.Rows, f.Chunks, f.Group = f.Rows+len(c.rows), f.Chunks+1, 0
	return nil
}

func (f *fit) learnGroups(ctx context.Context, c *chunk, end, threads int) error {
	for len(f.solvers) < min(threads, end-f.Group) {
		f.solvers = append(f.solvers, &solver{weights: kernels.NewMatrix(len(f.features.Keys), width)})
	}
	return fitting.Each(ctx, threads, end-f.Group, func(thread, task int) error {
		s, group := f.solvers[thread], f.Group+task
		f.groups[group].expand(s.weights)
		if err := s.solve(ctx, f.problem(c, group)); err != nil {
			return err
		}
		if f.bayes != nil {
			f.bayes.addWeights(s.weights, group*width)
		}
		f.groups[group].set(s.weights, smallestWeight)
		return nil
	})
}

func (f *fit) problem(c *chunk, group int) problem {
	p := problem{
		chunk: c, loss: f.config.Loss, firstClass: group * width, classes: min(width, len(f.sample.classRows)-group*width),
		cost: float32(f.config.C), passes: min(max(1, maxUpdates/f.Examples.Len()/len(f.groups)), wholePasses),
		random: rand.New(rand.NewPCG(f.Seed, uint64(f.Chunks)<<32|uint64(group))),
	}
	if len(c.rows) < f.Examples.Len() {
		p.passes = min(p.passes, streamPasses)
	}
	for lane := range p.classes {
		own := float64(max(1, f.sample.classRows[p.firstClass+lane]))
		p.ownCost[lane] = p.cost * float32(math.Pow(max(1, (float64(f.sample.rows)-own)/own), f.config.Balance))
	}
	return p
}
