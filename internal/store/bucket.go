package store

import (
	"bufio"
	"context"
	"errors"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path"
	"strings"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/sluiceml/sluice/internal/usererr"
)

// bucket is a backend on S3, or on any server that speaks its protocol and honours conditional writes.
type bucket struct {
	name, prefix string
	scratch      string // the folder that blobs pass through
	partBytes    int64  // a larger blob is sent in parts of this size
	clients      clients
	proven       atomic.Bool // that the server refuses to create a key twice
}

func newBucket(location, scratch string) (*bucket, error) {
	parsed, err := url.Parse(location)
	if err != nil || parsed.Host == "" || parsed.User != nil || parsed.RawQuery != "" || parsed.Port() != "" {
		return nil, usererr.New("the store's URL is not of the form s3://BUCKET/PREFIX").
			Then("put the server in AWS_ENDPOINT_URL, and keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	}
	return &bucket{
		name: parsed.Host, prefix: strings.Trim(parsed.Path, "/"), scratch: scratch,
		partBytes: 128 << 20,
	}, nil
}

// object cleans from the root, which keeps a key that came from outside under the prefix.
func (b *bucket) object(key string) string {
	return strings.TrimPrefix(path.Join(b.prefix, path.Clean("/"+key)), "/")
}

func (b *bucket) locate(key string) string { return "s3://" + path.Join(b.name, b.object(key)) }

func (b *bucket) create(ctx context.Context, key string, write func(io.Writer) error) error {
	if err := b.proveConditional(ctx); err != nil {
		return err
	}
	return b.put(ctx, key, write, aws.String("*"))
}

func (b *bucket) replace(ctx context.Context, key string, write func(io.Writer) error) error {
	return b.put(ctx, key, write, nil)
}

// proveConditional refuses a server that ignores If-None-Match, on which two runs could take one version number.
func (b *bucket) proveConditional(ctx context.Context) error {
	for range 2 {
		if b.proven.Load() {
			return nil
		}
		err := b.put(ctx, "conditional-write.json", encodeDocument(true), aws.String("*"))
		if errors.Is(err, fs.ErrExist) {
			b.proven.Store(true)
			return nil
		} else if err != nil {
			return err
		}
	}
	return usererr.New("the server of %s ignores conditional writes, which keep versions from being overwritten", b.locate("")).
		Then("upgrade it, or use a shared folder")
}

// put gathers the blob in a file first: a request must know its length, and may have to be sent again.
func (b *bucket) put(ctx context.Context, key string, write func(io.Writer) error, ifNoneMatch *string) error {
	client, err := b.clients.get(ctx)
	if err != nil {
		return err
	}
	file, size, err := b.spool(key, write)
	if err != nil {
		return err
	}
	defer file.Close()
	object := aws.String(b.object(key))
	if size > b.partBytes {
		return b.explain(key, b.putInParts(ctx, client, object, io.NewSectionReader(file, 0, size), ifNoneMatch))
	}
	body := io.NewSectionReader(file, 0, size)
	_, err = client.PutObject(ctx, &s3.PutObjectInput{Bucket: &b.name, Key: object, Body: body, IfNoneMatch: ifNoneMatch})
	return b.explain(key, err)
}

func (b *bucket) putInParts(
	ctx context.Context, client *s3.Client, object *string, body *io.SectionReader, ifNoneMatch *string,
) (err error) {
	upload, err := client.CreateMultipartUpload(ctx, &s3.CreateMultipartUploadInput{Bucket: &b.name, Key: object})
	if err != nil {
		return err
	}
	defer func() {
		if err != nil { // If this fails too, the parts are left to the bucket's lifecycle rules.
			abort := &s3.AbortMultipartUploadInput{Bucket: &b.name, Key: object, UploadId: upload.UploadId}
			_, _ = client.AbortMultipartUpload(context.WithoutCancel(ctx), abort)
		}
	}()
	var parts []types.CompletedPart
	for offset := int64(0); offset < body.Size(); offset += b.partBytes {
		number := aws.Int32(int32(len(parts) + 1))
		part, err := client.UploadPart(ctx, &s3.UploadPartInput{
			Bucket: &b.name, Key: object, UploadId: upload.UploadId, PartNumber: number,
			Body: io.NewSectionReader(body, offset, min(b.partBytes, body.Size()-offset)),
		})
		if err != nil {
			return err
		}
		parts = append(parts, types.CompletedPart{ETag: part.ETag, PartNumber: number})
	}
	_, err = client.CompleteMultipartUpload(ctx, &s3.CompleteMultipartUploadInput{
		Bucket: &b.name, Key: object, UploadId: upload.UploadId,
		MultipartUpload: &types.CompletedMultipartUpload{Parts: parts}, IfNoneMatch: ifNoneMatch,
	})
	return err
}

// spool returns a temporary file with what write produces, ready to be read. It vanishes when it is closed.
func (b *bucket) spool(key string, write func(io.Writer) error) (file *os.File, size int64, err error) {
	if err := os.MkdirAll(b.scratch, 0o700); err != nil {
		return nil, 0, err
	}
	if file, err = os.CreateTemp(b.scratch, path.Base(key)+".*"); err != nil {
		return nil, 0, err
	}
	_ = os.Remove(file.Name()) // Windows refuses, and there it stays until the next clean-up.
	buffered := bufio.NewWriterSize(file, 1<<16)
	if err = write(buffered); err == nil {
		err = buffered.Flush()
	}
	if err == nil {
		size, err = file.Seek(0, io.SeekCurrent)
	}
	if err == nil {
		_, err = file.Seek(0, io.SeekStart)
	}
	if err != nil {
		return nil, 0, errors.Join(err, file.Close())
	}
	return file, size, nil
}

func (b *bucket) open(ctx context.Context, key string) (*os.File, error) {
	client, err := b.clients.get(ctx)
	if err != nil {
		return nil, err
	}
	object, err := client.GetObject(ctx, &s3.GetObjectInput{Bucket: &b.name, Key: aws.String(b.object(key))})
	if err != nil {
		return nil, b.explain(key, err)
	}
	defer object.Body.Close()
	file, _, err := b.spool(key, func(w io.Writer) error {
		_, err := io.Copy(w, object.Body)
		return err
	})
	return file, err
}

func (b *bucket) exists(ctx context.Context, key string) (bool, error) {
	client, err := b.clients.get(ctx)
	if err != nil {
		return false, err
	}
	_, err = client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &b.name, Key: aws.String(b.object(key))})
	return err == nil, ignoreMissing(b.explain(key, err))
}

func (b *bucket) list(ctx context.Context, folder, prefix string) ([]blob, error) {
	client, err := b.clients.get(ctx)
	if err != nil {
		return nil, err
	}
	var blobs []blob
	under := strings.TrimPrefix(b.object(folder)+"/", "/")
	request := &s3.ListObjectsV2Input{Bucket: &b.name, Prefix: aws.String(under + prefix)}
	for pages := s3.NewListObjectsV2Paginator(client, request); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, b.explain(folder, err)
		}
		for _, object := range page.Contents {
			if name := aws.ToString(object.Key); !strings.HasSuffix(name, "/") { // Some servers list folders too.
				key := path.Join(folder, strings.TrimPrefix(name, under))
				blobs = append(blobs, blob{key: key, size: aws.ToInt64(object.Size), modified: aws.ToTime(object.LastModified)})
			}
		}
	}
	return blobs, nil
}

func (b *bucket) remove(ctx context.Context, key string) error {
	client, err := b.clients.get(ctx)
	if err != nil {
		return err
	}
	_, err = client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &b.name, Key: aws.String(b.object(key))})
	return ignoreMissing(b.explain(key, err))
}
