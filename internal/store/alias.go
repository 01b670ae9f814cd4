package store

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/sluiceml/sluice/internal/usererr"
)

// Current is the alias that a bare name means.
const Current = "current"

// Move is one entry in an alias's history; the last one says where the alias points.
type Move struct {
	Version  int       `json:"version"`            // 0 if the alias does not exist
	Previous int       `json:"previous,omitempty"` // the last other version that it pointed at
	Pinned   bool      `json:"pinned,omitempty"`   // no run may move it
	Time     time.Time `json:"time"`

	position int // in the history, from 1
}

// ErrMoved says that an alias was moved by someone else after it was read.
var ErrMoved = errors.New("the alias was moved in the meantime")

// Alias returns where an alias points.
func (s *Store) Alias(ctx context.Context, name, alias string) (Move, error) {
	folder := aliasFolder(name, alias)
	numbers, err := s.numbers(ctx, folder)
	if err != nil || len(numbers) == 0 {
		return Move{}, err
	}
	position := numbers[len(numbers)-1]
	move, err := JSON[Move](ctx, s, Ref(numberedKey(folder, position)))
	move.position = position
	return move, err
}

// MoveAlias records the move that follows from, which Alias returned. It fails with ErrMoved if another move already
// does, so that no decision about one version ever replaces another.
func (s *Store) MoveAlias(ctx context.Context, name, alias string, from, to Move) (Move, error) {
	to.Previous, to.Time, to.position = from.Version, time.Now().UTC(), from.position+1
	if to.Version == from.Version {
		to.Previous = from.Previous
	}
	err := s.blobs.create(ctx, numberedKey(aliasFolder(name, alias), to.position), encodeDocument(to))
	if errors.Is(err, fs.ErrExist) {
		err = ErrMoved
	}
	return to, err
}

// CheckAlias refuses an alias that could not follow the @ in a model's name.
func CheckAlias(alias string) error {
	if _, err := strconv.Atoi(alias); err == nil {
		return usererr.New("%q cannot be an alias, since it would be read as a version", alias).Then("use a word, such as staging")
	}
	return CheckName(alias)
}

// Aliases returns the version number at which each alias of a name points.
func (s *Store) Aliases(ctx context.Context, name string) (map[string]int, error) {
	blobs, err := s.published(ctx, aliasFolder(name, ""))
	if err != nil {
		return nil, err
	}
	aliases := map[string]int{}
	for _, b := range blobs {
		alias := path.Base(path.Dir(b.key))
		if _, seen := aliases[alias]; !seen {
			move, err := s.Alias(ctx, name, alias)
			if err != nil {
				return nil, err
			}
			aliases[alias] = move.Version
		}
	}
	maps.DeleteFunc(aliases, func(_ string, number int) bool { return number == 0 })
	return aliases, nil
}

// Resolve finds the version that a user means by name, name@number or name@alias.
func (s *Store) Resolve(ctx context.Context, model string) (Version, error) {
	name, selector, selected := strings.Cut(model, "@")
	if !selected {
		selector = Current
	}
	if CheckName(name) != nil || CheckName(selector) != nil {
		return Version{}, s.unknownModel(ctx, model, name)
	}
	number, err := strconv.Atoi(selector)
	if err != nil {
		move, err := s.Alias(ctx, name, selector)
		if err != nil {
			return Version{}, err
		}
		number = move.Version
	}
	version, err := s.Version(ctx, name, number)
	if errors.Is(err, fs.ErrNotExist) {
		return Version{}, s.unknownModel(ctx, name+"@"+selector, name)
	}
	return version, err
}

func (s *Store) unknownModel(ctx context.Context, model, name string) error {
	names, err := s.Names(ctx)
	if err != nil {
		return err
	}
	switch nearest := usererr.Nearest(name, names); nearest {
	case "":
		return usererr.New("there is no model %q: the store at %s is empty", name, s.Locate("")).
			Then("train one with sluice train, or check --home and --store")
	case name:
		return usererr.New("there is no version %s", model).Then("see the versions with: sluice models list %s", name)
	default:
		return usererr.New("there is no model %q (the nearest is %q)", name, nearest).Then("see them all with: sluice models list")
	}
}

func aliasFolder(name, alias string) string { return path.Join("models", name, "aliases", alias) }
