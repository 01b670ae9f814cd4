package datasets

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/sluiceml/sluice/datasets/clickhousetest"
	"github.com/sluiceml/sluice/internal/must"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/text"
)

// score copies a source's ids to a table beside one answer, as a prediction job does.
func score(t testing.TB, source Source, table, answer string) error {
	reader, err := OpenMaybeEmpty(t.Context(), source)
	if err != nil {
		return err
	}
	defer func() { must.Succeed(t, reader.Close()) }()
	writer, err := Create(t.Context(), Destination{Path: table, Input: source, ID: "id"})
	if err != nil {
		return err
	}
	defer writer.Abort()
	err = reader.Each(func(batch *Batch) error {
		answers := make([]string, batch.Len())
		for i := range answers {
			answers[i] = answer
		}
		return writer.Write(Keep(batch, 0), Text("predicted", answers))
	})
	if err != nil {
		return err
	}
	return writer.Commit()
}

func quoted(name string) string { return "`" + strings.ReplaceAll(name, "`", "\\`") + "`" }

func createTickets(t testing.TB, server *clickhousetest.Server, rows int) Source {
	server.Exec(t, "CREATE TABLE tickets (id UInt64, text String, at DateTime) ENGINE = MergeTree() ORDER BY id",
		fmt.Sprintf("INSERT INTO tickets SELECT number, concat('where is my order ', toString(cityHash64(number))), "+
			"toDateTime(1767225600 + number) FROM numbers(%d)", rows))
	return Source{Path: "clickhouse:tickets"}
}

func TestClickHouse(t *testing.T) {
	clickhousetest.Each(t, func(t *testing.T, server *clickhousetest.Server) {
		createTickets(t, server, 20000)
		for _, test := range []struct {
			name string
			run  func(*testing.T, *clickhousetest.Server)
		}{
			{"reads the usual types", testReadsTypes},
			{"writes every type", testWritesTypes},
			{"replaces only its own window", testWindows},
			{"leaves other tables alone", testOwnership},
			{"survives cut connections", testCuts},
			{"explains errors", testClickHouseErrors},
			{"appends a log", testAppend},
			{"speaks TLS", testTLS},
			{"leaves an account's settings alone", testSettings},
			{"reads no superseded rows", testSupersededRows},
			{"keeps binary ids", testBinaryIDs},
			{"refuses to starve a view", testViews},
			{"selects only the needed columns", testOnlyNeededColumns},
		} {
			t.Run(test.name, func(t *testing.T) { test.run(t, server) })
		}
	})
}

func testReadsTypes(t *testing.T, server *clickhousetest.Server) {
	const uuid = "61f0c404-5cb3-11e7-907b-a6006ad3dba0"
	cases := [][2]string{
		{"toUUID('" + uuid + "')", uuid},
		{"CAST(NULL AS Nullable(String))", ""},
		{"CAST(NULL AS Nullable(Int32))", ""},
		{"CAST(-7 AS Nullable(Int32))", "-7"},
		{"toUInt64(18446744073709551615)", "18446744073709551615"},
		{"toFloat32(0.1)", "0.1"},
		{"CAST('b' AS Enum8('a' = 1, 'b' = 2))", "b"},
		{"toFixedString('ab', 4)", "ab"},
		{"toDecimal64('12.25', 2)", "12.25"},
		{"toDate('2026-01-31')", "2026-01-31"},
		{"toDateTime(1767225600, 'Asia/Tokyo')", "2026-01-01T00:00:00Z"},
		{"['a,b', 'c']", `["a,b","c"]`},
		{"[toDateTime(1767225600, 'Asia/Tokyo')]", `["2026-01-01T00:00:00Z"]`},
		{"[1, NULL]", `["1",""]`},
	}
	if server.Modern {
		cases = append(cases, [][2]string{
			{"toLowCardinality(toNullable('007'))", "007"},
			{"CAST(['x'] AS Array(LowCardinality(String)))", `["x"]`},
			{"toDateTime64('2026-01-01 09:00:00.125', 3, 'Asia/Tokyo')", "2026-01-01T00:00:00.125Z"},
			{"true", "true"},
			{"CAST(toDateTime(1767225600) AS SimpleAggregateFunction(max, DateTime('Asia/Tokyo')))", "2026-01-01T00:00:00Z"},
			{"toIntervalMinute(5)", "5 minutes"},
			{"CAST([(0, 4, 'A')] AS Array(Tuple(start Int32, end Int32, label String)))", `[{"start":0,"end":4,"label":"A"}]`},
		}...)
	}
	var expressions, header, want []string
	for i, c := range cases {
		name := fmt.Sprintf("odd `name` %%s ? %d", i)
		expressions, header, want = append(expressions, c[0]+" AS "+quoted(name)), append(header, name), append(want, c[1])
	}
	source := Source{Path: "clickhouse:SELECT " + strings.Join(expressions, ", ") + " -- a comment"}
	equal(t, mustRead(t, source), [][]string{header, want})

	must.Succeed(t, score(t, Source{Path: "clickhouse:SELECT toUUID('" + uuid + "') AS id;"}, "clickhouse:by_uuid", "a"))
	equal(t, server.Rows(t, "SELECT id, toTypeName(id) FROM by_uuid"), [][]string{{uuid, "UUID"}})

	rows := mustRead(t, Source{Path: "clickhouse:SELECT id FROM tickets ORDER BY id DESC"})
	for i, row := range rows[1:] {
		equal(t, row[0], strconv.Itoa(19999-i))
	}
}

