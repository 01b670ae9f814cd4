package clickhouse

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/sluiceml/sluice/datasets/cells"
	"github.com/sluiceml/sluice/datasets/internal/tabular"
)

// baseType takes the wrappers off a type, and splits what is left: "Array(String)" gives "Array" and "String".
func baseType(kind string) (name, arguments string) {
	name, arguments, _ = strings.Cut(kind, "(")
	arguments = strings.TrimSuffix(arguments, ")")
	switch name {
	case "Nullable", "LowCardinality":
		return baseType(arguments)
	case "SimpleAggregateFunction": // The function comes first, and may have parameters.
		function, inner, _ := strings.Cut(arguments, ", ")
		if strings.Contains(function, "(") && !strings.Contains(function, ")") {
			_, inner, _ = strings.Cut(inner, "), ")
		}
		return baseType(inner)
	}
	return name, arguments
}

// readAs casts a column to one of a few types that both protocols carry alike. Over Arrow, an uncast DateTime would
// arrive as a number, and an Enum would lose its names.
func (s *server) readAs(column namedType) (field arrow.Field, expression string) {
	field, expression = cells.TextField(column.name), "toString(%s)"
	switch name, arguments := baseType(column.kind); name {
	case "Int8", "Int16", "Int32", "Int64", "UInt8", "UInt16", "UInt32":
		field.Type, expression = arrow.PrimitiveTypes.Int64, "toInt64(%s)"
	case "UInt64":
		field.Type, expression = arrow.PrimitiveTypes.Uint64, "toUInt64(%s)"
	case "Float32": // By way of its shortest spelling, or 0.1 would become 0.10000000149.
		field.Type, expression = arrow.PrimitiveTypes.Float64, "toFloat64OrNull(toString(%s))"
	case "Float64":
		field.Type, expression = arrow.PrimitiveTypes.Float64, "toFloat64(%s)"
	case "Bool":
		field.Type, expression = arrow.FixedWidthTypes.Boolean, "toBool(%s)"
	case "DateTime", "DateTime64":
		if field.Type, expression = cells.TimeType, "%s"; s.modern {
			expression = "toDateTime64(%s, 6, 'UTC')"
		}
	case "IntervalNanosecond", "IntervalMicrosecond", "IntervalMillisecond",
		"IntervalSecond", "IntervalMinute", "IntervalHour", "IntervalDay", "IntervalWeek":
		expression = "concat(toString(%s), ' " + strings.ToLower(strings.TrimPrefix(name, "Interval")) + "s')"
	case "String", "AggregateFunction":
		field = cells.Bytes.Field(column.name)
	case "FixedString": // toString would drop the zeros at the end of a binary id.
		field, expression = cells.Bytes.Field(column.name), "unhex(hex(%s))"
	case "UUID":
		field = cells.UUID.Field(column.name)
	case "Variant", "Dynamic":
		expression = "if(isNull(%[1]s), NULL, toString(%[1]s))"
	case "Array", "Tuple", "Map":
		if item, _ := baseType(arguments); name == "Array" && item != "Tuple" && item != "Array" && item != "Map" {
			spelling := "toString(sluice_item)"
			if strings.HasPrefix(item, "DateTime") {
				spelling = "concat(replaceOne(toString(sluice_item, 'UTC'), ' ', 'T'), 'Z')"
			}
			field.Type, expression = arrow.ListOf(arrow.BinaryTypes.String), "arrayMap(sluice_item -> ifNull("+spelling+", ''), %s)"
		} else if s.modern {
			expression = "toJSONString(%s)"
		}
	}
	return field, fmt.Sprintf(expression, quoteName(column.name))
}

// asStrings undoes output_format_arrow_string_as_string = 0, under which a server sends strings as Arrow's bytes.
func asStrings(values arrow.Array) arrow.Array {
	if values.DataType().ID() != arrow.BINARY {
		return values
	}
	data := values.Data()
	return array.MakeFromData(array.NewData(arrow.BinaryTypes.String, values.Len(), data.Buffers(), nil, values.NullN(), data.Offset()))
}

func isFixedString(kind string) bool {
	name, _ := baseType(kind)
	return name == "FixedString"
}

// trimPadding takes the zeros off the end of each value that is text. Those of any other are part of it.
func trimPadding(values arrow.Array) arrow.Array {
	return cells.Convert(values, array.NewStringBuilder(cells.Heap), func(i int) string {
		value := values.(*array.String).Value(i)
		if utf8.ValidString(value) {
			return strings.TrimRight(value, "\x00")
		}
		return value
	})
}

// writeAs converts a column to one of a few types that every server has, and names that type.
func (s *server) writeAs(column tabular.Column) (values arrow.Array, kind string, err error) {
	values = column.Values
	switch id := values.DataType().ID(); {
	case column.IsVectors():
		return values, "Array(Float32)", nil
	case id == arrow.UINT64:
		return values, "UInt64", nil
	case arrow.IsInteger(id):
		values, err = cells.Retype(values, arrow.PrimitiveTypes.Int64)
		return values, "Int64", err
	case arrow.IsFloating(id):
		values, err = cells.Retype(values, arrow.PrimitiveTypes.Float64)
		return values, "Float64", err
	case id == arrow.BOOL && s.modern:
		return values, "Bool", nil
	case id == arrow.BOOL:
		return bytesOfBools(values.(*array.Boolean)), "UInt8", nil
	case id == arrow.TIMESTAMP && s.modern:
		return values, "DateTime64(6, 'UTC')", nil
	case id == arrow.TIMESTAMP:
		return values, "DateTime", nil
	case cells.UUID.Of(column.Field) && values.NullN() == 0:
		return values, "UUID", nil
	default:
		return cells.TextArray(cells.Texts(column.Field, values)), "String", nil
	}
}

func bytesOfBools(values *array.Boolean) arrow.Array {
	return cells.Convert(values, array.NewUint8Builder(cells.Heap), func(i int) uint8 {
		if values.Value(i) {
			return 1
		}
		return 0
	})
}
