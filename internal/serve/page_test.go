package serve

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/sluiceml/sluice/datasets"
	"github.com/sluiceml/sluice/internal/browsertest"
	"github.com/sluiceml/sluice/internal/must"
	"github.com/sluiceml/sluice/internal/store"
)

// openPage shows the try-it page of a server, whose predictions wait for a value from release.
func openPage(t *testing.T, s *Server) (tab context.Context, release chan<- struct{}) {
	handler, held := s.handler(), make(chan struct{}, 10)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			<-held
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	t.Cleanup(func() { close(held) })
	tab = browsertest.New(t)
	browsertest.Do(tab, t, chromedp.Navigate(server.URL), chromedp.WaitVisible("textarea"))
	return tab, held
}

func shows(words string) string { return fmt.Sprintf("document.body.innerText.includes(%q)", words) }

func TestThePageShowsOnlyTheAnswerToWhatIsTyped(t *testing.T) {
	s := newServer(t)
	s.journal = must.Get(openJournal(t.Context(), t.TempDir(), prometheus.NewCounter(prometheus.CounterOpts{Name: "dropped"})))
	tab, release := openPage(t, s)
	release <- struct{}{}
	browsertest.Do(tab, t, chromedp.SendKeys("textarea", "I forgot my password"), chromedp.SendKeys("#fields input", "1,234.50"),
		chromedp.Click("#send"), chromedp.WaitVisible("#answer"))
	browsertest.Require(tab, t, map[string]string{
		"the amount is read":       shows("high"),
		"a telling word is marked": `[...document.querySelectorAll('#marked mark')].some((mark) => mark.textContent === 'password')`,
		"the text is whole":        `document.getElementById('marked').textContent === 'I forgot my password'`,
	})

	browsertest.Do(tab, t, chromedp.Click("#send"), chromedp.WaitVisible("#pending"))
	browsertest.Require(tab, t, map[string]string{"the old answer is gone": "!" + shows("confidence")})
	browsertest.Do(tab, t, chromedp.SendKeys("textarea", " again"))
	release <- struct{}{}

	put(t, s.endpoints[0].rulesPath, []byte(`rules: [{when: has("pasword"), priority: low}]`))
	s.refresh(t.Context(), s.endpoints[0])
	browsertest.Do(tab, t, chromedp.WaitVisible("#held-back"))
	browsertest.Require(tab, t, map[string]string{
		"a refused reload is shown":  shows("A change was not applied") + "&&" + shows("pasword"),
		"a late answer is not shown": "!" + shows("confidence"),
		"what was typed stays":       `document.querySelector('textarea').value.endsWith('again')`,
	})

	ask(s, strings.NewReader(oneRow))
	s.journal.mutex.Lock()
	defer s.journal.mutex.Unlock()
	if len(s.journal.waiting) != 1 {
		t.Errorf("%d rows are logged, and one was no try-out", len(s.journal.waiting))
	}
}

func TestNumbersAreReadAsPredictReadsThem(t *testing.T) {
	s := newServer(t)
	for _, cell := range []string{"101", " 99 ", "1,234.50", "1.234,50", "100,5", "1 234", "1.234", "１０１", "NA", "", "0:05:19", "1,234",
		"5:19", "0x80", "Inf", "ten"} {
		path := t.TempDir() + "/amounts.jsonl"
		put(t, path, fmt.Appendf(nil, `{"text": "a", "amount": %q}`, cell))
		table := must.Get(datasets.Open(t.Context(), datasets.Source{Path: path}))
		numbers, err := must.Get(table.Next()).Floats(must.Get(table.Find("amount", "")))
		must.Succeed(t, table.Close())
		response := ask(s, strings.NewReader(fmt.Sprintf(`{"rows": [{"text": "a", "amount": %q}]}`, cell)))
		if (response.Code == http.StatusOK) != (err == nil) || err == nil &&
			strings.Contains(response.Body.String(), "high") != (numbers[0] > 100) {
			t.Errorf("%q: a table gives %v, %v; the server %s", cell, numbers, err, response.Body)
		}
	}
}

// The server's own entity answers are tested with the entity model. This is the page's part.
func TestThePageMarksEntitiesInTheText(t *testing.T) {
	handler, spans := newServer(t).handler(), make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Method == http.MethodPost:
			_, _ = io.WriteString(w, `{"predictions": [{"spans": [`+<-spans+`], "model": "cities@1"}]}`)
		case r.URL.Path == "/v1/models":
			cities := Served{Name: "cities", Description: Description{Model: "cities@1", Kind: store.Entities, Text: []string{"text"}}}
			must.Succeed(t, reply(w, http.StatusOK, map[string][]Served{"models": {cities}}))
		default:
			handler.ServeHTTP(w, r)
		}
	}))
	defer server.Close()
	tab := browsertest.New(t)
	browsertest.Do(tab, t, chromedp.Navigate(server.URL), chromedp.WaitVisible("textarea"))
	must.Get(chromedp.Run(tab, chromedp.Evaluate[string](`document.querySelector('textarea').value = '😀 <b>to Oslo now'`)))
	spans <- `{"start": 8, "end": 12, "label": "city", "confidence": 0.98}`
	browsertest.Do(tab, t, chromedp.Click("#send"), chromedp.WaitVisible("#answer"))
	browsertest.Require(tab, t, map[string]string{
		"the span is marked": `document.querySelector('mark[data-label=city]').textContent === 'Oslo'`,
		"the text is whole":  `document.getElementById('marked').textContent === '😀 <b>to Oslo now'`,
		"no offset is shown": shows("Found one entity") + "&& !" + shows("start"),
	})
	spans <- ""
	browsertest.Do(tab, t, chromedp.Click("#send"), chromedp.WaitVisible("#answer"))
	browsertest.Require(tab, t, map[string]string{"none is found": shows("No entity was found") + "&& !document.querySelector('mark')"})
}
