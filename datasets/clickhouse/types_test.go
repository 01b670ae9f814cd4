package clickhouse

import (
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/sluiceml/sluice/datasets/cells"
	"github.com/sluiceml/sluice/datasets/clickhousetest"
	"github.com/sluiceml/sluice/datasets/internal/tabular"
	"github.com/sluiceml/sluice/internal/must"
)

// samples has a type, the expression of its value for a number n below 10, and how that is then spelled.
var samples = []struct {
	kind, value, spelling string
	modern, plain         bool // 18.16 lacks it; it cannot be Nullable
}{
	{kind: "Int8", value: "-n - 10", spelling: "-1%d"},
	{kind: "UInt32", value: "n", spelling: "%d"},
	{kind: "Int64", value: "n", spelling: "%d"},
	{kind: "UInt64", value: "18446744073709551600 + n", spelling: "1844674407370955160%d"},
	{kind: "Float32", value: "n + 0.1", spelling: "%d.1"},
	{kind: "Float64", value: "n + 0.5", spelling: "%d.5"},
	{kind: "String", value: "concat('界', toString(n))", spelling: "界%d"},
	{kind: "FixedString(3)", value: "toFixedString(toString(n), 3)", spelling: "%d"},
	{kind: "Date", value: "toDate('2026-01-10') + n", spelling: "2026-01-1%d"},
	{kind: "DateTime('Asia/Tokyo')", value: "toDateTime(1767225600 + n)", spelling: "2026-01-01T00:00:0%dZ"},
	{
		kind: "UUID", value: "toUUID(concat('00000000-0000-0000-0000-00000000000', toString(n)))",
		spelling: "00000000-0000-0000-0000-00000000000%d", modern: true,
	},
	{kind: "Int128", value: "n", spelling: "%d", modern: true},
	{kind: "Date32", value: "toDate32('1950-01-10') + n", spelling: "1950-01-1%d", modern: true},
	{kind: "IPv4", value: "concat('10.0.0.', toString(n))", spelling: "10.0.0.%d", modern: true},
	{kind: "Bool", value: "true", spelling: "true%.0s", modern: true},
	{kind: "Decimal(9, 2)", value: "concat(toString(n), '.25')", spelling: "%d.25", modern: true},
	{kind: "DateTime64(3, 'Asia/Tokyo')", value: "toDateTime64(1767225600.5 + n, 3)", spelling: "2026-01-01T00:00:0%d.5Z", modern: true},
	{kind: "Enum8('a' = 1)", value: "'a'", spelling: "a%.0s", modern: true},
	{kind: "Variant(String, Int8)", value: "toString(n)", spelling: "%d", modern: true},
	{kind: "Dynamic", value: "n", spelling: "%d", modern: true},
	{kind: "Array(Nullable(UInt8))", value: "[n, NULL]", spelling: `["%d",""]`, plain: true},
	{kind: "Array(LowCardinality(String))", value: "[toString(n)]", spelling: `["%d"]`, modern: true, plain: true},
	{kind: "Map(String, UInt8)", value: "map('a', n)", spelling: `{"a":%d}`, modern: true, plain: true},
	{kind: "Tuple(a UInt8)", value: "tuple(n)", spelling: `{"a":%d}`, modern: true, plain: true},
}

// wrappings returns the types in which a server can keep a sample.
func wrappings(kind string, plain, modern bool) []string {
	name, _ := baseType(kind)
	if plain || name == "Variant" || name == "Dynamic" {
		return []string{kind}
	}
	kinds := []string{"Nullable(" + kind + ")"}
	if name != "Decimal" && name != "DateTime64" && name != "Enum8" {
		kinds = append(kinds, "LowCardinality(Nullable("+kind+"))")
	}
	if modern {
		kinds = append(kinds, "SimpleAggregateFunction(anyLast, Nullable("+kind+"))")
	}
	return kinds
}

// readColumns reads a query as Arrow, or as the blocks of the native protocol, which the driver also takes over HTTP.
func readColumns(t *testing.T, query string, asArrow bool) (columns [][]string) {
	request := tabular.Request{Wants: func(arrow.Field) bool { return true }}
	d := &Decoder{request: request, server: must.Get(connect(t.Context())), cancel: func() {}}
	defer d.Close()
	d.server.http = asArrow
	must.Succeed(t, d.start(t.Context(), query))
	columns = make([][]string, len(d.Fields()))
	for {
		chunk, err := d.Next()
		if err == io.EOF {
			return columns
		}
		must.Succeed(t, err)
		for i, field := range d.Fields() {
			columns[i] = append(columns[i], cells.Texts(field, chunk.Columns[i])...)
		}
	}
}

func TestEveryTypeIsReadAlikeOverBothProtocolsWhereverItsNullsAre(t *testing.T) {
	clickhousetest.Each(t, func(t *testing.T, server *clickhousetest.Server) {
		const rows = 40
		random := rand.New(rand.NewPCG(1, 2))
		var definitions, values []string
		var want [][]string
		for _, sample := range samples {
			for _, kind := range wrappings(sample.kind, sample.plain, server.Modern) {
				if sample.modern && !server.Modern {
					continue
				}
				nulls, value := random.Uint64N(1<<rows), fmt.Sprintf("CAST(%s AS %s)", sample.value, sample.kind)
				if sample.plain {
					nulls = 0
				} else {
					value = fmt.Sprintf("if(bitTest(toUInt64(%d), toUInt8(number)), NULL, %s)", nulls, value)
				}
				spelled := make([]string, rows)
				for row := range spelled {
					if nulls>>row&1 == 0 {
						spelled[row] = fmt.Sprintf(strings.Replace(sample.spelling, "%d", "%s", 1), strconv.Itoa(row%10))
					}
				}
				definitions = append(definitions, fmt.Sprintf("c%d %s", len(want), kind))
				values, want = append(values, value), append(want, spelled)
			}
		}
		suspicious := ""
		if server.Modern {
			suspicious = " SETTINGS allow_suspicious_low_cardinality_types = 1"
		}
		server.Exec(t, "CREATE TABLE every_type ("+strings.Join(definitions, ", ")+") ENGINE = Memory"+suspicious,
			fmt.Sprintf("INSERT INTO every_type SELECT %s FROM (SELECT number, toUInt8(number %% 10) AS n FROM numbers(%d))",
				strings.Join(values, ", "), rows))
		for _, asArrow := range slices.Compact([]bool{false, strings.HasPrefix(server.DSN, "http")}) {
			for i, got := range readColumns(t, "SELECT * FROM every_type", asArrow) {
				if !slices.Equal(got, want[i]) {
					t.Errorf("%s, as Arrow %t: got %q, want %q", definitions[i], asArrow, got, want[i])
				}
			}
		}
	})
}