func testWritesTypes(t *testing.T, server *clickhousetest.Server) {
	const name, value = "it's, a name?", "'); DROP TABLE tickets; --"
	destination := Destination{Path: "clickhouse:typed", Input: Source{Path: "a.csv"}, ID: "ID"}
	ids := Text("id", []string{"007", "008"})
	must.Succeed(t, writeTable(t, destination, ids))
	must.Succeed(t, writeTable(t, destination, ids, Text(name, []string{value, ""}),
		Number("number", []float64{0.5, math.NaN()}), Bool("flag", []bool{true, false}),
		Time("at", []time.Time{time.Unix(1767225600, 0), {}}), SpanList("spans", [][]text.Span{{{Start: 0, End: 1, Label: "A"}}, nil})))
	equal(t, server.Rows(t, "SELECT id, "+quoted(name)+", number, toUInt8(flag), toUInt32(at), spans FROM typed ORDER BY id"), [][]string{
		{"007", value, "0.5", "1", "1767225600", `[{"start":0,"end":1,"label":"A"}]`},
		{"008", "", "NULL", "0", "NULL", "[]"},
	})
	refused(t, writeTable(t, destination, ids, Text("number", []string{"a", "b"})), `"number"`, "Float64")
	refused(t, writeTable(t, destination, Text("id", []string{"1", ""})), "row 2", "--id")
	refused(t, writeTable(t, destination, ids, Text("a` String) --", []string{"a", "b"})), "rename it")
}

func testWindows(t *testing.T, server *clickhousetest.Server) {
	between := func(start, end int64) Source {
		return Source{
			Path:   "clickhouse:SELECT id FROM tickets WHERE at >= {window_start:DateTime} AND at < {window_end:DateTime}",
			Window: &Window{Start: time.Unix(1767225600+start, 0), End: time.Unix(1767225600+end, 0)},
		}
	}
	first := between(0, 10)
	first.Window.Start = time.Time{}
	const table = "clickhouse:windows"
	const counts = "SELECT predicted, count(), uniqExact(id) FROM windows GROUP BY predicted ORDER BY predicted"
	must.Succeed(t, score(t, first, table, "a"))
	must.Succeed(t, score(t, between(10, 30), table, "b"))
	must.Succeed(t, score(t, between(10, 30), table, "c"))
	must.Succeed(t, score(t, between(30000, 30001), table, "empty"))
	equal(t, server.Rows(t, counts), [][]string{{"a", "10", "10"}, {"c", "20", "20"}})

	must.Succeed(t, score(t, between(10, 50), table, "caught up"))
	equal(t, server.Rows(t, counts), [][]string{{"a", "10", "10"}, {"caught up", "40", "40"}})
	equal(t, server.Rows(t, "SELECT name FROM system.tables WHERE database = currentDatabase() AND name LIKE '%staging%'"), nil)

	for night := range int64(2) { // A source that ignores the window is scored whole each time.
		must.Succeed(t, score(t, Source{Path: "clickhouse:tickets", Window: between(night, night+1).Window}, "clickhouse:whole", "a"))
	}
	equal(t, server.Rows(t, "SELECT count() FROM whole"), [][]string{{"20000"}})
}

