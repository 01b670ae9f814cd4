package labelling

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/sluiceml/sluice/internal/disk"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/crowd"
)

const formatVersion = 2

// migrations take a store from each format to the next.
var migrations = [formatVersion]string{
	1: `ALTER TABLE rows ADD COLUMN copies INTEGER NOT NULL DEFAULT 1; ALTER TABLE tasks ADD COLUMN drawn INTEGER NOT NULL DEFAULT 0`,
}

// Project is an open labelling project. It is safe for concurrent use, and every change is on disk when its call returns.
type Project struct {
	Setup
	db        *sql.DB
	path      string
	file      fs.FileInfo // what path named when it was opened
	spellings map[string]string
	now       func() time.Time
}

// Open opens the project at path. If there is none, the error matches fs.ErrNotExist.
func Open(ctx context.Context, path string) (*Project, error) {
	p, err := connect(path)
	if err != nil {
		return nil, err
	}
	if err := p.load(ctx); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

// Reopen opens the project that now has p's path, as Open does.
func (p *Project) Reopen(ctx context.Context) (*Project, error) { return Open(ctx, p.path) }

// ErrDeleted refuses any use of a project whose file was deleted or replaced while it was open.
var ErrDeleted = usererr.New("the labelling project has been deleted")

// checkFile is needed because SQLite goes on writing to a file that no longer has a name.
func (p *Project) checkFile() error {
	file, err := os.Stat(p.path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !os.SameFile(file, p.file) {
		return ErrDeleted
	}
	return err
}

func connect(path string) (*Project, error) {
	file, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	// Taking the write lock at the start of a transaction makes a second process wait for it rather than fail.
	address := url.URL{
		Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(absolute), "/"),
		RawQuery: "mode=rw&_txlock=immediate&_pragma=busy_timeout(60000)&_pragma=synchronous(full)&_pragma=fullfsync(on)",
	}
	db, err := sql.Open("sqlite", address.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1) // goroutines queue here, which is fairer and faster than SQLite's polling
	return &Project{db: db, path: path, file: file, now: time.Now}, nil
}

func (p *Project) load(ctx context.Context) error {
	var version int
	err := p.db.QueryRowContext(ctx, `PRAGMA user_version`).Scan(&version)
	if err == nil && version > formatVersion {
		return usererr.New("%s is a labelling store of format %d, and this Sluice reads up to %d", p.path, version, formatVersion).
			Then("upgrade Sluice")
	}
	if err == nil {
		err = p.db.QueryRowContext(ctx, `SELECT setup FROM project`).Scan(asJSON(&p.Setup))
	}
	switch {
	case err == nil:
		if p.spellings = p.Setup.spellings(); version < formatVersion {
			return p.write(ctx, (*txn).migrate)
		}
		return nil
	case ctx.Err() != nil || isTransient(err):
		return p.failed(err)
	}
	return usererr.New("%s cannot be read as a labelling store: %v", p.path, err).Then("restore it from a backup")
}

// migrate reads the version again, since another process may have got there first.
func (t *txn) migrate() {
	for version := t.number(`PRAGMA user_version`); version < formatVersion; version++ {
		t.exec(fmt.Sprintf(`%s; PRAGMA user_version = %d`, migrations[version], version+1))
	}
}

func (p *Project) failed(err error) error {
	return disk.Explain(fmt.Errorf("labelling store %s: %w", p.path, err), filepath.Dir(p.path))
}

// isTransient reports whether an error, such as a lock or a failing disk, is worth another try. A damaged file is not.
func isTransient(err error) bool {
	var failure *sqlite.Error
	permanent := []int{codes.SQLITE_ERROR, codes.SQLITE_CORRUPT, codes.SQLITE_NOTADB}
	return errors.As(err, &failure) && !slices.Contains(permanent, failure.Code()&0xff)
}

// Close releases the project's file.
func (p *Project) Close() error { return p.db.Close() }

// remove deletes a store with the files that SQLite keeps beside it.
func remove(path string) error {
	for _, suffix := range []string{"-wal", "-shm", "-journal", ""} {
		if err := os.Remove(path + suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// random returns a source that depends on the project's origin and on about, and on nothing else.
func (p *Project) random(about ...any) *rand.Rand {
	mac := hmac.New(sha256.New, []byte(p.Origin))
	mac.Write(fmt.Appendln(nil, about...))
	return rand.New(rand.NewChaCha8([sha256.Size]byte(mac.Sum(nil))))
}

// txn is a transaction that remembers its first error and does nothing after it, so callers need not check each query. They must
// still be safe on the zero values that a failed query leaves.
type txn struct {
	*Project
	quality crowd.Quality // read afresh, since another process may change it
	ctx     context.Context
	tx      *sql.Tx
	err     error
}

func (p *Project) write(ctx context.Context, do func(*txn)) error { return p.transact(ctx, false, do) }
func (p *Project) read(ctx context.Context, do func(*txn)) error  { return p.transact(ctx, true, do) }

func (p *Project) transact(ctx context.Context, readOnly bool, do func(*txn)) error {
	if err := p.checkFile(); err != nil {
		return err
	}
	tx, err := p.db.BeginTx(ctx, &sql.TxOptions{ReadOnly: readOnly})
	if err == nil {
		defer func() { _ = tx.Rollback() }() // does nothing after a commit
		t := &txn{Project: p, ctx: ctx, tx: tx}
		t.quality, _ = first(t, func(q *crowd.Quality) []any { return []any{asJSON(q)} }, `SELECT quality FROM project`)
		if do(t); t.err == nil {
			t.err = tx.Commit()
		}
		err = t.err
	}
	if err == nil || usererr.Is(err) {
		return err
	}
	return p.failed(err)
}

func (t *txn) fail(err error) {
	if t.err == nil {
		t.err = err
	}
}

// exec runs a statement and returns the number of rows that it changed.
func (t *txn) exec(query string, args ...any) int {
	if t.err != nil {
		return 0
	}
	var result sql.Result
	var changed int64
	if result, t.err = t.tx.ExecContext(t.ctx, query, args...); t.err == nil {
		changed, t.err = result.RowsAffected()
	}
	return int(changed)
}

// all returns a query's rows. fields gives the destinations of one row's columns.
func all[T any](t *txn, fields func(*T) []any, query string, args ...any) []T {
	if t.err != nil {
		return nil
	}
	rows, err := t.tx.QueryContext(t.ctx, query, args...)
	if err != nil {
		t.fail(err)
		return nil
	}
	var values []T
	for t.err == nil && rows.Next() {
		var value T
		t.fail(rows.Scan(fields(&value)...))
		values = append(values, value)
	}
	t.fail(errors.Join(rows.Err(), rows.Close()))
	return values
}

// first returns a query's first row, if it has one.
func first[T any](t *txn, fields func(*T) []any, query string, args ...any) (value T, found bool) {
	if values := all(t, fields, query, args...); len(values) > 0 {
		return values[0], true
	}
	return value, false
}

// only is the fields of a query with one column.
func only[T any](value *T) []any { return []any{value} }

// number returns the integer that a query selects, or 0 if it has no row.
func (t *txn) number(query string, args ...any) int {
	n, _ := first(t, only[int], query, args...)
	return n
}

// jsonColumn reads and writes a value as JSON text.
type jsonColumn[T any] struct{ value *T }

func asJSON[T any](value *T) jsonColumn[T] { return jsonColumn[T]{value} }

// Value implements driver.Valuer.
func (c jsonColumn[T]) Value() (driver.Value, error) {
	text, err := json.Marshal(c.value)
	return string(text), err
}

// Scan implements sql.Scanner.
func (c jsonColumn[T]) Scan(column any) error {
	text, _ := column.(string)
	return json.Unmarshal([]byte(text), c.value)
}
