package shared_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"knative.dev/eventing-cassandra/pkg/apis/sources/v1alpha1"
	"knative.dev/eventing-cassandra/pkg/events"
	"knative.dev/eventing-cassandra/test/testkit"
)

const ownSink = `sink: {uri: "http://sink"}, eventTypes: ["dev.knative.cassandra.cluster.*"]`

func testOwnNamespaceOnly(t *testing.T, in *installation) {
	own, other := in.tenant(t), in.tenant(t)
	in.ApplyYAML(t, own, `{apiVersion: v1, kind: Service, metadata: {name: alias}, spec: {type: ExternalName, externalName: sink.`+other+`.svc.cluster.local}}`)
	specs := []string{
		`sink: {ref: {apiVersion: v1, kind: Service, name: alias}}`,
		`sink: {ref: {apiVersion: v1, kind: Service, name: sink}, uri: "//sink.OTHER.svc.cluster.local/"}`,
		`sink: {uri: "http://sink"}, delivery: {deadLetterSink: {uri: "http://sink.OTHER"}}`,
	}
	for _, address := range []string{
		"sink.OTHER", "sink.OTHER.svc", "sink.OTHER.svc.cluster.local", "sink.OTHER.svc.cluster.local.:80", "SINK." + strings.ToUpper(other),
		"pod-0.sink.OTHER.svc", "sink@sink.OTHER", "alias", "alias." + own + ".svc.cluster.local",
	} {
		specs = append(specs, `sink: {uri: "http://`+address+`/"}`)
	}
	for i, spec := range specs {
		objects, err := testkit.ParseObjects(fmt.Sprintf(`{apiVersion: sources.knative.dev/v1alpha1, kind: CassandraTopologySource, metadata: {name: s%d}, spec: {%s}}`,
			i, strings.ReplaceAll(spec, "OTHER", other)))
		testkit.Check(t, err)
		if err := in.Apply(t.Context(), own, objects...); err != nil {
			t.Logf("the schema refuses %s: %v", spec, err)
			continue
		}
		status := in.awaitSource(t, own, fmt.Sprint("s", i), func(s *v1alpha1.CassandraTopologySource) bool { return s.Status.Adapter != nil }).Status
		if status.Adapter.Mode == v1alpha1.AdapterShared && status.GetCondition(v1alpha1.ConditionSinkProvided).IsTrue() {
			t.Errorf("%s is shared, with the sink %s", spec, status.SinkURI)
		}
	}

	in.applySource(t, own, "plain", ownSink)
	in.awaitSource(t, own, "plain", (*v1alpha1.CassandraTopologySource).IsReady)
	in.Put(t, testkit.NewCassKop(other, "unheard").Ready().Object())
	in.Put(t, testkit.NewCassKop(own, "heard").Ready().Object())
	in.awaitEvent(t, "heard", events.ClusterReady)
	if heard := in.sink.Events().OfCluster("unheard"); len(heard) > 0 {
		t.Errorf("a source heard of another namespace: %v", heard.Summary())
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	if diff := cmp.Diff([]string{"sink." + own + ".svc.cluster.local"}, slices.Collect(maps.Keys(in.hosts[own]))); diff != "" {
		t.Errorf("the hosts that were sent to (-want +got):\n%s", diff)
	}
}

func testHangingSinks(t *testing.T, in *installation) {
	const tenants = 100
	for i := range tenants {
		namespace := in.tenant(t)
		in.mu.Lock()
		in.hanging[namespace] = 0
		in.mu.Unlock()
		in.applySource(t, namespace, "topology", ownSink)
		in.Put(t, testkit.NewCassKop(namespace, fmt.Sprint("hanging", i)).Ready().Object())
	}
	testkit.Eventually(t, "every sink to hang", func() error {
		in.mu.Lock()
		defer in.mu.Unlock()
		return unless(!slices.Contains(slices.Collect(maps.Values(in.hanging)), 0), "some have had no request")
	})

	namespace := in.tenant(t)
	in.applySource(t, namespace, "topology", ownSink)
	in.awaitSource(t, namespace, "topology", (*v1alpha1.CassandraTopologySource).IsReady)
	in.Put(t, testkit.NewCassKop(namespace, "lucky").Ready().Object())
	in.awaitEvent(t, "lucky", events.ClusterReady)
	for _, replica := range in.replicas {
		testkit.Check(t, replica.AwaitReady(t.Context()))
	}
}
