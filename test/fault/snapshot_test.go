package fault

import (
	"fmt"
	"maps"
	"testing"
	"time"

	"knative.dev/eventing-cassandra/pkg/apis/sources/v1alpha1"
	"knative.dev/eventing-cassandra/pkg/events"
	"knative.dev/eventing-cassandra/test/testkit"
)

func (r *rig) requestSnapshots(value string) {
	r.t.Helper()
	r.patchSource(fmt.Sprintf(`{"metadata": {"annotations": {%q: %q}}}`, v1alpha1.ResyncAnnotation, value))
}

func TestSnapshotByPeriod(t *testing.T) {
	r, sink := newScene(t)
	r.settings.Source.ResyncPeriod.Duration = time.Second
	r.run("pod")
	r.put(r.cluster("demo", "rack1", "rack2").Ready())
	sink.WaitFor(t, events.ClusterReady, 1)

	snapshots := sink.WaitFor(t, events.ClusterSnapshot, len(sink.Events().OfType(events.ClusterSnapshot))+2)
	before, last := snapshots[len(snapshots)-2], snapshots[len(snapshots)-1]
	if apart := last.Time().Sub(before.Time()); apart < time.Second {
		t.Errorf("two snapshots are only %s apart", apart)
	}
	var data events.Data
	testkit.Check(t, last.DataAs(&data))
	if want := (layout{"dc1": {true, 0}, "dc1/rack1": {true, 1}, "dc1/rack2": {true, 1}}); !maps.Equal(layoutOf(data.Cluster), want) {
		t.Errorf("the snapshot holds %+v", data.Cluster)
	}
}

func TestSnapshotByAnnotation(t *testing.T) {
	r, sink := newScene(t)
	r.requestSnapshots("before any cluster")
	adapter := r.run("pod")
	one, two := r.cluster("one").Ready(), r.cluster("two").Ready()
	r.put(one)
	r.put(two)
	sink.WaitFor(t, events.ClusterReady, 2)

	r.requestSnapshots("while it runs")
	sink.WaitFor(t, events.ClusterSnapshot, 2)
	adapter.Kill()
	r.requestSnapshots("while it is down")
	adapter = r.run("pod")
	sink.WaitFor(t, events.ClusterSnapshot, 4)

	adapter.Kill()
	r.run("pod")
	// Events keep their order, so any further snapshot would come before these.
	r.put(one.PodMissing())
	r.put(two.PodMissing())
	sink.WaitFor(t, events.ClusterDegraded, 2)
	if got := sink.Events().Distinct().OfType(events.ClusterSnapshot); len(got.OfCluster("one")) != 2 || len(got.OfCluster("two")) != 2 {
		t.Errorf("got %q, want two snapshots of each", got.Summary())
	}
}
