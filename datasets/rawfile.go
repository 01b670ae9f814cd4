package datasets

import (
	"context"
	"io"
)

// WriteFile writes a file that is not a table under a table's rules: whole or not at all, never over the input,
// zipped if its name says so, and to standard output for "-". Any name will do.
func WriteFile(ctx context.Context, destination Destination, write func(io.Writer) error) error {
	destination.Format = string(formatLines)
	created, err := createFile(ctx, destination)
	if err != nil {
		return err
	}
	defer created.abort()
	file := created.(*fileSink)
	if err := write(file.encoder.(*linesEncoder).out); err != nil {
		return file.explain(err)
	}
	return file.commit()
}
