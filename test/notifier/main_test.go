package notifier_test

import (
	"net/http"
	"testing"
)

func TestMain(m *testing.M) {
	// A test server that closes also closes the default transport's idle connections, which can
	// fail another test's request. This wrapper hides the method that it calls.
	http.DefaultTransport = struct{ http.RoundTripper }{http.DefaultTransport}
	m.Run()
}
