package encoder_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"pgregory.net/rapid"

	"github.com/sluiceml/sluice/internal/hub"
	"github.com/sluiceml/sluice/internal/must"
	_ "github.com/sluiceml/sluice/internal/rapidseed"
	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/encoder"
	"github.com/sluiceml/sluice/models/encoder/encodertest"
	"github.com/sluiceml/sluice/models/encoder/tokenizer"
	"github.com/sluiceml/sluice/models/engine/kernels"
	"github.com/sluiceml/sluice/models/engine/nn"
)

var kinds = []encodertest.Kind{encodertest.BERT, encodertest.XLMR, encodertest.MPNet}

// reference is what sentence-transformers makes of the texts.
type reference struct {
	IDs     [][]int32   `json:"ids"`
	Vectors [][]float32 `json:"vectors"`
}

func readJSON[T any](t *testing.T, name string) (value T) {
	must.Succeed(t, json.Unmarshal(must.Get(os.ReadFile("testdata/"+name)), &value))
	return value
}

func embed(e *encoder.Encoder, texts ...string) kernels.Matrix {
	vectors := kernels.NewMatrix(len(texts), e.Width())
	if err := e.NewSession().Embed(context.Background(), texts, vectors.Data); err != nil {
		panic(err)
	}
	return vectors
}

func (r reference) check(t *testing.T, e *encoder.Encoder, minCosine float32) {
	texts := readJSON[[]string](t, "texts.json")
	vectors := embed(e, texts...)
	must.Succeed(t, e.NewSession().Read(t.Context(), texts, func(i int, tokens []tokenizer.Token, _ kernels.Matrix) {
		if !slices.EqualFunc(tokens, r.IDs[i], func(token tokenizer.Token, id int32) bool { return token.ID == id }) {
			t.Errorf("text %d has the tokens %v, want %v", i, tokens, r.IDs[i])
		}
		if cosine := kernels.Dot(vectors.Row(i), r.Vectors[i]) / 1000; cosine < minCosine || cosine > 1.005 {
			t.Errorf("text %d has a cosine of %v with its reference", i, cosine)
		}
	}))
}

func TestGeneratedCheckpointsMatchSentenceTransformers(t *testing.T) {
	references := readJSON[map[encodertest.Kind]reference](t, "generated.json")
	for _, kind := range kinds {
		t.Run(string(kind), func(t *testing.T) { references[kind].check(t, encodertest.Open(kind), 0.998) })
	}
}

func TestPublishedCheckpointsMatchSentenceTransformers(t *testing.T) {
	for name, want := range readJSON[map[string]reference](t, "published.json") {
		t.Run(name, func(t *testing.T) {
			if _, cached := hub.Cached(name); !cached && os.Getenv("CI") != "true" {
				t.Skip("it is not in the Hugging Face cache; CI=true downloads it")
			}
			b, _, err := encoder.Import(os.DirFS(must.Get(hub.Fetch(t.Context(), name, nil))))
			must.Succeed(t, err)
			want.check(t, must.Get(encoder.Load(b)), 0.98)
		})
	}
}

func TestAVectorDoesNotDependOnTheOtherTexts(t *testing.T) {
	for _, kind := range kinds {
		e := encodertest.Open(kind)
		rapid.Check(t, func(t *rapid.T) {
			texts := rapid.SliceOfN(rapid.OneOf(rapid.String(), rapid.StringMatching(`[a-z ]{0,90}`)), 1, 30).Draw(t, "texts")
			together, i := embed(e, texts...), rapid.IntRange(0, len(texts)-1).Draw(t, "i")
			if alone := embed(e, texts[i]).Data; !slices.Equal(alone, together.Row(i)) {
				t.Fatalf("alone it is %v, and with the others %v", alone, together.Row(i))
			}
		})
	}
}

// What is fine-tuned must be the same function as what scores.
func TestTheGraphOfTheUpperLayersMatchesTheForwardPass(t *testing.T) {
	const frozen = 1
	texts := []string{"a short text", "and one that is long enough to have more than thirty-two tokens"}
	for _, kind := range kinds {
		e := encodertest.Open(kind)
		var batch nn.Batch
		var states []float32
		must.Succeed(t, e.Lower(frozen).NewSession().Read(t.Context(), texts, func(_ int, tokens []tokenizer.Token, own kernels.Matrix) {
			batch.Texts.Append(make([]int32, len(tokens))...)
			states = append(states, own.Data...)
		}))
		batch.States = kernels.Dense(states, len(states)/e.Width(), e.Width())
		network, upper := nn.New(nn.WeightsFrom(e.Pretrained(), 1)), bundle.New()
		network.UnitLength(e.UpperLayers(network, frozen, 0.1), 1)
		got, want := network.Infer(&batch), embed(e, texts...)
		if cosine := kernels.Dot(got.Data, want.Data) / 2; cosine < 0.999 {
			t.Errorf("%s: the mean cosine is %v", kind, cosine)
		}
		network.Weights().Save(upper)
		if again := embed(must.Get(e.Tuned(upper, frozen)), texts...); !slices.Equal(again.Data, want.Data) {
			t.Errorf("%s: the same weights give other vectors once they are stored as tuned ones", kind)
		}
	}
}

func replacing(name, old, replacement string) func(fstest.MapFS) {
	return func(files fstest.MapFS) {
		files[name].Data = bytes.Replace(files[name].Data, []byte(old), []byte(replacement), 1)
	}
}

