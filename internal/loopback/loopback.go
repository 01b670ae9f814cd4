// Package loopback keeps the web pages that a browser has open away from a server on the same machine.
package loopback

import (
	"net"
	"net/http"
	"net/url"
	"strings"
)

var origins = http.NewCrossOriginProtection()

// Admits refuses a request that another site's page made: one that would change something from another origin, or
// any under a foreign host name, which that site's DNS can point at this machine.
func Admits(r *http.Request) bool {
	host := (&url.URL{Host: r.Host}).Hostname()
	return (host == "" || strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()) && origins.Check(r) == nil
}
