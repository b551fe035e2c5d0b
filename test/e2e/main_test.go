//go:build e2e

// Package e2e tests the installed product with real pods. Run it with `make e2e`.
//
// A test that removes or swaps the installation runs alone. Every other test must call t.Parallel first.
package e2e

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"knative.dev/eventing-cassandra/pkg/events"
	"knative.dev/eventing-cassandra/test/testkit"
	"knative.dev/eventing-cassandra/test/testkit/live"
)

func namespaceWithSink(t *testing.T) (*live.Cluster, string, *live.Sink) {
	t.Helper()
	cluster := live.Connect(t)
	cluster.EnsureCRDs(t, testkit.CassKopCRD)
	live.WaitForInstall(t)
	namespace := cluster.Namespace(t)
	return cluster, namespace, cluster.NewSink(t, namespace, "sink")
}

// birth is what a cluster from testkit.NewCassKop causes until it is up.
func birth(name string) []string {
	return []string{
		"cluster.created " + name,
		"datacenter.added " + name + "/dc1",
		"rack.added " + name + "/dc1/rack1",
		"rack.ready " + name + "/dc1/rack1",
		"datacenter.ready " + name + "/dc1",
		"cluster.ready " + name,
	}
}

// secondDatacenter is what adding dc2 to it causes.
func secondDatacenter(name string) []string {
	return []string{
		"datacenter.added " + name + "/dc2",
		"rack.added " + name + "/dc2/rack1",
		"rack.ready " + name + "/dc2/rack1",
		"datacenter.ready " + name + "/dc2",
		"cluster.settled " + name,
	}
}

// checkHistory requires exactly these events of one cluster, in one stream numbered from 1.
func checkHistory(t *testing.T, received testkit.Events, want []string) {
	t.Helper()
	received = received.Distinct()
	if diff := cmp.Diff(want, received.Summary()); diff != "" {
		t.Fatalf("events (-want +got):\n%s", diff)
	}
	checkSequence(t, received)
}

// checkSequence requires one stream, numbered from 1 with no gap.
func checkSequence(t *testing.T, received testkit.Events) {
	t.Helper()
	for i, e := range received {
		if got, want := e.Extensions()[events.AttributeSequence], fmt.Sprintf("%020d", i+1); got != want {
			t.Errorf("%s has the sequence %v, want %s", e.Type(), got, want)
		}
		if got, want := e.Extensions()[events.AttributeStream], received[0].Extensions()[events.AttributeStream]; got != want {
			t.Errorf("%s is in the stream %v, want %v", e.Type(), got, want)
		}
	}
}
