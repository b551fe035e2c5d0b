//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"knative.dev/eventing-cassandra/pkg/apis/sources/v1alpha1"
	"knative.dev/eventing-cassandra/pkg/events"
	"knative.dev/eventing-cassandra/test/testkit"
	"knative.dev/eventing-cassandra/test/testkit/live"
)

// TestUpgradeToMissingImage changes the controller, so it does not run beside the other tests.
func TestUpgradeToMissingImage(t *testing.T) {
	const sources = 5
	cluster, namespace, sink := namespaceWithSink(t)
	for i := range sources {
		cluster.ApplyYAML(t, namespace, sink.Source(fmt.Sprint("s", i)))
	}
	for i := range sources {
		cluster.WaitForSource(t, namespace, fmt.Sprint("s", i))
	}
	onController := func(arguments ...string) string {
		return live.Kubectl(t, append(arguments, "--namespace=eventing-cassandra")...)
	}
	image := onController("get", "deployment/controller", `--output=jsonpath={..env[?(@.name=="ADAPTER_IMAGE")].value}`)
	restore := func() { onController("set", "env", "deployment/controller", "ADAPTER_IMAGE="+image) }
	t.Cleanup(restore)
	repository, _, _ := strings.Cut(image, "@")
	onController("set", "env", "deployment/controller", "ADAPTER_IMAGE="+repository+"@sha256:"+strings.Repeat("0", 64))

	count := func(what string, want int, test func(*v1alpha1.CassandraTopologySource) bool) {
		t.Helper()
		testkit.Eventually(t, what, func() error {
			list, err := cluster.Sources.CassandraTopologySources(namespace).List(t.Context(), metav1.ListOptions{})
			if err != nil {
				return err
			}
			got := 0
			for i := range list.Items {
				if test(&list.Items[i]) {
					got++
				}
			}
			if got != want {
				return fmt.Errorf("there are %d, not %d", got, want)
			}
			return nil
		})
	}
	count("ready sources that say what they wait for", sources-1, func(s *v1alpha1.CassandraTopologySource) bool {
		upToDate := s.Status.GetCondition(v1alpha1.ConditionUpToDate)
		return s.IsReady() && upToDate.IsFalse() && strings.Contains(upToDate.Message, v1alpha1.ReasonImagePullFailed)
	})
	demo := testkit.NewCassKop(namespace, "demo")
	cluster.Put(t, demo.Object())
	cluster.Put(t, demo.Ready().Object())
	sink.WaitFor(t, events.ClusterReady, sources-1)

	restore()
	count("sources that are ready and up to date", sources, func(s *v1alpha1.CassandraTopologySource) bool {
		return s.IsReady() && s.Status.GetCondition(v1alpha1.ConditionUpToDate).IsTrue()
	})
	sink.WaitFor(t, events.ClusterReady, sources)
}
