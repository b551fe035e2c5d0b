//go:build e2e

// Package mesh_test runs the samples under config/istio on a cluster with Istio's ambient mesh. Elsewhere the tests skip.
// The namespaces of Knative and of the controller must be in the mesh.
// The tests run one after another, because they put policies on Knative's pods for a while.
package mesh_test

import (
	"context"
	_ "embed"
	"fmt"
	"regexp"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"knative.dev/eventing-cassandra/test/testkit"
	"knative.dev/eventing-cassandra/test/testkit/live"
	"knative.dev/eventing-cassandra/test/testkit/scene"
)

const (
	systemNamespace = "eventing-cassandra"
	answered        = "answered"
	cutOff          = "cut off"
)

var (
	//go:embed probe.yaml
	probeManifest   string
	sampleNamespace = regexp.MustCompile(`\bdb\b`)
)

// newMeshScene makes a namespace whose pods will be in the mesh.
func newMeshScene(t *testing.T) scene.Scene {
	t.Helper()
	proxies, err := live.Connect(t).Client.AppsV1().DaemonSets(metav1.NamespaceAll).List(t.Context(), metav1.ListOptions{FieldSelector: "metadata.name=ztunnel"})
	testkit.Check(t, err)
	if len(proxies.Items) == 0 {
		t.Skip("needs Istio's ambient mesh, but the cluster has no DaemonSet ztunnel")
	}
	s := scene.New(t)
	s.Kubectl("label namespace " + s.Name + " istio.io/dataplane-mode=ambient")
	return s
}

// wantEnrolled fails the test unless the namespace has running pods and all are in the mesh. No policy holds for any other.
func wantEnrolled(t *testing.T, namespace string) {
	t.Helper()
	testkit.Eventually(t, "the pods of "+namespace+" to be in the mesh", func() error {
		pods, err := live.Connect(t).Client.CoreV1().Pods(namespace).List(t.Context(), metav1.ListOptions{FieldSelector: "status.phase=Running"})
		if err != nil {
			return err
		}
		if len(pods.Items) == 0 {
			return fmt.Errorf("%s has no running pod", namespace)
		}
		for _, pod := range pods.Items {
			if pod.Annotations["ambient.istio.io/redirection"] != "enabled" {
				return fmt.Errorf("%s is not", pod.Name)
			}
		}
		return nil
	})
}

// applyPolicies creates shipped policies with the scene's namespace in place of db, until the test ends.
// One that the cluster has already is left as it is.
func applyPolicies(s scene.Scene, pattern string) {
	s.T.Helper()
	policies, err := testkit.ReadObjects("config/istio/" + pattern)
	testkit.Check(s.T, err)
	for _, policy := range policies {
		text, err := policy.MarshalJSON()
		testkit.Check(s.T, err)
		testkit.Check(s.T, policy.UnmarshalJSON(sampleNamespace.ReplaceAll(text, []byte(s.Name))))
		resource, err := s.Resource(policy)
		testkit.Check(s.T, err)
		_, err = resource.Create(s.T.Context(), policy, metav1.CreateOptions{})
		if apierrors.IsAlreadyExists(err) {
			continue
		}
		testkit.Check(s.T, err)
		s.T.Cleanup(func() { testkit.Check(s.T, s.Delete(context.Background(), policy)) })
		if policy.GetKind() == "AuthorizationPolicy" {
			wantAccepted(s, policy)
		}
	}
}

// wantAccepted reads the policy's status, which is the only place that tells of a rule that ztunnel cannot enforce.
func wantAccepted(s scene.Scene, policy *unstructured.Unstructured) {
	s.T.Helper()
	testkit.Eventually(s.T, "ztunnel to accept "+policy.GetName(), func() error {
		reason := live.Kubectl(s.T, "get", "authorizationpolicy", policy.GetName(), "--namespace", policy.GetNamespace(),
			`--output=jsonpath={.status.conditions[?(@.type=="ZtunnelAccepted")].reason}`)
		if reason != "Accepted" {
			return fmt.Errorf("the reason is %q", reason)
		}
		return nil
	})
}

// probe is a pod that runs under an account of its own name.
type probe struct {
	in   scene.Scene
	name string
}

func newProbe(s scene.Scene, name string) probe {
	s.T.Helper()
	image := live.Image(s.T, "./test/mesh/probe")
	s.ApplyYAML(s.T, s.Name, strings.NewReplacer("$NAME", name, "$IMAGE", image).Replace(probeManifest))
	s.Kubectl("wait pod/" + name + " --for=condition=Ready --timeout=3m")
	return probe{s, name}
}

// want waits until a request to each address has this result, since a policy takes a moment to arrive.
func (p probe) want(result string, addresses ...string) {
	p.in.T.Helper()
	for _, address := range addresses {
		testkit.Eventually(p.in.T, fmt.Sprintf("%s to be %s at %s", p.name, result, address), func() error {
			if got := p.in.Kubectl("exec " + p.name + " -- /ko-app/probe http://" + address); got != result {
				return fmt.Errorf("the result is %q", got)
			}
			return nil
		})
	}
}

// podAddress is a port of the first pod that the flags of kubectl get select.
func podAddress(s scene.Scene, flags, port string) string {
	s.T.Helper()
	return s.Field("pods "+flags, ".status.podIP")[0] + ":" + port
}
