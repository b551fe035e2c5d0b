//go:build cassandra

package cassandra

import (
	"context"
	"fmt"
	"testing"
	"time"

	"knative.dev/eventing-cassandra/pkg/events"
	"knative.dev/eventing-cassandra/test/testkit"
)

// BenchmarkLatency measures, at the default interval, the time from a change in real
// Cassandra to its event's arrival at the sink. Run it with -benchtime 1x.
func BenchmarkLatency(b *testing.B) {
	for b.Loop() {
		c := newCluster(b, usualVersion)
		seed, second, third := c.newNode(11, "dc1"), c.newNode(12, "dc1"), c.newNode(13, "dc1")
		s := newSource(b)
		s.settings.Source.CQL.Interval.Duration = 10 * time.Second
		s.credentials.Rotate(b, login("cassandra", "cassandra"))
		s.publish(b, map[string]string{"demo": seed.address})
		s.start(b)
		s.putRunning(b, "demo")
		report := func(name, eventType string, count int, since time.Time) {
			id := s.sink.WaitFor(b, eventType, count)[count-1].ID()
			for _, request := range s.sink.Requests() {
				if request.Event.ID() == id {
					b.ReportMetric(request.Time.Sub(since).Seconds(), "s/"+name)
					return
				}
			}
		}

		seed.launch()
		seed.awaitLog(b, "Created default superuser")
		report("ready", events.ClusterReady, 1, time.Now())
		seed.createRoles(b)
		s.credentials.Rotate(b, login("reader", readerPassword))
		seed.replicateRoles(b)

		second.launch()
		report("join-second", events.NodeJoined, 2, seed.awaitPeers(b, 1))
		second.awaitLogin(b)
		third.launch()
		report("join-third", events.NodeJoined, 3, seed.awaitPeers(b, 2))
		third.awaitLogin(b)

		nodetool := third.decommission(b)
		report("leave", events.NodeLeft, 1, seed.awaitPeers(b, 1))
		testkit.Check(b, nodetool.Wait())
		third.Kill()

		killed := time.Now()
		second.Kill()
		report("stop", events.NodeDown, 1, killed)
		s.stop(b)
		seed.Kill()
	}
	b.ReportMetric(0, "ns/op")
}

// awaitPeers returns the time at which the node's table first shows that many complete rows.
func (n *node) awaitPeers(tb testing.TB, want int) time.Time {
	tb.Helper()
	session := n.connect(tb)
	defer session.Close()
	ctx, cancel := context.WithTimeout(tb.Context(), nodePatience)
	defer cancel()
	testkit.Check(tb, testkit.Await(ctx, func() error {
		var tokens []string
		count, rows := 0, session.Query("SELECT tokens FROM system.peers_v2").Iter()
		for rows.Scan(&tokens) {
			count += min(len(tokens), 1)
		}
		if err := rows.Close(); err != nil || count == want {
			return err
		}
		return fmt.Errorf("%s has %d peers", n.address, count)
	}))
	return time.Now()
}
