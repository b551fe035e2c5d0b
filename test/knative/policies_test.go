//go:build e2e

package knative_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"knative.dev/eventing-cassandra/test/testkit"
	"knative.dev/eventing-cassandra/test/testkit/live"
	"knative.dev/eventing-cassandra/test/testkit/scene"
)

// TestIstioPoliciesFitKnative checks the names that config/istio takes from Knative. It needs no mesh.
func TestIstioPoliciesFitKnative(t *testing.T) {
	scene.NeedBroker(t)
	c := live.Connect(t)
	objects, err := testkit.ReadObjects("config/istio/*.yaml")
	testkit.Check(t, err)
	forSidecars, err := testkit.ReadObjects("config/istio/needs-sidecars/*.yaml")
	testkit.Check(t, err)
	accounts := strings.Fields(live.Kubectl(t, "get", "pods", "--namespace", scene.KnativeNamespace, "--output=jsonpath={.items[*].spec.serviceAccountName}"))
	principal := regexp.MustCompile(`cluster\.local/ns/` + scene.KnativeNamespace + `/sa/([\w-]+)`)

	for _, object := range append(objects, forSidecars...) {
		text, err := object.MarshalJSON()
		testkit.Check(t, err)
		for _, match := range principal.FindAllStringSubmatch(string(text), -1) {
			if !slices.Contains(accounts, match[1]) {
				t.Errorf("%s names %s, but Knative's pods run as %q", object.GetName(), match[0], accounts)
			}
		}
		// KafkaSink is not part of Knative Eventing itself.
		if object.GetNamespace() != scene.KnativeNamespace || object.GetName() == "kafka-sink-receiver" {
			continue
		}
		selector, _, err := unstructured.NestedStringMap(object.Object, "spec", "selector", "matchLabels")
		testkit.Check(t, err)
		pods, err := c.Client.CoreV1().Pods(scene.KnativeNamespace).List(t.Context(), metav1.ListOptions{LabelSelector: labels.FormatLabels(selector)})
		testkit.Check(t, err)
		if len(pods.Items) == 0 {
			t.Errorf("%s %s selects no pod", object.GetKind(), object.GetName())
		}
	}
}
