package datasets

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/apache/arrow/go/v17/arrow"

	"github.com/sluiceml/sluice/internal/usererr"
)

var windowParameter = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\{\s*(window_start|window_end)\s*:[^{}]+\}`)
})

// UsesWindow reports whether the source is a query with {window_start:DateTime} or {window_end:DateTime} in it.
func (s Source) UsesWindow() bool { return s.IsClickHouse() && windowParameter().MatchString(s.Path) }

// unixSeconds keeps a time within the range of ClickHouse's DateTime.
func unixSeconds(t time.Time) int64 { return min(max(0, t.Unix()), math.MaxUint32) }

// clickHouseStream reads the result of one query.
type clickHouseStream struct {
	recordSlicer
	name   string
	server *server
	cancel context.CancelFunc
	result io.Closer
}

func openClickHouse(ctx context.Context, source Source) (stream, error) {
	query, err := selectOf(source)
	if err != nil {
		return nil, err
	}
	server, err := connect(ctx)
	if err != nil {
		return nil, err
	}
	s := &clickHouseStream{name: source.String(), server: server}
	ctx, s.cancel = context.WithCancel(ctx)
	if err := s.start(server.readSession(ctx, query, source.Window)); err != nil {
		return nil, errors.Join(server.explain("read "+s.name, err), s.close())
	}
	return s, nil
}

func selectOf(source Source) (string, error) {
	if source.UsesWindow() && source.Window == nil {
		return "", usererr.New("the ClickHouse query uses a time window, and this run has none").
			Then("run it from a schedule, or give the source a window with start and end in the job file")
	}
	if isQuery(source.Path) {
		return strings.TrimRight(strings.TrimPrefix(source.Path, clickHousePrefix), "; \t\r\n"), nil
	}
	table, err := parseTableName(source.Path)
	return "SELECT * FROM " + table.sql(), err
}

// readSession makes the context read-only, and binds the window to the query.
func (s *server) readSession(ctx context.Context, query string, window *Window) (context.Context, string) {
	if !s.readOnly {
		ctx = clickhouse.Context(ctx, clickhouse.WithSettings(clickhouse.Settings{"readonly": 2})) // 1 would also forbid a SETTINGS clause.
	}
	if window == nil {
		return ctx, query
	}
	seconds := map[string]int64{"window_start": unixSeconds(window.Start), "window_end": unixSeconds(window.End)}
	if !s.modern { // It has no parameters. A number that we print cannot become anything else.
		return ctx, windowParameter().ReplaceAllStringFunc(query, func(parameter string) string {
			return fmt.Sprintf("toDateTime(%d)", seconds[windowParameter().FindStringSubmatch(parameter)[1]])
		})
	}
	parameters := clickhouse.Parameters{}
	for name, value := range seconds {
		parameters[name] = fmt.Sprintf("%010d", value) // Fewer digits could be read as a year.
	}
	return clickhouse.Context(ctx, clickhouse.WithParameters(parameters)), query
}

func (s *clickHouseStream) start(ctx context.Context, query string) error {
	inner := "(\n" + query + "\n)" // The query may end in a comment.
	columns, err := s.server.describe(ctx, inner)
	if err != nil {
		return err
	}
	fields, expressions := make([]arrow.Field, len(columns)), make([]string, len(columns))
	for i, column := range columns {
		fields[i], expressions[i] = s.server.readAs(column)
		expressions[i] += fmt.Sprintf(" AS sluice_column_%d", i)
	}
	s.schema = arrow.NewSchema(fields, nil)
	query = "SELECT " + strings.Join(expressions, ", ") + " FROM " + inner
	if s.server.http {
		return s.startArrow(ctx, query)
	}
	rows, err := s.server.conn.Query(ctx, query)
	if err != nil {
		return err
	}
	s.result, s.read = rows, newNativeScanner(rows, s.schema).read
	return nil
}

// uuidKey marks a text column that was a UUID, so that an output table can be joined to its source with no cast.
const uuidKey = "sluice.uuid"

// readAs casts a column to one of a few types that both protocols carry alike. Over Arrow, an uncast DateTime would
// arrive as a number, and an Enum would lose its names.
func (s *server) readAs(column namedType) (field arrow.Field, expression string) {
	field, expression = textField(column.name), "toString(%s)"
	switch name, arguments := baseType(column.kind); name {
	case "Int8", "Int16", "Int32", "Int64", "UInt8", "UInt16", "UInt32":
		field.Type, expression = arrow.PrimitiveTypes.Int64, "toInt64(%s)"
	case "UInt64":
		field.Type, expression = arrow.PrimitiveTypes.Uint64, "%s"
	case "Float32": // By way of its shortest spelling, or 0.1 would become 0.10000000149.
		field.Type, expression = arrow.PrimitiveTypes.Float64, "toFloat64OrNull(toString(%s))"
	case "Float64":
		field.Type, expression = arrow.PrimitiveTypes.Float64, "%s"
	case "Bool":
		field.Type, expression = arrow.FixedWidthTypes.Boolean, "%s"
	case "DateTime", "DateTime64":
		if field.Type, expression = timestampType, "%s"; s.modern {
			expression = "toDateTime64(%s, 6, 'UTC')"
		}
	case "UUID":
		field.Metadata = arrow.NewMetadata([]string{uuidKey}, []string{"true"})
	case "Array", "Tuple", "Map":
		if item, _ := baseType(arguments); name == "Array" && item != "Tuple" && item != "Array" && item != "Map" {
			field.Type, expression = arrow.ListOf(arrow.BinaryTypes.String), "arrayMap(sluice_item -> ifNull(toString(sluice_item), ''), %s)"
		} else if s.modern {
			expression = "toJSONString(%s)"
		}
	}
	return field, fmt.Sprintf(expression, quoteName(column.name))
}

func (s *clickHouseStream) startArrow(ctx context.Context, query string) error {
	body, err := s.server.conn.QueryFormat(ctx, "ArrowStream", query)
	if err != nil {
		return err
	}
	s.result = body
	records, err := openArrowStream(body)
	if err != nil {
		return err
	}
	s.read = func() (arrow.Record, error) {
		record, err := records.Read()
		if err == io.EOF { // The server may still report a failure after the end marker.
			if _, err := io.Copy(io.Discard, body); err != nil {
				return nil, err
			}
		}
		return record, err
	}
	return nil
}

func (s *clickHouseStream) next() (*Batch, error) {
	batch, err := s.recordSlicer.next()
	if err == io.EOF {
		return nil, err
	}
	if err != nil {
		return nil, s.server.explain("read "+s.name, err)
	}
	batch.name, batch.fields = s.name, s.fields()
	return batch, nil
}

func (s *clickHouseStream) progress() (done, total int64) { return int64(s.row), 0 }

func (s *clickHouseStream) close() error {
	s.cancel() // or closing would wait for the rest of the rows
	if s.result != nil {
		_ = s.result.Close() // It reports the cancellation, or an error that next has returned.
	}
	return s.server.conn.Close()
}
