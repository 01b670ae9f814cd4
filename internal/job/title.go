package job

import (
	"cmp"
	"path/filepath"
	"strings"
)

// outputTitle is the Title of a job that has no name: its output's, without folder or extension.
func outputTitle(out string) string {
	title, _, _ := strings.Cut(filepath.Base(strings.TrimPrefix(out, "clickhouse:")), ".")
	return cmp.Or(strings.Trim(title, "-"), "output")
}
