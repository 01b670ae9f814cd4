package gates

import (
	"cmp"
	"hash/fnv"
	"maps"
	"slices"
	"strings"

	"github.com/sluiceml/sluice/models/text/anonymize"
)

// Record is a booking as the user's table has it.
type Record struct {
	Place, Service string
	Pin            Pin
	Rider, Note    string
}

// Collector turns records into places whose bookings identify nobody. It holds them all in memory.
type Collector struct {
	rules  Rules
	reader *noteReader
	places map[string]*rawPlace
}

// rawPlace is a place whose notes have not been cleaned yet.
type rawPlace struct {
	services map[string]*[]rawBooking
	words    []Word // the notes end to end
}

type rawBooking struct {
	pin    Pin
	author uint64 // a digest of the rider; or else of the note, with 0 for none
	start  uint32 // of the note in the place's words
	length uint32
}

func (d *rawPlace) note(j rawBooking) []Word { return d.words[j.start : j.start+j.length] }

// NewCollector returns an empty Collector. The anonymizer finds personal data in notes.
func NewCollector(rules Rules, anonymizer *anonymize.Anonymizer) *Collector {
	return &Collector{rules: rules, reader: newNoteReader(anonymizer), places: map[string]*rawPlace{}}
}

// Add takes in a record, and keeps none of its strings. Records with a blank rider are all one rider.
func (c *Collector) Add(record Record) {
	place := c.places[record.Place]
	if place == nil {
		place = &rawPlace{services: map[string]*[]rawBooking{}}
		c.places[strings.Clone(record.Place)] = place
	}
	service := place.services[record.Service]
	if service == nil {
		service = new([]rawBooking)
		place.services[strings.Clone(record.Service)] = service
	}
	j := rawBooking{pin: record.Pin, start: uint32(len(place.words))}
	if note := strings.TrimSpace(record.Note); note != "" {
		place.words, j.author = c.reader.read(place.words, note), digest(strings.ToLower(note))
		j.length = uint32(len(place.words)) - j.start
	}
	if c.rules.Riders {
		j.author = digest(strings.TrimSpace(record.Rider))
	}
	*service = append(*service, j)
}

func digest(text string) uint64 {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(text)) // a hash never fails
	return hash.Sum64() | 1
}

// Finish folds spellings, drops the listed chatter and the user's, and drops every word that too few people use at its
// place. It returns the places in order of name, whatever the order of the records, and leaves the Collector empty.
func (c *Collector) Finish(chatter []string) (Lexicon, []Place) {
	names := slices.Sorted(maps.Keys(c.places))
	rawPlaces := make([]*rawPlace, len(names))
	for i, name := range names {
		rawPlaces[i] = c.places[name]
		rawPlaces[i].sort()
	}
	clear(c.places)
	clean := newCleaner(c.reader, rawPlaces, chatter, c.rules)
	places := make([]Place, len(names))
	for i, name := range names {
		places[i], rawPlaces[i] = clean.place(name, rawPlaces[i]), nil
	}
	return c.reader.lexicon(places), places
}

func (d *rawPlace) sort() {
	for _, service := range d.services {
		slices.SortFunc(*service, func(a, b rawBooking) int {
			if a.pin != b.pin {
				return a.pin.Compare(b.pin)
			}
			return cmp.Compare(a.author, b.author)
		})
	}
}

// voters numbers the people behind a place's bookings.
type voters struct {
	riders  bool
	authors map[uint64]uint32
	last    rawBooking
	count   Voter
}

// of returns a booking's voter. It must be given each service's bookings in order.
func (v *voters) of(j rawBooking) (Voter, Wording) {
	if j.author == 0 {
		return Unknown, 0
	}
	if v.authors[j.author] == 0 {
		v.authors[j.author] = uint32(len(v.authors) + 1)
	}
	if v.riders {
		return Voter(v.authors[j.author]), 0
	}
	if j.pin != v.last.pin || j.author != v.last.author {
		v.last, v.count = j, v.count+1
	}
	return v.count, Wording(v.authors[j.author])
}
