package clickhouse

import (
	"context"
	"fmt"
	"net/http"
	"time"

	driver "github.com/ClickHouse/clickhouse-go/v2"
)

// The driver adds settings of its own to queries. A read-only account may set none, and no account's limit on
// execution time is ours to raise.

// withoutDeadline hides a context's deadline, which the driver would send as max_execution_time. It still ends the context.
type withoutDeadline struct{ context.Context }

func (withoutDeadline) Deadline() (time.Time, bool) { return time.Time{}, false }

// settingsFilter takes the driver's own settings out of HTTP requests, and leaves those of the DSN.
type settingsFilter struct {
	*http.Transport
	stated driver.Settings
}

func (f settingsFilter) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	query := request.URL.Query()
	// The first comes from the time allowed for connecting. The second is unknown before 23.9, and does nothing to Arrow.
	for _, name := range []string{"max_execution_time", "http_write_exception_in_output_format"} {
		if query.Del(name); f.stated[name] != nil {
			query.Set(name, fmt.Sprint(f.stated[name]))
		}
	}
	request.URL.RawQuery = query.Encode()
	return f.Transport.RoundTrip(request)
}
