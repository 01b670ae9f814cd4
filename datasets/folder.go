package datasets

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/sluiceml/sluice/internal/usererr"
)

// listParts returns the path itself, or the table files under a folder in name order, and their total size.
func listParts(path string) (parts []string, size int64, err error) {
	if path == standardStream {
		return []string{path}, 0, nil
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, 0, cannotRead(path, err)
	}
	if !info.IsDir() {
		return []string{path}, info.Size(), nil
	}
	if err := checkNoLogAbove(path); err != nil {
		return nil, 0, err
	}
	err = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			err = checkNoLog(filepath.Join(path, name))
		}
		if err != nil || name == "." {
			return err
		}
		// Spark and Hive keep their markers and unfinished parts under such names.
		hidden := strings.HasPrefix(entry.Name(), ".") || strings.HasPrefix(entry.Name(), "_")
		if hidden && entry.IsDir() {
			return fs.SkipDir
		}
		if format, _ := formatOf(name, ""); hidden || entry.IsDir() || format == nil {
			return nil
		}
		part := filepath.Join(path, name)
		info, err := os.Stat(part)
		if err == nil {
			parts, size = append(parts, part), size+info.Size()
		}
		return err
	})
	if usererr.Is(err) {
		return nil, 0, err
	} else if err != nil {
		return nil, 0, cannotRead(path, err)
	}
	if len(parts) == 0 {
		return nil, 0, usererr.New("the folder %s holds no table files", path).Then("name a %s file, or a folder of them", formatNames())
	}
	return parts, size, nil
}

// checkNoLogAbove applies checkNoLog to the table of which a folder, such as day=1 or data, may be a partition.
func checkNoLogAbove(folder string) error {
	isPartition := func(name string) bool { return strings.Contains(name, "=") || name == "data" }
	for inner := AbsolutePath(folder); isPartition(filepath.Base(inner)); inner = filepath.Dir(inner) {
		if err := checkNoLog(filepath.Dir(inner)); err != nil {
			return err
		}
	}
	return nil
}

// checkNoLog refuses a folder in which a log says which files count. The others hold rows that were changed or deleted.
func checkNoLog(folder string) error {
	for _, table := range []struct{ log, kind, scan string }{
		{"_delta_log", "a Delta Lake", "delta_scan"},
		{"metadata/*.metadata.json", "an Iceberg", "iceberg_scan"},
		{".hoodie", "a Hudi", ""},
	} {
		if logs, _ := fs.Glob(os.DirFS(folder), table.log); len(logs) > 0 { // The patterns are well formed.
			next := "export its current rows to Parquet"
			if table.scan != "" {
				next += fmt.Sprintf(", as with DuckDB: COPY (FROM %s('FOLDER')) TO 'rows.parquet'", table.scan)
			}
			return usererr.New("%s is %s table, whose files also hold rows that were changed or deleted", folder, table.kind).
				Then("%s", next)
		}
	}
	return nil
}
