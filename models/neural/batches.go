package neural

import (
	"math/rand/v2"

	"github.com/sluiceml/sluice/models/engine/nn"
)

// optionDropout is the share of option values that training hides, so that an empty or unseen one is nothing new.
const optionDropout = 0.1

// The independent streams of random numbers.
const (
	blockOrderStream = iota + 1
	rowOrderStream
	dropoutStream
)

// batches implements nn.Source. Each epoch takes the blocks in a new order, and cuts each, shuffled, into batches of
// near-equal size: batch normalization would suffer from a small last one.
type batches struct {
	*corpus
	model *Model
	seed  uint64

	// The block in use.
	block        *block
	epoch, first int // its epoch, and its first step in that
	order        []int
	numbers      []int32 // by token of the block: its number in the batch, or 0
	numbered     []int32
}

// Rows implements nn.Source.
func (b *batches) Rows() int { return b.rows }

// Steps implements nn.Source.
func (b *batches) Steps() (steps int) {
	for _, size := range b.sizes {
		steps += b.stepsFor(size)
	}
	return steps
}

func (b *batches) stepsFor(rows int) int { return (rows + b.config.BatchSize - 1) / b.config.BatchSize }

func (b *batches) random(stream, epoch, index int) *rand.Rand {
	return rand.New(rand.NewPCG(b.seed+uint64(stream)<<56, uint64(epoch)<<32|uint64(index)))
}

// seek loads the block that holds a step.
func (b *batches) seek(epoch, step int) (err error) {
	if b.block != nil && epoch == b.epoch && step >= b.first && step < b.first+b.stepsFor(len(b.order)) {
		return nil
	}
	b.epoch, b.first = epoch, 0
	for _, index := range b.random(blockOrderStream, epoch, 0).Perm(len(b.sizes)) {
		if next := b.first + b.stepsFor(b.sizes[index]); step >= next {
			b.first = next
			continue
		}
		if b.block, err = b.corpus.block(index, b.model); err != nil {
			return err
		}
		b.order, b.numbers = b.random(rowOrderStream, epoch, index).Perm(b.sizes[index]), make([]int32, b.block.tokens.Len())
		break
	}
	return nil
}

// Fill implements nn.Source.
func (b *batches) Fill(batch *nn.Batch, epoch, step int) error {
	if err := b.seek(epoch, step); err != nil {
		return err
	}
	batch.Texts.Reset()
	batch.Labels.Reset()
	for i := range batch.Lookups {
		batch.Lookups[i].Reset()
	}
	batch.Lookups[0].End() // the blank
	r, part, parts := b.random(dropoutStream, epoch, step), step-b.first, b.stepsFor(len(b.order))
	for _, row := range b.order[part*len(b.order)/parts : (part+1)*len(b.order)/parts] {
		b.addText(batch, row, r)
		batch.Labels.Append(b.block.labels.At(row)...)
		for column := range b.task.Options {
			if r.Float64() < optionDropout {
				batch.Lookups[1].End()
			} else {
				batch.Lookups[1].Copy(&b.block.options, row*b.task.Options+column)
			}
		}
	}
	for _, token := range b.numbered {
		b.numbers[token] = 0
	}
	b.numbered = b.numbered[:0]
	return nil
}

func (b *batches) addText(batch *nn.Batch, row int, r *rand.Rand) {
	for _, token := range b.block.texts.At(row) {
		if b.config.WordDropout > 0 && r.Float64() < b.config.WordDropout {
			token = 0
		}
		if token != 0 && b.numbers[token] == 0 {
			b.numbered = append(b.numbered, token)
			b.numbers[token] = int32(len(b.numbered))
			batch.Lookups[0].Copy(&b.block.tokens, int(token))
		}
		batch.Texts.Values = append(batch.Texts.Values, b.numbers[token])
	}
	batch.Texts.End()
}