func testOwnership(t *testing.T, server *clickhousetest.Server) {
	one := Source{Path: "clickhouse:SELECT toUInt64(1) AS id"}
	refused(t, score(t, one, "clickhouse:tickets", "a"), "not made by Sluice")
	refused(t, writeTable(t, Destination{Path: "clickhouse:tickets", Append: true}, Text("text", []string{"a"})), "not made by Sluice")
	refused(t, score(t, one, "clickhouse:x; DROP TABLE tickets", "a"), "not the name of a table")
	_, err := Open(t.Context(), Source{Path: "clickhouse:DROP TABLE tickets"})
	refused(t, err, "correct the query")
	equal(t, server.Rows(t, "SELECT count() FROM tickets"), [][]string{{"20000"}})
	equal(t, mustRead(t, Source{Path: "clickhouse:SELECT value FROM system.settings WHERE name = 'readonly'"})[1], []string{"2"})

	abandoned, lookalike := "sluice_staging_1000_"+strings.Repeat("A", 26), "sluice_staging_1000_mine"
	must.Succeed(t, score(t, one, "clickhouse:shared", "a"))
	server.Exec(t, "INSERT INTO shared (id, predicted) SELECT 2, 'by hand'",
		"CREATE TABLE "+abandoned+" AS shared", "CREATE TABLE "+lookalike+" AS shared")
	must.Succeed(t, score(t, one, "clickhouse:shared", "b"))
	equal(t, server.Rows(t, "SELECT predicted FROM shared ORDER BY id"), [][]string{{"b"}, {"by hand"}})
	const staging = "SELECT name FROM system.tables WHERE database = currentDatabase() AND name LIKE '%staging%'"
	equal(t, server.Rows(t, staging), [][]string{{lookalike}})
}

func testCuts(t *testing.T, server *clickhousetest.Server) {
	source := Source{Path: "clickhouse:tickets"}
	must.Succeed(t, score(t, source, "clickhouse:cut", "old"))
	const counts = "SELECT predicted, count() FROM cut GROUP BY predicted"
	for _, direction := range []clickhousetest.Direction{clickhousetest.ToClient, clickhousetest.ToServer} {
		for _, bytes := range []int64{100, 30_000, 400_000} {
			server.CutAfter(t, bytes, direction)
			err := score(t, source, "clickhouse:cut", "new")
			if err == nil || usererr.Is(err) || errors.Is(err, io.EOF) || strings.Contains(err.Error(), clickhousetest.Password) {
				t.Fatalf("cut after %d bytes in direction %d: got %v, want an error to retry", bytes, direction, err)
			}
			equal(t, server.Rows(t, counts), [][]string{{"old", "20000"}})
		}
	}
	server.Use(t)
	must.Succeed(t, score(t, source, "clickhouse:cut", "new"))
	equal(t, server.Rows(t, counts), [][]string{{"new", "20000"}})
}

