package controller_test

import (
	"errors"
	"fmt"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"knative.dev/pkg/apis"

	"knative.dev/eventing-cassandra/pkg/apis/sources/v1alpha1"
	"knative.dev/eventing-cassandra/test/testkit"
)

const adaptersConfig = "config-adapters"

func (s source) pod() corev1.PodSpec {
	s.t.Helper()
	return await(s.t, s.deployments(), s.childName(), nil).Spec.Template.Spec
}

// remove does the garbage collector's work too.
func (s source) remove() {
	s.t.Helper()
	testkit.Check(s.t, s.sources.CassandraTopologySources(s.namespace).Delete(s.t.Context(), s.name, metav1.DeleteOptions{}))
	testkit.Check(s.t, s.Client.AppsV1().Deployments(s.namespace).DeleteCollection(s.t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}))
}

// awaitRestarted waits until exactly count of the sources have the new priority class, and parts them from the others.
func awaitRestarted(t *testing.T, sources []source, count int) (restarted, others []source) {
	t.Helper()
	testkit.Eventually(t, "adapters to restart", func() error {
		restarted, others = nil, nil
		for _, s := range sources {
			if s.pod().PriorityClassName == "new" {
				restarted = append(restarted, s)
			} else {
				others = append(others, s)
			}
		}
		return differs(count, len(restarted))
	})
	return restarted, others
}

func testRestartsTakeTurns(t *testing.T, c *cluster) {
	var all []source
	for range 5 {
		s := c.newSource(t, loopbackSink)
		s.rollOut()
		s.awaitCondition(apis.ConditionReady, "True")
		all = append(all, s)
	}
	c.configure(t, adaptersConfig, "priority-class-name", "new")
	first, waiting := awaitRestarted(t, all, 1)
	waiting[0].awaitCondition(v1alpha1.ConditionUpToDate, "False WaitingForTurn")

	first[0].setRollout(appsv1.DeploymentStatus{Conditions: []appsv1.DeploymentCondition{
		{Type: appsv1.DeploymentReplicaFailure, Status: corev1.ConditionTrue, Message: "no such class"},
	}})
	for _, s := range waiting {
		got := s.awaitCondition(v1alpha1.ConditionUpToDate, "False RestartsStopped", first[0].namespace+"/topology", "PodRefused")
		testkit.Check(t, errors.Join(differs(true, got.IsReady()), differs("UpToDate: RestartsStopped", got.Status.Problem)))
	}
	c.awaitMetric(t, 4, "cassandra_adapter_restarts_waiting")

	// A source's own edit does not wait, and does not bring it the setting that failed.
	waiting[0].apply(`sink: {uri: "http://127.0.0.1/moved"}`)
	waiting[0].awaitSinkURL("http://127.0.0.1/moved")
	waiting[0].rollOut()
	awaitRestarted(t, all, 1)

	first[0].rollOut()
	next, last := awaitRestarted(t, waiting, 2)
	for _, s := range last {
		s.awaitCondition(v1alpha1.ConditionUpToDate, "False WaitingForTurn")
	}
	for _, s := range next {
		s.rollOut()
	}
	awaitRestarted(t, all, 5)
	for _, s := range last {
		s.rollOut()
	}

	c.configure(t, adaptersConfig, "priority-class-name", "Not A Name")
	c.awaitEvent(t, systemNamespace, adaptersConfig, "InvalidSetting", 1, "priority-class-name", "Not A Name")
	for _, s := range all {
		s.awaitCondition(v1alpha1.ConditionUpToDate, "False InvalidSetting", "priority-class-name", adaptersConfig)
	}
	awaitRestarted(t, all, 5)
	for _, s := range all {
		s.remove()
	}
	c.configure(t, adaptersConfig, "priority-class-name", "")
}

func testPodDefaults(t *testing.T, c *cluster) {
	for key, value := range map[string]string{"resources": "limits: {cpu: 1, memory: 128Mi}", "node-selector": "pool: tools", "image-pull-secrets": "a"} {
		c.configure(t, adaptersConfig, key, value)
		defer c.configure(t, adaptersConfig, key, "")
	}
	namespace := c.Namespace(t)
	demo := testkit.NewCassKop(namespace, "demo")
	demo.Annotations[v1alpha1.SinkAnnotation] = "http://127.0.0.1/"
	c.Put(t, demo.Object())
	own := c.newSource(t, withSink+`adapter: {nodeSelector: {}, imagePullSecrets: [{name: mine}], `+
		`topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway}]}`)
	for s, want := range map[source]string{
		c.source(t, namespace, "demo-casskop"): "128Mi map[pool:tools] [{a}] 0",
		own:                                    "128Mi map[] [{mine}] 1",
	} {
		testkit.Eventually(t, "the pod's shape", func() error {
			pod := s.pod()
			return differs(want, fmt.Sprintf("%s %v %v %d",
				pod.Containers[0].Resources.Limits.Memory(), pod.NodeSelector, pod.ImagePullSecrets, len(pod.TopologySpreadConstraints)))
		})
	}
}

// testBadSettings leaves its keys in place for the restart that follows it.
func testBadSettings(t *testing.T, c *cluster) {
	for _, row := range []struct{ configMap, key, value string }{
		{"config-observability", "tracing-protocol", "grcp"},
		{"config-logging", "loglevel.controller", "loud"},
		{"config-sinks", "allowed-host", "a.example"},
	} {
		c.configure(t, row.configMap, row.key, row.value)
		c.awaitEvent(t, systemNamespace, row.configMap, "InvalidSetting", 1, row.key)
	}
}

// startBeforeAPIServer starts the controller with no way to the API server, as before a mesh's proxy.
// The server then refuses its Role's rights for a while, as one may that has just started.
func startBeforeAPIServer(t *testing.T, c *cluster) {
	t.Helper()
	bindings := c.Client.RbacV1().RoleBindings(systemNamespace)
	subjects := await(t, bindings, "controller", nil).Subjects
	edit(t, bindings, "controller", func(binding *rbacv1.RoleBinding) { binding.Subjects = nil })
	c.Crash()

	// Its informers list, as they do on an API server that cannot stream a watch's first state.
	readiness := c.startController(t, "KUBE_FEATURE_WatchListClient=false")
	c.controller.WaitForText(t, "Waiting for the API server")
	testkit.Check(t, c.Resume(t.Context()))
	c.controller.WaitForText(t, `cannot get resource "configmaps"`)
	edit(t, bindings, "controller", func(binding *rbacv1.RoleBinding) { binding.Subjects = subjects })
	testkit.Check(t, c.controller.AwaitHTTP(t.Context(), readiness))
}
