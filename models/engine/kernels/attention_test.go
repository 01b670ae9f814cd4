package kernels

import (
	"math"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"
)

// attendGo is the counterpart of Attention.Forward.
func attendGo(out, qkv Matrix, heads Heads) {
	size := out.Cols / heads.Count
	clear(out.Data)
	for h := range heads.Count {
		own := headOf(qkv, h*size, (h+1)*size)
		for query := range out.Rows {
			result, total := out.Row(query)[h*size:][:size], 0.0
			for key := range out.Rows {
				score := dotGo(own.queries.Row(query), own.keys.Row(key))
				if heads.Bias.Rows > 0 {
					score += heads.Bias.Row(h)[heads.Bias.Cols/2+query-key]
				}
				weight := math.Exp(float64(score) / math.Sqrt(float64(size)))
				axpyGo(float32(weight), own.values.Row(key), result)
				total += weight
			}
			affineGo(result, float32(1/total), 0)
		}
	}
}

func TestAttentionMatchesItsDefinitionAndItsGradient(t *testing.T) {
	for _, v := range supported() {
		t.Run(v.name, rapid.MakeCheck(func(t *rapid.T) {
			r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
			tokens, heads := rapid.IntRange(1, 70).Draw(t, "tokens"), Heads{Count: rapid.IntRange(1, 3).Draw(t, "heads")}
			width := heads.Count * rapid.SampledFrom([]int{3, 16, 26, 32, 64}).Draw(t, "size")
			if rapid.Bool().Draw(t, "biased") {
				heads.Bias = Dense(random(r, heads.Count*(2*tokens-1)), heads.Count, 2*tokens-1)
			}
			qkv, dOut := Dense(random(r, tokens*3*width), tokens, 3*width), Dense(random(r, tokens*width), tokens, width)
			got, want, dQKV := NewMatrix(tokens, width), NewMatrix(tokens, width), NewMatrix(tokens, 3*width)
			using(v, func() {
				var a Attention
				a.Forward(got, qkv, heads)
				a.Backward(dQKV, qkv, dOut, heads)
			})
			attendGo(want, qkv, heads)
			requireClose(t, got.Data, want.Data, 1e-4)

			const step = 0.01
			direction := random(r, len(qkv.Data))
			axpyGo(step, direction, qkv.Data)
			attendGo(got, qkv, heads)
			axpyGo(-2*step, direction, qkv.Data)
			attendGo(want, qkv, heads)
			axpyGo(-1, want.Data, got.Data)
			slope, numerical := dotGo(dQKV.Data, direction), dotGo(got.Data, dOut.Data)/(2*step)
			requireClose(t, []float32{slope / 10}, []float32{numerical / 10}, 1e-2)
		}))
	}
}

func TestGELUIsClose(t *testing.T) {
	for x := -50.0; x < 50; x += 0.01 {
		got, gate := []float32{float32(x), 1}, (1+math.Erf(x/math.Sqrt2))/2
		GELUBack(got[1:], got, got[1:])
		GELU(got[:1], got)
		slope := gate + x*math.Exp(-x*x/2)/math.Sqrt(2*math.Pi)
		if math.Abs(float64(got[0])-x*gate) > 3e-4 || math.Abs(float64(got[1])-slope) > 3e-3 {
			t.Fatalf("at %g, GELU and its slope are %v", x, got)
		}
	}
}
