package browsertest

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

// Open starts a browser with a window of some width, and shows the page that render writes.
func Open(t testing.TB, width int64, render func(io.Writer) error) context.Context {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if err := render(w); err != nil {
			t.Error(err)
		}
	}))
	t.Cleanup(server.Close)
	tab := New(t)
	Do(tab, t, chromedp.EmulateViewport(width, 800), chromedp.Navigate(server.URL))
	return tab
}

// Do runs actions that must succeed.
func Do(tab context.Context, t testing.TB, actions ...chromedp.Action[chromedp.Void]) {
	t.Helper()
	if err := chromedp.Do(tab, actions...); err != nil {
		t.Fatal(err)
	}
}

// Require fails the test for each claim whose script does not give true.
func Require(tab context.Context, t testing.TB, scriptByClaim map[string]string) {
	t.Helper()
	for claim, script := range scriptByClaim {
		if holds, err := chromedp.Run(tab, chromedp.Evaluate[bool](script)); err != nil || !holds {
			t.Errorf("not so: %s (%v)", claim, err)
		}
	}
}

// AsPrinted lays the page out as on A4 paper with the usual margins.
func AsPrinted(tab context.Context, t testing.TB) {
	t.Helper()
	const width = 718
	Do(tab, t, chromedp.EmulateViewport(width, 1000))
	if _, err := chromedp.Call(tab, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Media: "print"}); err != nil {
		t.Fatal(err)
	}
}
