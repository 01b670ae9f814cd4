package linear

import (
	"fmt"
	"iter"
	"math/bits"
	"strconv"

	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/engine/kernels"
	"github.com/sluiceml/sluice/models/fitting"
)

// bfloat16 is enough for a weight, which needs no more than three digits.
type bfloat16 = uint16

// group holds the weights of width classes, less those too small to matter. Its zero value is all zeros.
type group struct {
	masks  []uint16 // per feature, a bit for each lane that has a weight
	values []bfloat16
}

// set makes the group hold the weights, which are (features, width). It reuses the group's memory.
func (g *group) set(weights kernels.Matrix, smallest float32) {
	g.masks, g.values = g.masks[:0], g.values[:0]
	for feature := range weights.Rows {
		mask := uint16(0)
		for lane, weight := range weights.Data[feature*width:][:width] {
			if weight*weight >= smallest*smallest {
				mask |= 1 << lane
				g.values = append(g.values, kernels.ToBfloat16(weight))
			}
		}
		g.masks = append(g.masks, mask)
	}
}

// cell is the place of a weight in a group.
type cell struct{ feature, lane int }

func (g group) all() iter.Seq2[cell, bfloat16] {
	return func(yield func(cell, bfloat16) bool) {
		next := 0
		for feature, mask := range g.masks {
			for ; mask != 0; mask, next = mask&(mask-1), next+1 {
				if !yield(cell{feature, bits.TrailingZeros16(mask)}, g.values[next]) {
					return
				}
			}
		}
	}
}

func (g group) expand(weights kernels.Matrix) {
	clear(weights.Data)
	for at, value := range g.all() {
		weights.Data[at.feature*width+at.lane] = kernels.FromBfloat16(value)
	}
}

// position is how far a fit has come.
type position struct {
	Format int `json:"format"`
	Rows   int `json:"rows"` // in finished chunks
	Chunks int `json:"chunks"`
	Group  int `json:"group"` // the next to fit on the current chunk
}

// state is what a checkpoint holds. The features are not in it: a resumed fit counts them again.
type state struct {
	position
	groups []group
}

func (s *state) checkpoint(host fitting.Host) error {
	b := bundle.New()
	if err := bundle.PutJSON(b, "position", s.position); err != nil {
		return err
	}
	for i, g := range s.groups {
		part := b.Sub(strconv.Itoa(i))
		bundle.PutTensor(part, "masks", g.masks)
		bundle.PutTensor(part, "values", g.values)
	}
	return host.Checkpoint(b)
}

var errOtherData = fmt.Errorf("%w: the checkpoint is of other data", bundle.ErrCorrupt)

// restore returns the state in a checkpoint, or a fresh one if b is nil.
func restore(b *bundle.Bundle, groups, features int) (*state, error) {
	s := &state{position{Format: format}, make([]group, groups)}
	if b == nil {
		return s, nil
	}
	var err error
	if s.position, err = bundle.JSON[position](b, "position"); err != nil {
		return nil, err
	}
	if err := bundle.CheckFormat(s.Format, format); err != nil {
		return nil, err
	}
	if s.Rows < 0 || s.Chunks < 0 || s.Group < 0 || s.Group > groups {
		return nil, errOtherData
	}
	for i := range s.groups {
		g, part := &s.groups[i], b.Sub(strconv.Itoa(i))
		if g.masks, err = bundle.Tensor[uint16](part, "masks"); err != nil {
			return nil, err
		}
		if len(g.masks) != 0 && len(g.masks) != features {
			return nil, errOtherData
		}
		count := 0
		for _, mask := range g.masks {
			count += bits.OnesCount16(mask)
		}
		if g.values, err = bundle.Tensor[bfloat16](part, "values", count); err != nil {
			return nil, err
		}
	}
	return s, nil
}
