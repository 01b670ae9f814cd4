package word2vec

import (
	"slices"

	"golang.org/x/sys/cpu"

	"github.com/sluiceml/sluice/models/engine/kernels"
)

// lookAhead is how many words early rows are fetched: enough for one to come from a core that shares no cache.
const lookAhead = 2

// model is what all learners share. Only the two matrices change.
type model struct {
	config        Config
	input, output kernels.Matrix // (words, config.Dim rounded up to whole cache lines); the extra columns stay zero
	keep          []uint32
	noise         noise
}

func newModel(config Config, corpus *encodedCorpus) *model {
	const lineValues = 16
	words, cols := len(corpus.counts), (config.Dim+lineValues-1)/lineValues*lineValues
	m := &model{
		config: config,
		input:  kernels.NewMatrix(words, cols),
		output: kernels.NewMatrix(words, cols),
		keep:   keepThresholds(corpus.counts, corpus.words, config.Sample),
		noise:  newNoise(corpus.counts),
	}
	random := newRandom(config.Seed, 0)
	for row := range slices.Chunk(m.input.Data, cols) {
		for i := range config.Dim {
			row[i] = float32(int32(random.next())) / (1 << 31) / float32(config.Dim)
		}
	}
	return m
}

// learner is one goroutine's scratch space.
type learner struct {
	*model
	random       random
	labelGroups  []kernels.ContrastLabels // a word and its noise words, in groups of the kernel's size
	words        []int32                  // the document at hand, after subsampling
	targets      []int32                  // for each of words: itself, its noise words, and padding
	neighbours   []int32
	hidden, step []float32 // as long as a row
	ones         []float32
	_            cpu.CacheLinePad
}

func newLearner(m *model) *learner {
	l := &learner{
		model:       m,
		labelGroups: make([]kernels.ContrastLabels, m.config.Negatives/kernels.ContrastRows+1),
		// The spare room keeps it off the cache lines of other learners.
		neighbours: make([]int32, 0, 2*m.config.Window+64),
		hidden:     make([]float32, m.input.Cols),
		step:       make([]float32, m.input.Cols),
		ones:       slices.Repeat([]float32{1}, 2*m.config.Window),
	}
	l.labelGroups[0].Labels[0] = 1
	return l
}

func (l *learner) learn(chunk []int32, rate float32, random random) {
	l.random = random
	for i := range l.config.Negatives + 1 {
		l.labelGroups[i/kernels.ContrastRows].Rates[i%kernels.ContrastRows] = rate
	}
	for len(chunk) > 0 {
		end := slices.Index(chunk, boundary)
		if end < 0 {
			end = len(chunk)
		}
		l.sample(chunk[:end])
		l.learnDocument()
		chunk = chunk[min(end+1, len(chunk)):]
	}
}

// sample thins out a document's common words, and draws the noise words of those that are left.
func (l *learner) sample(document []int32) {
	random, words, kept := l.random, slices.Grow(l.words[:0], len(document))[:len(document)], 0
	for _, word := range document {
		words[kept] = word
		if uint32(random.next()) <= l.keep[word] {
			kept++
		}
	}
	width := len(l.labelGroups) * kernels.ContrastRows
	l.words, l.targets = words[:kept], slices.Grow(l.targets[:0], kept*width)[:kept*width]
	for i, word := range l.words {
		targets := l.targets[i*width : (i+1)*width]
		targets[0] = word
		for k := 1; k < len(targets); k++ {
			targets[k] = l.noise.draw(random.next())
		}
	}
	l.random = random
}

func (l *learner) learnDocument() {
	words, width := l.words, len(l.labelGroups)*kernels.ContrastRows
	if len(words) < 2 {
		return
	}
	for i := range words {
		// Noise words are scattered over a matrix that is larger than the cache.
		if next := i + lookAhead; next < len(words) {
			kernels.Prefetch(&l.output, l.targets[next*width:(next+1)*width])
		}
		if entering := i + l.config.Window + lookAhead; entering < len(words) {
			kernels.Prefetch(&l.input, words[entering:entering+1])
		}
		reach := 1 + below(l.random.next(), l.config.Window)
		l.neighbours = append(append(l.neighbours[:0], words[max(i-reach, 0):i]...), words[i+1:min(i+1+reach, len(words))]...)
		if targets := l.targets[i*width : (i+1)*width]; l.config.Model == CBOW {
			l.learnFromMean(targets)
		} else {
			l.learnFromEach(targets)
		}
	}
}

// learnFromEach is one step of skip-gram.
func (l *learner) learnFromEach(targets []int32) {
	for _, neighbour := range l.neighbours {
		vector := l.input.Row(int(neighbour))
		l.contrast(vector, vector, targets)
	}
}

// learnFromMean is one step of CBOW. As in the authors' program, each neighbour takes the whole step.
func (l *learner) learnFromMean(targets []int32) {
	clear(l.hidden)
	clear(l.step)
	kernels.Gather(l.hidden, l.input, l.neighbours, l.ones)
	kernels.Affine(l.hidden, 1/float32(len(l.neighbours)), 0)
	l.contrast(l.step, l.hidden, targets)
	kernels.Scatter(l.step, l.input, l.neighbours, l.ones)
}

func (l *learner) contrast(step, vector []float32, targets []int32) {
	for i := range l.labelGroups {
		kernels.Contrast(step, vector, &l.output, (*[kernels.ContrastRows]int32)(targets[i*kernels.ContrastRows:]), &l.labelGroups[i])
	}
}
