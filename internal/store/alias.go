package store

import (
	"context"
	"errors"
	"io/fs"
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
	Version  int       `json:"version"`
	Previous int       `json:"previous,omitempty"` // 0 if the alias was new
	Time     time.Time `json:"time"`
}

// Alias returns where an alias points; Move.Version is 0 if it does not exist.
func (s *Store) Alias(ctx context.Context, name, alias string) (Move, error) {
	move, _, err := s.lastMove(ctx, name, alias)
	return move, err
}

// MoveAlias points an alias at a version. It is not moved again if it is already there.
func (s *Store) MoveAlias(ctx context.Context, version Version, alias string) (Move, error) {
	for {
		last, count, err := s.lastMove(ctx, version.Name, alias)
		if err != nil || last.Version == version.Number {
			return last, err
		}
		move := Move{Version: version.Number, Previous: last.Version, Time: time.Now().UTC()}
		err = s.blobs.create(ctx, numberedKey(aliasFolder(version.Name, alias), count+1), encodeDocument(move))
		if !errors.Is(err, fs.ErrExist) {
			return move, err
		}
	}
}

// Aliases returns the version number at which each alias of a name points.
func (s *Store) Aliases(ctx context.Context, name string) (map[string]int, error) {
	blobs, err := s.blobs.list(ctx, aliasFolder(name, ""))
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

func (s *Store) lastMove(ctx context.Context, name, alias string) (move Move, count int, err error) {
	folder := aliasFolder(name, alias)
	numbers, err := s.numbers(ctx, folder)
	if err != nil || len(numbers) == 0 {
		return Move{}, 0, err
	}
	count = numbers[len(numbers)-1]
	move, err = JSON[Move](ctx, s, Ref(numberedKey(folder, count)))
	return move, count, err
}

func aliasFolder(name, alias string) string { return path.Join("models", name, "aliases", alias) }
