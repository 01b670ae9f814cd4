//go:build !linux

package clickhousetest

import "testing"

func startServer(t testing.TB) string {
	t.Skip("the test engines run on Linux; set " + ExternalVariable + " to use a server")
	return ""
}

func startEmbedded(t testing.TB) string { return startServer(t) }
