// Package disk recognizes a full disk, whichever library ran into it, and tells the user which one it is.
package disk

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/sluiceml/sluice/internal/atomicfile"
)

// FullError says that nothing more can be written in a folder.
type FullError struct {
	Folder string
	Cause  string
}

const opening = "the disk that holds "

func (e *FullError) Error() string {
	const rest = "%s is full (%s)\nNext: free some space there and run the same command again; nothing stored is lost"
	return opening + fmt.Sprintf(rest, e.Folder, e.Cause)
}

// Explain returns a FullError if err comes from a lack of space, and otherwise err. It names the folder of the file that
// could not be written, or else the given one.
func Explain(err error, folder string) error {
	if err == nil {
		return nil
	}
	if full, explained := errors.AsType[*FullError](err); explained {
		return full
	}
	if strings.HasPrefix(err.Error(), opening) { // It was explained in a step, and has come through Temporal as text.
		return err
	}
	text := err.Error()
	if strings.Contains(text, "disk I/O error") { // SQLite gives no cause when it is its index that cannot grow.
		text += fmt.Sprint(tryToWrite(folder))
	}
	// SQLite, the Parquet writer and gRPC pass on only the text of an error.
	causes := []string{
		syscall.ENOSPC.Error(), syscall.EDQUOT.Error(), syscall.EFBIG.Error(), "not enough space on the disk", "database or disk is full",
	}
	found := slices.IndexFunc(causes, func(cause string) bool { return strings.Contains(text, cause) })
	if found < 0 {
		return err
	}
	if failed, named := errors.AsType[*fs.PathError](err); named && filepath.IsAbs(failed.Path) {
		folder = filepath.Dir(failed.Path)
	}
	return &FullError{Folder: folder, Cause: causes[found]}
}

func tryToWrite(folder string) error {
	probe, err := atomicfile.Create(filepath.Join(folder, "probe"), atomicfile.Private)
	if err != nil {
		return err
	}
	defer probe.Abort()
	_, err = probe.Write(make([]byte, 1<<20))
	return err
}

// IsFull reports whether Explain has found err to come from a full disk.
func IsFull(err error) bool {
	_, full := errors.AsType[*FullError](err)
	return full
}