func testClickHouseErrors(t *testing.T, server *clickhousetest.Server) {
	read := func(path string) error {
		_, _, err := readAll(t, Source{Path: path})
		if err != nil && (strings.Contains(err.Error(), "where is my") || strings.Contains(err.Error(), "s3cret")) {
			t.Errorf("%q gives away a row or a password", err)
		}
		return err
	}
	refused(t, read("clickhouse:nothing"), "nothing", "check the names")
	refused(t, read("clickhouse:SELECT nothing FROM tickets"), "nothing", "correct the query")
	refused(t, read("clickhouse:SELECT id FROM tickets WHERE id > 1000000"), "has no rows")
	const failsLate = "clickhouse:SELECT toInt32(if(id < 19000, '1', text)) AS n FROM tickets SETTINGS max_block_size = 1000"
	refused(t, read(failsLate), "the value that it fails on")
	refused(t, read("clickhouse:SELECT {window_end:DateTime}"), "time window")
	if strings.Contains(server.DSN, clickhousetest.Password) {
		t.Setenv(ClickHouseVariable, strings.Replace(server.DSN, clickhousetest.Password, "s3cret", 1))
		refused(t, read("clickhouse:tickets"), "user and password")
	}
	t.Setenv(ClickHouseVariable, "http://user:s3cret%zz@127.0.0.1/")
	refused(t, read("clickhouse:tickets"), "not a valid address")
	t.Setenv(ClickHouseVariable, "")
	refused(t, read("clickhouse:tickets"), "SLUICE_CLICKHOUSE is not set")
}

func testAppend(t *testing.T, server *clickhousetest.Server) {
	writer, err := Create(t.Context(), Destination{Path: "clickhouse:log", Append: true})
	must.Succeed(t, err)
	defer writer.Abort()
	for i := range 2 {
		must.Succeed(t, writer.Write(Text("predicted", []string{"a"})))
		equal(t, server.Rows(t, "SELECT count() FROM log WHERE sluice_logged_at > now() - 600"), [][]string{{strconv.Itoa(i + 1)}})
	}
	must.Succeed(t, writer.Commit())
}

func testTLS(t *testing.T, server *clickhousetest.Server) {
	dsn, source := server.BehindTLS(t), Source{Path: "clickhouse:SELECT 1 AS one"}
	t.Setenv(ClickHouseVariable, dsn)
	_, err := Open(t.Context(), source)
	refused(t, err, "certificate")
	t.Setenv(ClickHouseVariable, dsn+"&skip_verify=true")
	equal(t, mustRead(t, source), [][]string{{"one"}, {"1"}})
}

func testSettings(t *testing.T, server *clickhousetest.Server) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Hour) // as in a step
	defer cancel()
	limit := func() string {
		reader, err := Open(ctx, Source{Path: "clickhouse:SELECT value FROM system.settings WHERE name = 'max_execution_time'"})
		must.Succeed(t, err)
		defer reader.Close()
		return must.Get(reader.Next()).Strings(0)[0]
	}
	equal(t, limit(), "0")
	if !strings.Contains(server.DSN, clickhousetest.Password) { // An outside server has no such account.
		return
	}
	t.Setenv(ClickHouseVariable, strings.Replace(server.DSN, "default:", "reader:", 1))
	equal(t, limit(), "600")
	source := Source{Path: "clickhouse:tickets"}
	equal(t, len(mustRead(t, source)), 20001)
	refused(t, score(t, source, "clickhouse:scored", "a"), "rights")
}

func testSupersededRows(t *testing.T, server *clickhousetest.Server) {
	engines := map[string]string{"replacing": "ReplacingMergeTree()", "collapsing": "CollapsingMergeTree(sign)", "plain": "MergeTree()"}
	for table, engine := range engines {
		server.Exec(t, "CREATE TABLE "+table+" (id UInt8, label String, sign Int8) ENGINE = "+engine+" ORDER BY id", "SYSTEM STOP MERGES",
			"INSERT INTO "+table+" SELECT 1, 'old', 1", "INSERT INTO "+table+" SELECT 1, 'old', -1",
			"INSERT INTO "+table+" SELECT 1, 'new', 1",
			"CREATE TABLE merge_"+table+" AS "+table+" ENGINE = Merge(currentDatabase(), '^"+table+"$')")
		equal(t, server.Rows(t, "SELECT count() FROM "+table), [][]string{{"3"}})
	}
	server.Exec(t, "CREATE MATERIALIZED VIEW latest TO replacing AS SELECT * FROM plain",
		"CREATE MATERIALIZED VIEW every TO plain AS SELECT * FROM collapsing")
	for _, table := range []string{"replacing", "collapsing", "merge_replacing", "latest"} {
		equal(t, mustRead(t, Source{Path: "clickhouse:" + table}, Named("label"))[1:], [][]string{{"new"}})
	}
	for _, table := range []string{"plain", "merge_plain", "every"} {
		equal(t, len(mustRead(t, Source{Path: "clickhouse:" + table})), 4)
	}
	server.Exec(t, "SYSTEM START MERGES")
}

