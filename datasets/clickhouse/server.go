// Package clickhouse reads queries from, and writes tables to, a ClickHouse server, over HTTP or the native protocol.
package clickhouse

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"sync"
	"time"

	driver "github.com/ClickHouse/clickhouse-go/v2"

	"github.com/sluiceml/sluice/internal/usererr"
)

// Variable is the environment variable that holds the server's address and credentials, as a clickhouse-go DSN.
const Variable = "SLUICE_CLICKHOUSE"

// Prefix starts the path of a table or a query.
const Prefix = "clickhouse:"

const dsnAdvice = "set " + Variable + " to http://USER:PASSWORD@HOST:8123/DATABASE, " +
	"https://USER:PASSWORD@HOST:8443/DATABASE?secure=true or clickhouse://USER:PASSWORD@HOST:9000/DATABASE"

// server is a connection to ClickHouse.
type server struct {
	conn     driver.Conn
	password string
	http     bool
	// modern servers have query parameters, Bool and DateTime64.
	modern bool
	// readOnly is true of an account that can write nothing, and may not even ask for a read-only session.
	readOnly bool
}

// connect takes a context from withoutDeadline, as must every query.
func connect(ctx context.Context) (*server, error) {
	dsn := os.Getenv(Variable)
	if dsn == "" {
		return nil, usererr.New("%s is not set, so there is no ClickHouse server to ask", Variable).Then("%s", dsnAdvice)
	}
	options, err := driver.ParseDSN(dsn)
	if err != nil { // It would quote the password.
		return nil, usererr.New("%s is not a valid address", Variable).Then("%s, with the password URL-encoded", dsnAdvice)
	}
	if options.ReadTimeout == 0 { // The native driver applies it to a whole query, however steadily the rows come.
		options.ReadTimeout = longestRun
	}
	s := &server{password: options.Auth.Password, http: options.Protocol == driver.HTTP}
	options.TransportFunc = func(transport *http.Transport) (http.RoundTripper, error) {
		return settingsFilter{transport, options.Settings}, nil
	}
	if s.conn, err = driver.Open(options); err != nil {
		return nil, s.explain("connect", err)
	}
	var major uint32
	var readOnly string
	const greeting = "SELECT toUInt32(splitByChar('.', version())[1]), toString(value) FROM system.settings WHERE name = 'readonly'"
	if err := s.conn.QueryRow(ctx, greeting).Scan(&major, &readOnly); err != nil {
		return nil, errors.Join(s.explain("connect", err), s.conn.Close())
	}
	s.modern, s.readOnly = major >= 23, readOnly != "0"
	return s, nil
}

// longestRun is how long a read may take, and a staging table may stand.
const longestRun = 48 * time.Hour

// exceptionAdvice classifies the server's error codes. Only those that the user can act on are final, and the rest are retried.
// The server's message is shown only for errors that come before any row is read, because the others quote values.
func exceptionAdvice(code int32) (next string, quotable bool) {
	switch code {
	case 60, 81:
		return "check the names of the table and its database", true
	case 10, 16, 42, 43, 46, 47, 62, 115, 184, 215, 456:
		return "correct the query", true
	case 6, 26, 27, 38, 41, 53, 70, 72, 153, 349, 395:
		return "run the query in a ClickHouse client to see the value that it fails on", false
	case 192, 193, 194, 195, 516:
		return "check the user and password in " + Variable, false
	case 164, 291, 497:
		return "use an account with the rights for this; a source can only be a SELECT", true
	default:
		return "", false
	}
}

