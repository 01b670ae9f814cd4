// Package clickhousetest gives tests real ClickHouse engines. .ci/install-clickhouse installs them. A test whose engine
// is missing is skipped, or fails if CI=true.
package clickhousetest

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/url"
	"os"
	"reflect"
	"testing"

	"github.com/ClickHouse/clickhouse-go/v2"
)

// ExternalVariable may hold the DSN of one more server to test against. Tests make and drop their own databases on it.
const ExternalVariable = "SLUICE_TEST_CLICKHOUSE"

// Server is an empty database on an engine, for the length of one test.
type Server struct {
	// DSN is also in SLUICE_CLICKHOUSE, for this process and those that it starts. So the test cannot be parallel.
	DSN string
	// Modern is false for 18.16, which has no Bool, DateTime64 or query parameters.
	Modern bool
	conn   clickhouse.Conn
}

// Each runs a subtest on every engine.
func Each(t *testing.T, test func(t *testing.T, server *Server)) {
	t.Run("native", func(t *testing.T) { test(t, Native(t)) })
	t.Run("http", func(t *testing.T) { test(t, HTTP(t)) })
	if dsn := os.Getenv(ExternalVariable); dsn != "" {
		t.Run("external", func(t *testing.T) { test(t, newDatabase(t, dsn)) })
	}
}

// Native starts Debian's clickhouse-server and speaks the native protocol to it.
func Native(t testing.TB) *Server { return newDatabase(t, startServer(t)) }

// HTTP puts an HTTP front on ClickHouse's embedded engine, chDB.
func HTTP(t testing.TB) *Server { return newDatabase(t, startEmbedded(t)) }

func newDatabase(t testing.TB, dsn string) *Server {
	t.Helper()
	database, admin := "sluice_test_"+rand.Text(), open(t, dsn)
	check(t, admin.Exec(t.Context(), "CREATE DATABASE "+database))
	t.Cleanup(func() { check(t, admin.Exec(context.Background(), "DROP DATABASE "+database)) })
	address, err := url.Parse(dsn)
	check(t, err)
	address.Path = "/" + database
	server := &Server{DSN: address.String(), conn: open(t, address.String())}
	version, err := server.conn.ServerVersion()
	check(t, err)
	server.Modern = version.Version.Major > 18
	server.Use(t)
	return server
}

// Use points SLUICE_CLICKHOUSE at the server, as it is at first.
func (s *Server) Use(t testing.TB) { useDSN(t, s.DSN) }

func useDSN(t testing.TB, dsn string) { t.Setenv("SLUICE_CLICKHOUSE", dsn) }

func open(t testing.TB, dsn string) clickhouse.Conn {
	t.Helper()
	options, err := clickhouse.ParseDSN(dsn)
	check(t, err)
	conn, err := clickhouse.Open(options)
	check(t, err)
	t.Cleanup(func() { check(t, conn.Close()) })
	return conn
}

// Exec runs statements. Fill tables with INSERT ... SELECT, or with Insert.
func (s *Server) Exec(t testing.TB, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		if err := s.conn.Exec(t.Context(), statement); err != nil {
			t.Fatalf("%s: %v", statement, err)
		}
	}
}

// Insert adds rows to a table given with its columns, such as "tickets (id, text)".
func (s *Server) Insert(t testing.TB, into string, rows [][]any) {
	t.Helper()
	batch, err := s.conn.PrepareBatch(t.Context(), "INSERT INTO "+into)
	check(t, err)
	for _, row := range rows {
		check(t, batch.Append(row...))
	}
	check(t, batch.Send())
}

// Rows returns a query's result as text, with "NULL" for null.
func (s *Server) Rows(t testing.TB, query string) [][]string {
	t.Helper()
	rows, err := s.conn.Query(t.Context(), query)
	check(t, err)
	var result [][]string
	for rows.Next() {
		var targets []any
		for _, column := range rows.ColumnTypes() {
			targets = append(targets, reflect.New(column.ScanType()).Interface())
		}
		check(t, rows.Scan(targets...))
		row := make([]string, len(targets))
		for i, target := range targets {
			row[i] = "NULL"
			if value := reflect.Indirect(reflect.ValueOf(target).Elem()); value.IsValid() {
				row[i] = fmt.Sprint(value.Interface())
			}
		}
		result = append(result, row)
	}
	check(t, rows.Err())
	return result
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func missing(t testing.TB, engine string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("%s is missing: run .ci/install-clickhouse", engine)
	}
	t.Skipf("%s is missing: run .ci/install-clickhouse", engine)
}
