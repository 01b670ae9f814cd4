package datasets

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/zeebo/xxh3"
)

// Fingerprint hashes the content of a file or folder. It is "" for ClickHouse, which every run reads afresh.
// Standard input, like any pipe, is read into memory, from where later calls of Open in this process replay it.
func Fingerprint(ctx context.Context, source Source) (string, error) {
	if source.IsClickHouse() {
		return "", nil
	}
	parts, _, err := listParts(source.Path)
	if err != nil {
		return "", err
	}
	hash := xxh3.New()
	for _, part := range parts {
		size, err := copyPart(ctx, hash, part)
		if err != nil {
			return "", err
		}
		// A part's name may carry column values, and the size keeps the parts apart.
		if _, err := fmt.Fprintf(hash, "\x00%s\x00%d", strings.TrimPrefix(part, source.Path), size); err != nil {
			return "", err
		}
	}
	return fmt.Sprintf("%x", hash.Sum128().Bytes()), nil
}

func copyPart(ctx context.Context, to io.Writer, path string) (size int64, err error) {
	var in input
	raw, err := in.openRaw(path)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, in.Close()) }()
	if in.random == nil {
		content, err := drain(path, raw)
		if err != nil {
			return 0, err
		}
		n, err := to.Write(content)
		return int64(n), err
	}
	for ctx.Err() == nil {
		n, err := io.CopyN(to, raw, 64<<20)
		if size += n; err == io.EOF {
			return size, nil
		} else if err != nil {
			return 0, cannotRead(path, err)
		}
	}
	return 0, ctx.Err()
}

// drain reads a pipe to its end, once, and keeps the bytes for replay.
func drain(path string, pipe io.Reader) ([]byte, error) {
	replays.Lock()
	defer replays.Unlock()
	if content, ok := replays.content[path]; ok {
		return content, nil
	}
	content, err := io.ReadAll(pipe)
	if err != nil {
		return nil, cannotRead(path, err)
	}
	if replays.content == nil {
		replays.content = map[string][]byte{}
	}
	replays.content[path] = content
	return content, nil
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}
