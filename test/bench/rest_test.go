//go:build bench

package bench

import (
	"testing"

	"knative.dev/eventing-cassandra/test/testkit"
)

// BenchmarkRest counts the requests of a dedicated adapter while nothing happens.
func BenchmarkRest(b *testing.B) {
	l := newLocal(b, 0)
	testkit.Check(b, l.server.createCluster(l.settings.Namespace, "demo"))
	l.run("leader")
	l.await(1)
	table("A dedicated adapter at rest", "Requests a second")
	row("Alone", l.server.requestsAtRest())
	l.run("standby")
	row("With a standby", l.server.requestsAtRest())
}
