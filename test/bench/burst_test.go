//go:build bench

package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"knative.dev/eventing-cassandra/pkg/apis/sources/v1alpha1"
	"knative.dev/eventing-cassandra/test/testkit"
)

// BenchmarkBurst is the burst of BenchmarkComparison with local processes, so it needs no cluster.
func BenchmarkBurst(b *testing.B) {
	table(fmt.Sprintf("%d clusters turn ready at once, sink takes %s", *burst, slowSink), "The writes alone", "Until the last answer", "Ratio", "Adapter's CPU")
	for _, mode := range []v1alpha1.AdapterMode{v1alpha1.AdapterDedicated, v1alpha1.AdapterShared} {
		b.Run(string(mode), func(b *testing.B) {
			l := newLocal(b, *burst)
			unwatched := newFleet(b, l.server.Kube, l.server.Namespace(b), *burst)
			l.server.awaitQuiet()
			alone := unwatched.writeAll(0)
			l.settings.Sink.URL = strings.TrimSuffix(l.settings.Sink.URL, time.Duration(0).String()) + slowSink.String()
			var adapter *testkit.Adapter
			if mode == v1alpha1.AdapterShared {
				testkit.Check(b, l.server.Assign(b.Context(), l.settings.Namespace, sourceName, mode, l.settings.Sink.URL))
				adapter = l.server.RunSharedAdapter(b, "pod")
			} else {
				adapter = l.run("pod")
			}
			l.server.awaitQuiet()
			cpu := process(adapter.PID()).cpu(b)
			_, total := l.turnAllReady(0)
			row(string(mode), seconds(alone), seconds(total), ratio(total, alone), seconds(process(adapter.PID()).cpu(b)-cpu))
		})
	}
}
