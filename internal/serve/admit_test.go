package serve

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestStalledUploadsDoNotShutOthersOut(t *testing.T) {
	for name, sent := range map[string]int{"at their start": 1, "near their end": MaxBodyBytes - 1} {
		t.Run(name, func(t *testing.T) {
			s := newServer(t)
			server := httptest.NewServer(s.handler())
			defer server.Close()
			var stalled net.Conn
			const uploads = bytesInHand / MaxBodyBytes
			for range uploads {
				var err error
				stalled, err = net.Dial("tcp", server.Listener.Addr().String())
				require.NoError(t, err)
				defer stalled.Close()
				const request = "POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s"
				_, err = fmt.Fprintf(stalled, request, path, MaxBodyBytes, strings.Repeat(" ", sent))
				require.NoError(t, err)
			}
			require.Eventually(t, func() bool { return s.admission.stalledCount() == uploads }, MaxTime, 10*time.Millisecond)

			response, err := http.Post(server.URL+path, "application/json", strings.NewReader(oneRow))
			require.NoError(t, err)
			defer response.Body.Close()
			require.Equal(t, http.StatusOK, response.StatusCode)
			if sent == 1 {
				require.Equal(t, uploads, s.admission.stalledCount(), "slow clients were cut off while there was room")
				return
			}
			cutOff, err := http.ReadResponse(bufio.NewReader(stalled), nil)
			require.NoError(t, err)
			defer cutOff.Body.Close()
			require.Equal(t, http.StatusRequestTimeout, cutOff.StatusCode)
		})
	}
}

func (a *admission) stalledCount() (count int) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	for _, since := range a.waiting {
		if time.Since(since) >= stallTime {
			count++
		}
	}
	return count
}
