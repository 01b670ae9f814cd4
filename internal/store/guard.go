package store

import (
	"context"
	"path"
	"strings"
)

// A Guard is a reason why a run by hand may not move a name's current version: the name has a promotion check, or a schedule.
type Guard string

// ByPromotionCheck is the guard of a name that has had a run with a promotion check.
const ByPromotionCheck Guard = "gate"

const schedulePrefix = "schedule-"

// BySchedule is the guard of a name whose versions a schedule makes.
func BySchedule(id string) Guard { return Guard(schedulePrefix + id) }

// Schedule returns the id of the guard's schedule, if it has one. Only Temporal knows whether that still exists.
func (g Guard) Schedule() (id string, found bool) {
	return strings.CutPrefix(string(g), schedulePrefix)
}

// String completes "the model has ...".
func (g Guard) String() string {
	if id, found := g.Schedule(); found {
		return "the schedule " + id
	}
	return "a gate"
}

// AddGuard records a guard, unless it is there.
func (s *Store) AddGuard(ctx context.Context, name string, guard Guard) error {
	return PutJSON(ctx, s, Ref(guardKey(name, guard)), guard)
}

// RemoveGuard forgets a guard, if it is there.
func (s *Store) RemoveGuard(ctx context.Context, name string, guard Guard) error {
	return s.blobs.remove(ctx, guardKey(name, guard))
}

// Guards returns a name's guards.
func (s *Store) Guards(ctx context.Context, name string) ([]Guard, error) {
	blobs, err := s.published(ctx, guardKey(name, ""))
	guards := make([]Guard, len(blobs))
	for i, b := range blobs {
		guards[i] = Guard(path.Base(b.key))
	}
	return guards, err
}

func guardKey(name string, guard Guard) string {
	return path.Join("models", name, "guards", string(guard))
}
