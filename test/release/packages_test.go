//go:build e2e

package release

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"knative.dev/eventing-cassandra/test/testkit"
	"knative.dev/eventing-cassandra/test/testkit/live"
)

const (
	chart    = "eventing-cassandra-0.0.0-test.tgz"
	launcher = "eventing-cassandra-launcher"
)

// neighbour is another product in the namespace that we share. Our controller could not start with its settings.
const neighbour = `
apiVersion: v1
kind: ConfigMap
metadata: {name: config-leader-election}
data: {lease-duration: a while}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: controller}`

// testChartAndBase follows one source through the chart's install, upgrade and uninstall,
// and then through an install and an upgrade with Kustomize. An event waits in its record at each step.
func testChartAndBase(t *testing.T, cluster *live.Cluster, home folder) {
	cluster.Uninstall(t)
	platform := cluster.Namespace(t)
	cluster.ApplyYAML(t, platform, neighbour)
	job := &stressJob{t: t, Cluster: cluster, namespace: cluster.Namespace(t)}
	home.run("kubectl", "create", "priorityclass", platform, "--value", "10")
	t.Cleanup(func() { home.run("kubectl", "delete", "priorityclass", platform) })

	t.Log("The chart installs, and a cluster that turns ready gets its run")
	home.write("values.yaml", fmt.Sprintf(`
imagePullSecrets: [{name: registry}]
controller: {priorityClassName: %s}
adapters: {priorityClassName: %[1]s}
launcher: {enabled: true, namespaces: [%s]}`, platform, job.namespace))
	install := []string{"upgrade", "--install", "events", chart, "--namespace", platform, "--values", "values.yaml"}
	home.run("helm", install...)
	job.start()
	job.bringUp("first")
	job.waitForRuns()
	if pod := cluster.AdapterPods(t, job.namespace, "stress")[0].Spec; pod.PriorityClassName != platform || len(pod.ImagePullSecrets) != 1 {
		t.Errorf("the adapter has the priority class %q and the pull secrets %v", pod.PriorityClassName, pod.ImagePullSecrets)
	}

	t.Log("An upgrade that restarts the controller and the adapter loses nothing")
	job.holdEventOf("second")
	home.run("helm", append(install, "--set", "image.tag="+version, "--set", "adapters.resources.requests.memory=41Mi")...)
	job.waitForAdapter("41Mi")
	job.scaleLauncher(1)
	job.waitForRuns()

	t.Log("Uninstalling keeps the source and its undelivered event")
	job.holdEventOf("third")
	home.write("launcher-of-chart.yaml", home.run("kubectl", "get", "--namespace", job.namespace, "--output", "yaml",
		"configmaps,serviceaccounts,roles,rolebindings,deployments,services", "--selector", "app.kubernetes.io/name=launcher"))
	before := job.records()
	home.run("helm", "uninstall", "events", "--namespace", platform)
	if diff := cmp.Diff(before, job.records()); diff != "" {
		t.Fatalf("the records changed (-before +after):\n%s", diff)
	}

	t.Log("The base takes over in another namespace, and delivers it")
	home.run("tar", "-xzf", "kustomize.tar.gz")
	tools := cluster.Namespace(t)
	cluster.ApplyYAML(t, tools, neighbour)
	overlay := func(memory string) {
		home.write("kustomization.yaml", fmt.Sprintf(`
namespace: %s
resources: [kustomize/base]
patches:
  - patch: |
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: eventing-cassandra-config-adapters, namespace: eventing-cassandra}
      data: {resources: "requests: {memory: %s}"}`, tools, memory))
		home.run("kubectl", "apply", "--kustomize", ".")
		job.waitForAdapter(memory)
	}
	home.run("kubectl", "create", "--filename", "launcher-of-chart.yaml")
	overlay("42Mi")
	job.scaleLauncher(1)
	job.waitForRuns()

	t.Log("An upgrade with Kustomize loses nothing")
	job.holdEventOf("fourth")
	overlay("43Mi")
	job.scaleLauncher(1)
	job.waitForRuns()

	home.run("kubectl", "delete", "--kustomize", ".")
	for _, shared := range []string{platform, tools} {
		home.run("kubectl", "get", "--namespace", shared, "configmap/config-leader-election", "serviceaccount/controller")
		if labels := home.run("kubectl", "get", "namespace", shared, "--output", "jsonpath={.metadata.labels}"); strings.Contains(labels, "app.kubernetes.io") {
			t.Errorf("the shared namespace got the labels %s", labels)
		}
	}
}

// stressJob is a source that sends cluster.ready to the chart's launcher.
type stressJob struct {
	*live.Cluster
	t         *testing.T
	namespace string
	clusters  []string
}

func (j *stressJob) start() {
	j.t.Helper()
	live.WaitForInstall(j.t)
	sink := live.Sink{Namespace: j.namespace, Name: launcher}
	j.ApplyYAML(j.t, j.namespace, sink.Source("stress")+"  eventTypes: [cluster.ready]")
	j.WaitForSource(j.t, j.namespace, "stress")
}

// records gives the number of undelivered events for each cluster.
func (j *stressJob) records() map[string]int {
	j.t.Helper()
	list, err := j.Sources.CassandraTopologies(j.namespace).List(j.t.Context(), metav1.ListOptions{})
	testkit.Check(j.t, err)
	pending := map[string]int{}
	for _, record := range list.Items {
		pending[record.Status.Cluster] = record.Status.PendingEvents
	}
	return pending
}

func (j *stressJob) waitForPending(cluster string, want int) {
	j.t.Helper()
	testkit.Eventually(j.t, "the record of "+cluster, func() error {
		records := j.records()
		if got, found := records[cluster]; !found || got != want {
			return fmt.Errorf("the pending events are %v, want %d", records, want)
		}
		return nil
	})
}

func (j *stressJob) bringUp(name string) {
	j.t.Helper()
	j.clusters = append(j.clusters, name)
	cluster := testkit.NewCassKop(j.namespace, name)
	j.Put(j.t, cluster.Object())
	j.waitForPending(name, 0)
	j.Put(j.t, cluster.Ready().Object())
}

// holdEventOf brings a cluster up while there is no launcher, so that its cluster.ready stays in the record.
func (j *stressJob) holdEventOf(name string) {
	j.t.Helper()
	j.scaleLauncher(0)
	live.Kubectl(j.t, "wait", "--for", "delete", "pods", "--selector", "app.kubernetes.io/name=launcher",
		"--namespace", j.namespace, "--timeout", testkit.Patience.String())
	j.bringUp(name)
	j.waitForPending(name, 1)
}

func (j *stressJob) scaleLauncher(replicas int) {
	j.t.Helper()
	live.Kubectl(j.t, "scale", "deployment", launcher, "--replicas", fmt.Sprint(replicas), "--namespace", j.namespace)
}

// waitForAdapter waits until the only adapter is one that asks for this much memory.
func (j *stressJob) waitForAdapter(memory string) {
	j.t.Helper()
	testkit.Eventually(j.t, "an adapter with "+memory, func() error {
		pods := j.AdapterPods(j.t, j.namespace, "stress")
		if len(pods) != 1 {
			return fmt.Errorf("there are %d pods", len(pods))
		}
		if got := pods[0].Spec.Containers[0].Resources.Requests.Memory().String(); got != memory {
			return fmt.Errorf("it asks for %s", got)
		}
		return nil
	})
}

func (j *stressJob) waitForRuns() {
	j.t.Helper()
	live.WaitForStressRuns(j.t, j.namespace, j.clusters...)
	j.WaitForDelivery(j.t, j.namespace, len(j.clusters))
}
