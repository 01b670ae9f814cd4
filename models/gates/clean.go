package gates

import (
	"maps"
	"slices"
)

// leastWordings is how many differently worded notes must hold a suspect word when riders are unknown,
// since one regular whose pin wanders looks like many voters.
const leastWordings = 3

// cleaner turns raw places into places whose notes identify nobody.
type cleaner struct {
	rules            Rules
	reader           *noteReader
	spellings        map[Word][]Word
	chatter          phraseSet
	namesWithChatter phraseSet
}

func newCleaner(reader *noteReader, rawPlaces []*rawPlace, chatter []string, rules Rules) *cleaner {
	c := &cleaner{rules, reader, foldSpellings(reader, rawPlaces), phraseSet{}, phraseSet{}}
	for _, text := range slices.Concat(listedChatter, chatter) {
		c.chatter.add(c.spell(nil, reader.phrase(text)))
	}
	for _, text := range namesWithChatter {
		c.namesWithChatter.add(reader.phrase(text))
	}
	return c
}

// spell appends note with each word in its usual spelling.
func (c *cleaner) spell(words, note []Word) []Word {
	for _, word := range note {
		usual, folded := c.spellings[word&^suspect]
		if !folded {
			words = append(words, word)
		}
		for _, part := range usual {
			words = append(words, part|word&suspect)
		}
	}
	return words
}

func (c *cleaner) place(name string, d *rawPlace) Place {
	place, people := Place{Name: name}, voters{riders: c.rules.Riders, authors: map[uint64]uint32{}}
	ownName := phraseSet{}
	if words := c.spell(nil, c.reader.phrase(name)); len(words) > 1 { // a name of one word may be an id, such as "1"
		ownName.add(words)
	}
	words := make([]Word, 0, len(d.words)+len(d.words)/8)
	users := usersByWord{}
	for _, service := range slices.Sorted(maps.Keys(d.services)) {
		bookings := make([]Booking, len(*d.services[service]))
		for i, j := range *d.services[service] {
			start := len(words)
			words = c.spell(words, d.note(j))
			voter, wording := people.of(j)
			bookings[i] = Booking{j.pin, voter, wording, words[start:len(words):len(words)]}
			c.dropChatter(bookings[i].Note, ownName)
			users.add(bookings[i], c.rules)
		}
		place.Services = append(place.Services, Service{service, bookings})
	}
	for _, service := range place.Services {
		for i := range service.Bookings {
			service.Bookings[i].Note = users.dropRareWords(service.Bookings[i].Note, c.rules)
		}
	}
	return place
}

func (c *cleaner) dropChatter(note []Word, ownName phraseSet) {
	for i := 0; i < len(note); {
		dropped := max(ownName.longestPrefix(note[i:]), c.chatter.longestPrefix(note[i:]))
		if kept := c.namesWithChatter.longestPrefix(note[i:]); kept > dropped {
			i += kept
			continue
		}
		clear(note[i : i+dropped])
		i += max(dropped, 1)
	}
}

// phraseSet holds phrases by their first word.
type phraseSet map[Word][][]Word

func (s phraseSet) add(phrase []Word) {
	if len(phrase) > 0 {
		s[phrase[0]] = append(s[phrase[0]], phrase)
	}
}

// longestPrefix returns the length of the longest phrase that starts words, or 0.
func (s phraseSet) longestPrefix(words []Word) (length int) {
	for _, phrase := range s[words[0]&^suspect] {
		if len(phrase) <= len(words) && slices.EqualFunc(phrase, words[:len(phrase)], func(a, b Word) bool { return a == b&^suspect }) {
			length = max(length, len(phrase))
		}
	}
	return length
}

// usersByWord records who uses each word at a place. It stops counting at the numbers that the rules ask for.
type usersByWord map[Word]*wordUsers

type wordUsers struct {
	voters   []Voter
	wordings []Wording
}

func (all usersByWord) add(booking Booking, rules Rules) {
	for _, word := range booking.Note {
		a := all[word&^suspect]
		if a == nil {
			a = &wordUsers{}
			all[word&^suspect] = a
		}
		if len(a.voters) < max(rules.MinRiders, rules.MinNotes) && !slices.Contains(a.voters, booking.Voter) {
			a.voters = append(a.voters, booking.Voter)
		}
		if len(a.wordings) < leastWordings && !slices.Contains(a.wordings, booking.Wording) {
			a.wordings = append(a.wordings, booking.Wording)
		}
	}
}

// dropRareWords turns the words that too few people use into gaps, in place, and leaves no gap first, last or twice in a row.
func (all usersByWord) dropRareWords(note []Word, rules Rules) []Word {
	kept := note[:0]
	for _, word := range note {
		a := all[word&^suspect]
		private := word&suspect != 0 && (len(a.voters) < rules.MinRiders || !rules.Riders && len(a.wordings) < leastWordings)
		if word != Gap && !private && len(a.voters) >= rules.votersPerName() {
			kept = append(kept, word&^suspect)
		} else if len(kept) > 0 && kept[len(kept)-1] != Gap {
			kept = append(kept, Gap)
		}
	}
	if len(kept) > 0 && kept[len(kept)-1] == Gap {
		return kept[:len(kept)-1]
	}
	return kept
}
