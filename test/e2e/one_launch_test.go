//go:build e2e

package e2e

import (
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"knative.dev/eventing-cassandra/pkg/apis/sources/v1alpha1"
	"knative.dev/eventing-cassandra/test/testkit"
	"knative.dev/eventing-cassandra/test/testkit/live"
)

// TestOneLaunchInAClustersLife does to a cluster in service each thing that makes a source see it for the first time again.
// Under Replay each of them sends cluster.ready again, and only its id keeps the launcher from a second run.
func TestOneLaunchInAClustersLife(t *testing.T) {
	t.Parallel()
	c := live.Connect(t)
	c.EnsureCRDs(t, testkit.CassKopCRD, "third_party/crds/tlpstress.yaml")
	live.WaitForInstall(t)
	for _, policy := range []v1alpha1.ExistingClustersPolicy{v1alpha1.ExistingClustersAnnounce, v1alpha1.ExistingClustersReplay} {
		t.Run(string(policy), func(t *testing.T) {
			t.Parallel()
			testOneLaunch(t, c, policy)
		})
	}
}

func testOneLaunch(t *testing.T, c *live.Cluster, policy v1alpha1.ExistingClustersPolicy) {
	namespace := c.Namespace(t)
	kubectl := func(arguments ...string) { live.Kubectl(t, append(arguments, "--namespace", namespace)...) }
	live.Ko(t, "apply", "--sbom=none", "-f", "config/launcher", "--", "--namespace", namespace)
	launcher := live.Sink{Namespace: namespace, Name: "launcher"}
	source := launcher.Source("stress") + "  clusters: {selector: {matchLabels: {stress: wanted}}}\n  existingClusters: " + string(policy)
	adapters := func(replicas int) {
		c.ApplyYAML(t, namespace, fmt.Sprintf("%s\n  adapter: {replicas: %d}", source, replicas))
		testkit.Eventually(t, fmt.Sprint(replicas, " adapters"), func() error {
			if pods := c.AdapterPods(t, namespace, "stress"); len(pods) != replicas {
				return fmt.Errorf("there are %d", len(pods))
			}
			return nil
		})
	}

	// No source selects this cluster while it comes up.
	c.Put(t, testkit.NewCassKop(namespace, "old").Ready().Object())
	adapters(1)
	c.WaitForSource(t, namespace, "stress")
	fresh := testkit.NewCassKop(namespace, "fresh")
	fresh.Labels = map[string]string{"stress": "wanted"}
	c.Put(t, fresh.Object())
	c.WaitForDelivery(t, namespace, 1)
	c.Put(t, fresh.Ready().Object())
	live.WaitForStressRuns(t, namespace, "fresh")

	launched := []string{"fresh"}
	if policy == v1alpha1.ExistingClustersReplay {
		launched = append(launched, "old")
	}
	// A record that is new and has nothing pending has had all its events accepted, so the count of runs is final.
	seen := map[types.UID]bool{}
	wantNoFurtherRun := func() {
		t.Helper()
		var records *v1alpha1.CassandraTopologyList
		testkit.Eventually(t, "two new records with nothing pending", func() (err error) {
			if records, err = c.Sources.CassandraTopologies(namespace).List(t.Context(), metav1.ListOptions{}); err != nil {
				return err
			}
			for _, record := range records.Items {
				if seen[record.UID] || record.Status.State != "Ready" || record.Status.PendingEvents > 0 {
					return fmt.Errorf("%s is old, or has the status %+v", record.Name, record.Status)
				}
			}
			if len(records.Items) != 2 {
				return fmt.Errorf("there are %d", len(records.Items))
			}
			return nil
		})
		for _, record := range records.Items {
			seen[record.UID] = true
		}
		live.WaitForStressRuns(t, namespace, launched...)
	}

	t.Log("An old cluster gets the label while no adapter runs")
	adapters(0)
	kubectl("label", "cassandraclusters.db.orange.com/old", "stress=wanted")
	adapters(1)
	wantNoFurtherRun()

	t.Log("The records are lost while no adapter runs")
	adapters(0)
	kubectl("delete", "cassandratopologies", "--all")
	adapters(1)
	wantNoFurtherRun()

	t.Log("The source is deleted and made again")
	kubectl("delete", "cassandratopologysource/stress", "--cascade=foreground")
	adapters(1)
	wantNoFurtherRun()
}
