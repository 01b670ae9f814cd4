package entities

// The numbers in this file were tuned on five-shot episodes, each with a random support set: on tweets, encyclopedia
// text, requests for music and generated messages, never on the test sets of the published figures. Halving or doubling most
// of them changes mean F1 by about a point or less. Stored coefficients were fitted under them, so a change needs a new format.

// blend weighs the parts of the similarity of two tokens. Arrays run from the left neighbours to the right ones.
type blend struct {
	word     [3]float32            // the cosine of the words
	same     [2*margin + 1]float32 // that cosine sharpened, so that only near synonyms count
	shape    [3]float32
	state    float32 // the cosine of the base's states
	baseType float32 // the overlap of the base's types
	constant float32
}

// weighting says how the parts of an encoding make scores.
type weighting struct {
	// nearestBlend finds a token's nearest neighbours.
	nearestBlend blend
	// typedBlends apply the coefficients of one type. A span's first token looks left, and its last looks right.
	typedBlends [heads]blend
	// sharedBlends apply the coefficients of each type to all, so that every example shows what any span looks like.
	sharedBlends [heads]blend
	sharpens     bool // some blend uses same
	// baseWeight is the share of the base's log-odds that each head starts from.
	baseWeight [heads]float32
	// recallBias is added after the fit. New text is less like the examples than they are like themselves, which costs recall.
	// With one type that is offset, since most text has no span of it; so it grows with the number of types.
	recallBias [heads]float32
	nameGain   float32 // of a word's cosine with the name of a type
}

// withEncoder needs few numbers, because a token's vector already tells of its neighbours and its spelling.
var withEncoder = func() weighting {
	const word, shape, state, baseType, neighbour, shared = 16, 0.6, 2, 20, 0.6, 0.6
	w := weighting{
		nearestBlend: blend{word: [3]float32{1: 1.6}, shape: [3]float32{1: 0.1}, state: 0.5, baseType: 0.3},
		baseWeight:   [heads]float32{0.4, 0.3, 0.3}, recallBias: [heads]float32{inside: 0.2, opening: 1}, nameGain: 3,
	}
	for head, reach := range [heads][3]float32{inside: {0, 1, 0}, opening: {neighbour, 1, 0}, closing: {0, 1, neighbour}} {
		typed, all := &w.typedBlends[head], &w.sharedBlends[head]
		*typed, *all = blend{state: state, baseType: baseType, constant: 1}, blend{state: 1, baseType: 1, constant: 1}
		for at, share := range reach {
			typed.word[at], typed.shape[at] = share*word, share*shape
			all.word[at], all.shape[at] = shared*share*word, shared*share*shape
		}
	}
	return w
}()

// withoutEncoder serves types that are taught with no encoder, among them all that were stored in formats 1 and 2.
var withoutEncoder = weighting{
	nearestBlend: blend{word: [3]float32{0.2, 1, 0.15}, shape: [3]float32{0, 0.1, 0}, state: 0.5, baseType: 0.3},
	typedBlends: [heads]blend{
		inside:  {[3]float32{0.3, 4, 0.3}, [5]float32{0.3, 0.5, 4, 0.5, 0.3}, [3]float32{0.05, 0.5, 0.05}, 3, 9, 0.3},
		opening: {[3]float32{4, 2, 0.4}, [5]float32{2, 6, 2, 0.4, 0}, [3]float32{0.2, 0.4, 0}, 3, 12, 0.6},
		closing: {[3]float32{0.4, 2, 2}, [5]float32{0, 0.4, 2, 4, 1}, [3]float32{0, 0.4, 0.2}, 3, 12, 0.6},
	},
	sharedBlends: [heads]blend{
		inside:  {[3]float32{0.2, 2, 0.2}, [5]float32{0.1, 0.3, 4, 0.3, 0.1}, [3]float32{0.05, 1, 0.05}, 1, 1, 1},
		opening: {[3]float32{1, 0.5, 0}, [5]float32{0.3, 2, 1, 0, 0}, [3]float32{0.3, 0.3, 0}, 0.5, 0.3, 1},
		closing: {[3]float32{0, 0.5, 1}, [5]float32{0, 0, 1, 2, 0.3}, [3]float32{0, 0.3, 0.3}, 0.5, 0.3, 1},
	},
	sharpens: true, baseWeight: [heads]float32{0.5, 0.3, 0.3}, recallBias: [heads]float32{inside: 0.2, opening: 0.8}, nameGain: 2,
}

const (
	spellingLength   = 0.35 // of a word's trigrams, beside a word vector of length 1
	wordVectorLength = 0.45 // of a word vector, beside an encoder's of length 1
	sharpness        = 3    // same is exp(sharpness * (word - 1))
	nearestGain      = 2.5  // of the nearest neighbours' part of a score
	maxBaseOdds      = 5    // bounds the base's log-odds, so that examples can overrule them
	untaughtPenalty  = 7    // of a token that the base is sure is of a type that no example has
	transitionPower  = 0.5
)
