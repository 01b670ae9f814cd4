package e2e

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/sluiceml/sluice/internal/browsertest"
	"github.com/sluiceml/sluice/internal/must"
	"github.com/sluiceml/sluice/internal/servicetest"
)

// up keeps the user's embedded server running.
func (u *user) up() *process {
	u.t.Helper()
	p := u.start("up", "--port", "0", "--ui-port", "0")
	p.await("Ctrl-C")
	return p
}

func linkIn(printed string) *url.URL {
	return must.Get(url.Parse(regexp.MustCompile(`http://\S+`).FindString(printed)))
}

func (u *user) serverFile(name string) string { return filepath.Join(u.home, "temporal", name) }

func TestTheUIOpensOnlyWithItsLink(t *testing.T) {
	u := withTickets(t, 200)
	up := u.up()
	link := linkIn(up.stdout.String())
	u.run(trainTopics("--model", "linear")...)
	origin, visitor := "http://"+link.Host, &http.Client{Jar: must.Get(cookiejar.New(nil))}
	const runs = "/api/v1/namespaces/default/workflows"
	send := func(request *http.Request) (status int, body string) {
		response, err := visitor.Do(request)
		require.NoError(t, err)
		defer response.Body.Close()
		return response.StatusCode, string(must.Get(io.ReadAll(response.Body)))
	}
	get := func(address string) *http.Request { return must.Get(http.NewRequest(http.MethodGet, address, nil)) }
	expect := func(want int, request *http.Request) {
		t.Helper()
		status, body := send(request)
		require.Equal(t, want, status, "%s: %.200s", request.URL, body)
	}

	for _, path := range []string{"/", runs, runs + "?token=", runs + "?token=wrong"} {
		expect(http.StatusUnauthorized, get(origin+path))
	}
	expect(http.StatusOK, get(link.String()))
	up.until("listed the run in its UI", func() bool {
		_, body := send(get(origin + runs))
		return strings.Contains(body, "train-topics-")
	})

	renamed := get(link.String())
	renamed.Host = "shop.example"
	expect(http.StatusForbidden, renamed)
	posted := must.Get(http.NewRequest(http.MethodPost, origin+runs+"/new", strings.NewReader("{}")))
	posted.Header.Set("Sec-Fetch-Site", "same-site") // as from a page on another port, to which the cookie does not object
	expect(http.StatusForbidden, posted)
	const start = `{"workflowType": {"name": "Train"}, "taskQueue": {"name": "idle"}}`
	own := must.Get(http.NewRequest(http.MethodPost, origin+runs+"/new", strings.NewReader(start)))
	own.Header.Set("Sec-Fetch-Site", "same-origin")
	expect(http.StatusOK, own)

	require.Equal(t, os.FileMode(0o700), must.Get(os.Stat(u.home)).Mode().Perm())
	require.NoError(t, up.command.Process.Signal(os.Interrupt))
	up.succeed()
	require.Empty(t, up.stderr.String())
	next := linkIn(u.up().stdout.String())
	next.RawQuery = link.RawQuery
	expect(http.StatusUnauthorized, get(next.String()))
	for _, name := range []string{filepath.Join(u.home, "sluice.log"), u.serverFile("history.db"), u.serverFile("history.db-wal")} {
		require.NotContains(t, string(must.Get(os.ReadFile(name))), link.Query().Get("token"), name)
	}
}

func TestARunsLinkOpensWithOneClick(t *testing.T) {
	tab, u := browsertest.New(t), withTickets(t, 200)
	u.up()
	train := u.start(trainTopics("--model", "linear")...)
	train.succeed()
	require.NoError(t, chromedp.Do(tab, chromedp.Navigate(linkIn(train.stderr.String()).String())))
	const listsTheRun = `["completed", "train-topics-"].every(words => document.body.innerText.toLowerCase().includes(words))`
	_, err := chromedp.Run(tab, chromedp.Poll[bool](listsTheRun))
	require.NoError(t, err)
	require.NotContains(t, must.Get(chromedp.Run(tab, chromedp.Evaluate[string](`location.href`))), "token")
}

func TestTemporalsOwnCommandLineConnects(t *testing.T) {
	temporal, u := servicetest.Program(t, "temporal"), withTickets(t, 200)
	up := u.up()
	u.run(trainTopics("--model", "linear")...)
	require.Contains(t, up.stdout.String(), "--config-file")
	up.until("listed the run", func() bool {
		list := exec.Command(temporal, "--config-file", u.serverFile("client.toml"), "--disable-config-env", "workflow", "list")
		return strings.Contains(u.launch(list).succeed(), "train-topics-")
	})
}

func TestADamagedKeyIsRefusedAndAMissingOneIsMade(t *testing.T) {
	u := withTickets(t, 200)
	u.run(trainTopics("--model", "linear")...)
	require.NoError(t, os.WriteFile(u.serverFile("key.pem"), []byte("cut short"), 0o600))
	u.refused("key.pem cannot be read", "runs", "list")
	require.NoError(t, os.Remove(u.serverFile("key.pem"))) // The home is now as releases with no key left it.
	require.Contains(t, u.run("runs", "list"), "train-topics-")
}
