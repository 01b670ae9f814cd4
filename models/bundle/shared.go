package bundle

import (
	"fmt"
	"slices"
	"strings"
)

// A shared part, such as an encoder, is large and the same in many bundles. Its id is a hash of its content.
// A bundle notes each part that it needs, and holds the part too unless a store has detached it.
const (
	needsPrefix  = "needs/"
	sharedPrefix = "shared/"
)

// Share puts a shared part into the bundle of which b is a view.
func (b *Bundle) Share(id string, part *Bundle) {
	b.entries[needsPrefix+id] = entry{Type: jsonType, data: []byte("true")}
	b.sharedView(id).Add(part)
}

func (b *Bundle) sharedView(id string) *Bundle {
	return &Bundle{entries: b.entries, prefix: sharedPrefix + id + "/"}
}

// Shared returns a part that Share put into any view of the bundle.
func (b *Bundle) Shared(id string) (*Bundle, error) {
	part := New()
	if part.Add(b.sharedView(id)); len(part.entries) == 0 {
		return nil, fmt.Errorf("%w: it lacks the part %s, which stays in the store unless the model is exported", ErrCorrupt, id)
	}
	return part, nil
}

// Needs returns the ids of the bundle's shared parts, in order.
func (b *Bundle) Needs() (ids []string) {
	for name := range b.entries {
		if id, found := strings.CutPrefix(name, needsPrefix); found {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}

// Detach takes the shared parts out of the bundle, which still needs them, and returns them by id.
func (b *Bundle) Detach() map[string]*Bundle {
	parts := map[string]*Bundle{}
	for _, id := range b.Needs() {
		if part, err := b.Shared(id); err == nil {
			parts[id] = part
		}
	}
	for name := range b.entries {
		if strings.HasPrefix(name, sharedPrefix) {
			delete(b.entries, name)
		}
	}
	return parts
}
