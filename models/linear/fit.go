package linear

import (
	"context"
	"iter"
	"math"
	"math/rand/v2"

	"golang.org/x/sync/errgroup"

	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/family"
	"github.com/sluiceml/sluice/models/fitting"
)

const (
	maxClasses      = 1 << 16
	chunkTerms      = 48 << 20 // 384 MiB
	maxChunkRows    = 1 << 20
	fitWords        = 1 << 18 // spellings that a fit remembers
	smallestWeight  = 0.01
	wholeRounds     = 4 // passes over data that fits in one chunk
	streamRounds    = 2
	groupsPerThread = 4 // fitted between two chances to checkpoint
)

// Fit implements family.Recipe. It ignores training.Vectors and training.From.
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
	counted, err := takeCensus(ctx, c, training)
	if err != nil {
		return nil, err
	}
	f := &fit{config: c, Training: training, features: counted.features(c), classRows: counted.classRows, countedRows: counted.rows}
	tokens := float64(counted.tokens) / float64(max(1, counted.rows))
	if f.state, err = restore(training.Host.Restore(), (classes+width-1)/width, len(f.features.keys)); err != nil {
		return nil, err
	}
	if err := f.stream(ctx, chunkTerms); err != nil {
		return nil, err
	}
	return assemble(header{Format: format, Config: c, Classes: classes, Tokens: tokens}, f.features, f.groups), nil
}

// fit is one run of Fit.
type fit struct {
	family.Training
	*state
	config      Config
	features    *features
	classRows   []int // among countedRows
	countedRows int
	solvers     []*solver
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
		if len(c.terms) < chunkTerms && len(c.rows) < maxChunkRows && read < f.Examples.Len() {
			continue
		}
		if err := f.learn(ctx, &c); err != nil {
			return err
		}
		c = chunk{c.terms[:0], c.labels[:0], c.rows[:0]}
	}
	return nil
}

// learn fits every group of classes to a chunk. Groups share nothing, so the number of threads changes no result.
func (f *fit) learn(ctx context.Context, c *chunk) error {
	for f.Group < len(f.groups) {
		threads := f.Host.Threads()
		end := min(f.Group+threads*groupsPerThread, len(f.groups))
		if err := f.learnGroups(ctx, c, end, threads); err != nil {
			return err
		}
		f.Group = end
		f.Host.Report(fitting.Status{Done: int64(f.Rows + len(c.rows)*end/len(f.groups)), Total: int64(f.Examples.Len()), Unit: "rows", Epoch: 1, Epochs: 1})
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
	waiting := make(chan int, end-f.Group)
	for group := f.Group; group < end; group++ {
		waiting <- group
	}
	close(waiting)
	var workers errgroup.Group
	for thread := range min(threads, end-f.Group) {
		if thread == len(f.solvers) {
			f.solvers = append(f.solvers, &solver{weights: make([]lanes, len(f.features.keys))})
		}
		s := f.solvers[thread]
		workers.Go(func() error {
			for group := range waiting {
				f.groups[group].expand(s.weights)
				if err := s.solve(ctx, f.problem(c, group)); err != nil {
					return err
				}
				f.groups[group] = compact(s.weights, smallestWeight)
			}
			return nil
		})
	}
	return workers.Wait()
}

func (f *fit) problem(c *chunk, group int) problem {
	p := problem{
		chunk: c, loss: f.config.Loss, firstClass: group * width, classes: min(width, len(f.classRows)-group*width),
		cost: float32(f.config.C / math.Sqrt(float64(1+f.Chunks))), rounds: wholeRounds,
		random: rand.New(rand.NewPCG(f.Seed, uint64(f.Chunks)<<32|uint64(group))),
	}
	if len(c.rows) < f.Examples.Len() {
		p.rounds = streamRounds
	}
	for lane := range p.classes {
		own := float64(max(1, f.classRows[p.firstClass+lane]))
		p.ownCost[lane] = p.cost * float32(math.Pow(max(1, (float64(f.countedRows)-own)/own), f.config.Balance))
	}
	return p
}
