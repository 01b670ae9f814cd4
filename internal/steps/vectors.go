package steps

import (
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/sluiceml/sluice/internal/usererr"
	"github.com/sluiceml/sluice/models/vectors"
)

// ReadVectors reads the first maxWords words of a file of word vectors, or all if that is 0. It may be zipped.
func ReadVectors(path string, maxWords int) (*vectors.Table, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, usererr.New("the word vectors cannot be read: %v", err)
	}
	defer file.Close()
	var content io.Reader = file
	if strings.HasSuffix(path, ".gz") {
		if content, err = gzip.NewReader(file); err != nil {
			return nil, usererr.New("%s cannot be unzipped: %v", path, err)
		}
	}
	table, err := vectors.Read(content, maxWords)
	if err != nil {
		return nil, usererr.Whole(fmt.Errorf("%s: %w", path, err))
	}
	return table, nil
}