func TestABadCheckpointIsRefusedByItsCause(t *testing.T) {
	const weights = "model.safetensors"
	for want, damage := range map[string]func(fstest.MapFS){
		"has no config.json":             func(files fstest.MapFS) { delete(files, "config.json") },
		"has no tokenizer.json":          func(files fstest.MapFS) { delete(files, "tokenizer.json") },
		"pytorch_model.bin":              func(files fstest.MapFS) { delete(files, weights) },
		"cut short":                      func(files fstest.MapFS) { files[weights].Data = files[weights].Data[:9000] },
		"squares sum to NaN":             func(files fstest.MapFS) { copy(files[weights].Data[9000:], bytes.Repeat([]byte{0xff}, 8)) },
		"the limit is 4.0 MiB":           func(files fstest.MapFS) { files["config.json"].Data = make([]byte, 5<<20) },
		"config.json is damaged":         replacing("config.json", "}", ""),
		`model_type is "llama"`:          replacing("config.json", `"bert"`, `"llama"`),
		"hidden_act":                     replacing("config.json", "{", `{"hidden_act": "silu",`),
		"num_hidden_layers":              replacing("config.json", `layers": 2`, `layers": 2000000`),
		"not a multiple":                 replacing("config.json", `heads": 2`, `heads": 5`),
		"no tensor encoder.layer.2":      replacing("config.json", `layers": 2`, `layers": 3`),
		"config.json calls for [16000":   replacing("config.json", `"intermediate_size": 64`, `"intermediate_size": 16000`),
		"vocab_size is only 9":           replacing("config.json", `"vocab_size": `, `"vocab_size": 9, "was": `),
		"Dense module":                   replacing("modules.json", "models.Pooling", "models.Dense"),
		"pooling is neither":             replacing("1_Pooling/config.json", "mean", "max"),
		"holds I32 values":               replacing(weights, `"F32"`, `"I32"`),
		"has no 1_Pooling/config.json":   func(files fstest.MapFS) { delete(files, "1_Pooling/config.json") },
		"sentence_bert_config.json is d": replacing("sentence_bert_config.json", "64", `"long"`),
	} {
		files := encodertest.Files(encodertest.BERT)
		damage(files)
		if _, _, err := encoder.Import(files); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want one with %q", err, want)
		}
	}
}

func TestDamagedWeightsNeverPanic(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		files := encodertest.Files(encodertest.MPNet)
		data := files["model.safetensors"].Data
		data[rapid.IntRange(0, 4000).Draw(t, "at")] = rapid.Byte().Draw(t, "value")
		if b, _, err := encoder.Import(files); err == nil && len(embed(must.Get(encoder.Load(b)), "a text").Data) != encodertest.Width {
			t.Fatal("it was accepted, and gives no vector")
		}
	})
}

func TestSettingsAndContentDecideTheIDAndTheVectors(t *testing.T) {
	open := func(change func(fstest.MapFS)) *encoder.Encoder {
		files := encodertest.Files(encodertest.BERT)
		change(files)
		b, _, err := encoder.Import(files)
		must.Succeed(t, err)
		return must.Get(encoder.Load(b))
	}
	plain := encodertest.Open(encodertest.BERT)
	if same := open(replacing("config.json", "{", `{"transformers_version": "9",`)); same != plain {
		t.Error("the same content is loaded twice")
	}
	prompted := open(func(files fstest.MapFS) {
		const prompts = `{"prompts": {"q": "query "}, "default_prompt_name": "q"}`
		files["config_sentence_transformers.json"] = &fstest.MapFile{Data: []byte(prompts)}
	})
	if prompted.ID() == plain.ID() || !slices.Equal(embed(prompted, "card").Data, embed(plain, "query card").Data) {
		t.Error("the default prompt is not put in front")
	}
	first := open(replacing("1_Pooling/config.json", `mean_tokens": true`, `mean_tokens": false, "pooling_mode_cls_token": true`))
	must.Succeed(t, plain.NewSession().Read(t.Context(), []string{"card"}, func(_ int, _ []tokenizer.Token, states kernels.Matrix) {
		want := make([]float32, plain.Width())
		if encoder.Mean.Pool(want, states.RowRange(0, 1)); !slices.Equal(embed(first, "card").Data, want) {
			t.Error("the vector is not the first token's")
		}
	}))
}

func TestASessionStopsWhenItsContextEnds(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	err := encodertest.Open(encodertest.BERT).NewSession().Embed(ctx, []string{"a"}, make([]float32, encodertest.Width))
	if !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func TestIsEnglish(t *testing.T) {
	english := []string{"I was charged twice for the same order and would like my money back", "where is my parcel", "ok", "SKU-1182"}
	german := []string{"Ich habe meine Bestellung noch nicht erhalten und möchte wissen, wo sie ist", "Passwort vergessen"}
	for name, c := range map[string]struct {
		texts []string
		want  bool
	}{
		"English": {english, true}, "German": {german, false},
		"Chinese": {[]string{"我的卡还没有到"}, false}, "nothing": {[]string{"", "42"}, true},
		"names":          {slices.Repeat([]string{"play Kwame Oyelaran from my playlist", "play Zawadi Mwangi by Kaya Maalum"}, 20), true},
		"a third German": {slices.Repeat(slices.Concat(english, german), 20), false},
	} {
		if got := encoder.IsEnglish(c.texts); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
