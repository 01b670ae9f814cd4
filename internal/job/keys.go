package job

import (
	"bytes"
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	"github.com/sluiceml/sluice/datasets"
)

// SetKeys applies a JSON object to spec, as if it were part of a job file. It may be empty.
func SetKeys(spec Spec, object json.RawMessage) error {
	if len(object) == 0 {
		return nil
	}
	tokens := json.NewDecoder(bytes.NewReader(object))
	tokens.UseNumber()
	node, err := toNode(tokens)
	if err != nil {
		return err
	}
	return decode(node, spec, func(int) string { return spec.Kind() })
}

// Key describes one top-level key of a job, for a client that makes its arguments from it.
type Key struct {
	Name string `json:"name"`
	// Type is text, integer, number, boolean, table, model, path, or keys for one that has keys of its own.
	Type    string          `json:"type"`
	IsList  bool            `json:"list"`
	Default json.RawMessage `json:"default"` // null if the key is unset by default
}

// DescribeKeys returns the keys of a spec that has only its defaults, by name.
func DescribeKeys(spec Spec) (keys []Key, err error) {
	settings, paths := reflect.ValueOf(spec).Elem(), spec.Paths()
	fields := Keys(settings.Type())
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		value := settings.FieldByIndex(fields[name].Index)
		key := Key{Name: name, Type: typeName(value.Type()), IsList: value.Kind() == reflect.Slice}
		if location, isText := reflect.TypeAssert[*string](value.Addr()); isText && slices.Contains(paths.Models, location) {
			key.Type = "model"
		} else if isText && slices.Contains(slices.Concat(paths.Files, paths.Encoders, paths.Outputs), location) {
			key.Type = "path"
		}
		if key.Type != "keys" && (!value.IsZero() || value.Kind() == reflect.Bool) {
			if key.Default, err = json.Marshal(value.Interface()); err != nil {
				return nil, err
			}
		}
		keys = append(keys, key)
	}
	return keys, nil
}

func typeName(of reflect.Type) string {
	switch zero := reflect.Zero(of); {
	case of.Kind() == reflect.Slice || of.Kind() == reflect.Pointer:
		return typeName(of.Elem())
	case of == reflect.TypeFor[datasets.Source]():
		return "table"
	case of.Kind() == reflect.String:
		return "text"
	case of.Kind() == reflect.Bool:
		return "boolean"
	case zero.CanFloat():
		return "number"
	case zero.CanInt() || zero.CanUint():
		return "integer"
	default:
		return "keys"
	}
}
