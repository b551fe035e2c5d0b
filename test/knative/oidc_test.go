//go:build e2e

package knative_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/cloudevents/sdk-go/v2/event"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"knative.dev/eventing-cassandra/pkg/events"
	"knative.dev/eventing-cassandra/test/testkit"
	"knative.dev/eventing-cassandra/test/testkit/live"
	"knative.dev/eventing-cassandra/test/testkit/scene"
)

func TestEventPoliciesChooseTheSenders(t *testing.T) {
	enableOIDC(t)
	s := newScene(t, "jobsink-stress")
	s.AwaitField("brokers", ".status.address.audience", "eventing.knative.dev/broker/"+s.Name+"/default")
	s.StartSource()
	s.Kubectl("apply --filename config/samples/event-policy.yaml")
	s.AwaitField("brokers", ".status.policies[*].name", "only-topology")
	jobSinkPolicy, err := testkit.ReadObjects("config/istio/needs-oidc/jobsink.yaml")
	testkit.Check(t, err)
	jobSinkPolicy[0].SetNamespace(s.Name)
	testkit.Check(t, s.Apply(t.Context(), s.Name, jobSinkPolicy...))
	s.AwaitField("jobsinks", ".status.policies[*].name", "easy-stress")

	// Without the policies, Knative would admit these too, for being in the same namespace.
	s.ApplyYAML(t, s.Name, `
apiVersion: sources.knative.dev/v1alpha1
kind: CassandraTopologySource
metadata: {name: intruder}
spec:
  sink:
    ref: {apiVersion: eventing.knative.dev/v1, kind: Broker, name: default}
---
apiVersion: sources.knative.dev/v1alpha1
kind: CassandraTopologySource
metadata: {name: job-intruder}
spec:
  sink:
    ref: {apiVersion: sinks.knative.dev/v1alpha1, kind: JobSink, name: easy-stress}`)
	s.WaitForSource(t, s.Name, "intruder")
	s.WaitForSource(t, s.Name, "job-intruder")
	s.BringUp(testkit.NewCassKop(s.Name, "demo"))

	s.AwaitDisplayed("demo", events.ClusterReady)
	s.AwaitNotDelivering("intruder", "403")
	s.AwaitNotDelivering("job-intruder", "403")
	s.AwaitStress("demo")
	s.AwaitField(stressJobs, ".metadata.namespace", s.Name)
	admitted := events.SourceURI(s.Name, "topology")
	if others := s.Displayed().Where(func(e event.Event) bool { return e.Source() != admitted }); len(others) > 0 {
		t.Errorf("the Broker let through %q", others.Summary())
	}
}

// enableOIDC turns Knative's feature on until the test ends.
func enableOIDC(t *testing.T) {
	t.Helper()
	const name, feature = "config-features", "authentication-oidc"
	scene.NeedBroker(t)
	configMaps := live.Connect(t).Client.CoreV1().ConfigMaps(scene.KnativeNamespace)
	before, err := configMaps.Get(t.Context(), name, metav1.GetOptions{})
	testkit.Check(t, err)
	set := func(jsonValue string) {
		patch := fmt.Appendf(nil, `{"data": {%q: %s}}`, feature, jsonValue)
		_, err := configMaps.Patch(context.Background(), name, types.MergePatchType, patch, metav1.PatchOptions{})
		testkit.Check(t, err)
	}
	set(`"enabled"`)
	t.Cleanup(func() {
		if value, present := before.Data[feature]; present {
			set(`"` + value + `"`)
		} else {
			set("null")
		}
	})
}
