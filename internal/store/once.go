package store

import (
	"context"
	"encoding/json"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"strings"

	"github.com/sluiceml/sluice/models/bundle"
)

// result is the document in which Once keeps a step's result, with the checksums that tell whether it can be reused.
type result struct {
	document[json.RawMessage]
	Sum   uint32            `json:"sum"`   // of the value; an earlier release wrote none, and its results are made again
	Files map[string]uint32 `json:"files"` // by key: the step's own artifacts, and those that the value names
}

// Once returns the stored result of a step, or else computes and stores it. Compute publishes any other artifacts first.
// A result is reused only if it and those artifacts are as they were written.
func Once[T any](ctx context.Context, s *Store, name Ref, compute func() (T, error)) (value T, err error) {
	ref := name.With(resultSuffix)
	stored, found, err := s.readResult(ctx, ref)
	if err != nil {
		return value, err
	}
	if found && stored.Sum == crc32.ChecksumIEEE(stored.Value) && json.Unmarshal(stored.Value, &value) == nil {
		if intact, err := s.removeDamaged(ctx, stored.Files); intact || err != nil {
			return value, err
		}
	}
	if value, err = compute(); err != nil {
		return value, err
	}
	made, err := s.newResult(ctx, name, value)
	if err != nil {
		return value, err
	}
	write := func(w io.Writer) error { return json.NewEncoder(w).Encode(made) }
	if found {
		return value, s.Replace(ctx, ref, write)
	}
	return value, s.Put(ctx, ref, write)
}

// readResult returns an empty result for one that is damaged.
func (s *Store) readResult(ctx context.Context, ref Ref) (stored result, found bool, err error) {
	file, err := s.blobs.open(ctx, string(ref))
	if err != nil {
		return stored, false, ignoreMissing(err)
	}
	defer file.Close()
	decodeErr := json.NewDecoder(file).Decode(&stored)
	if err := bundle.CheckFormat(stored.Format, documentFormat); errors.Is(err, bundle.ErrNewer) {
		return stored, true, Refuse(s.Locate(ref), err)
	} else if err != nil || decodeErr != nil {
		stored = result{}
	}
	return stored, true, nil
}

func (s *Store) newResult(ctx context.Context, name Ref, value any) (made result, err error) {
	made = result{Files: map[string]uint32{}}
	if made.Value, err = json.Marshal(value); err != nil {
		return made, err
	}
	made.Format, made.Sum = documentFormat, crc32.ChecksumIEEE(made.Value)
	var named InUse
	named.Scan(made.Value)
	named.hold(string(name))
	for base := range named.names {
		// A shared part is large, and is checked when it is mapped.
		if base != string(name) && (!strings.HasPrefix(base, "artifacts/") || strings.HasPrefix(base, sharedFolder)) {
			continue
		}
		blobs, err := s.artifactFiles(ctx, Ref(base))
		if err != nil {
			return made, err
		}
		for _, b := range blobs {
			if b.key != base+resultSuffix {
				if made.Files[b.key], err = s.checksum(ctx, b.key); err != nil {
					return made, err
				}
			}
		}
	}
	return made, nil
}

// removeDamaged reports whether all the files are intact. It removes those that are not, so that they can be published again.
func (s *Store) removeDamaged(ctx context.Context, files map[string]uint32) (intact bool, err error) {
	intact = true
	for key, written := range files {
		sum, err := s.checksum(ctx, key)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			intact = false
		case err != nil:
			return false, err
		case sum != written:
			// A bundle has checksums of its own. One that passes them was made again, and a version may hold it.
			damaged, err := s.isDamagedBundle(ctx, key)
			if damaged {
				intact, err = false, s.blobs.remove(ctx, key)
			}
			if err != nil {
				return false, err
			}
		}
	}
	return intact, nil
}

func (s *Store) checksum(ctx context.Context, key string) (uint32, error) {
	file, err := s.blobs.open(ctx, key)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	sum := crc32.NewIEEE()
	_, err = io.Copy(sum, file)
	return sum.Sum32(), err
}

// isDamagedBundle is also true of a file that is no bundle at all.
func (s *Store) isDamagedBundle(ctx context.Context, key string) (bool, error) {
	file, err := s.blobs.open(ctx, key)
	if err != nil {
		return false, err
	}
	defer file.Close()
	if _, err = readBundle(file); errors.Is(err, bundle.ErrCorrupt) {
		return true, nil
	}
	return false, Refuse(s.Locate(Ref(key)), err)
}
