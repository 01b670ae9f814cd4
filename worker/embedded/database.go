package embedded

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"go.temporal.io/server/common/config"
	sqliteplugin "go.temporal.io/server/common/persistence/sql/sqlplugin/sqlite"
	sqliteschema "go.temporal.io/server/schema/sqlite"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/sluiceml/sluice/internal/atomicfile"
	"github.com/sluiceml/sluice/internal/disk"
	"github.com/sluiceml/sluice/internal/usererr"
)

const databaseName = "history.db"

// retention is how long the history of a finished run is kept.
const retention = 10 * 365 * 24 * time.Hour

// openDatabase returns the settings for the database in folder, which it creates if need be.
func openDatabase(folder string) (*config.SQL, error) {
	path := filepath.Join(folder, databaseName)
	record := filepath.Join(folder, "schema.json")
	_, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = createDatabase(path, record)
	}
	if err != nil {
		return nil, fmt.Errorf("creating the run history %s: %w", path, err)
	}
	if err := migrate(path, record); err != nil {
		return nil, err
	}
	// In WAL mode "normal" cannot corrupt the file. A power cut may forget the last steps, which then run again.
	return sqlConfig(path, map[string]string{"mode": "rw", "journal_mode": "wal", "synchronous": "normal"}), nil
}

// createDatabase builds the database under a temporary name: one whose schema was cut short would never open.
// The result is copied rather than renamed, as the server's SQLite plugin never closes a file.
func createDatabase(path, record string) error {
	draft := path + ".draft" + atomicfile.TempSuffix
	if err := os.WriteFile(draft, nil, atomicfile.Private); err != nil {
		return err
	}
	defer os.Remove(draft)
	// With auto_vacuum, the file shrinks when histories are deleted.
	settings := sqlConfig(draft, map[string]string{"mode": "rw", "auto_vacuum": "full", "journal_mode": "off", "synchronous": "off"})
	namespace, err := sqliteschema.NewNamespaceConfig(clusterName, Namespace, false, nil)
	if err != nil {
		return err
	}
	namespace.Detail.Config.Retention = durationpb.New(retention)
	if err := sqliteschema.SetupSchema(settings); err != nil {
		return err
	}
	if err := sqliteschema.CreateNamespaces(settings, namespace); err != nil {
		return err
	}
	contents, err := os.ReadFile(draft)
	if err != nil {
		return err
	}
	if err := currentSchema().record(record); err != nil {
		return err
	}
	return atomicfile.Write(path, atomicfile.Private, func(w io.Writer) error {
		_, err := w.Write(contents)
		return err
	})
}

// cannotOpen explains why SQLite refuses the database in folder.
func cannotOpen(folder string, err error) error {
	if err := disk.Explain(err, folder); disk.IsFull(err) {
		return err
	}
	return usererr.New("the run history %s cannot be opened: %v", filepath.Join(folder, databaseName), err).
		Then("restore it from a backup, or move that folder away; models are not in it")
}

func sqlConfig(path string, attributes map[string]string) *config.SQL {
	return &config.SQL{PluginName: sqliteplugin.PluginName, DatabaseName: inURI(path), ConnectAttributes: attributes}
}

// inURI escapes a path for a file: URI, into which the plugin puts a name as it is.
func inURI(path string) string { return (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath() }
