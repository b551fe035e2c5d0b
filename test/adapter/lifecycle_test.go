package adapter_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"knative.dev/eventing-cassandra/pkg/apis/sources/v1alpha1"
	"knative.dev/eventing-cassandra/pkg/events"
	"knative.dev/eventing-cassandra/test/testkit"
)

var startUp = []string{
	"cluster.created demo", "datacenter.added demo/dc1", "rack.added demo/dc1/rack1",
	"rack.ready demo/dc1/rack1", "datacenter.ready demo/dc1", "cluster.ready demo",
}

func TestEveryVersionOfARecordingIsSeen(t *testing.T) {
	s := newSource(t)
	s.run()
	versions, err := testkit.ReadTrace("recorded/refused.jsonl")
	testkit.Check(t, err)
	testkit.Check(t, server.Play(t.Context(), s.Namespace, versions...))
	s.expect(
		"cluster.created demo", "datacenter.added demo/dc1", "rack.added demo/dc1/rack1",
		"datacenter.added demo/dc2", "rack.added demo/dc2/rack1",
		"rack.ready demo/dc1/rack1", "rack.ready demo/dc2/rack1",
		"datacenter.ready demo/dc1", "datacenter.ready demo/dc2", "cluster.ready demo",
		"change.rejected demo", "change.rejected demo", "cluster.deleted demo",
	)
	s.awaitNoRecord()
}

func TestCatchUpSendsTheNetChange(t *testing.T) {
	s := newSource(t)
	adapter := s.run()
	cluster := testkit.NewCassKop(s.Namespace, "demo").Ready()
	server.Put(t, cluster.Object())
	s.expect(startUp...)

	s.awaitRecord("all delivered", delivered)
	testkit.Check(t, adapter.Stop())
	server.Put(t, cluster.Scale("dc1", 2).Ready().AddDatacenter("dc2", 1).Ready().Object())
	adapter = s.run()
	s.expect(
		"datacenter.added demo/dc2", "rack.added demo/dc2/rack1",
		"operation.started demo/dc1/rack1", "operation.completed demo/dc1/rack1", "rack.scaled demo/dc1/rack1",
		"rack.ready demo/dc2/rack1", "datacenter.ready demo/dc2", "cluster.settled demo",
	)

	s.awaitRecord("all delivered", delivered)
	testkit.Check(t, adapter.Stop())
	testkit.Check(t, server.Delete(t.Context(), cluster.Object()))
	server.Put(t, testkit.NewCassKop(s.Namespace, "demo").Ready().Object())
	s.run()
	s.expect(append([]string{"cluster.deleted demo"}, startUp...)...)
	ready := s.sink.Events().OfType(events.ClusterReady)
	if ready[0].ID() == ready[1].ID() {
		t.Errorf("two clusters of one name share the id %s", ready[0].ID())
	}
}

func TestAClusterThatIsUpAtFirstSight(t *testing.T) {
	for name, test := range map[string]struct {
		arrange func(*source, *testkit.CassKop)
		want    []string
	}{
		"younger than the source": {func(*source, *testkit.CassKop) {}, startUp},
		"older than the source":   {func(s *source, _ *testkit.CassKop) { s.olderClusters() }, []string{"cluster.discovered demo"}},
		"older, with Replay":      {func(s *source, _ *testkit.CassKop) { s.olderClusters(); s.Source.Replay = true }, startUp},
		"restored by Velero": {
			func(_ *source, c *testkit.CassKop) { c.Labels["velero.io/restore-name"] = "monday" },
			[]string{"cluster.discovered demo"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSource(t)
			cluster := testkit.NewCassKop(s.Namespace, "demo").Ready()
			test.arrange(s, cluster)
			server.Put(t, cluster.Object())
			s.run()
			s.expect(test.want...)
			testkit.Check(t, server.Delete(t.Context(), cluster.Object()))
			s.expect("cluster.deleted demo")
		})
	}
}

func TestSelection(t *testing.T) {
	s := newSource(t)
	s.Source.Selection.Names = []string{"demo"}
	s.Source.Selection.Selector = &metav1.LabelSelector{MatchLabels: map[string]string{"env": "test"}}
	other, cluster := testkit.NewCassKop(s.Namespace, "other").Ready(), testkit.NewCassKop(s.Namespace, "demo").Ready()
	other.Labels["env"] = "test"
	server.Put(t, other.Object())
	server.Put(t, cluster.Object())
	s.run()

	cluster.Labels["env"] = "test"
	server.Put(t, cluster.Object())
	s.expect("cluster.discovered demo")
	cluster.Labels["env"] = "live"
	server.Put(t, cluster.Object())
	s.expect("cluster.unselected demo")
	s.awaitNoRecord()
}