func testBinaryIDs(t *testing.T, server *clickhousetest.Server) {
	source := Source{Path: "clickhouse:SELECT toFixedString(unhex('FF0100'), 3) AS id, unhex('FE') AS key, 'café' AS text"}
	equal(t, written(t, "jsonl", KeepAll(firstBatch(t, source))), `{"id":"ff0100","key":"fe","text":"café"}`+"\n")
	must.Succeed(t, score(t, source, "clickhouse:by_bytes", "a"))
	equal(t, server.Rows(t, "SELECT hex(id) FROM by_bytes"), [][]string{{"FF0100"}})
}

func testViews(t *testing.T, server *clickhousetest.Server) {
	one := Source{Path: "clickhouse:SELECT toUInt64(1) AS id"}
	must.Succeed(t, score(t, one, "clickhouse:watched", "a"))
	server.Exec(t, "CREATE MATERIALIZED VIEW tally ENGINE = Memory AS SELECT predicted FROM watched")
	refused(t, score(t, one, "clickhouse:watched", "b"), "materialized view tally")
	equal(t, server.Rows(t, "SELECT predicted FROM watched"), [][]string{{"a"}})
}

func testOnlyNeededColumns(t *testing.T, _ *clickhousetest.Server) {
	source := Source{Path: "clickhouse:SELECT id, toInt32(text) AS failing, at FROM tickets WHERE id = 1"}
	equal(t, mustRead(t, source, Named("ID"), Times()), [][]string{{"id", "failing", "at"}, {"1", "2026-01-01T00:00:01Z"}})
}

// Servers before 23.9 refuse a setting that the driver adds, and send strings as bytes.
func TestOlderServersOverHTTP(t *testing.T) {
	server := clickhousetest.HTTP(t)
	address := must.Get(url.Parse(server.DSN))
	target := &url.URL{Scheme: "http", Host: address.Host, RawQuery: "output_format_arrow_string_as_string=0"}
	proxy := httputil.NewSingleHostReverseProxy(target)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("http_write_exception_in_output_format") {
			http.Error(w, "Code: 115. DB::Exception: Unknown setting", http.StatusNotFound)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	defer front.Close()
	t.Setenv(ClickHouseVariable, strings.Replace(server.DSN, address.Host, front.Listener.Addr().String(), 1))
	testBinaryIDs(t, server)
}

// A query that fails after status 200 ends its response in good order, with or without the server's reason.
func TestFailureAfterTheFirstRows(t *testing.T) {
	server := clickhousetest.HTTP(t)
	source := createTickets(t, server, 10)
	address, err := url.Parse(server.DSN)
	must.Succeed(t, err)
	for _, ending := range []string{"", "\r\n__exception__\r\nCode: 241. DB::Exception: Memory limit exceeded. (MEMORY_LIMIT_EXCEEDED)\n"} {
		proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address.Host})
		proxy.ModifyResponse = func(response *http.Response) error {
			if response.Request.URL.Query().Get("default_format") != "ArrowStream" {
				return nil
			}
			const endMarker = 8
			body, err := io.ReadAll(response.Body)
			err = errors.Join(err, response.Body.Close())
			response.Body = io.NopCloser(strings.NewReader(string(body[:len(body)-endMarker]) + ending))
			response.Header.Del("Content-Length")
			return err
		}
		front := httptest.NewServer(proxy)
		t.Setenv(ClickHouseVariable, strings.Replace(server.DSN, address.Host, front.Listener.Addr().String(), 1))
		rows, _, err := readAll(t, source)
		front.Close()
		if len(rows) != 11 || err == nil || usererr.Is(err) {
			t.Errorf("ending %q: got %d rows and %v, want them all and then an error to retry", ending, len(rows)-1, err)
		}
	}
}
