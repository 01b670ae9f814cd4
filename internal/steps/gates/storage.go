package gates

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/sluiceml/sluice/internal/store"
	"github.com/sluiceml/sluice/models/bundle"
	"github.com/sluiceml/sluice/models/gates"
)

// version is that of every artifact of this job. Raise it when a step's result changes.
const version = 2

// outline lists a batch's places. Their bookings follow one another in its tensors.
type outline struct {
	Format int
	Places []placeOutline
}

type placeOutline struct {
	Name     string
	Services []serviceOutline
}

type serviceOutline struct {
	Name     string
	Bookings int
}

// bookingFields is the width of the tensor of bookings: latitude, longitude, voter, wording and the length of the note.
const bookingFields = 5

// savePlaces stores a batch of places under the name of its content.
func savePlaces(ctx context.Context, s *store.Store, places []gates.Place) (store.Ref, error) {
	contents := outline{Format: version}
	var bookings, words []int32
	for _, place := range places {
		listed := placeOutline{Name: place.Name}
		for _, service := range place.Services {
			listed.Services = append(listed.Services, serviceOutline{service.Name, len(service.Bookings)})
			bookings = slices.Grow(bookings, bookingFields*len(service.Bookings))
			for _, booking := range service.Bookings {
				bookings = append(bookings, booking.Pin.Lat, booking.Pin.Lon,
					int32(booking.Voter), int32(booking.Wording), int32(len(booking.Note)))
				for _, word := range booking.Note {
					words = append(words, int32(word))
				}
			}
		}
		contents.Places = append(contents.Places, listed)
	}
	b, hash := bundle.New(), sha256.New()
	bundle.PutTensor(b, "bookings", bookings)
	bundle.PutTensor(b, "words", words)
	if err := bundle.PutJSON(b, "outline", contents); err != nil {
		return "", err
	}
	if err := b.Write(hash); err != nil {
		return "", err
	}
	ref := store.Name("gates-places", version, hash.Sum(nil))
	return ref, s.Put(ctx, ref, b.Write)
}

func decodePlaces(b *bundle.Bundle) ([]gates.Place, error) {
	contents, err := bundle.JSON[outline](b, "outline")
	if err != nil {
		return nil, err
	}
	if err := bundle.CheckFormat(contents.Format, version); err != nil {
		return nil, err
	}
	bookings, err := decodeBookings(b)
	if err != nil {
		return nil, err
	}
	places := make([]gates.Place, len(contents.Places))
	for i, listed := range contents.Places {
		places[i].Name = listed.Name
		for _, service := range listed.Services {
			if service.Bookings < 1 || service.Bookings > len(bookings) {
				return nil, fmt.Errorf("%w: its bookings do not match its outline", bundle.ErrCorrupt)
			}
			places[i].Services = append(places[i].Services, gates.Service{Name: service.Name, Bookings: bookings[:service.Bookings]})
			bookings = bookings[service.Bookings:]
		}
	}
	return places, nil
}

func decodeBookings(b *bundle.Bundle) ([]gates.Booking, error) {
	fields, err := bundle.Tensor[int32](b, "bookings")
	if err != nil {
		return nil, err
	}
	numbers, err := bundle.Tensor[int32](b, "words")
	if err != nil {
		return nil, err
	}
	words := make([]gates.Word, len(numbers))
	for i, number := range numbers {
		words[i] = gates.Word(number)
	}
	bookings := make([]gates.Booking, len(fields)/bookingFields)
	for i := range bookings {
		f := fields[i*bookingFields:]
		if f[4] < 0 || int(f[4]) > len(words) {
			return nil, fmt.Errorf("%w: its notes do not match its words", bundle.ErrCorrupt)
		}
		pin := gates.Pin{Lat: f[0], Lon: f[1]}
		bookings[i] = gates.Booking{Pin: pin, Voter: gates.Voter(f[2]), Wording: gates.Wording(f[3]), Note: words[:f[4]]}
		words = words[f[4]:]
	}
	return bookings, nil
}

// finding is the gates of one place.
type finding struct {
	Place    string
	Services []serviceFinding
	Heat     gates.Heat
	Failure  string // why the place could not be worked on; it then has no gates
}

type serviceFinding struct {
	Name     string
	Bookings int
	gates.Clustering
}

// Batch names a batch of places, and what has been found at them.
type Batch struct {
	Places   store.Ref `json:"places"`
	Findings store.Ref `json:"findings"` // a finding for each place, in the same order
	Members  store.Ref `json:"members"`  // each booking's gate
	Usage    store.Ref `json:"usage"`
}

// saveMembers stores each booking's gate, which the findings' JSON leaves out.
func saveMembers(ctx context.Context, s *store.Store, ref store.Ref, findings []finding) error {
	var members []int32
	for _, f := range findings {
		for _, service := range f.Services {
			members = append(members, service.GateOf...)
		}
	}
	return s.Save(ctx, ref, func(b *bundle.Bundle) error {
		bundle.PutTensor(b, "members", members)
		return nil
	})
}

// load returns the batch's places, and their findings with each booking's gate.
func (batch Batch) load(ctx context.Context, s *store.Store) ([]gates.Place, []finding, error) {
	places, err := store.Load(ctx, s, batch.Places, decodePlaces)
	if err != nil {
		return nil, nil, err
	}
	findings, err := store.JSON[[]finding](ctx, s, batch.Findings)
	if err != nil {
		return nil, nil, err
	}
	findings, err = store.Load(ctx, s, batch.Members, func(b *bundle.Bundle) ([]finding, error) {
		members, err := bundle.Tensor[int32](b, "members")
		if err != nil {
			return nil, err
		}
		for _, f := range findings {
			for i, service := range f.Services {
				if service.Bookings > len(members) {
					return nil, fmt.Errorf("%w: it lacks bookings", bundle.ErrCorrupt)
				}
				f.Services[i].GateOf, members = members[:service.Bookings], members[service.Bookings:]
			}
		}
		return findings, nil
	})
	return places, findings, err
}
