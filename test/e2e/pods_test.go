//go:build e2e

package e2e

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"knative.dev/eventing-cassandra/pkg/events"
	"knative.dev/eventing-cassandra/test/testkit"
	"knative.dev/eventing-cassandra/test/testkit/live"
)

func TestUnreadyPodIsAnOutage(t *testing.T) {
	t.Parallel()
	cluster, namespace, sink := namespaceWithSink(t)
	cluster.EnsureCRDs(t, live.CassOperatorCRDs...)
	cluster.ApplyYAML(t, namespace, sink.Source("topology"))
	cluster.WaitForSource(t, namespace, "topology")
	dc := cluster.NewDatacenter(t, namespace, "shop", "dc1", "r1", "r2").Finish(t)
	sink.WaitFor(t, events.ClusterReady, 1)
	atRest := len(sink.Events(t).Distinct())

	pod := dc.Pod("r2", 0)
	lost := dc.SetPodReady(t, pod, false)
	degraded := sink.WaitFor(t, events.ClusterDegraded, 1)[0]
	t.Logf("cluster.degraded arrived %v after the pod turned unready, and is dated %v after", time.Since(lost), degraded.Time().Sub(lost))
	if took := degraded.Time().Sub(lost); took > 10*time.Second {
		t.Errorf("the loss was reported after %v, and 10 s are promised", took)
	}
	var data events.Data
	testkit.Check(t, degraded.DataAs(&data))
	if data.Pods == nil || len(*data.Pods) != 1 || (*data.Pods)[0].Name != pod {
		t.Errorf("the event should name %s alone: %s", pod, degraded.Data())
	}

	dc.SetPodReady(t, pod, true)
	sink.WaitFor(t, events.ClusterRecovered, 1)
	cluster.WaitForDelivery(t, namespace, 1)
	want := []string{"cluster.degraded shop", "cluster.recovered shop"}
	if diff := cmp.Diff(want, sink.Events(t).Distinct()[atRest:].Summary()); diff != "" {
		t.Errorf("events (-want +got):\n%s", diff)
	}
	version := live.Kubectl(t, "get", "cassandradatacenters/dc1", "--namespace", namespace, "--output", "jsonpath={.metadata.resourceVersion}")
	if version != dc.Object().GetResourceVersion() {
		t.Error("the datacenter changed during the outage, so this did not show that the pods are believed")
	}
}
