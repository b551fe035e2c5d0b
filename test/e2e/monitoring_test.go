//go:build e2e

package e2e

import (
	"fmt"
	"net"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"knative.dev/eventing-cassandra/test/testkit"
	"knative.dev/eventing-cassandra/test/testkit/live"
	"knative.dev/eventing-cassandra/test/testkit/oncall"
)

const productNamespace = "eventing-cassandra"

func turnMetricsOn(t *testing.T, c *live.Cluster) {
	t.Helper()
	live.WaitForInstall(t)
	live.Kubectl(t, "--namespace", productNamespace, "patch", "configmap/config-observability", "--patch", `{"data": {"metrics-protocol": "prometheus"}}`)
	live.Kubectl(t, "--namespace", productNamespace, "rollout", "restart", "deployment/controller")
	c.WaitForDeployment(t, productNamespace, "controller")
}

// checkMonitoring starts a Prometheus for a namespace that has a notifier, the source `paging` and a degraded cluster.
func checkMonitoring(t *testing.T, c *live.Cluster, namespace string) *oncall.Prometheus {
	t.Helper()
	c.ApplyYAML(t, namespace, `
apiVersion: sources.knative.dev/v1alpha1
kind: CassandraTopologySource
metadata: {name: shared}
spec:
  sink:
    ref: {apiVersion: v1, kind: Service, name: notifier}
  eventTypes: [dev.knative.cassandra.cluster.ready]
  adapter: {mode: Shared}
`)
	c.WaitForSource(t, namespace, "shared")
	// A shared source can be Ready before the kubelet has reported the pod's address.
	c.WaitForDeployment(t, productNamespace, testkit.SharedAdapter)
	prometheus := oncall.NewPrometheus(t, podMonitorTargets(t, c, namespace))
	for source, mode := range map[string]string{"paging": "Dedicated", "shared": "Shared"} {
		of := fmt.Sprintf("source_namespace=%q, source_name=%q", namespace, source)
		prometheus.Await(t, fmt.Sprintf(`cassandra_source_adapter_at_work{%s, mode=%q} == 1`, of, mode))
		prometheus.Await(t, fmt.Sprintf(`cassandra_source:condition{%s, condition="Ready", status="True"} == 1`, of))
		prometheus.Await(t, fmt.Sprintf(`cassandra_cluster_nodes{%[1]s} == 2 and cassandra_cluster_nodes_ready{%[1]s} == 1`, of))
		prometheus.Await(t, fmt.Sprintf(`absent(cassandra_source:unscraped{%s})`, of))
	}
	prometheus.Await(t, `up{job="cassandra-notifier"} == 1`)
	prometheus.AwaitHealthyRules(t)

	queries := oncall.DashboardQueries(t)
	for _, query := range queries {
		prometheus.Await(t, query)
	}
	rules, _ := oncall.Rules(t)
	for _, rule := range rules {
		queries = append(queries, rule.Expr)
	}
	manual, err := os.ReadFile(testkit.Path("docs/monitoring.md"))
	testkit.Check(t, err)
	names := regexp.MustCompile(`cassandra_[a-z_:]+`).FindAllString(strings.Join(queries, " ")+string(manual), -1)
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		recorded := slices.ContainsFunc(rules, func(rule oncall.Rule) bool { return rule.Record == name })
		// The ring's metric needs a real Cassandra, and a histogram's series have suffixes.
		if !recorded && name != "cassandra_cluster_ring_readable" {
			prometheus.Await(t, name+" or "+name+"_count")
		}
	}
	return prometheus
}

// podMonitorTargets finds the pods that the Prometheus Operator would, in one namespace and the product's own.
func podMonitorTargets(t *testing.T, c *live.Cluster, namespace string) []oncall.Target {
	t.Helper()
	monitors, err := testkit.ReadObjects("config/monitoring/pod-monitor.yaml")
	testkit.Check(t, err)
	var targets []oncall.Target
	for _, object := range monitors {
		var monitor struct {
			Spec struct {
				Selector  metav1.LabelSelector `json:"selector"`
				Endpoints []struct {
					Port        string              `json:"port"`
					Relabelings []map[string]string `json:"relabelings"`
				} `json:"podMetricsEndpoints"`
			} `json:"spec"`
		}
		testkit.Check(t, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &monitor))
		pods, err := c.Client.CoreV1().Pods("").List(t.Context(), metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(&monitor.Spec.Selector)})
		testkit.Check(t, err)
		endpoint := monitor.Spec.Endpoints[0]
		for _, pod := range pods.Items {
			labels := map[string]string{"namespace": pod.Namespace, "pod": pod.Name}
			for _, relabeling := range endpoint.Relabelings {
				labels[relabeling["targetLabel"]] = relabeling["replacement"]
			}
			for _, port := range pod.Spec.Containers[0].Ports {
				if port.Name == endpoint.Port && pod.Status.PodIP != "" && (pod.Namespace == namespace || pod.Namespace == productNamespace) {
					address := net.JoinHostPort(pod.Status.PodIP, fmt.Sprint(port.ContainerPort))
					targets = append(targets, oncall.Target{Addresses: []string{address}, Labels: labels})
				}
			}
		}
	}
	return targets
}
