package atomicfile

import (
	"errors"
	"os"

	"golang.org/x/sync/errgroup"
)

// draining is a file that goes to the disk while it is still being written, so that its last sync has little to wait for.
type draining struct {
	file     *os.File
	unsynced int
	syncs    errgroup.Group // It keeps their errors, which the system reports only once.
}

func newDraining(file *os.File) *draining {
	d := &draining{file: file}
	d.syncs.SetLimit(1)
	return d
}

func (d *draining) Write(data []byte) (int, error) {
	const syncEvery = 4 << 20
	written, err := d.file.Write(data)
	if d.unsynced += written; d.unsynced >= syncEvery && d.syncs.TryGo(d.file.Sync) {
		d.unsynced = 0
	}
	return written, err
}

func (d *draining) sync() error { return errors.Join(d.syncs.Wait(), d.file.Sync()) }

func (d *draining) close() error { return errors.Join(d.syncs.Wait(), d.file.Close()) }
