package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/sluiceml/sluice/internal/usererr"
)

const (
	defaultEndpoint = "https://huggingface.co"
	mainBranch      = "main"

	connectTimeout  = 4 * time.Second // with the name's look-up; this is how long a machine without a network waits
	defaultPatience = time.Minute     // for the next bytes from a server that has accepted the connection
	maxRedirects    = 10
	maxResumes      = 5
)

// client asks the Hub about one model.
type client struct {
	endpoint  *url.URL
	model     string
	token     string
	patience  time.Duration
	transport *http.Transport
}

func newClient(model string) (*client, error) {
	endpoint, err := url.Parse(cmp.Or(os.Getenv("HF_ENDPOINT"), defaultEndpoint))
	if err != nil || endpoint.Host == "" || endpoint.Scheme != "http" && endpoint.Scheme != "https" {
		return nil, usererr.New("HF_ENDPOINT is not an http or https address").Then("correct it or unset it")
	}
	c := &client{endpoint: endpoint, model: model, token: strings.TrimSpace(os.Getenv("HF_TOKEN")), patience: defaultPatience}
	if patience, err := time.ParseDuration(os.Getenv("HF_HUB_DOWNLOAD_TIMEOUT") + "s"); err == nil && patience > 0 {
		c.patience = patience
	}
	c.transport = &http.Transport{
		Proxy:              http.ProxyFromEnvironment,
		DialContext:        (&net.Dialer{Timeout: connectTimeout}).DialContext,
		DisableCompression: true, // so that Content-Length is the file's size
	}
	return c, nil
}

func (c *client) close() { c.transport.CloseIdleConnections() }

// RoundTrip sends the token to the endpoint alone. net/http would also send it on to subdomains and other ports.
func (c *client) RoundTrip(request *http.Request) (*http.Response, error) {
	if c.token != "" && request.URL.Scheme == c.endpoint.Scheme && request.URL.Host == c.endpoint.Host {
		request = request.Clone(request.Context())
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	return c.transport.RoundTrip(request)
}

// remoteFile is a file of one commit.
type remoteFile struct {
	name, commit, etag string
	size               int64
}

func (f remoteFile) limit() int64 {
	if f.name == weightsFile {
		return maxWeightsBytes
	}
	return maxOtherBytes
}

// etagPattern matches what is safe as the name of a blob.
var etagPattern = regexp.MustCompile(`^[\w-]{1,128}$`)

// describe asks for a file's commit, ETag and size.
func (c *client) describe(ctx context.Context, revision, name string) (_ remoteFile, found bool, _ error) {
	response, err := c.send(ctx, http.MethodHead, revision, name, 0)
	if err != nil {
		return remoteFile{}, false, err
	}
	defer response.Body.Close()
	header := response.Header
	// Mirrors send no error code. If they know the commit, it is the file that they lack.
	if code := header.Get("X-Error-Code"); response.StatusCode == http.StatusNotFound {
		if code == "EntryNotFound" || code == "" && revision != mainBranch {
			return remoteFile{}, false, nil
		}
	}
	if response.StatusCode >= http.StatusBadRequest {
		return remoteFile{}, false, c.statusError(response)
	}
	file := remoteFile{name: name, commit: revision}
	if revision == mainBranch {
		file.commit = header.Get("X-Repo-Commit")
	}
	file.etag = strings.Trim(strings.TrimPrefix(cmp.Or(header.Get("X-Linked-Etag"), header.Get("Etag")), "W/"), `"`)
	file.size, err = strconv.ParseInt(cmp.Or(header.Get("X-Linked-Size"), header.Get("Content-Length")), 10, 64)
	if err != nil || file.size < 0 || !commitPattern.MatchString(file.commit) || !etagPattern.MatchString(file.etag) {
		return remoteFile{}, false, usererr.New("%s does not answer as the Hugging Face Hub does", c.endpoint.Host).
			Then("check HF_ENDPOINT, and whether the network wants you to sign in")
	}
	return file, true, nil
}

// get passes a file's content to write. When a connection breaks after some progress, it asks for the rest.
func (c *client) get(ctx context.Context, file remoteFile, write func([]byte) error) error {
	var offset int64
	for resumes := 0; ; resumes++ {
		start := offset
		broken, err := c.getFrom(ctx, file, &offset, write)
		if !broken || offset == start || resumes == maxResumes {
			return err
		}
	}
}

// getFrom advances offset by what it writes, and reports whether its error is a broken connection.
func (c *client) getFrom(ctx context.Context, file remoteFile, offset *int64, write func([]byte) error) (broken bool, _ error) {
	response, err := c.send(ctx, http.MethodGet, file.commit, file.name, *offset)
	if err != nil {
		return false, err
	}
	defer response.Body.Close()
	switch {
	case response.StatusCode != http.StatusOK && response.StatusCode != http.StatusPartialContent:
		return false, c.statusError(response)
	case response.StatusCode == http.StatusOK && *offset > 0:
		return false, usererr.New("the download of %s broke off, and %s cannot resume it", file.name, c.endpoint.Host).Then("try again")
	}
	for buffer := make([]byte, 256<<10); ; {
		n, err := response.Body.Read(buffer)
		if err := write(buffer[:n]); err != nil {
			return false, err
		}
		*offset += int64(n)
		if err == io.EOF {
			return false, nil
		}
		if err != nil {
			return !errors.Is(err, errStalled), c.failure("the download of "+file.name+" broke off", err)
		}
	}
}

// send makes a request that fails with errStalled once the server has been silent for too long.
func (c *client) send(ctx context.Context, method, revision, name string, offset int64) (*http.Response, error) {
	address := *c.endpoint
	address.Path = strings.Join([]string{strings.TrimRight(address.Path, "/"), c.model, "resolve", revision, name}, "/")
	watch := newWatchdog(ctx, c.patience)
	request := (&http.Request{Method: method, URL: &address, Header: http.Header{"User-Agent": {"sluice"}}}).WithContext(watch.ctx)
	if offset > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", offset))
	}
	response, err := (&http.Client{Transport: c, CheckRedirect: checkRedirect}).Do(request)
	if err != nil {
		defer watch.stop()
		return nil, c.failure("cannot reach "+c.endpoint.Host, err)
	}
	response.Body = watch.body(response.Body)
	return response, nil
}

