package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sluiceml/sluice/internal/usererr"
)

// ModelKind says which package opens a version's model.
type ModelKind string

// The kinds of model.
const (
	Classifier ModelKind = "classifier"
	Entities   ModelKind = "entities"
)

// Version is one immutable, numbered model under a name.
type Version struct {
	Name    string             `json:"name"`
	Number  int                `json:"number"`
	Kind    ModelKind          `json:"kind"`
	Created time.Time          `json:"created"`
	Model   Ref                `json:"model"`
	Report  Ref                `json:"report,omitempty"`
	Metrics map[string]float64 `json:"metrics,omitempty"` // by name: each kind of model has its own
	Lineage Lineage            `json:"lineage"`
}

// Lineage says where a version came from.
type Lineage struct {
	Data string `json:"data"` // the fingerprint of the rows it was made from
	// Inputs covers the job and all its tables. While it stays the same, a scheduled run has nothing to do.
	Inputs string          `json:"inputs,omitempty"`
	Job    json.RawMessage `json:"job,omitempty"`
	Code   string          `json:"code"`
	Run    string          `json:"run"`              // unique to the run that made it
	Parent string          `json:"parent,omitempty"` // the version it was derived from
}

// ID is how users write the version: name@number.
func (v Version) ID() string { return ID(v.Name, v.Number) }

// ID returns name@number, or "" for the number 0, which no version has.
func ID(name string, number int) string {
	if number == 0 {
		return ""
	}
	return name + "@" + strconv.Itoa(number)
}

var validName = regexp.MustCompile(`^[\pL\pN][\pL\pN._-]*$`)

const longestName = 100

// CheckName refuses a name that could not be a folder and part of a workflow id on every system.
func CheckName(name string) error {
	if !validName.MatchString(name) || len(name) > longestName {
		return usererr.New("%q cannot be a name", name).
			Then("use up to %d letters, digits, '.', '_' and '-', starting with a letter or digit", longestName)
	}
	return nil
}

// Register gives the version a number that its name has never had. A run that registers again gets the same version back.
func (s *Store) Register(ctx context.Context, version Version) (Version, error) {
	if err := CheckName(version.Name); err != nil {
		return Version{}, err
	}
	for {
		existing, err := s.Versions(ctx, version.Name)
		if err != nil {
			return Version{}, err
		}
		deleted, err := s.numbers(ctx, deletedFolder(version.Name))
		if err != nil {
			return Version{}, err
		}
		version.Number, version.Created = slices.Max(append(deleted, 0))+1, time.Now().UTC()
		for _, other := range existing {
			if other.Lineage.Run == version.Lineage.Run && other.Model == version.Model {
				return other, nil
			}
			version.Number = max(version.Number, other.Number+1)
		}
		err = s.blobs.create(ctx, numberedKey(versionsFolder(version.Name), version.Number), encodeDocument(version))
		if !errors.Is(err, fs.ErrExist) {
			return version, err
		}
	}
}

// Version returns one version. If there is none, its error matches fs.ErrNotExist.
func (s *Store) Version(ctx context.Context, name string, number int) (Version, error) {
	return JSON[Version](ctx, s, Ref(numberedKey(versionsFolder(name), number)))
}

// Versions returns the versions of a name, oldest first.
func (s *Store) Versions(ctx context.Context, name string) ([]Version, error) {
	numbers, err := s.numbers(ctx, versionsFolder(name))
	if err != nil {
		return nil, err
	}
	versions := make([]Version, 0, len(numbers))
	for _, number := range numbers {
		if version, err := s.Version(ctx, name, number); err == nil {
			versions = append(versions, version)
		} else if !errors.Is(err, fs.ErrNotExist) { // It may just have been deleted.
			return nil, err
		}
	}
	return versions, nil
}

// Names returns the names that have a version, sorted.
func (s *Store) Names(ctx context.Context) ([]string, error) {
	blobs, err := s.published(ctx, "models")
	var names []string
	for _, b := range blobs {
		if parts := strings.Split(b.key, "/"); len(parts) == 4 && parts[2] == "versions" {
			names = append(names, parts[1])
		}
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

func versionsFolder(name string) string { return path.Join("models", name, "versions") }

func deletedFolder(name string) string { return path.Join("models", name, "deleted") }

func numberedKey(folder string, number int) string { return fmt.Sprintf("%s/%d.json", folder, number) }

// numbers returns the numbers of the documents in a folder, ascending.
func (s *Store) numbers(ctx context.Context, folder string) ([]int, error) {
	blobs, err := s.published(ctx, folder)
	var numbers []int
	for _, b := range blobs {
		if number, err := strconv.Atoi(strings.TrimSuffix(path.Base(b.key), ".json")); err == nil {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	return numbers, err
}

// IDs returns each version's ID.
func IDs(versions []Version) []string {
	ids := make([]string, len(versions))
	for i, version := range versions {
		ids[i] = version.ID()
	}
	return ids
}
