package bundle

import (
	"archive/zip"
	"bytes"
	"errors"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/sluiceml/sluice/internal/must"
	_ "github.com/sluiceml/sluice/internal/rapidseed"
)

func encode(t interface{ Fatal(...any) }, weights []float32, name string) []byte {
	b := New()
	PutTensor(b.Sub("layer"), "weights", weights)
	var file bytes.Buffer
	if err := errors.Join(PutJSON(b, "name", name), b.Write(&file)); err != nil {
		t.Fatal(err)
	}
	if file.Len() > b.Size() {
		t.Fatal("Size is too small:", b.Size(), "for", file.Len())
	}
	return file.Bytes()
}

func decode(file []byte) ([]float32, string, error) {
	b, err := Read(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		return nil, "", err
	}
	weights, tensorErr := Tensor[float32](b.Sub("layer"), "weights")
	name, jsonErr := JSON[string](b, "name")
	return weights, name, errors.Join(tensorErr, jsonErr)
}

func TestDamageIsRefusedOrHarmless(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		weights, name := rapid.SliceOf(rapid.Float32()).Draw(t, "weights"), rapid.String().Draw(t, "name")
		file := encode(t, weights, name)
		if got, gotName, err := decode(file); err != nil || !slices.Equal(got, weights) || gotName != name {
			t.Fatalf("read back %v, %q, %v", got, gotName, err)
		}
		at := rapid.IntRange(0, len(file)-1).Draw(t, "at")
		if _, _, err := decode(file[:at]); !errors.Is(err, ErrCorrupt) {
			t.Fatalf("cut at %d: %v", at, err)
		}
		file[at] ^= rapid.ByteMin(1).Draw(t, "flip")
		if got, gotName, err := decode(file); !errors.Is(err, ErrCorrupt) && (!slices.Equal(got, weights) || gotName != name) {
			t.Fatalf("changed at %d: %v, %q, %v", at, got, gotName, err)
		}
	})
}

func TestANewerFormatSaysSo(t *testing.T) {
	var file bytes.Buffer
	archive := archiveWriter{Writer: zip.NewWriter(&file)}
	if err := errors.Join(archive.add(manifestName, []byte(`{"format": 2}`)), archive.Close()); err != nil {
		t.Fatal(err)
	}
	if _, _, err := decode(file.Bytes()); !errors.Is(err, ErrNewer) {
		t.Error(err)
	}
}

func TestAWrongShapeOrTypeIsRefused(t *testing.T) {
	b := New()
	PutTensor(b, "m", make([]float32, 6), 2, 3)
	_, shapeErr := Tensor[float32](b, "m", 3, 2)
	_, typeErr := Tensor[int32](b, "m")
	if !errors.Is(shapeErr, ErrCorrupt) || !errors.Is(typeErr, ErrCorrupt) {
		t.Error(shapeErr, typeErr)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(encode(f, []float32{1, 2, 3}, "seed"))
	f.Fuzz(func(t *testing.T, file []byte) {
		if _, _, err := decode(file); err != nil && !errors.Is(err, ErrCorrupt) && !errors.Is(err, ErrNewer) {
			t.Error(err)
		}
	})
}

func TestAMappedBundleIsCheckedAndSharesItsParts(t *testing.T) {
	part, model := New(), New()
	PutTensor(part, "weights", []float32{1, 2, 3})
	model.Sub("member").Share("abc", part)
	parts := model.Detach()
	if _, err := model.Shared("abc"); !errors.Is(err, ErrCorrupt) || !slices.Equal(model.Needs(), []string{"abc"}) {
		t.Fatal(err, model.Needs())
	}
	var encoded bytes.Buffer
	if err := parts["abc"].Write(&encoded); err != nil {
		t.Fatal(err)
	}
	mapped := func(data []byte) (*Bundle, error) {
		file := must.Get(os.CreateTemp(t.TempDir(), ""))
		defer file.Close()
		must.Get(file.Write(data))
		return Map(file)
	}
	model.Share("abc", must.Get(mapped(encoded.Bytes())))
	if got, err := Tensor[float32](must.Get(model.Sub("other").Shared("abc")), "weights"); !slices.Equal(got, []float32{1, 2, 3}) {
		t.Error(got, err)
	}
	for _, damaged := range [][]byte{nil, bytes.Replace(encoded.Bytes(), []byte{0x80, 0x3f}, []byte{0x81, 0x3f}, 1)} {
		if _, err := mapped(damaged); !errors.Is(err, ErrCorrupt) {
			t.Error(err)
		}
	}
}
