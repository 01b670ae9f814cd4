package store

import (
	"regexp"
	"strings"
)

// InUse is what open runs may still need, and so must not be deleted. Its zero value holds nothing.
type InUse struct {
	names map[string]bool // base names of artifacts, ids of versions and keys of checkpoints
}

var mention = regexp.MustCompile(`artifacts/[\w-]+/v\d+-[0-9a-f]{32}|[\pL\pN][\pL\pN._-]*@\d+`)

// Scan holds every artifact and version that a piece of JSON mentions.
func (u *InUse) Scan(text []byte) {
	for _, name := range mention.FindAll(text, -1) {
		u.hold(string(name))
	}
}

// HoldCheckpoint holds the slot with the given id.
func (u *InUse) HoldCheckpoint(id string) { u.hold(checkpointKey(id)) }

// HasVersion reports whether a run uses the version.
func (u *InUse) HasVersion(version Version) bool { return u.names[version.ID()] }

func (u *InUse) hold(name string) {
	if u.names == nil {
		u.names = map[string]bool{}
	}
	u.names[name] = true
}

// baseName returns the name that an artifact shares with the files that belong with it.
func baseName(key string) string {
	base, _, _ := strings.Cut(key, ".")
	return base
}
