package clickhouse

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	driver "github.com/ClickHouse/clickhouse-go/v2"
	"github.com/apache/arrow/go/v17/arrow"

	"github.com/sluiceml/sluice/datasets/columnar"
	"github.com/sluiceml/sluice/datasets/internal/tabular"
	"github.com/sluiceml/sluice/internal/usererr"
)

// Query is a table or a SELECT, with its window of time.
type Query struct {
	Path   string // starts with Prefix
	Window *Window
}

// Window is the span of time that a run covers, from Start up to but not including End.
type Window struct {
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
}

var windowParameter = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\{\s*(window_start|window_end)\s*:[^{}]+\}`)
})

// UsesWindow reports whether the query has {window_start:DateTime} or {window_end:DateTime} in it.
func (q Query) UsesWindow() bool { return windowParameter().MatchString(q.Path) }

// IsSelect tells "clickhouse:SELECT ..." from "clickhouse:TABLE".
func (q Query) IsSelect() bool {
	return strings.ContainsAny(strings.TrimSpace(strings.TrimPrefix(q.Path, Prefix)), " \t\r\n(")
}

func (q Query) text() string { return strings.Trim(strings.TrimPrefix(q.Path, Prefix), "; \t\r\n") }

// unixSeconds keeps a time within the range of ClickHouse's DateTime.
func unixSeconds(t time.Time) int64 { return min(max(0, t.Unix()), math.MaxUint32) }

// Decoder reads the result of one query.
type Decoder struct {
	*tabular.Slicer
	request tabular.Request
	server  *server
	cancel  context.CancelFunc
	result  io.Closer
}

// Open starts a query for the columns that are wanted.
func Open(ctx context.Context, query Query, request tabular.Request) (*Decoder, error) {
	if query.UsesWindow() && query.Window == nil {
		return nil, usererr.New("the ClickHouse query uses a time window, and this run has none").
			Then("run it from a schedule, or give the source a window with start and end in the job file")
	}
	var table tableName
	var err error
	if !query.IsSelect() {
		if table, err = parseTableName(query.Path); err != nil {
			return nil, err
		}
	}
	ctx = withoutDeadline{ctx}
	d := &Decoder{request: request}
	if d.server, err = connect(ctx); err != nil {
		return nil, err
	}
	ctx, d.cancel = context.WithCancel(ctx)
	ctx, text := d.server.readSession(ctx, query)
	if !query.IsSelect() {
		text, err = d.server.selectCurrent(ctx, table)
	}
	if err == nil {
		err = d.start(ctx, text)
	}
	if err != nil {
		return nil, errors.Join(d.server.explain("read "+request.Name, err), d.Close())
	}
	return d, nil
}

// readSession makes the context read-only, and binds the window to the query.
func (s *server) readSession(ctx context.Context, query Query) (context.Context, string) {
	if !s.readOnly {
		ctx = driver.Context(ctx, driver.WithSettings(driver.Settings{"readonly": 2})) // 1 would also forbid a SETTINGS clause.
	}
	if query.Window == nil {
		return ctx, query.text()
	}
	seconds := map[string]int64{"window_start": unixSeconds(query.Window.Start), "window_end": unixSeconds(query.Window.End)}
	if !s.modern { // It has no parameters. A number that we print cannot become anything else.
		return ctx, windowParameter().ReplaceAllStringFunc(query.text(), func(parameter string) string {
			return fmt.Sprintf("toDateTime(%d)", seconds[windowParameter().FindStringSubmatch(parameter)[1]])
		})
	}
	parameters := driver.Parameters{}
	for name, value := range seconds {
		parameters[name] = fmt.Sprintf("%010d", value) // Fewer digits could be read as a year.
	}
	return driver.Context(ctx, driver.WithParameters(parameters)), query.text()
}

// mergingEngine matches the engines that keep superseded rows until they merge their parts.
var mergingEngine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:Replacing|Collapsing|Summing|Aggregating|Coalescing|Graphite)MergeTree$`)
})

// selectCurrent returns the query for a table's rows as they stand, without those that later ones have replaced.
func (s *server) selectCurrent(ctx context.Context, table tableName) (string, error) {
	plain := "SELECT * FROM " + table.sql()
	described, err := s.lookUp(ctx, table, "engine")
	if err != nil || len(described) == 0 {
		return plain, err
	}
	switch engine := described[0]; {
	case mergingEngine().MatchString(engine):
		return plain + " FINAL", nil
	case slices.Contains([]string{"Distributed", "MaterializedView", "Merge", "Buffer", "Alias"}, engine): // The tables behind them know.
		const illegalFinal = 181
		var rows uint64
		err := s.conn.QueryRow(ctx, "SELECT count() FROM ("+plain+" FINAL LIMIT 1)").Scan(&rows)
		if exception, ok := errors.AsType[*driver.Exception](err); !ok || exception.Code != illegalFinal {
			return plain + " FINAL", err
		}
	}
	return plain, nil
}

func (d *Decoder) start(ctx context.Context, query string) error {
	inner := "(\n" + query + "\n)" // The query may end in a comment.
	columns, err := d.server.describe(ctx, inner)
	if err != nil {
		return err
	}
	var fields, selected []arrow.Field
	var expressions []string
	var places []int
	for i, column := range columns {
		field, expression := d.server.readAs(column)
		if fields = append(fields, field); d.request.Wants(field) || i == len(columns)-1 && places == nil { // A query needs one.
			selected, places = append(selected, field), append(places, i)
			expressions = append(expressions, fmt.Sprintf("%s AS sluice_column_%d", expression, i))
		}
	}
	read, err := d.run(ctx, "SELECT "+strings.Join(expressions, ", ")+" FROM "+inner, selected)
	d.Slicer = d.request.NewSlicer(fields, func() (*tabular.Chunk, error) {
		chunk, err := tabular.ChunkOf(read())
		if err != nil {
			return nil, err
		}
		placed := make([]arrow.Array, len(fields))
		for i, place := range places {
			if placed[place] = asStrings(chunk.Columns[i]); isFixedString(columns[place].kind) {
				placed[place] = trimPadding(placed[place])
			}
		}
		return &tabular.Chunk{Columns: placed, Length: chunk.Length}, nil
	})
	return err
}

// run sends a query, and returns the function that reads its records.
func (d *Decoder) run(ctx context.Context, query string, fields []arrow.Field) (func() (arrow.Record, error), error) {
	if !d.server.http {
		rows, err := d.server.conn.Query(ctx, query)
		if err != nil {
			return nil, err
		}
		d.result = rows
		return newNativeScanner(rows, arrow.NewSchema(fields, nil)).read, nil
	}
	body, err := d.server.conn.QueryFormat(ctx, "ArrowStream", query)
	if err != nil {
		return nil, err
	}
	d.result = body
	records, err := columnar.OpenArrowStream(body)
	return func() (arrow.Record, error) {
		record, err := records.Read()
		if err == io.EOF { // The server may still report a failure after the end marker.
			if _, err := io.Copy(io.Discard, body); err != nil {
				return nil, err
			}
		}
		return record, err
	}, err
}

// Next implements tabular.Decoder.
func (d *Decoder) Next() (*tabular.Chunk, error) {
	chunk, err := d.Slicer.Next()
	if err != nil && err != io.EOF {
		err = d.server.explain("read "+d.request.Name, err)
	}
	return chunk, err
}

// Close ends the query and the connection.
func (d *Decoder) Close() error {
	d.cancel() // or closing would wait for the rest of the rows
	if d.result != nil {
		_ = d.result.Close() // It reports the cancellation, or an error that Next has returned.
	}
	return d.server.conn.Close()
}
