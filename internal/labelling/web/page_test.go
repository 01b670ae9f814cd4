package web

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/sluiceml/sluice/internal/browsertest"
	"github.com/sluiceml/sluice/internal/labelling"
	"github.com/sluiceml/sluice/internal/labelling/labellingtest"
	"github.com/sluiceml/sluice/internal/must"
	"github.com/sluiceml/sluice/models/crowd"
	"github.com/sluiceml/sluice/models/family"
)

// desk is one person who labels alone, in a browser.
type desk struct {
	tab
	project    *labelling.Project
	root, link string
	line       sync.RWMutex // requests wait while it is locked
}

func solo() crowd.Quality { return crowd.DefaultQuality().Solo() }

func sitAt(t *testing.T, project *labelling.Project) *desk {
	d, handler := &desk{project: project}, NewServer(project, slog.Default())
	t.Cleanup(func() { _ = handler.Close() })
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		d.line.RLock()
		defer d.line.RUnlock()
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	d.tab, d.root = tab{t, browsertest.New(t)}, server.URL
	d.link = d.enter(project, labelling.Labeller, "solo")
	return d
}

func (d *desk) enter(project *labelling.Project, role labelling.Role, name string) string {
	link := d.root + Link(must.Get(project.Invite(d.Context(), role, name))[0])
	d.after(chromedp.Navigate(link), 0)
	return link
}

// slowly types keys before any reply to them arrives.
func (d *desk) slowly(keys string) {
	d.line.Lock()
	defer d.line.Unlock()
	d.do(chromedp.KeyEvent(keys))
}

// requireAnswers compares what is stored with labels by text.
func (d *desk) requireAnswers(want map[string]string) {
	d.Helper()
	got := map[string]string{}
	for _, answer := range must.Get(d.project.Answers(d.Context())) {
		got[answer.Task.Text] = answer.Label
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		d.Fatalf("stored %v, want %v", got, want)
	}
}

func (b tab) shows(text string) {
	b.Helper()
	b.until(fmt.Sprintf(`document.body.innerText.includes(%q) && !document.body.classList.contains("busy")`, text))
}

func TestTypingAheadOfASlowReplyAnswersNothing(t *testing.T) {
	for name, rows := range map[string]int{"with another row on screen": 3, "after the last row": 1} {
		t.Run(name, func(t *testing.T) {
			project, _ := labellingtest.New(t, solo(), rows)
			d := sitAt(t, project)
			text := d.text()
			d.after(d.keys("bread"), 1)
			d.slowly("u/lem")
			d.after(chromedp.KeyEvent(""), 0)
			d.do(chromedp.KeyEvent("ons"))
			if typed := d.read(`document.getElementById("search").value`); typed != "lemons" {
				t.Errorf("the search box holds %q", typed)
			}
			d.requireAnswers(nil)
			d.after(chromedp.KeyEvent("\r"), 1)
			d.requireAnswers(map[string]string{text: "lemons"})
		})
	}
}

func TestAWordTypedWithoutASlashIsASearch(t *testing.T) {
	project, _ := labellingtest.New(t, solo(), 2)
	d := sitAt(t, project)
	text := d.text()
	d.after(chromedp.KeyEvent("honey\r"), 1)
	d.requireAnswers(map[string]string{text: "honey"})
}

func TestADoublePressAnswersOneRow(t *testing.T) {
	project, _ := labellingtest.New(t, solo(), 3)
	d := sitAt(t, project)
	text := d.text()
	// The second press comes just after the next row appears, as it does on a fast connection.
	d.read(`new MutationObserver((_, observer) => {
		observer.disconnect();
		setTimeout(() => (window.pressed = [dispatchEvent(new KeyboardEvent("keydown", {key: "n"}))]), 100);
	}).observe(document.getElementById("text"), {childList: true})`)
	d.do(chromedp.KeyEvent("n"))
	d.until(`!!window.pressed`)
	d.shows(" done")
	d.requireAnswers(map[string]string{text: crowd.NoneOfTheAbove})
}

func TestUndoPressedBeforeTheReplyStillUndoes(t *testing.T) {
	project, _ := labellingtest.New(t, solo(), 3)
	d := sitAt(t, project)
	text := d.text()
	d.slowly("nu")
	d.after(chromedp.KeyEvent(""), 0)
	if d.requireAnswers(nil); d.text() != text {
		t.Errorf("the page asks about %q", d.text())
	}
}

func TestAStaleTabChangesNoAnswer(t *testing.T) {
	project, _ := labellingtest.New(t, solo(), 4)
	d := sitAt(t, project)
	token, given := filepath.Base(d.link), map[string]string{}
	inAnotherTab := func() {
		question := must.Get(project.Next(t.Context(), token)).Question
		must.Get(project.Answer(t.Context(), token, question.Ticket, "jam"))
		given[question.Text] = "jam"
	}
	inAnotherTab()
	d.after(d.keys("bread"), 1)
	d.requireAnswers(given)
	d.shows("not saved")
	d.look("stale")

	inAnotherTab()
	d.after(chromedp.KeyEvent("u"), 2)
	d.requireAnswers(given)
	d.shows("Nothing was undone")
}

