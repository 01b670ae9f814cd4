package datasets

import (
	"encoding/hex"
	"math"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
)

// texts spells every cell of a column.
func texts(field arrow.Field, values arrow.Array) []string {
	cells := make([]string, values.Len())
	if plain, ok := values.(*array.String); ok && plain.NullN() == 0 {
		for i := range cells {
			cells[i] = plain.Value(i)
		}
	} else {
		for i := range cells {
			cells[i] = cellText(values, i)
		}
	}
	if isRawJSON(field) {
		for i, raw := range cells {
			cells[i] = JSONText(raw)
		}
	}
	return cells
}

// cellText spells a cell of any type, with "" for null and NaN.
func cellText(values arrow.Array, i int) string {
	if values.IsNull(i) {
		return ""
	}
	switch typed := values.(type) {
	case array.StringLike:
		return typed.Value(i)
	case *array.Float64:
		return floatText(typed.Value(i), 64)
	case *array.Float32:
		return floatText(float64(typed.Value(i)), 32)
	case *array.Dictionary:
		return cellText(typed.Dictionary(), typed.GetValueIndex(i))
	case array.ExtensionArray:
		return cellText(typed.Storage(), i)
	case *array.Timestamp:
		return timeAt(typed, i).Format(time.RFC3339Nano)
	case *array.Decimal128:
		return typed.Value(i).ToString(typed.DataType().(*arrow.Decimal128Type).Scale)
	case *array.Null:
		return ""
	case interface{ Value(int) []byte }:
		return bytesText(typed.Value(i), values.DataType().ID() == arrow.FIXED_SIZE_BINARY)
	case array.ListLike, *array.Struct:
		return string(appendJSON(nil, values, i))
	default:
		return values.ValueStr(i)
	}
}

func floatText(value float64, bits int) string {
	size := math.Abs(value)
	switch {
	case math.IsNaN(value):
		return ""
	case size != 0 && (size < 1e-6 || size >= 1e21):
		return strconv.FormatFloat(value, 'g', -1, bits)
	default:
		return strconv.FormatFloat(value, 'f', -1, bits)
	}
}

// bytesText serves writers that store text or UUIDs as plain bytes.
func bytesText(value []byte, fixedSize bool) string {
	switch {
	case fixedSize && len(value) == len(uuid.UUID{}):
		return uuid.UUID(value).String()
	case utf8.Valid(value):
		return string(value)
	default:
		return hex.EncodeToString(value)
	}
}

// appendJSON spells a cell of any type as JSON.
func appendJSON(out []byte, values arrow.Array, i int) []byte {
	kind := values.DataType().ID()
	if values.IsNull(i) || kind == arrow.NULL {
		return append(out, "null"...)
	}
	switch typed := values.(type) {
	case *array.Dictionary:
		return appendJSON(out, typed.Dictionary(), typed.GetValueIndex(i))
	case array.ListLike:
		out = append(out, '[')
		start, end := typed.ValueOffsets(i)
		for item := start; item < end; item++ {
			out = appendJSON(appendComma(out, item > start), typed.ListValues(), int(item))
		}
		return append(out, ']')
	case *array.Struct:
		return appendObject(out, typed, i)
	}
	text := cellText(values, i)
	switch {
	case arrow.IsFloating(kind) && (text == "" || text[len(text)-1] > '9'): // JSON has neither NaN nor Inf.
		return append(out, "null"...)
	case isNumeric(kind) || kind == arrow.BOOL:
		return append(out, text...)
	default:
		return appendQuoted(out, text)
	}
}

// appendObject leaves out null members, such as a span's missing confidence.
func appendObject(out []byte, object *array.Struct, i int) []byte {
	out = append(out, '{')
	start := len(out)
	for member := range object.NumField() {
		if values := object.Field(member); values.IsValid(i) {
			out = appendQuoted(appendComma(out, len(out) > start), object.DataType().(*arrow.StructType).Field(member).Name)
			out = appendJSON(append(out, ':'), values, i)
		}
	}
	return append(out, '}')
}

func appendComma(out []byte, needed bool) []byte {
	if needed {
		return append(out, ',')
	}
	return out
}

func appendQuoted(out []byte, text string) []byte {
	out, _ = jsontext.AppendQuote(out, text) // It fails only on invalid UTF-8, which it writes as U+FFFD.
	return out
}

func isNumeric(kind arrow.Type) bool {
	return arrow.IsInteger(kind) || arrow.IsFloating(kind) || arrow.IsDecimal(kind)
}
