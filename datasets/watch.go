package datasets

import (
	"io/fs"
	"os"
	"slices"

	"github.com/sluiceml/sluice/internal/usererr"
)

// Watch returns a function that fails once any of the files or folders has been written to, replaced or removed.
// It reads no content. Pipes and ClickHouse are passed over.
func Watch(sources ...Source) (unchanged func() error) {
	before := make([][]fs.FileInfo, len(sources))
	for i, source := range sources {
		before[i] = statParts(source)
	}
	same := func(a, b fs.FileInfo) bool {
		return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
	}
	return func() error {
		for i, source := range sources {
			if !slices.EqualFunc(before[i], statParts(source), same) {
				return usererr.New("%s changed or vanished while the job ran", source).
					Then("run the command again once the file is complete")
			}
		}
		return nil
	}
}

// statParts describes those of a source's regular files that can be reached.
func statParts(source Source) (infos []fs.FileInfo) {
	if source.IsClickHouse() || source.IsStdin() {
		return nil
	}
	parts, _, _ := listParts(source.Path) // Whoever reads the source reports why it cannot be listed.
	for _, part := range parts {
		if info, err := os.Stat(part); err == nil && info.Mode().IsRegular() {
			infos = append(infos, info)
		}
	}
	return infos
}
