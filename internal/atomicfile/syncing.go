package atomicfile

import (
	"errors"
	"os"

	"golang.org/x/sync/errgroup"
)

// syncingFile is a file that is synced in the background while it is being written, so that its last sync is quick.
type syncingFile struct {
	file     *os.File
	unsynced int
	syncs    errgroup.Group // It keeps their errors, which the system reports only once.
}

func newSyncingFile(file *os.File) *syncingFile {
	d := &syncingFile{file: file}
	d.syncs.SetLimit(1)
	return d
}

func (d *syncingFile) Write(data []byte) (int, error) {
	const syncEvery = 4 << 20
	written, err := d.file.Write(data)
	if d.unsynced += written; d.unsynced >= syncEvery && d.syncs.TryGo(d.file.Sync) {
		d.unsynced = 0
	}
	return written, err
}

func (d *syncingFile) sync() error { return errors.Join(d.syncs.Wait(), d.file.Sync()) }

func (d *syncingFile) close() error { return errors.Join(d.syncs.Wait(), d.file.Close()) }
