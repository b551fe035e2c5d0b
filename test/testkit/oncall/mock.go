// Package oncall has the far side of paging and monitoring for tests: mocks of Slack and PagerDuty
// that enforce the documented limits, and the real Alertmanager and Prometheus.
package oncall

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"knative.dev/eventing-cassandra/test/testkit"
)

// Loopback is the address for a server that only this machine's programs use.
const Loopback = "127.0.0.1"

// mock is what both mocks share. Its lock is held while a request is handled.
type mock struct {
	mu       sync.Mutex
	outage   int
	requests int
}

// Fail has every request answered with this status, and a body that quotes the request as some proxies do. Zero ends that.
func (m *mock) Fail(status int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.outage = status
}

// Requests counts the requests, refused ones included.
func (m *mock) Requests() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.requests
}

func (m *mock) serve(tb testing.TB, host string, handle func(http.ResponseWriter, *http.Request, []byte)) (url string) {
	tb.Helper()
	listener, err := new(net.ListenConfig).Listen(tb.Context(), "tcp", net.JoinHostPort(host, "0"))
	testkit.Check(tb, err)
	handler := func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		m.mu.Lock()
		defer m.mu.Unlock()
		m.requests++
		switch {
		case m.outage != 0:
			w.Header().Set("Location", "/elsewhere")
			http.Error(w, fmt.Sprintf("cannot pass on %s%s %s", r.Host, r.URL, body), m.outage)
		case err != nil || r.Method != http.MethodPost || r.Header.Get("Content-Type") != "application/json":
			http.Error(w, "want JSON by POST", http.StatusBadRequest)
		default:
			handle(w, r, body)
		}
	}
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.HandlerFunc(handler)}}
	server.Start()
	tb.Cleanup(server.Close)
	return server.URL
}
