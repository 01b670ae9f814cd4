package clickhousetest

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"unsafe"

	chproto "github.com/ClickHouse/ch-go/proto"
	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/proto"
	"github.com/ebitengine/purego"
)

// chdb is the C interface of libchdb.
type chdb struct {
	connect func(argc int32, argv **byte) *uintptr
	close   func(session *uintptr)
	query   func(connection uintptr, query, format string) uintptr
	failure func(result uintptr) string
	buffer  func(result uintptr) *byte
	length  func(result uintptr) int
	free    func(result uintptr)
}

var loadLibrary = sync.OnceValues(func() (*chdb, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	handle, err := purego.Dlopen(filepath.Join(cache, "sluice-chdb/node_modules/@chdb/lib-linux-x64-gnu/libchdb.so"), purego.RTLD_NOW)
	if err != nil {
		return nil, err
	}
	var library chdb
	var handleSignals func(enabled int32)
	for name, function := range map[string]any{
		"chdb_connect": &library.connect, "chdb_close_conn": &library.close, "chdb_query": &library.query,
		"chdb_result_error": &library.failure, "chdb_result_buffer": &library.buffer, "chdb_result_length": &library.length,
		"chdb_destroy_query_result": &library.free, "chdb_set_signal_handlers_enabled": &handleSignals,
	} {
		purego.RegisterLibFunc(function, handle, name)
	}
	handleSignals(0) // They are Go's.
	return &library, nil
})

// httpFront serves as much of ClickHouse's HTTP interface as the driver uses. A process can have only one at a time.
// Besides "default" it has a read-only account, "reader".
type httpFront struct {
	library *chdb
	folder  string
	mutex   sync.Mutex
}

func startEmbedded(t testing.TB) (dsn string) {
	t.Helper()
	library, err := loadLibrary()
	if err != nil {
		missing(t, fmt.Sprintf("libchdb (%v)", err))
	}
	f := &httpFront{library: library, folder: t.TempDir()}
	anchor := f.open() // The engine lives as long as any session does.
	if anchor == nil {
		t.Fatal("chDB did not start")
	}
	server := httptest.NewServer(f)
	t.Cleanup(func() {
		server.Close()
		library.close(anchor)
	})
	return fmt.Sprintf("http://default:%s@%s/default", Password, server.Listener.Addr())
}

func (f *httpFront) open() *uintptr {
	arguments := []*byte{&[]byte("clickhouse\x00")[0], &[]byte("--path=" + filepath.Join(f.folder, "data") + "\x00")[0]}
	defer runtime.KeepAlive(arguments)
	return f.library.connect(int32(len(arguments)), &arguments[0])
}

func (f *httpFront) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	result, err := f.answer(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	_, _ = w.Write(result) // The client may have gone.
}

func (f *httpFront) answer(r *http.Request) ([]byte, error) {
	if _, password, _ := r.BasicAuth(); password != Password && r.Header.Get("X-ClickHouse-Key") != Password {
		//nolint:staticcheck // The server's own words.
		return nil, errors.New("Code: 516. DB::Exception: Authentication failed. (AUTHENTICATION_FAILED)")
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return nil, err
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	parameters := r.URL.Query()
	query := string(body)
	if insert := parameters.Get("query"); insert != "" {
		data := filepath.Join(f.folder, "insert")
		if err := os.WriteFile(data, body, 0o600); err != nil {
			return nil, err
		}
		at := strings.LastIndex(insert, " FORMAT ")
		query = insert[:at] + " FROM INFILE " + literal(data) + insert[at:]
	}
	statements := []string{"USE " + parameters.Get("database")}
	if user, _, _ := r.BasicAuth(); user == "reader" || r.Header.Get("X-ClickHouse-User") == "reader" { // as its profile would have it
		statements = append(statements, "SET max_execution_time = 600", "SET readonly = 1")
	}
	for name := range parameters {
		if name != "query" && name != "database" && name != "default_format" && name != "client_protocol_version" {
			statements = append(statements, "SET "+name+" = "+literal(parameters.Get(name)))
		}
	}
	if strings.HasPrefix(query, "SELECT displayName()") {
		return f.greeting(statements)
	}
	return f.run(append(statements, query), parameters.Get("default_format"))
}

// greeting answers the driver's first query in the driver's own protocol revision, and reports revision 0 for all
// that follows, since the library writes no other.
func (f *httpFront) greeting(settings []string) ([]byte, error) {
	version, err := f.run(append(settings, "SELECT version()"), "RawBLOB")
	if err != nil {
		return nil, err
	}
	block, out := proto.NewBlock(), new(chproto.Buffer)
	err = errors.Join(block.AddColumn("name", "String"), block.AddColumn("version", "String"),
		block.AddColumn("revision", "UInt32"), block.AddColumn("zone", "String"),
		block.Append("chDB", string(version), uint32(0), "UTC"), block.Encode(out, clickhouse.ClientTCPProtocolVersion))
	return out.Buf, err
}

// run executes statements in a session of their own, and returns the last result.
func (f *httpFront) run(statements []string, format string) (output []byte, err error) {
	runtime.LockOSThread() // The engine keeps a session's state by thread.
	defer runtime.UnlockOSThread()
	session := f.open()
	if session == nil {
		return nil, errors.New("chDB gave no session")
	}
	defer f.library.close(session)
	for _, statement := range statements {
		result := f.library.query(*session, statement, format)
		failure := f.library.failure(result)
		output = append(output[:0], unsafe.Slice(f.library.buffer(result), f.library.length(result))...)
		f.library.free(result)
		if failure != "" {
			return nil, errors.New(failure)
		}
	}
	return output, nil
}

func literal(text string) string {
	return "'" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(text) + "'"
}
