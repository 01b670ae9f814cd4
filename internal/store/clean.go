package store

import (
	"context"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

// resultSuffix ends the name of a step's result, whose presence tells Once that all it refers to exists.
const resultSuffix = ".json"

// CleanUp says what to remove beside the artifacts and checkpoints that nothing needs.
type CleanUp struct {
	Versions []Version // to delete
	InUse    InUse
	Before   time.Time // whatever was written since is spared: a step may be about to report it
	DryRun   bool
}

// Freed counts what a clean-up removed.
type Freed struct {
	Files int   `json:"files"`
	Bytes int64 `json:"bytes"`
	// SparedBytes are in no version, but are recent or belong to open runs.
	SparedBytes int64 `json:"spared_bytes"`
}

// Clean frees space. A version holds on to its model and its report, and not to what they were made from.
func (s *Store) Clean(ctx context.Context, cleanUp CleanUp) (freed Freed, err error) {
	blobs, err := s.blobs.list(ctx, ".", "")
	if err != nil {
		return freed, err
	}
	blobs = slices.DeleteFunc(blobs, func(b blob) bool { return !b.disposable() })
	spared, err := s.spare(ctx, blobs, cleanUp)
	if err != nil {
		return freed, err
	}
	needed, err := s.versionFiles(ctx, cleanUp.Versions)
	if err != nil {
		return freed, err
	}
	var unneeded []blob
	for _, b := range blobs {
		switch {
		case needed[Ref(b.key)]:
		case b.unfinished() && b.modified.After(cleanUp.Before), !b.unfinished() && spared.names[baseName(b.key)]:
			freed.SparedBytes += b.size
		default:
			unneeded = append(unneeded, b)
			freed.Files, freed.Bytes = freed.Files+1, freed.Bytes+b.size
		}
	}
	if cleanUp.DryRun {
		return freed, nil
	}
	if err := s.Delete(ctx, cleanUp.Versions, spared); err != nil {
		return freed, err
	}
	return freed, s.removeBlobs(ctx, unneeded)
}

// disposable recognizes Sluice's own keys by their form, since a store may have been given a folder that holds other files.
func (b blob) disposable() bool {
	switch folder, rest, _ := strings.Cut(b.key, "/"); folder {
	case "artifacts":
		return b.unfinished() || mention.FindString(b.key) == baseName(b.key)
	case "checkpoints":
		return b.unfinished() || len(rest) == len(Digest("")) && strings.Trim(rest, "0123456789abcdef") == ""
	default:
		return b.unfinished() && (folder == "models" || folder == "schedules")
	}
}

// spare returns what is in use or recent, and all that the results among those refer to.
func (s *Store) spare(ctx context.Context, blobs []blob, cleanUp CleanUp) (InUse, error) {
	spared := InUse{names: maps.Clone(cleanUp.InUse.names)}
	unread := map[string]bool{}
	for _, b := range blobs {
		if !b.unfinished() && b.modified.After(cleanUp.Before) {
			spared.hold(baseName(b.key))
		}
		if strings.HasSuffix(b.key, resultSuffix) {
			unread[b.key] = true
		}
	}
	for before := -1; before != len(unread); {
		before = len(unread)
		for key := range unread {
			if spared.names[baseName(key)] {
				delete(unread, key)
				if err := s.scan(ctx, key, &spared); err != nil {
					return spared, err
				}
			}
		}
	}
	return spared, nil
}

func (s *Store) scan(ctx context.Context, key string, into *InUse) error {
	file, err := s.blobs.open(ctx, key)
	if err != nil {
		return ignoreMissing(err)
	}
	defer file.Close()
	text, err := io.ReadAll(file)
	into.Scan(text)
	return err
}

// removeBlobs removes results before anything else, so that an interrupted clean-up leaves no result whose files are gone.
func (s *Store) removeBlobs(ctx context.Context, blobs []blob) error {
	var results, others []string
	for _, b := range blobs {
		if strings.HasSuffix(b.key, resultSuffix) {
			results = append(results, b.key)
		} else {
			others = append(others, b.key)
		}
	}
	return s.removeAll(ctx, results, others)
}

// removeAll removes one group of keys after another.
func (s *Store) removeAll(ctx context.Context, groups ...[]string) error {
	const atATime = 16
	for _, keys := range groups {
		var removing errgroup.Group
		removing.SetLimit(atATime)
		for _, key := range keys {
			removing.Go(func() error { return s.blobs.remove(ctx, key) })
		}
		if err := removing.Wait(); err != nil {
			return err
		}
	}
	return nil
}
