// Package scene runs the shipped samples in a namespace of a real cluster, for the tests that need Knative or a mesh.
package scene

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cloudevents/sdk-go/v2/event"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"knative.dev/eventing-cassandra/pkg/apis/sources/v1alpha1"
	"knative.dev/eventing-cassandra/test/testkit"
	"knative.dev/eventing-cassandra/test/testkit/live"
)

// KnativeNamespace is where Knative Eventing runs.
const KnativeNamespace = "knative-eventing"

// Scene is one namespace of a test.
type Scene struct {
	*live.Cluster
	T    *testing.T
	Name string
}

// New makes an empty namespace.
func New(t *testing.T) Scene {
	t.Helper()
	c := live.Connect(t)
	c.EnsureCRDs(t, testkit.CassKopCRD, "third_party/crds/tlpstress.yaml")
	return Scene{c, t, c.Namespace(t)}
}

// NeedKnative skips the test unless Knative's namespace has these Deployments.
func NeedKnative(t *testing.T, deployments ...string) {
	t.Helper()
	for _, name := range deployments {
		_, err := live.Connect(t).Client.AppsV1().Deployments(KnativeNamespace).Get(t.Context(), name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			t.Skipf("the cluster has no Deployment %s/%s", KnativeNamespace, name)
		}
		testkit.Check(t, err)
	}
}

// NeedBroker skips the test without Knative's core, in-memory channel and channel-based Broker.
func NeedBroker(t *testing.T) {
	t.Helper()
	NeedKnative(t, "eventing-controller", "mt-broker-ingress", "imc-dispatcher", "job-sink")
}

// Sample is the path of a shipped sample.
func Sample(name string) string { return "config/samples/" + name + ".yaml" }

// Install applies files or folders that hold at least one Deployment, and waits for the Deployments.
func (s Scene) Install(paths ...string) {
	s.T.Helper()
	arguments := []string{"apply", "--sbom=none"}
	for _, path := range paths {
		arguments = append(arguments, "-f", path)
	}
	live.Ko(s.T, append(arguments, "--", "--namespace", s.Name)...)
	s.Kubectl("wait deployments --all --for=condition=Available --timeout=3m")
}

// InstallBroker installs the sample Broker, launcher, display and Triggers, and more, and waits until all are ready.
func (s Scene) InstallBroker(more ...string) {
	s.T.Helper()
	s.Install(append(more, "config/launcher", Sample("broker"), Sample("event-display"), Sample("trigger-stress"), Sample("trigger-filters"))...)
	s.Kubectl("wait triggers.eventing.knative.dev --all --for=condition=Ready --timeout=3m")
}

// Kubectl runs a command, split at spaces, in the namespace.
func (s Scene) Kubectl(command string) string {
	s.T.Helper()
	return live.Kubectl(s.T, append([]string{"--namespace", s.Name}, strings.Fields(command)...)...)
}

// StartSource starts the sample source that sends to the Broker.
func (s Scene) StartSource() {
	s.T.Helper()
	s.Kubectl("apply --filename " + Sample("source-to-broker"))
	s.WaitForSource(s.T, s.Name, "topology")
}

// BringUp takes a new cluster to ready. The sample Trigger one-cluster shows all events of the one named demo.
func (s Scene) BringUp(cluster *testkit.CassKop) {
	s.T.Helper()
	s.Put(s.T, cluster.Object())
	s.Put(s.T, cluster.Ready().Object())
}

// Scale takes a ready cluster through a change of its first datacenter's size.
func (s Scene) Scale(cluster *testkit.CassKop, nodesPerRack int) {
	s.T.Helper()
	s.Put(s.T, cluster.Scale("dc1", nodesPerRack).Object())
	s.Put(s.T, cluster.Ready().Object())
}

// Field lists one field of each object, such as ".metadata.name".
func (s Scene) Field(objects, path string) []string {
	s.T.Helper()
	return strings.Fields(s.Kubectl("get " + objects + " --output=jsonpath={.items[*]" + path + "}"))
}

// AwaitField waits until Field gives these values.
func (s Scene) AwaitField(objects, path string, want ...string) {
	s.T.Helper()
	testkit.Eventually(s.T, fmt.Sprint(objects, path, " to be ", want), func() error {
		if got := s.Field(objects, path); !slices.Equal(got, want) {
			return fmt.Errorf("found %v", got)
		}
		return nil
	})
}

// WantCount fails the test unless there are this many objects now.
func (s Scene) WantCount(objects string, want int) {
	s.T.Helper()
	if names := s.Field(objects, ".metadata.name"); len(names) != want {
		s.T.Fatalf("%s: found %v, want %d", objects, names, want)
	}
}

// AwaitStress waits until the only stress run is that of the cluster.
func (s Scene) AwaitStress(cluster string) {
	s.T.Helper()
	s.AwaitField("tlpstresses", ".spec.cassandraConfig.cassandraService", cluster+"."+s.Name+".svc.cluster.local")
}

// AwaitNotDelivering waits until a source's condition Delivering is False, with the text in its message.
func (s Scene) AwaitNotDelivering(name, text string) {
	s.T.Helper()
	testkit.Eventually(s.T, "the source "+name+" to report "+text, func() error {
		source, err := s.Sources.CassandraTopologySources(s.Name).Get(s.T.Context(), name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if delivering := source.Status.GetCondition(v1alpha1.ConditionDelivering); !delivering.IsFalse() || !strings.Contains(delivering.Message, text) {
			return fmt.Errorf("its condition is %+v", delivering)
		}
		return nil
	})
}

// Displayed lists what the event display has printed.
func (s Scene) Displayed() testkit.Events {
	s.T.Helper()
	var all testkit.Events
	for line := range strings.Lines(s.Kubectl("logs deployment/event-display")) {
		// The display's own log is mixed in.
		if !strings.HasPrefix(line, "{") {
			continue
		}
		var e event.Event
		testkit.Check(s.T, json.Unmarshal([]byte(line), &e))
		all = append(all, e)
	}
	return all
}

// AwaitDisplayed waits for a cluster's first event of a type.
func (s Scene) AwaitDisplayed(cluster, eventType string) event.Event {
	s.T.Helper()
	testkit.Eventually(s.T, eventType+" of "+cluster, func() error { return s.Displayed().OfCluster(cluster).Has(eventType, 1) })
	return s.Displayed().OfCluster(cluster).OfType(eventType)[0]
}

// WantUnbroken fails the test unless one cluster's events, without their repeats, count up from 1 with no gap.
func (s Scene) WantUnbroken(ofOneCluster testkit.Events) {
	s.T.Helper()
	for i, e := range ofOneCluster.Distinct() {
		if got, want := e.Extensions()["clustersequence"], fmt.Sprintf("%020d", i+1); got != want {
			s.T.Fatalf("event %s has the number %v in %q", want, got, ofOneCluster.Summary())
		}
	}
}
