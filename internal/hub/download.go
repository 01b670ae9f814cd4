package hub

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/sluiceml/sluice/internal/usererr"
)

// download brings one commit of a model into the cache.
type download struct {
	client *client
	cache  cache
	commit string // the main branch's, once the Hub has first answered
	files  []remoteFile
	absent []string
}

func (d *download) snapshot() snapshot { return snapshot{d.cache, d.commit} }

func (d *download) run(ctx context.Context, progress func(done, total int64)) (string, error) {
	if err := selectFiles(ctx, d); err != nil {
		return "", d.explain(ctx, err)
	}
	// The weights come last, so that a snapshot that has them has all else.
	slices.SortStableFunc(d.files, func(a, b remoteFile) int { return cmp.Compare(a.limit(), b.limit()) })
	var done, total int64
	for _, file := range d.files {
		total += file.size
	}
	report := func(bytes int64) {
		if progress != nil {
			progress(done+bytes, total)
		}
	}
	for _, file := range d.absent {
		if err := d.snapshot().markAbsent(file); err != nil {
			return "", err
		}
	}
	for _, file := range d.files {
		if err := d.store(ctx, file, report); err != nil {
			return "", err
		}
		done += file.size
		report(0)
	}
	return d.snapshot().path(""), d.cache.setMain(d.commit)
}

func (d *download) has(ctx context.Context, name string, _ bool) (bool, error) {
	file, found, err := d.client.describe(ctx, cmp.Or(d.commit, mainBranch), name)
	switch {
	case err != nil:
		return false, err
	case !found:
		d.absent = append(d.absent, name)
		return false, nil
	case file.size > file.limit():
		return false, usererr.New("its %s has %s; the limit is %s",
			name, humanize.IBytes(uint64(file.size)), humanize.IBytes(uint64(file.limit()))).Then(chooseAnother)
	}
	d.commit, d.files = file.commit, append(d.files, file)
	return true, nil
}

func (d *download) read(ctx context.Context, name string) ([]byte, error) {
	file := d.files[slices.IndexFunc(d.files, func(f remoteFile) bool { return f.name == name })]
	if err := d.store(ctx, file, func(int64) {}); err != nil {
		return nil, err
	}
	return d.snapshot().read(ctx, name)
}

// explain adds the next step to a model's lack of an essential file.
func (d *download) explain(ctx context.Context, err error) error {
	missing, ok := errors.AsType[missingError](err)
	if !ok {
		return err
	}
	if missing.choices[0] == weightsFile {
		if _, found, _ := d.client.describe(ctx, d.commit, "pytorch_model.bin"); found {
			return usererr.New("it has only pytorch_model.bin, and Sluice reads %s", weightsFile).
				Then("load it in Python, write it to a folder with save_pretrained, and name that folder")
		}
	}
	return usererr.New("%v", missing).Then(chooseAnother)
}

// store puts a file in the snapshot. It downloads the content unless the cache has it, perhaps from another commit.
func (d *download) store(ctx context.Context, file remoteFile, report func(bytes int64)) error {
	defer d.cache.lock(ctx, file.etag)()
	if err := ctx.Err(); err != nil {
		return err
	}
	if size(d.snapshot().path(file.name)) == file.size {
		return nil
	}
	if blob := d.cache.blob(file.etag); size(blob) != file.size {
		if err := writeFile(blob, func(w io.Writer) error { return d.copyVerified(ctx, w, file, report) }); err != nil {
			return err
		}
	}
	return d.snapshot().link(file.name, file.etag)
}

func (d *download) copyVerified(ctx context.Context, w io.Writer, file remoteFile, report func(bytes int64)) error {
	digest, done := sha256.New(), int64(0)
	corrupt := usererr.New("%s did not arrive as the Hub described it", file.name).Then("try again, and check any proxy or HF_ENDPOINT")
	err := d.client.get(ctx, file, func(chunk []byte) error {
		if done += int64(len(chunk)); done > file.size {
			return corrupt
		}
		digest.Write(chunk)
		report(done)
		_, err := w.Write(chunk)
		return err
	})
	if err != nil {
		return err
	}
	// The ETag of a large file is its SHA-256; that of a small one is its shorter id in Git.
	if done != file.size || len(file.etag) == 2*sha256.Size && file.etag != hex.EncodeToString(digest.Sum(nil)) {
		return corrupt
	}
	return nil
}
