package job

import (
	"cmp"
	"path/filepath"
	"strings"
)

// fileTitle is the Title of a job that has no name: that of its output or its data, without folder or extension.
func fileTitle(path string) string {
	title, _, _ := strings.Cut(filepath.Base(strings.TrimPrefix(path, "clickhouse:")), ".")
	return cmp.Or(strings.Trim(title, "-"), "output")
}
