package embedded

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"go.temporal.io/server/common/headers"
	serverschema "go.temporal.io/server/schema"
	sqliteschema "go.temporal.io/server/schema/sqlite"

	"github.com/sluiceml/sluice/internal/atomicfile"
	"github.com/sluiceml/sluice/internal/usererr"
)

// schema is recorded beside the database, because the server does not check a SQLite database's version.
type schema struct {
	Execution  string `json:"execution"`
	Visibility string `json:"visibility"`
	Server     string `json:"server"`
}

func currentSchema() schema {
	return schema{sqliteschema.Version, sqliteschema.VisibilityVersion, headers.ServerVersion}
}

func (s schema) record(path string) error {
	return atomicfile.Write(path, atomicfile.Private, func(w io.Writer) error { return json.NewEncoder(w).Encode(s) })
}

// steps returns the N of each version, which Temporal writes as 0.N.
func (s schema) steps() (execution, visibility int, err error) {
	_, err = fmt.Sscanf(s.Execution+" "+s.Visibility, "0.%d 0.%d", &execution, &visibility)
	return execution, visibility, err
}

// migrate brings a database that another release of Temporal wrote up to this one's schema, wholly or not at all.
func migrate(database, record string) error {
	var stored schema
	text, err := os.ReadFile(record)
	if err == nil {
		err = json.Unmarshal(text, &stored)
	}
	folder, current := filepath.Dir(record), currentSchema()
	if err != nil {
		return usererr.New("the run history in %s has no readable schema.json: %v", folder, err).
			Then("restore it from a backup, or move that folder away; models are not in it")
	} else if stored == current {
		return nil
	}
	to, ourVisibility, err := current.steps()
	if err != nil {
		return err
	}
	from, theirVisibility, err := stored.steps()
	if err != nil || from > to || theirVisibility > ourVisibility {
		return usererr.New("the run history in %s was written by Temporal %s, whose schema this Sluice (Temporal %s) does not read",
			folder, stored.Server, current.Server).Then("upgrade Sluice, or use another --home")
	}
	if err := upgrade(database, from, to); err != nil {
		return cannotOpen(folder, fmt.Errorf("upgrading it from Temporal %s: %w", stored.Server, err))
	}
	return current.record(record)
}

func upgrade(database string, from, to int) (err error) {
	db, err := sql.Open("sqlite", "file:"+inURI(database)+"?mode=rw") // The server's plugin registers the driver.
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	tx, err := db.Begin()
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // It does nothing after a commit.
	// The database notes its own version too, for a process that is killed before it has written the record.
	var reached int
	if err := tx.QueryRow("PRAGMA user_version").Scan(&reached); err != nil {
		return err
	}
	for step := max(from, reached) + 1; step <= to; step++ {
		if err := applyStep(tx, fmt.Sprintf("sqlite/v3/temporal/versioned/v0.%d", step)); err != nil {
			return err
		}
	}
	if err := rebuildVisibility(tx); err != nil {
		return err
	}
	if _, err := tx.Exec(fmt.Sprintf("PRAGMA user_version = %d", max(to, reached))); err != nil {
		return err
	}
	return tx.Commit()
}

// applyStep runs the scripts that Temporal ships for one version.
func applyStep(tx *sql.Tx, folder string) error {
	var manifest struct{ SchemaUpdateCqlFiles []string }
	text, err := fs.ReadFile(serverschema.Assets(), path.Join(folder, "manifest.json"))
	if err == nil {
		err = json.Unmarshal(text, &manifest)
	}
	for _, name := range manifest.SchemaUpdateCqlFiles {
		if err == nil {
			err = runScript(tx, path.Join(folder, name))
		}
	}
	return err
}

func runScript(tx *sql.Tx, name string) error {
	script, err := fs.ReadFile(serverschema.Assets(), name)
	if err == nil {
		_, err = tx.Exec(string(script))
	}
	return err
}

// rebuildVisibility makes the list of runs afresh, with its rows. Temporal ships no scripts for it, and adds columns to it
// with no new version.
func rebuildVisibility(tx *sql.Tx) error {
	var drops, columns string
	err := tx.QueryRow(`SELECT coalesce(group_concat('DROP TABLE "' || name || '"', ';'), '') FROM pragma_table_list
		WHERE type = 'virtual' AND name LIKE 'executions_visibility%'`).Scan(&drops)
	if err != nil {
		return err
	}
	_, err = tx.Exec("CREATE TABLE old_visibility AS SELECT * FROM executions_visibility; DROP TABLE executions_visibility;" + drops)
	if err != nil {
		return err
	}
	if err := runScript(tx, "sqlite/v3/visibility/schema.sql"); err != nil {
		return err
	}
	// This pragma leaves out generated columns.
	err = tx.QueryRow(`SELECT group_concat('"' || name || '"') FROM pragma_table_info('executions_visibility')
		WHERE name IN (SELECT name FROM pragma_table_info('old_visibility'))`).Scan(&columns)
	if err != nil {
		return err
	}
	const refill = "INSERT INTO executions_visibility (%s) SELECT %[1]s FROM old_visibility; DROP TABLE old_visibility"
	_, err = tx.Exec(fmt.Sprintf(refill, columns))
	return err
}
