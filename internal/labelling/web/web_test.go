package web

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/sluiceml/sluice/internal/browsertest"
	"github.com/sluiceml/sluice/internal/labelling"
	"github.com/sluiceml/sluice/internal/labelling/labellingtest"
	"github.com/sluiceml/sluice/models/crowd"
)

var screenshots = flag.String("screenshots", "", "save pictures of the pages in this folder")

func serve(t *testing.T, project *labelling.Project) (link func(labelling.Role, string) string) {
	server := httptest.NewServer(NewServer(project, slog.Default()))
	t.Cleanup(server.Close)
	return func(role labelling.Role, name string) string {
		tokens, err := project.Invite(t.Context(), role, name)
		if err != nil {
			t.Fatal(err)
		}
		return server.URL + Link(tokens[0])
	}
}

func fetch(t *testing.T, method, url, body string) (int, string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return response.StatusCode, string(text)
}

func TestARequestWithoutAValidLinkGetsNothing(t *testing.T) {
	project, _ := labellingtest.New(t, crowd.DefaultQuality(), 2)
	link := serve(t, project)
	revoked, labeller := link(labelling.Expert, "former"), link(labelling.Labeller, "a")
	if err := project.Revoke(t.Context(), false, "former"); err != nil {
		t.Fatal(err)
	}
	root, _, _ := strings.Cut(revoked, "l/")
	_, nothing := fetch(t, "GET", root, "")
	urls := []string{labeller + "dashboard"}
	for _, path := range []string{"", "page.js", "project", "dashboard", "next", "answer", "undo"} {
		urls = append(urls, root+path, revoked+path, root+"l/unknown/"+path)
	}
	for _, url := range urls {
		for _, method := range []string{"GET", "POST"} {
			if status, body := fetch(t, method, url, "{}"); status != http.StatusNotFound || body != nothing {
				t.Errorf("%s %s: %d %s", method, url, status, body)
			}
		}
	}
	for _, body := range []string{"", `{"label": "no such label"}`, `{"label": "` + strings.Repeat("a", maxRequestBytes) + `"}`} {
		if status, _ := fetch(t, "POST", labeller+"answer", body); status != http.StatusBadRequest {
			t.Errorf("a bad answer got %d", status)
		}
	}
}

// tab drives the page as a person would.
type tab struct {
	*testing.T
	ctx context.Context
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.Fatal(err)
	}
}

func (b tab) read(expression string) string {
	b.Helper()
	text, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	if err != nil {
		b.Fatal(err)
	}
	return text
}

func (b tab) until(condition string) {
	b.Helper()
	if _, err := chromedp.Run(b.ctx, chromedp.Poll[bool](condition)); err != nil {
		b.Fatalf("waiting for %s: %v: %s", condition, err, b.read("document.body.innerText"))
	}
}

// after does a step and waits until the page shows that many answers, and is ready for another.
func (b tab) after(step chromedp.Action[chromedp.Void], answered int) {
	b.Helper()
	b.do(step)
	b.shows(fmt.Sprintf(" %d done", answered))
}

func (b tab) text() string { return b.read(`document.getElementById("text").textContent`) }

// keys returns what to type for label: its number if it is offered, and otherwise a search.
func (b tab) keys(label string) chromedp.Action[chromedp.Void] {
	offered := strings.Split(b.read(`[...document.querySelectorAll(".choice b")].map(b => b.textContent)`), ",")
	if i := slices.Index(offered, label); i >= 0 {
		return chromedp.KeyEvent(fmt.Sprint((i + 1) % 10))
	}
	return chromedp.KeyEvent("/" + label + "\r")
}

// look checks that the page fits a desktop and a phone, and that no markup came alive.
func (b tab) look(name string) {
	b.Helper()
	for _, size := range [][2]int64{{390, 800}, {1200, 800}} {
		b.do(chromedp.EmulateViewport(size[0], size[1]))
		if got := b.read(`[document.documentElement.scrollWidth <= innerWidth, document.images.length, window.ran]`); got != "true,0," {
			b.Errorf("%s at %v: fits, images, script ran = %s", name, size, got)
		}
		const cutOff = `[...document.querySelectorAll(".table, .chart")].filter(e => e.scrollWidth > e.clientWidth).length`
		if got := b.read(cutOff); got != "0" {
			b.Errorf("%s at %v: %s tables or charts are cut off", name, size, got)
		}
		if *screenshots != "" {
			picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
			if err == nil {
				err = os.WriteFile(filepath.Join(*screenshots, fmt.Sprintf("%s-%d.png", name, size[0])), picture, 0o600)
			}
			if err != nil {
				b.Fatal(err)
			}
		}
	}
}

func TestInABrowserPeoplePassTheEntryTestLabelAndResolveATie(t *testing.T) {
	quality := crowd.DefaultQuality()
	quality.GoldShare = 0
	project, _ := labellingtest.New(t, quality, 1)
	link, b := serve(t, project), tab{t, browsertest.New(t)}
	for i := range 4 {
		b.after(chromedp.Navigate(link(labelling.Labeller, fmt.Sprint(labellingtest.Markup, i))), 0)
		for n := range 5 {
			b.after(b.keys(labellingtest.Truth(b.text())), n+1)
		}
		text := b.text()
		if labellingtest.IsGold(text) || !strings.Contains(text, labellingtest.Markup) {
			t.Fatalf("after the entry test the page shows %q", text)
		}
		if i == 0 {
			b.look("labeller")
			b.after(chromedp.KeyEvent("n"), 6)
			b.look("waiting")
			b.after(chromedp.KeyEvent("u"), 5)
		}
		b.after(b.keys([]string{"kale", "bread"}[i%2]), 6) // kale is never offered for work
	}

	expert := link(labelling.Expert, "expert")
	b.after(chromedp.Navigate(expert), 0)
	if votes := b.read(`[...document.querySelectorAll(".votes")].slice(0, 3).map(v => v.textContent)`); votes != "2 votes,2 votes," {
		t.Errorf("the expert sees %q", votes)
	}
	b.look("expert")
	b.do(chromedp.KeyEvent("/KAL"))
	b.look("search")
	b.after(chromedp.Click(".choice"), 1)
	rows, err := project.Labelled(t.Context())
	if err != nil || len(rows) != 1 || rows[0].Label != "kale" || rows[0].State != labelling.Ruled {
		t.Errorf("labelled %+v, %v", rows, err)
	}

	if err := project.Record(t.Context(), labelling.Result{Round: 1, Model: "groceries@2", Labels: 1, Accuracy: 0.625, MacroF1: 0.5,
		Automation: labelling.Automation{CalibratedOn: labelling.OnSample, Coverage: 0.41, Promise: 0.96}}); err != nil {
		t.Fatal(err)
	}
	b.do(chromedp.Navigate(expert + "dashboard"))
	if page := b.read("document.body.innerText"); !strings.Contains(page, "+12.5") || !strings.Contains(page, "41.0%") ||
		!strings.Contains(page, labellingtest.Markup) {
		t.Errorf("the dashboard shows %s", page)
	}
	b.look("dashboard")
}
