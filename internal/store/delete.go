package store

import (
	"context"
	"errors"
	"maps"
	"slices"
)

// Delete removes versions, whose numbers are never given out again, and then those of their files that no other
// version and no open run needs. The caller has checked that they have no alias.
func (s *Store) Delete(ctx context.Context, versions []Version, inUse InUse) error {
	for _, version := range versions {
		if err := PutJSON(ctx, s, Ref(numberedKey(deletedFolder(version.Name), version.Number)), version.Created); err != nil {
			return err
		}
		key := numberedKey(versionsFolder(version.Name), version.Number)
		if err := s.removeAll(ctx, []string{key}, []string{judgedKey(version)}); err != nil {
			return err
		}
	}
	needed, err := s.versionFiles(ctx, nil)
	if err != nil {
		return err
	}
	for _, version := range versions {
		for _, file := range []Ref{version.Model, version.Report} {
			if base := baseName(string(file)); file != "" && !needed[file] && !inUse.names[base] {
				// The step's result is removed first, since Once takes it as proof that the file exists.
				if err := s.removeAll(ctx, []string{base + resultSuffix}, []string{string(file)}); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// Surplus returns the versions of a name that are older than its newest keep, have no alias, and are in no open run.
func (s *Store) Surplus(ctx context.Context, name string, keep int, inUse InUse) ([]Version, error) {
	versions, err := s.Versions(ctx, name)
	if err != nil {
		return nil, err
	}
	aliases, err := s.Aliases(ctx, name)
	if err != nil {
		return nil, err
	}
	aliased := slices.Collect(maps.Values(aliases))
	return slices.DeleteFunc(versions[:max(len(versions)-keep, 0)], func(version Version) bool {
		return slices.Contains(aliased, version.Number) || inUse.HasVersion(version)
	}), nil
}

// Discard removes an artifact that only the calling run knows of, with all the files that belong with it.
func (s *Store) Discard(ctx context.Context, ref Ref) error {
	blobs, err := s.artifactFiles(ctx, ref)
	return errors.Join(err, s.removeBlobs(ctx, blobs))
}

// versionFiles returns the files of all versions but the given ones.
func (s *Store) versionFiles(ctx context.Context, except []Version) (map[Ref]bool, error) {
	names, err := s.Names(ctx)
	if err != nil {
		return nil, err
	}
	files := map[Ref]bool{}
	for _, name := range names {
		versions, err := s.Versions(ctx, name)
		if err != nil {
			return nil, err
		}
		for _, version := range versions {
			if !slices.ContainsFunc(except, func(other Version) bool { return other.ID() == version.ID() }) {
				parts, err := s.partsOf(ctx, version.Model)
				if err != nil {
					return nil, err
				}
				for _, file := range append(parts, version.Model, version.Model.With(partsSuffix), version.Report) {
					files[file] = true
				}
			}
		}
	}
	return files, nil
}

// Forget removes a name's aliases and the guard of its promotion check, so that all its versions can be deleted.
func (s *Store) Forget(ctx context.Context, name string) error {
	aliases, err := s.Aliases(ctx, name)
	if err != nil {
		return err
	}
	for alias := range aliases {
		from, err := s.Alias(ctx, name, alias)
		if err == nil {
			_, err = s.MoveAlias(ctx, name, alias, from, Move{})
		}
		if err != nil {
			return err
		}
	}
	return s.RemoveGuard(ctx, name, ByPromotionCheck)
}
