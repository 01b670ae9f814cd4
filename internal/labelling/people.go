package labelling

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"strings"
	"unicode"

	"github.com/sluiceml/sluice/internal/usererr"
)

// Role is what a person does in a project.
type Role string

// The roles.
const (
	Labeller Role = "labeller"
	Expert   Role = "expert" // decides the rows that labellers could not, and sees the dashboard
)

// Standing is how far a person's answers are trusted. Only those of active people count.
type Standing string

// The standings.
const (
	InEntryTest Standing = "gateway"
	Active      Standing = "active"
	Failed      Standing = "failed" // did not pass the entry test
	Removed     Standing = "removed"
)

// Person is a labeller or an expert.
type Person struct {
	id       int
	Name     string   `json:"name"`
	Role     Role     `json:"role"`
	Standing Standing `json:"standing"`
}

const selectPerson = `SELECT id, name, role, standing FROM people `

func (p *Person) fields() []any { return []any{&p.id, &p.Name, &p.Role, &p.Standing} }

func (p Person) dismissed() bool { return p.Standing == Failed || p.Standing == Removed }

// ErrNoLink refuses a token that is unknown or was revoked.
var ErrNoLink = usererr.New("this link is not valid")

func digest(token string) []byte {
	sum := sha256.Sum256([]byte(token))
	return sum[:]
}

// Invite returns the token of a new link for each name, adding people as needed. Their earlier links stop working.
// Only a token's digest is kept.
func (p *Project) Invite(ctx context.Context, role Role, names ...string) (tokens []string, err error) {
	err = p.write(ctx, func(t *txn) {
		given := map[int]string{}
		for _, name := range names {
			person := t.enrol(name, role)
			if person.Role != role {
				t.fail(usererr.New("%s already has the role of %s", name, person.Role).Then("invite them under another name"))
			} else if person.dismissed() {
				t.fail(usererr.New("%s fell below the pass mark or was removed", name).
					Then("for a fresh start, invite them under another name"))
			}
			if given[person.id] == "" {
				given[person.id] = rand.Text()
			}
			t.exec(`UPDATE people SET link = ? WHERE id = ?`, digest(given[person.id]), person.id)
			tokens = append(tokens, given[person.id])
		}
	})
	return tokens, err
}

// enrol finds the person of that name, or adds one in role.
func (t *txn) enrol(name string, role Role) Person {
	if name = strings.TrimSpace(name); name == "" || len(name) > 200 || strings.ContainsFunc(name, unicode.IsControl) {
		t.fail(usererr.New("a person's name must be one line of 1 to 200 bytes"))
	}
	standing := InEntryTest
	if role == Expert || t.quality.EntryQuestions == 0 {
		standing = Active
	}
	t.exec(`INSERT OR IGNORE INTO people (name, role, standing) VALUES (?, ?, ?)`, name, role, standing)
	person, _ := first(t, (*Person).fields, selectPerson+`WHERE name = ?`, name)
	return person
}

// Revoke ends the links of the named people. With discard, it also sets their answers aside.
func (p *Project) Revoke(ctx context.Context, discard bool, names ...string) error {
	return p.write(ctx, func(t *txn) {
		for _, name := range names {
			person, found := first(t, (*Person).fields, selectPerson+`WHERE name = ?`, name)
			if !found {
				t.fail(usererr.New("%s has nobody named %q", p.Name, name).Then("see who it has with: sluice label status %s", p.Name))
			}
			t.exec(`UPDATE people SET link = NULL WHERE id = ?`, person.id)
			t.exec(`DELETE FROM turns WHERE person = ? AND label IS NULL`, person.id)
			if discard {
				t.setStanding(&person, Removed)
			}
		}
	})
}

// Holder returns the person whose link has token, or ErrNoLink.
func (p *Project) Holder(ctx context.Context, token string) (person Person, err error) {
	err = p.read(ctx, func(t *txn) { person = t.holder(token) })
	return person, err
}

func (t *txn) holder(token string) Person {
	person, found := first(t, (*Person).fields, selectPerson+`WHERE link = ?`, digest(token))
	if !found {
		t.fail(ErrNoLink)
	}
	return person
}

// judge passes or dismisses a labeller on their latest gold answers, if there are enough. A dismissal is final.
func (t *txn) judge(person *Person) {
	marks := all(t, only[int], `
		SELECT turns.label = tasks.label FROM turns JOIN tasks ON tasks.id = task
		WHERE person = ? AND state = 'gold' AND turns.label IS NOT NULL ORDER BY turns.id DESC LIMIT ?`,
		person.id, t.quality.GoldWindow)
	if person.Role != Labeller || person.dismissed() || len(marks) < t.quality.GoldToJudge() {
		return
	}
	right := 0
	for _, mark := range marks {
		right += mark
	}
	switch {
	case float64(right)/float64(len(marks)) >= t.quality.PassMark:
		t.setStanding(person, Active)
	case person.Standing == InEntryTest:
		t.setStanding(person, Failed)
	default:
		t.setStanding(person, Removed)
	}
}

// setStanding also settles afresh every task that the person answered, in any round.
func (t *txn) setStanding(person *Person, standing Standing) {
	if person.Standing == standing {
		return
	}
	person.Standing = standing
	t.exec(`UPDATE people SET standing = ? WHERE id = ?`, standing, person.id)
	if person.dismissed() {
		t.exec(`DELETE FROM turns WHERE person = ? AND label IS NULL`, person.id)
	}
	for _, task := range all(t, only[int], `SELECT task FROM turns WHERE person = ?`, person.id) {
		t.updateState(task)
	}
}