func TestNamespacesComeAndGo(t *testing.T) {
	s := newSource(t)
	s.Source.Selection.NamespaceSelector = &metav1.LabelSelector{MatchLabels: map[string]string{"watched-by": s.Namespace}}
	watched := server.Namespace(t)
	label := func(value string) {
		server.ApplyYAML(t, "", "{apiVersion: v1, kind: Namespace, metadata: {name: "+watched+", labels: {watched-by: "+value+"}}}")
	}
	server.Put(t, testkit.NewCassKop(s.Namespace, "here").Ready().Object())
	server.Put(t, testkit.NewCassKop(watched, "demo").Ready().Object())
	s.run()

	label(s.Namespace)
	if got := dataOf(t, s.expect("cluster.discovered demo")).Cluster.Namespace; got != watched {
		t.Errorf("namespace = %s, want %s", got, watched)
	}
	label("nobody")
	s.expect("cluster.unselected demo")
	s.awaitNoRecord()
}

func TestFiltersAndExtensionsApplyBeforeNumbering(t *testing.T) {
	s := newSource(t)
	s.Source.EventTypes = []string{events.ClusterReady, events.Prefix + "rack.*"}
	s.Overrides = map[string]string{"team": "storage"}
	s.Source.LabelExtensions = map[string]string{"env": "example.com/env", "absent": "no-such-label"}
	cluster := testkit.NewCassKop(s.Namespace, "demo").Ready()
	cluster.Labels["example.com/env"] = "test"
	server.Put(t, cluster.Object())
	s.run()

	got := s.expect("rack.added demo/dc1/rack1", "rack.ready demo/dc1/rack1", "cluster.ready demo")[2].Extensions()
	want := map[string]any{
		"team": "storage", "env": "test", "namespace": s.Namespace, "cluster": "demo", "operator": "CassKop",
		"state": "Ready", "severity": "info",
		"partitionkey": s.Namespace + "/demo", "clustersequence": "00000000000000000003", "clusterstream": got["clusterstream"],
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("extensions (-want +got):\n%s", diff)
	}
}

func TestConnectionComesFromTheService(t *testing.T) {
	s := newSource(t)
	s.Source.Connection.ServiceName, s.Source.Connection.PortName = "front", "native"
	s.Source.ClusterDomain = "example.test"
	service := func(port string) {
		server.ApplyYAML(t, s.Namespace, `{apiVersion: v1, kind: Service, metadata: {name: front},
			spec: {clusterIP: None, ports: [{name: jmx, port: 7199}, {name: `+port+`, port: 19042}]}}`)
	}
	service("tcp-cql")
	cluster := testkit.NewCassKop(s.Namespace, "demo")
	server.Put(t, cluster.Object())
	s.run()
	if got := dataOf(t, s.expect(startUp[:3]...)).Cluster.Connection.Port; got != 9042 {
		t.Errorf("with no such port, port = %d, want the usual 9042", got)
	}
	record := s.awaitRecord("a condition", func(status *v1alpha1.CassandraTopologyStatus) bool { return problems(status) == 1 })
	const message = `Service front has no port named "native", so events name port 9042. ` +
		`Set connection.portName to one that it has: "jmx", "tcp-cql".`
	if got := record.Status.Conditions[0].Message; got != message {
		t.Errorf("condition = %q, want %q", got, message)
	}

	service("native")
	s.awaitRecord("no condition", func(status *v1alpha1.CassandraTopologyStatus) bool { return problems(status) == 0 })
	server.Put(t, cluster.Ready().Object())
	want := events.Connection{Host: "front." + s.Namespace + ".svc.example.test", Port: 19042, LocalDatacenter: "dc1"}
	if got := dataOf(t, s.expect(startUp[3:]...)).Cluster.Connection; got != want {
		t.Errorf("connection = %+v, want %+v", got, want)
	}
}

func TestOldCassKopInstalledLateAndRemoved(t *testing.T) {
	t.Parallel()
	own := testkit.NewAPIServer(t, testkit.Options{CRDs: []string{testkit.OwnCRDs}})
	s := sourceOn(t, own)
	adapter := s.run()
	testkit.Check(t, own.InstallCRDs(testkit.CassKopV1alpha1CRD))
	versions, err := testkit.ReadTrace("derived/casskop-v1alpha1-defaults.yaml")
	testkit.Check(t, err)
	testkit.Check(t, own.Play(t.Context(), s.Namespace, versions...))
	s.sink.WaitFor(t, events.ClusterReady, 1)
	s.awaitRecord("all delivered", delivered)

	testkit.Check(t, adapter.Stop())
	crd, err := testkit.ReadObjects(testkit.CassKopV1alpha1CRD)
	testkit.Check(t, err)
	testkit.Check(t, own.Delete(t.Context(), crd[0]))
	own.AwaitCRDGone(t, crd[0].GetName())

	// A clean stop finishes what the adapter has seen, so a deletion would have been saved by then.
	testkit.Check(t, s.run().Stop())
	s.awaitRecord("the record to stay", func(status *v1alpha1.CassandraTopologyStatus) bool { return status.State == "Ready" })

	s.checked = len(s.sink.Events())
	s.run()
	testkit.Check(t, own.InstallCRDs(testkit.CassKopCRD))
	s.expect("cluster.deleted tiny")
}

func TestRightsToInstalledKindsAreEnough(t *testing.T) {
	s := newSource(t)
	server.Put(t, testkit.NewCassKop(s.Namespace, "demo").Ready().Object())
	testkit.RunAdapter(t, s.userWith("*"), s.Settings)
	s.expect(startUp...)
}
