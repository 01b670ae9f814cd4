package cells

import (
	"bytes"
	"fmt"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
)

// PortableType returns the nearest type that both Parquet and Arrow files can take batch by batch. The Parquet writer
// lacks views, large lists and durations, and an Arrow file allows a column only one dictionary.
func PortableType(kind arrow.DataType) arrow.DataType {
	switch typed := kind.(type) {
	case *arrow.DictionaryType:
		return PortableType(typed.ValueType)
	case arrow.ExtensionType:
		return PortableType(typed.StorageType())
	case arrow.ListLikeType: // A map is a list of keys and values.
		item := PortableType(typed.Elem())
		if kind.ID() == arrow.LIST && arrow.TypeEqual(item, typed.Elem()) {
			return kind
		}
		return arrow.ListOf(item)
	case *arrow.StructType:
		fields := typed.Fields()
		for i := range fields {
			fields[i].Type = PortableType(fields[i].Type)
		}
		return arrow.StructOf(fields...)
	case *arrow.StringViewType, *arrow.BinaryViewType,
		*arrow.DurationType, *arrow.MonthDayNanoIntervalType, *arrow.RunEndEncodedType, arrow.UnionType:
		return arrow.BinaryTypes.String
	default:
		return kind
	}
}

// Portable returns a column as a Parquet or Arrow file will hold it.
func Portable(field arrow.Field, values arrow.Array) (arrow.Array, error) {
	if RawJSON.Of(field) {
		return TextArray(Texts(field, values)), nil
	}
	if extended, ok := values.(array.ExtensionArray); ok {
		values = extended.Storage()
	}
	return Retype(values, PortableType(values.DataType()))
}

// Retype converts a column by way of its spelling, which serves any pair of types that spell their values alike.
func Retype(values arrow.Array, to arrow.DataType) (converted arrow.Array, err error) {
	if arrow.TypeEqual(values.DataType(), to) {
		return values, nil
	}
	if arrow.IsNested(to.ID()) {
		converted, err = retypeNested(values, to)
	} else {
		converted, err = retypeFlat(values, to)
	}
	if err != nil { // It would quote the value.
		return nil, fmt.Errorf("cannot convert a column of %s to %s", values.DataType(), to)
	}
	return converted, nil
}

func retypeFlat(values arrow.Array, to arrow.DataType) (arrow.Array, error) {
	builder := array.NewBuilder(Heap, to)
	words, isText := builder.(interface{ Append(string) }) // AppendValueFromString would take "(null)" for a null.
	for i := range values.Len() {
		switch text := Text(values, i); {
		case isText && values.IsValid(i):
			words.Append(text)
		case text == "":
			builder.AppendNull()
		default:
			if err := builder.AppendValueFromString(text); err != nil {
				return nil, err
			}
		}
	}
	return builder.NewArray(), nil
}

func retypeNested(values arrow.Array, to arrow.DataType) (arrow.Array, error) {
	spelled := []byte{'['}
	for i := range values.Len() {
		spelled = AppendJSON(AppendComma(spelled, i > 0), values, i)
	}
	converted, _, err := array.FromJSON(Heap, to, bytes.NewReader(append(spelled, ']')), array.WithUseNumber())
	return converted, err
}
