//go:build e2e

package mesh_test

import (
	"fmt"
	"testing"

	"knative.dev/eventing-cassandra/pkg/events"
	"knative.dev/eventing-cassandra/test/testkit"
	"knative.dev/eventing-cassandra/test/testkit/scene"
)

func TestSamplesUnderThePolicies(t *testing.T) {
	scene.NeedBroker(t)
	s, tenant, outside := newMeshScene(t), newMeshScene(t), scene.New(t)
	s.InstallBroker(scene.Sample("jobsink-stress"))
	tenant.InstallBroker()
	neighbour, outsider := newProbe(s, "neighbour"), newProbe(outside, "outsider")
	// Its account is named like an adapter's, but in another namespace.
	foreignAdapter := newProbe(tenant, "foreign-cassandra-source")

	sinks := []string{"launcher." + s.Name, "event-display." + s.Name, "dead-letters." + s.Name}
	const filter, ingress, jobSink = "broker-filter.knative-eventing", "broker-ingress.knative-eventing", "job-sink.knative-eventing"
	const dispatcher = "imc-dispatcher.knative-eventing"
	t.Log("Without the policies, anyone gets in")
	outsider.want(answered, append(sinks, filter, ingress, dispatcher, jobSink)...)

	applyPolicies(s, "*.yaml")
	t.Log("With them, other identities and pods outside the mesh do not")
	outsider.want(cutOff, append(sinks, filter, ingress, dispatcher, jobSink)...)
	neighbour.want(cutOff, append(sinks, filter)...)
	foreignAdapter.want(cutOff, sinks...)

	t.Log("Events pass from the source through the Broker to the launcher and the JobSink, here and in another namespace")
	for _, in := range []scene.Scene{s, tenant} {
		in.StartSource()
		wantEnrolled(t, in.Name)
		in.BringUp(testkit.NewCassKop(in.Name, "demo"))
		in.AwaitStress("demo")
		in.AwaitDisplayed("demo", events.ClusterReady)
	}
	s.AwaitField("jobs", ".metadata.labels.sinks\\.knative\\.dev/job-sink-name", "easy-stress")
	wantEnrolled(t, scene.KnativeNamespace)
	wantEnrolled(t, systemNamespace)

	t.Log("A Prometheus outside the mesh reaches the metrics, and no other port")
	const adapter = "--selector=cassandra.sources.knative.dev/source=topology"
	system := scene.Scene{Cluster: s.Cluster, T: t, Name: systemNamespace}
	const controller = "--selector=app.kubernetes.io/component=controller"
	outsider.want(answered, podAddress(s, adapter, "9090"), podAddress(system, controller, "9090"))
	outsider.want(cutOff, podAddress(s, adapter, "8080"), podAddress(system, controller, "8080"))
}

func TestCassandrasOwnTrafficIsLeftAlone(t *testing.T) {
	s, tenant, outside := newMeshScene(t), newMeshScene(t), scene.New(t)
	newProbe(s, "cassandra")
	neighbour, stranger, outsider := newProbe(s, "neighbour"), newProbe(tenant, "stranger"), newProbe(outside, "outsider")
	wantEnrolled(t, s.Name)
	applyPolicies(s, "*.yaml")
	applyPolicies(s, "optional/cql.yaml")

	port := func(number string) string { return podAddress(s, "--field-selector=metadata.name=cassandra", number) }
	for _, other := range []probe{stranger, outsider} {
		other.want(cutOff, port("9042"))
		// Gossip, cass-operator's management API and CassKop's Jolokia.
		other.want(answered, port("7000"), port("8080"), port("8778"))
	}
	neighbour.want(answered, port("9042"))
}

func TestALatePolicyLosesNothing(t *testing.T) {
	for _, mode := range []string{"Dedicated", "Shared"} {
		t.Run(mode, func(t *testing.T) {
			s := newMeshScene(t)
			s.Install(scene.Sample("event-display"))
			s.ApplyYAML(t, s.Name, `
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata: {name: allow-nothing}
spec: {}`)
			newProbe(s, "neighbour").want(cutOff, "event-display")
			s.ApplyYAML(t, s.Name, fmt.Sprintf(`
apiVersion: sources.knative.dev/v1alpha1
kind: CassandraTopologySource
metadata: {name: display}
spec:
  adapter: {mode: %s}
  sink:
    ref: {apiVersion: v1, kind: Service, name: event-display}`, mode))
			s.WaitForSource(t, s.Name, "display")
			demo := testkit.NewCassKop(s.Name, "demo")
			s.BringUp(demo)
			s.Scale(demo, 2)

			identity := "*/ns/" + s.Name + "/sa/display-cassandra-source"
			if mode == "Shared" {
				identity = "*/ns/" + systemNamespace + "/sa/eventing-cassandra-shared-adapter"
			}
			s.AwaitNotDelivering("display", "its policy may be the cause: it must admit "+identity)
			if early := s.Displayed(); len(early) > 0 {
				t.Fatalf("the mesh let through %q", early.Summary())
			}

			applyPolicies(s, "sinks.yaml")
			s.AwaitDisplayed("demo", events.ClusterReady)
			s.AwaitDisplayed("demo", events.ClusterSettled)
			s.WantUnbroken(s.Displayed())
		})
	}
}
