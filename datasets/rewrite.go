package datasets

import (
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/sluiceml/sluice/datasets/cells"
	"github.com/sluiceml/sluice/datasets/internal/tabular"
)

// Rewrite is Replace for an edit of what Batch.Strings returned, in which lists and objects stay what they are.
// The edit must leave their JSON in its shape. A number that it turns into a string is null in a typed column.
func (v Values) Rewrite(column Column, edited []string) (Values, error) {
	i := slices.IndexFunc(v.columns, func(c tabular.Column) bool { return c.Kept && c.From == int(column) })
	old := v.columns[i]
	switch {
	case cells.RawJSON.Of(old.Field):
		old.Values = rewriteRawJSON(old, edited)
	case arrow.IsNested(old.Field.Type.ID()):
		builder := array.NewBuilder(cells.Heap, old.Field.Type)
		for row, cell := range edited {
			if old.Values.IsNull(row) {
				builder.AppendNull()
				continue
			}
			decoder := jsontext.NewDecoder(strings.NewReader(cell), jsontext.AllowDuplicateNames(true))
			if err := appendEdited(builder, old.Values, row, decoder); err != nil {
				return Values{}, fmt.Errorf("rewriting column %q: %w", old.Field.Name, err)
			}
		}
		old.Values = builder.NewArray()
	default:
		return v.Replace(column, edited), nil
	}
	columns := slices.Clone(v.columns)
	columns[i] = old
	return Values{columns}, nil
}

func rewriteRawJSON(old tabular.Column, edited []string) arrow.Array {
	texts := make([]string, len(edited))
	for row, text := range edited {
		switch raw := cells.Text(old.Values, row); {
		case text == JSONText(raw):
			texts[row] = raw
		case raw != "" && (raw[0] == '[' || raw[0] == '{') && jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true)):
			texts[row] = text
		default:
			texts[row] = string(cells.AppendQuoted(nil, text))
		}
	}
	return cells.TextArray(texts)
}

// appendEdited copies cell i, with the strings of the JSON that cells.AppendJSON made of it and that was then edited.
func appendEdited(builder array.Builder, values arrow.Array, i int, edited *jsontext.Decoder) error {
	token, err := edited.ReadToken()
	if err != nil {
		return err
	}
	if values.IsNull(i) {
		builder.AppendNull()
		return nil
	}
	switch typed := values.(type) {
	case array.ListLike:
		lists := builder.(array.ListLikeBuilder)
		lists.Append(true)
		for item, end := typed.ValueOffsets(i); item < end && err == nil; item++ {
			err = appendEdited(lists.ValueBuilder(), typed.ListValues(), int(item), edited)
		}
	case *array.Struct:
		err = appendEditedObject(builder.(*array.StructBuilder), typed, i, edited)
	default:
		return appendEditedValue(builder, values, i, token)
	}
	if err == nil {
		_, err = edited.ReadToken() // the closing bracket
	}
	return err
}

func appendEditedObject(builder *array.StructBuilder, object *array.Struct, i int, edited *jsontext.Decoder) error {
	builder.Append(true)
	for member := range object.NumField() {
		if object.Field(member).IsNull(i) { // The JSON leaves it out.
			builder.FieldBuilder(member).AppendNull()
			continue
		}
		if err := edited.SkipValue(); err != nil { // its name
			return err
		}
		if err := appendEdited(builder.FieldBuilder(member), object.Field(member), i, edited); err != nil {
			return err
		}
	}
	return nil
}

func appendEditedValue(builder array.Builder, values arrow.Array, i int, token jsontext.Token) error {
	changed := token.Kind() == '"' && token.String() != cells.Text(values, i)
	switch typed := builder.(type) {
	case interface{ Append(string) }:
		typed.Append(token.String())
		return nil
	case *array.BinaryBuilder:
		if changed {
			typed.AppendString(token.String())
			return nil
		}
	case *array.BinaryDictionaryBuilder:
		return typed.AppendString(token.String())
	}
	if changed {
		builder.AppendNull()
		return nil
	}
	return builder.AppendValueFromString(values.ValueStr(i))
}