// explain rewrites a driver's error so that it has neither credentials nor rows in it.
func (s *server) explain(doing string, err error) error {
	if err == nil || usererr.Is(err) {
		return err
	}
	for _, stop := range []error{context.Canceled, context.DeadlineExceeded} {
		if errors.Is(err, stop) {
			return fmt.Errorf("ClickHouse: cannot %s: %w", doing, stop)
		}
	}
	if exception, ok := errors.AsType[*driver.Exception](err); ok {
		problem := strings.TrimSpace(fmt.Sprintf("ClickHouse: cannot %s: error %d %s", doing, exception.Code, exception.CodeName))
		next, quotable := exceptionAdvice(exception.Code)
		if quotable {
			problem += ": " + s.redact(exception.Message)
		}
		if next == "" {
			return errors.New(problem)
		}
		return usererr.New("%s", problem).Then("%s", next)
	}
	if status, ok := errors.AsType[*driver.HTTPError](err); ok {
		return fmt.Errorf("ClickHouse: cannot %s: HTTP status %d", doing, status.StatusCode)
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return usererr.New("ClickHouse: cannot %s: the server's certificate is not trusted for this host", doing).
			Then("add its authority to the system's certificates, or name the authority's file in SSL_CERT_FILE")
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	// Not wrapped: a cut connection is often io.EOF underneath, which must never pass for the end of a table.
	const message = "ClickHouse: cannot %s: %s\nNext: check that the server in %s is running and reachable"
	return fmt.Errorf(message, doing, s.redact(err.Error()), Variable)
}

func (s *server) redact(message string) string {
	const longest = 300
	if s.password != "" {
		message = strings.ReplaceAll(message, s.password, "***")
	}
	message = strings.Join(strings.Fields(message), " ")
	if len(message) > longest {
		return strings.ToValidUTF8(message[:longest], "") + "..."
	}
	return message
}

// tableName is a table, in the DSN's database if it names none.
type tableName struct{ database, table string }

var tableNamePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:([\pL\pN_-]+)\.)?([\pL\pN_-]+)$`) })

func parseTableName(path string) (tableName, error) {
	parts := tableNamePattern().FindStringSubmatch(strings.TrimSpace(strings.TrimPrefix(path, Prefix)))
	if parts == nil {
		return tableName{}, usererr.New("what follows %q is not the name of a table", Prefix).
			Then("write clickhouse:TABLE or clickhouse:DATABASE.TABLE, with letters, digits, _ and -")
	}
	return tableName{parts[1], parts[2]}, nil
}

func (n tableName) sql() string {
	if n.database == "" {
		return quoteName(n.table)
	}
	return quoteName(n.database) + "." + quoteName(n.table)
}

func quoteName(name string) string {
	return "`" + strings.ReplaceAll(strings.ReplaceAll(name, `\`, `\\`), "`", "\\`") + "`"
}

func quoteText(text string) string {
	return "'" + strings.ReplaceAll(strings.ReplaceAll(text, `\`, `\\`), "'", `\'`) + "'"
}

// namedType is a column as the server describes it.
type namedType struct{ name, kind string }

// describe returns the columns of a table or a bracketed query.
func (s *server) describe(ctx context.Context, what string) (columns []namedType, err error) {
	rows, err := s.conn.Query(ctx, "DESCRIBE TABLE "+what)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	var column namedType
	cells := []any{&column.name, &column.kind}
	for len(cells) < len(rows.Columns()) { // Their number depends on the version.
		cells = append(cells, new(string))
	}
	for rows.Next() {
		if err := rows.Scan(cells...); err != nil {
			return nil, err
		}
		columns = append(columns, column)
	}
	return columns, rows.Err()
}

// lookUp returns what an expression gives for a table's row in system.tables, if it has one.
func (s *server) lookUp(ctx context.Context, table tableName, expression string) (values []string, err error) {
	database := "currentDatabase()"
	if table.database != "" {
		database = quoteText(table.database)
	}
	// The driver binds no arguments to a query whose context has a window's parameters.
	const lookUp = "SELECT groupArray(%s) FROM system.tables WHERE database = %s AND name = %s"
	query := fmt.Sprintf(lookUp, expression, database, quoteText(table.table))
	err = s.conn.QueryRow(ctx, query).Scan(&values)
	return values, err
}
