package clickhousetest

import (
	"crypto/tls"
	"io"
	"math"
	"net"
	"net/http/httptest"
	"net/url"
	"sync/atomic"
	"testing"
)

// Password is that of the engines which this package starts.
const Password = "test-only-password"

// Direction is the way in which bytes cross a proxy.
type Direction int

// The two directions.
const (
	ToServer Direction = iota
	ToClient
)

// CutAfter points SLUICE_CLICKHOUSE at a loopback proxy that breaks every connection once so many bytes, over all
// connections, have gone in that direction. From then on the server is out of reach, until comeBack or Use is called.
func (s *Server) CutAfter(t testing.TB, bytes int64, direction Direction) (comeBack func()) {
	var left atomic.Int64
	left.Store(bytes)
	address := s.proxy(t, listen(t), func(to io.Writer, way Direction) io.Writer {
		if way != direction {
			return to
		}
		return cutter{to, &left}
	})
	useDSN(t, address.String())
	return func() { left.Store(math.MaxInt64) }
}

// BehindTLS puts the server behind a loopback proxy with a self-signed certificate, and returns its DSN.
func (s *Server) BehindTLS(t testing.TB) string {
	certified := httptest.NewTLSServer(nil) // only for its certificate
	certified.Close()
	listener := tls.NewListener(listen(t), &tls.Config{Certificates: certified.TLS.Certificates, MinVersion: tls.VersionTLS12})
	address := s.proxy(t, listener, func(to io.Writer, _ Direction) io.Writer { return to })
	if address.RawQuery = "secure=true"; address.Scheme == "http" {
		address.Scheme = "https"
	}
	return address.String()
}

func listen(t testing.TB) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	return listener
}

// proxy relays the listener's connections to the server, and returns the DSN that goes through it.
func (s *Server) proxy(t testing.TB, listener net.Listener, wrap func(io.Writer, Direction) io.Writer) *url.URL {
	t.Cleanup(func() { check(t, listener.Close()) })
	address, err := url.Parse(s.DSN)
	check(t, err)
	upstream := address.Host
	relay := func(to, from net.Conn, way Direction) {
		_, _ = io.Copy(wrap(to, way), from) // However it ends, both sides are closed.
		_, _ = to.Close(), from.Close()
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			server, err := net.Dial("tcp", upstream)
			if err != nil {
				_ = client.Close() // The client reports it.
				continue
			}
			go relay(server, client, ToServer)
			go relay(client, server, ToClient)
		}
	}()
	address.Host = listener.Addr().String()
	return address
}

type cutter struct {
	to   io.Writer
	left *atomic.Int64
}

func (c cutter) Write(p []byte) (int, error) {
	over := -c.left.Add(-int64(len(p)))
	if over <= 0 {
		return c.to.Write(p)
	}
	n, _ := c.to.Write(p[:max(0, int64(len(p))-over)]) // It fails anyway.
	return n, io.ErrClosedPipe
}
