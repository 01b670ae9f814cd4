package labelling

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	_ "embed" // for the schema
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/sluiceml/sluice/internal/atomicfile"
	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/crowd"
	"github.com/sluiceml/sluice/models/family"
)

//go:embed schema.sql
var schema string

// Use is what a project does with a row.
type Use int

// The uses of a row.
const (
	Pooled Use = iota // may be asked about
	Gold              // checks labellers
	Known             // already has a label, so that a copy of it in the pool is never asked about
)

// Entry is an anonymized row for a new project.
type Entry struct {
	family.Row
	Use    Use
	Source string // its id or number in the user's table
	Label  string // of a gold row
}

// Entries passes each row of a new project to add, and stops at its first error.
type Entries func(add func(Entry) error) error

// Create makes a project at path, whole or not at all, unless there is one. Of rows that differ only in case and
// spacing it keeps the first and their number, so gold must come first and the pool last. Blank rows are left out.
func Create(ctx context.Context, path string, setup Setup, quality crowd.Quality, entries Entries) error {
	if len(setup.spellings()) <= len(setup.Labels) {
		return usererr.New(`two labels differ only in case, or one is named "None of the above"`).Then("rename that label")
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	draft := path + "." + rand.Text() + atomicfile.TempSuffix
	defer func() { _ = remove(draft) }() // a leftover draft is never read
	if err := os.WriteFile(draft, nil, atomicfile.Private); err != nil {
		return err
	}
	p, err := connect(draft)
	if err != nil {
		return err
	}
	p.Setup = setup
	_, err = p.db.ExecContext(ctx, fmt.Sprintf("PRAGMA user_version = %d; PRAGMA cache_size = -65536; %s", formatVersion, schema))
	if err == nil {
		err = p.write(ctx, func(t *txn) { t.fill(quality, entries) })
	}
	if err == nil {
		_, err = p.db.ExecContext(ctx, `PRAGMA journal_mode = wal`)
	}
	if err := errors.Join(err, p.Close()); err != nil {
		return err
	}
	if err := os.Link(draft, path); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	removeDrafts(filepath.Dir(path), filepath.Base(path))
	return nil
}

// removeDrafts frees the space that killed attempts took. One that cannot be removed does no other harm.
func removeDrafts(folder, name string) {
	files, _ := os.ReadDir(folder)
	for _, file := range files {
		if strings.HasPrefix(file.Name(), name+".") && strings.Contains(file.Name(), atomicfile.TempSuffix) {
			_ = os.Remove(filepath.Join(folder, file.Name()))
		}
	}
}

func (t *txn) fill(quality crowd.Quality, entries Entries) {
	t.exec(`INSERT INTO project (setup, quality) VALUES (?, '{}')`, asJSON(&t.Setup))
	insert, err := t.tx.PrepareContext(t.ctx, `INSERT INTO rows (fingerprint, source, text, options, pooled) VALUES (?, ?, ?, ?, ?)
		ON CONFLICT DO UPDATE SET copies = copies + 1 WHERE pooled`)
	if t.fail(err); t.err != nil {
		return
	}
	t.fail(entries(func(entry Entry) error {
		if strings.TrimSpace(entry.Text) == "" {
			return nil
		}
		fingerprint := fingerprintOf(entry.Row)
		if entry.Use == Known {
			entry = Entry{Use: Known} // only its fingerprint is needed
		}
		// A context that can end would cost a goroutine a row; the transaction still ends with it.
		ctx := context.WithoutCancel(t.ctx)
		_, err := insert.ExecContext(ctx, fingerprint, entry.Source, entry.Text, asJSON(&entry.Options), entry.Use == Pooled)
		if t.fail(err); entry.Use == Gold {
			t.exec(`INSERT OR IGNORE INTO tasks (id, key, round, state, label) SELECT id, ?, 0, 'gold', ? FROM rows WHERE fingerprint = ?`,
				t.taskKey(entry.Row), entry.Label, fingerprint)
		}
		return t.err
	}))
	if t.number(`SELECT EXISTS (SELECT 1 FROM rows WHERE pooled)`) == 0 {
		t.fail(usererr.New("the pool has no row to ask about: each is blank or repeats a labelled row"))
	}
	t.setQuality(quality)
}

func fingerprintOf(row family.Row) int64 {
	text := strings.Join(strings.Fields(strings.ToLower(row.Text)), " ")
	sum := sha256.Sum256([]byte(text + "\x00" + strings.Join(row.Options, "\x00")))
	return int64(binary.LittleEndian.Uint64(sum[:]))
}

// taskKey starts with a letter, so that a spreadsheet does not read it as a number.
func (p *Project) taskKey(row family.Row) string {
	return fmt.Sprintf("t%016x", p.random("key", fingerprintOf(row)).Uint64())
}