// checkRedirect stops a HEAD request at the redirect to a large file's storage, since only that describes the file.
func checkRedirect(next *http.Request, earlier []*http.Request) error {
	switch {
	case next.Method == http.MethodHead && next.Response.Header.Get("X-Linked-Size") != "":
		return http.ErrUseLastResponse
	case len(earlier) > maxRedirects:
		return errors.New("too many redirects")
	}
	return nil
}

// failure explains an error of the network. It leaves out the URL, which may be signed.
func (c *client) failure(what string, err error) error {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	if errors.Is(err, errStalled) {
		return usererr.New("%s: the server sent nothing for %v", what, c.patience).
			Then("try again, or allow more seconds with HF_HUB_DOWNLOAD_TIMEOUT")
	}
	cause := err.Error()
	if c.token != "" {
		cause = strings.ReplaceAll(cause, c.token, "HF_TOKEN")
	}
	return usererr.New("%s: %s", what, cause).Then("check the network and any proxy, or name a folder that holds the model")
}

// statusError explains an error status. The Hub answers alike for a private model and for one that does not exist.
func (c *client) statusError(response *http.Response) error {
	host, status := c.endpoint.Host, response.StatusCode
	switch {
	case response.Header.Get("X-Error-Code") == "GatedRepo":
		return usererr.New("it is gated").Then("accept its terms on its page at %s, and set HF_TOKEN to a token of that account", host)
	case status == http.StatusUnauthorized && c.token != "":
		return usererr.New("%s did not accept HF_TOKEN", host).Then("renew the token, or unset it for a public model")
	case status == http.StatusUnauthorized || status == http.StatusNotFound:
		return usererr.New("%s has no such model", host).Then("check the name; for a private model, set HF_TOKEN")
	case status == http.StatusForbidden:
		return usererr.New("%s refused access to it", host).Then("check the name, HF_TOKEN and any proxy")
	}
	return usererr.New("%s answered %d %s", host, status, http.StatusText(status)).Then("try again later")
}
