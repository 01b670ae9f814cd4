package embedded

import (
	"crypto/subtle"
	"net/http"
	"net/url"
	"strconv"

	"github.com/sluiceml/sluice/internal/loopback"
)

const tokenParameter = "token"

// Link returns the address of a page of the UI, with the token that opens it.
func (a Addresses) Link(path string) string {
	return a.UI + (&url.URL{Path: path, RawQuery: tokenParameter + "=" + a.Token}).String()
}

// requireToken lets a browser in once it has followed a link. The token then moves from the address bar to a cookie.
func requireToken(token string, port int, next http.Handler) http.Handler {
	name := "sluice-ui-" + strconv.Itoa(port) // A browser shares its cookies between ports, and so between homes.
	isToken := func(given string) bool { return subtle.ConstantTimeCompare([]byte(given), []byte(token)) == 1 }
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		query := r.URL.Query()
		cookie, err := r.Cookie(name)
		switch {
		case !loopback.Admits(r):
			http.Error(w, "This server answers only its own pages, as localhost or 127.0.0.1.", http.StatusForbidden)
		case isToken(query.Get(tokenParameter)):
			// Strict would withhold the cookie after a click in another site's page, such as a notebook's.
			http.SetCookie(w, &http.Cookie{Name: name, Value: token, Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode})
			query.Del(tokenParameter)
			page := url.URL{Scheme: "http", Host: r.Host, Path: r.URL.Path, RawPath: r.URL.RawPath, RawQuery: query.Encode()}
			http.Redirect(w, r, page.String(), http.StatusTemporaryRedirect)
		case err == nil && isToken(cookie.Value):
			next.ServeHTTP(w, r)
		default:
			const message = "This page needs a token. Open the whole link that `sluice up` prints; a link ends when its server stops."
			http.Error(w, message, http.StatusUnauthorized)
		}
	})
}
