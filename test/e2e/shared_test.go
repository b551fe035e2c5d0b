//go:build e2e

package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"knative.dev/eventing-cassandra/pkg/apis/sources/v1alpha1"
	"knative.dev/eventing-cassandra/test/testkit"
	"knative.dev/eventing-cassandra/test/testkit/live"
)

var tenants = flag.Int("tenants", 10, "namespaces in TestSharedByDefault")

// It changes the default mode, so it does not run beside other tests.
func TestSharedByDefault(t *testing.T) {
	cluster := live.Connect(t)
	cluster.EnsureCRDs(t, testkit.CassKopCRD)
	live.WaitForInstall(t)
	cluster.Configure(t, "config-adapters", "default-mode", string(v1alpha1.AdapterShared))
	t.Cleanup(func() { cluster.Configure(t, "config-adapters", "default-mode", string(v1alpha1.AdapterDedicated)) })
	ctx, cancel := context.WithTimeout(t.Context(), testkit.Patience+time.Duration(*tenants)*3*time.Second)
	defer cancel()

	home := cluster.Namespace(t)
	address := startHostSink(t, cluster, home)
	want := map[string][]string{}
	var annotated []*testkit.CassKop
	// One pod stands behind all the Services, since a node has no room for a pod in each namespace.
	for range *tenants {
		namespace := cluster.Namespace(t)
		cluster.ApplyYAML(t, namespace, `
{apiVersion: v1, kind: Service, metadata: {name: sink}, spec: {selector: {app: sink}, ports: [{name: http, port: 80}]}}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: sink, labels: {kubernetes.io/service-name: sink}}
addressType: IPv4
ports: [{name: http, port: 8080}]
endpoints: [{addresses: [`+address+`]}]`)
		c := testkit.NewCassKop(namespace, "demo")
		c.Annotations[v1alpha1.SinkAnnotation] = "http://sink"
		cluster.Put(t, c.Object())
		annotated = append(annotated, c)
		want["sink."+namespace+".svc.cluster.local"] = []string{namespace}
	}
	for _, c := range annotated {
		cluster.Put(t, c.Ready().Object())
	}
	testkit.Check(t, testkit.Await(ctx, func() error {
		body, err := cluster.Client.CoreV1().Pods(home).ProxyGet("http", "sink", "8080", "/hosts", nil).DoRaw(ctx)
		var got map[string][]string
		if err == nil {
			err = json.Unmarshal(body, &got)
		}
		if diff := cmp.Diff(want, got); err == nil && diff != "" {
			err = fmt.Errorf("what each sink heard (-want +got):\n%s", diff)
		}
		return err
	}))
	for _, c := range annotated {
		deployments, err := cluster.Client.AppsV1().Deployments(c.Namespace).List(ctx, metav1.ListOptions{})
		testkit.Check(t, err)
		if len(deployments.Items) > 0 {
			t.Errorf("%s has an adapter of its own", c.Namespace)
		}
	}

	cluster.WaitForDeployment(t, testkit.SystemNamespace, testkit.SharedAdapter)
	for _, c := range annotated {
		testkit.Check(t, cluster.Delete(ctx, c.Object()))
	}
	testkit.Check(t, testkit.Await(ctx, func() error {
		_, err := cluster.Client.AppsV1().Deployments(testkit.SystemNamespace).Get(ctx, testkit.SharedAdapter, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			return nil
		}
		return errors.Join(errors.New("the shared Deployment has outlived its last source"), err)
	}))
}

// startHostSink returns the pod's address.
func startHostSink(t *testing.T, cluster *live.Cluster, namespace string) (address string) {
	t.Helper()
	cluster.ApplyYAML(t, namespace, `
apiVersion: v1
kind: Pod
metadata: {name: sink}
spec:
  automountServiceAccountToken: false
  terminationGracePeriodSeconds: 1
  containers:
    - name: sink
      image: `+live.Image(t, "./test/e2e/hostsink")+`
      securityContext:
        allowPrivilegeEscalation: false
        runAsNonRoot: true
        capabilities: {drop: [ALL]}
        seccompProfile: {type: RuntimeDefault}`)
	testkit.Eventually(t, "the sink's address", func() error {
		pod, err := cluster.Client.CoreV1().Pods(namespace).Get(t.Context(), "sink", metav1.GetOptions{})
		if err != nil {
			return err
		}
		if address = pod.Status.PodIP; address == "" {
			return fmt.Errorf("its status is %+v", pod.Status)
		}
		return nil
	})
	return address
}