func TestARoundsLastAnswerCanBeUndone(t *testing.T) {
	for name, moveOn := range map[string]func(*labelling.Project) error{
		"in the next round": func(p *labelling.Project) error {
			_, err := p.OpenRound(t.Context(), labelling.Batch{Round: 2, Size: 1}, labellingtest.Guess)
			return err
		},
		"after the loop": func(p *labelling.Project) error { return p.Stop(t.Context(), "round 1 was the last") },
	} {
		t.Run(name, func(t *testing.T) {
			project, _ := labellingtest.New(t, solo(), 1)
			d := sitAt(t, project)
			text := d.text()
			d.after(d.keys(labellingtest.Wrong(text, 0)), 1)
			must.Succeed(t, project.Record(t.Context(), labelling.Result{Round: 1, Model: "groceries@2", Labels: 1}))
			must.Succeed(t, moveOn(project))
			d.after(chromedp.KeyEvent("u"), 0)
			d.requireAnswers(nil)
			d.shows("already been trained")
			d.look("late-undo")
			d.after(d.keys(labellingtest.Truth(text)), 1)
			d.requireAnswers(map[string]string{text: labellingtest.Truth(text)})
		})
	}
}

func TestAPageOfAnEarlierReleaseCanStillUndo(t *testing.T) {
	project, _ := labellingtest.New(t, solo(), 2)
	link := serve(t, project)(labelling.Labeller, "solo")
	token := filepath.Base(link)
	must.Get(project.Answer(t.Context(), token, must.Get(project.Next(t.Context(), token)).Question.Ticket, "jam"))
	for _, want := range []int{http.StatusOK, http.StatusConflict} {
		if status, _ := fetch(t, "POST", link+"undo", `{"answered": 1}`); status != want ||
			len(must.Get(project.Answers(t.Context()))) != 0 {
			t.Errorf("status %d, want %d and no answer", status, want)
		}
	}
}

func TestAnExpertSettlesRowsAfterTheLoop(t *testing.T) {
	project, _ := labellingtest.New(t, solo(), 1)
	d := sitAt(t, project)
	d.after(chromedp.KeyEvent("n"), 1)
	must.Succeed(t, project.Stop(t.Context(), "round 1 was the last"))
	d.enter(project, labelling.Expert, "lead")
	d.after(d.keys("jam"), 1)
	d.shows("Labelling has finished")
	if rows := must.Get(project.Labelled(t.Context())); len(rows) != 1 || rows[0].Label != "jam" {
		t.Errorf("%+v", rows)
	}
}

// projectOf makes a project at path that asks about one text.
func projectOf(t *testing.T, path, text string, labels ...string) *labelling.Project {
	setup := labelling.Setup{Name: "bank"}
	for _, name := range labels {
		setup.Labels = append(setup.Labels, labelling.Label{Name: name})
	}
	must.Succeed(t, labelling.Create(t.Context(), path, setup, solo(), func(add func(labelling.Entry) error) error {
		return add(labelling.Entry{Row: family.Row{Text: text}})
	}))
	project := must.Get(labelling.Open(t.Context(), path))
	t.Cleanup(func() { _ = project.Close() })
	must.Get(project.OpenRound(t.Context(), labelling.Batch{Round: 1, Size: 1}, labellingtest.Guess))
	return project
}

func TestAServerFollowsAProjectThatIsDeletedAndBegunAgain(t *testing.T) {
	path := filepath.Join(t.TempDir(), "bank", "project.db")
	d := sitAt(t, projectOf(t, path, "an old row", "old"))
	must.Succeed(t, os.RemoveAll(filepath.Dir(path)))
	d.project = projectOf(t, path, "a new row", "fresh")
	d.do(chromedp.KeyEvent("n"))
	d.shows("no longer valid")
	d.shows("not saved")
	d.enter(d.project, labelling.Labeller, "solo")
	d.after(chromedp.KeyEvent("/fresh\r"), 1)
	d.requireAnswers(map[string]string{"a new row": "fresh"})
}

func TestSearchIgnoresHowWordsAreJoined(t *testing.T) {
	d := sitAt(t, projectOf(t, filepath.Join(t.TempDir(), "p.db"), "a row", "top_up", "PinBlocked", "e-mail", "C", "C#", "C++"))
	for typed, want := range map[string]string{
		"top-up": "top_up", "topup": "top_up", "up, top": "top_up", "pin_blocked": "PinBlocked", "email": "e-mail",
		"c++": "C++", "#": "C#", "?": "undefined",
	} {
		d.do(chromedp.KeyEvent("/" + typed))
		if got := d.read(`document.querySelector(".choice b")?.textContent`); got != want {
			t.Errorf("%q finds %q first, want %q", typed, got, want)
		}
		d.do(chromedp.KeyEvent("\x1b"))
	}
}

func TestALongTextExpandsOnAPhone(t *testing.T) {
	text := strings.Repeat("My card was declined at the till again. ", 40)
	d := sitAt(t, projectOf(t, filepath.Join(t.TempDir(), "p.db"), text, labellingtest.Labels...))
	d.look("long")
	d.do(chromedp.EmulateViewport(390, 800))
	const isWhole = `document.getElementById("text").scrollHeight <= document.getElementById("text").clientHeight`
	d.until(`!(` + isWhole + `) && document.getElementById("expand")?.checkVisibility()`)
	d.do(chromedp.Click("#expand"))
	d.until(isWhole)
	d.look("expanded")
	d.after(chromedp.Click(".choice.none"), 1)
}
