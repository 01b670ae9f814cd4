// Package webhook posts events as JSON. A webhook's URL is often its only secret, so no error quotes it.
package webhook

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/sluiceml/sluice/internal/usererr"
)

// Variable is the environment variable that holds the default URL.
const Variable = "SLUICE_WEBHOOK"

const (
	requestTimeout = 15 * time.Second
	// longestDelay bounds a Retry-After, since a schedule starts no run while its last one waits.
	longestDelay = 5 * time.Minute
)

// Check refuses a URL that nothing could be posted to.
func Check(address string) error {
	if parsed, err := url.Parse(address); err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return usererr.New("the webhook is not an http or https URL")
	}
	return nil
}

// EscapeMarkup escapes an event's text for Slack, where a label such as <!channel> would notify everybody.
func EscapeMarkup(text string) string {
	return strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(text)
}

// Post sends an event once. An error that retrying cannot mend is a usererr.Error. Chat services show an event's "text" key.
func Post[E any](ctx context.Context, address string, event E) error {
	body, err := json.Marshal(event)
	if err = usererr.First(err, Check(address)); err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	noRedirect := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	// Following a redirect would turn the POST into a GET, and lose the event unnoticed.
	client := http.Client{Timeout: requestTimeout, CheckRedirect: noRedirect}
	response, err := client.Do(request)
	if failure, quotesURL := errors.AsType[*url.Error](err); quotesURL {
		err = failure.Err
	}
	if err != nil {
		return fmt.Errorf("posting to the webhook: %w", err)
	}
	defer response.Body.Close()
	switch status := response.StatusCode; {
	case status < http.StatusMultipleChoices:
		return nil
	case status >= http.StatusInternalServerError, status == http.StatusTooManyRequests, status == http.StatusRequestTimeout:
		return retryableError(response)
	default:
		return usererr.New("the webhook answered with status %d", status).Then("check its URL")
	}
}

// Busy is an error status that is worth retrying.
type Busy struct {
	Status int
	Delay  time.Duration // what Retry-After asked for, if anything
}

func (b *Busy) Error() string { return fmt.Sprintf("the webhook answered with status %d", b.Status) }

func retryableError(response *http.Response) error {
	busy, asked := &Busy{Status: response.StatusCode}, response.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(asked, 10, 32); err == nil {
		busy.Delay = time.Duration(seconds) * time.Second
	} else if date, err := http.ParseTime(asked); err == nil {
		busy.Delay = max(time.Until(date), 0)
	}
	if busy.Delay > longestDelay {
		return usererr.New("%v, and asks for a wait of %s, which is more than %s", busy, busy.Delay.Round(time.Second), longestDelay)
	}
	return busy
}
