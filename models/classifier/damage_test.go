package classifier_test

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"runtime/metrics"
	"slices"
	"strings"
	"testing"

	"github.com/sluiceml/sluice/internal/must"
	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/classifier"
)

// storedModel returns the file of a cascade with linear, CNN and BiLSTM members, and that file's entries.
func storedModel(name string) ([]byte, *zip.Reader) {
	home := must.Get(zip.OpenReader("../../testdata/" + name + ".zip"))
	defer home.Close()
	file := must.Get(fs.ReadFile(home, must.Get(fs.Glob(home, "home/store/artifacts/classifier/*"))[0]))
	return file, must.Get(zip.NewReader(bytes.NewReader(file), int64(len(file))))
}

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// use requires a model to be refused as damaged, or else to predict.
func use(t *testing.T, damage string, b *bundle.Bundle) {
	before := allocated()
	defer func() {
		if cause, bytes := recover(), allocated()-before; cause != nil || bytes > 256<<20 {
			t.Errorf("%s: allocated %d MiB; panic: %v", damage, bytes>>20, cause)
		}
	}()
	model, err := classifier.Load(b)
	if err != nil {
		if !errors.Is(err, bundle.ErrCorrupt) && !errors.Is(err, bundle.ErrNewer) {
			t.Errorf("%s: %v", damage, err)
		}
		return
	}
	predictor, err := model.NewPredictor(nil)
	if err != nil {
		return
	}
	var rows []classifier.Input
	for _, text := range []string{
		"I was charged twice", "my package is late", "the box is damaged, or my password", "invoice", "???", "please call me back",
	} {
		rows = append(rows, classifier.Input{Text: []string{text}, Options: []string{"web"}})
	}
	predictor.Predict(rows, 3)
}

// mutations returns a JSON value changed in one place, in each of the ways that could upset an index or a size.
func mutations(value json.RawMessage) map[string]json.RawMessage {
	changed := map[string]json.RawMessage{"=null": []byte("null")}
	var object map[string]json.RawMessage
	var list []json.RawMessage
	switch {
	case value[0] == '{' && json.Unmarshal(value, &object) == nil:
		for key, inner := range object {
			for path, mutated := range mutations(inner) {
				object := maps.Clone(object)
				object[key] = mutated
				changed["."+key+path] = must.Get(json.Marshal(object))
			}
		}
	case json.Unmarshal(value, &list) == nil && len(list) > 0:
		changed[" shorter"], changed[" longer"] = must.Get(json.Marshal(list[1:])), must.Get(json.Marshal(slices.Repeat(list, 9)))
		for path, mutated := range mutations(list[0]) {
			changed["[0]"+path] = must.Get(json.Marshal(append([]json.RawMessage{mutated}, list[1:]...)))
		}
	case string(value) == "false":
		changed["=true"] = []byte("true")
	case value[0] != '"':
		for _, number := range []string{"-1", "3", "1000", "2000000000"} {
			changed["="+number] = []byte(number)
		}
	}
	return changed
}

func TestAModelThatDisagreesWithItselfIsRefusedOrWorks(t *testing.T) {
	for name, members := range map[string]int{"home-released": 3, "home-2": 5, "home-3": 3} {
		t.Run(name, func(t *testing.T) { damageEachValue(t, name, members) })
	}
}

func damageEachValue(t *testing.T, name string, members int) {
	file, entries := storedModel(name)
	whole := must.Get(bundle.Read(bytes.NewReader(file), int64(len(file))))
	if model := must.Get(classifier.Load(whole)); len(model.Text.Members) != members {
		t.Fatalf("the model has %d members", len(model.Text.Members))
	}
	for _, entry := range entries.File {
		document, err := bundle.JSON[json.RawMessage](whole, entry.Name)
		if err != nil { // a tensor
			continue
		}
		for path, mutated := range mutations(document) {
			if strings.Contains(path, ".promise.") { // It is only shown.
				continue
			}
			b := bundle.New()
			b.Add(whole)
			if err := bundle.PutJSON(b, entry.Name, mutated); err != nil {
				t.Fatal(err)
			}
			use(t, entry.Name+path, b)
		}
	}
}

// FuzzLoad overwrites part of an entry, and keeps the checksums right.
func FuzzLoad(f *testing.F) {
	var models []*zip.Reader
	for model, name := range []string{"home-released", "home-2", "home-3"} {
		_, entries := storedModel(name)
		models = append(models, entries)
		for i := range entries.File {
			f.Add(uint8(model), uint8(i), uint32(4), []byte("\xff\xff\xff\x7f"))
			f.Add(uint8(model), uint8(i), uint32(0), bytes.Repeat([]byte{0xff}, 4096))
		}
	}
	f.Fuzz(func(t *testing.T, model, which uint8, offset uint32, patch []byte) {
		entries := models[int(model)%len(models)]
		var file bytes.Buffer
		archive, target := zip.NewWriter(&file), entries.File[int(which)%len(entries.File)]
		for _, entry := range entries.File {
			data := must.Get(fs.ReadFile(entries, entry.Name))
			if entry == target && len(data) > 0 {
				copy(data[int(offset)%len(data):], patch)
			}
			must.Get(must.Get(archive.CreateHeader(&zip.FileHeader{Name: entry.Name})).Write(data))
		}
		if err := archive.Close(); err != nil {
			t.Fatal(err)
		}
		if b, err := bundle.Read(bytes.NewReader(file.Bytes()), int64(file.Len())); err == nil {
			use(t, fmt.Sprintf("%s at %d", target.Name, offset), b)
		}
	})
}
