package cells

import (
	"encoding/hex"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
)

// Texts spells every cell of a column.
func Texts(field arrow.Field, values arrow.Array) []string {
	cells := make([]string, values.Len())
	if plain, ok := values.(*array.String); ok && plain.NullN() == 0 {
		for i := range cells {
			cells[i] = plain.Value(i)
		}
	} else {
		for i := range cells {
			cells[i] = Text(values, i)
		}
	}
	if RawJSON.Of(field) {
		for i, raw := range cells {
			cells[i] = JSONText(raw)
		}
	}
	return cells
}

// Text spells a cell of any type, with "" for null and NaN.
func Text(values arrow.Array, i int) string {
	if values.IsNull(i) {
		return ""
	}
	switch typed := values.(type) {
	case array.StringLike:
		return typed.Value(i)
	case *array.Float64:
		return FloatText(typed.Value(i), 64)
	case *array.Float32:
		return FloatText(float64(typed.Value(i)), 32)
	case *array.Dictionary:
		return Text(typed.Dictionary(), typed.GetValueIndex(i))
	case array.ExtensionArray:
		return Text(typed.Storage(), i)
	case *array.RunEndEncoded:
		return Text(typed.Values(), typed.GetPhysicalIndex(i))
	case *array.Timestamp:
		return TimeAt(typed, i).Format(time.RFC3339Nano)
	case *array.Decimal128:
		return typed.Value(i).ToString(typed.DataType().(*arrow.Decimal128Type).Scale)
	case *array.Decimal256:
		return typed.Value(i).ToString(typed.DataType().(*arrow.Decimal256Type).Scale)
	case *array.Duration:
		return DurationText(time.Duration(typed.Value(i)) * typed.DataType().(*arrow.DurationType).Unit.Multiplier())
	case *array.Time64: // fastparquet keeps durations so.
		elapsed := time.Duration(typed.Value(i)) * typed.DataType().(*arrow.Time64Type).Unit.Multiplier()
		if elapsed < 0 || elapsed >= day*time.Second {
			return DurationText(elapsed)
		}
		return typed.ValueStr(i)
	case *array.MonthDayNanoInterval:
		return intervalText(typed.Value(i))
	case *array.Null:
		return ""
	case interface{ Value(int) []byte }:
		return bytesText(typed.Value(i), values.DataType().ID() == arrow.FIXED_SIZE_BINARY)
	case array.ListLike, *array.Struct:
		return string(AppendJSON(nil, values, i))
	default:
		return values.ValueStr(i)
	}
}

// FloatText spells a number with no needless digit or exponent, and NaN as "".
func FloatText(value float64, bits int) string {
	if math.IsNaN(value) {
		return ""
	}
	return strconv.FormatFloat(value, floatForm(value), -1, bits)
}

func floatForm(value float64) byte {
	if size := math.Abs(value); size != 0 && (size < 1e-6 || size >= 1e21) {
		return 'g'
	}
	return 'f'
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

// HexWhereBinary spells in hexadecimal those of an array's strings that are not UTF-8, which no file format could hold.
func HexWhereBinary(values arrow.Array) arrow.Array {
	for i := range values.Len() {
		if !utf8.ValidString(Text(values, i)) {
			return Convert(values, array.NewStringBuilder(Heap), func(i int) string { return bytesText([]byte(Text(values, i)), false) })
		}
	}
	return values
}

// AppendJSON spells a cell of any type as JSON.
func AppendJSON(out []byte, values arrow.Array, i int) []byte {
	kind := values.DataType().ID()
	if values.IsNull(i) || kind == arrow.NULL {
		return append(out, "null"...)
	}
	switch typed := values.(type) {
	case *array.Dictionary:
		return AppendJSON(out, typed.Dictionary(), typed.GetValueIndex(i))
	case array.ListLike:
		out = append(out, '[')
		start, end := typed.ValueOffsets(i)
		if floats, ok := typed.ListValues().(*array.Float32); ok && floats.NullN() == 0 {
			return append(appendFloats(out, floats.Float32Values()[start:end]), ']')
		}
		for item := start; item < end; item++ {
			out = AppendJSON(AppendComma(out, item > start), typed.ListValues(), int(item))
		}
		return append(out, ']')
	case *array.Struct:
		return appendObject(out, typed, i)
	}
	text := Text(values, i)
	switch {
	case arrow.IsFloating(kind) && (text == "" || text[len(text)-1] > '9'): // JSON has neither NaN nor Inf.
		return append(out, "null"...)
	case IsNumeric(kind) || kind == arrow.BOOL:
		return append(out, text...)
	default:
		return AppendQuoted(out, text)
	}
}

// appendFloats spells a vector's items as AppendJSON would, with no allocation for each.
func appendFloats(out []byte, items []float32) []byte {
	out = slices.Grow(out, len(items)*len("-0.012345678,"))
	for i, item := range items {
		if value := float64(item); math.IsNaN(value) || math.IsInf(value, 0) {
			out = append(AppendComma(out, i > 0), "null"...)
		} else {
			out = strconv.AppendFloat(AppendComma(out, i > 0), value, floatForm(value), -1, 32)
		}
	}
	return out
}

// appendObject leaves out null members, such as a span's missing confidence.
func appendObject(out []byte, object *array.Struct, i int) []byte {
	out = append(out, '{')
	start := len(out)
	for member := range object.NumField() {
		if values := object.Field(member); values.IsValid(i) {
			out = AppendQuoted(AppendComma(out, len(out) > start), object.DataType().(*arrow.StructType).Field(member).Name)
			out = AppendJSON(append(out, ':'), values, i)
		}
	}
	return append(out, '}')
}

// AppendComma appends a comma if one is needed.
func AppendComma(out []byte, needed bool) []byte {
	if needed {
		return append(out, ',')
	}
	return out
}

// AppendQuoted appends text as a JSON string.
func AppendQuoted(out []byte, text string) []byte {
	out, _ = jsontext.AppendQuote(out, text) // It fails only on invalid UTF-8, which it writes as U+FFFD.
	return out
}

// IsNumeric reports whether a type holds numbers.
func IsNumeric(kind arrow.Type) bool {
	return arrow.IsInteger(kind) || arrow.IsFloating(kind) || arrow.IsDecimal(kind)
}

// TimeAt returns a timestamp's cell in UTC.
func TimeAt(values *array.Timestamp, i int) time.Time {
	return values.Value(i).ToTime(values.DataType().(*arrow.TimestampType).Unit)
}

// JSONText returns the content of a JSON string, "" for null, and any other value as it is spelled.
func JSONText(raw string) string {
	switch {
	case raw == "null":
		return ""
	case !strings.HasPrefix(raw, `"`):
		return raw
	case strings.IndexByte(raw, '\\') < 0:
		return raw[1 : len(raw)-1]
	}
	text, _ := jsontext.AppendUnquote(nil, raw) // The only fault left is half a surrogate pair, which becomes U+FFFD.
	return string(text)
}

// OneLine turns line breaks into spaces.
func OneLine(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r", " "), "\n", " ")
}
