package deploy_test

import (
	"strings"
	"testing"

	"knative.dev/eventing-cassandra/test/testkit"
)

func TestTheExampleOverlay(t *testing.T) {
	objects, err := render(t, "", "kubectl", "kustomize", "deploy/kustomize/example")
	testkit.Check(t, err)
	objects.checkFitsASharedNamespace(t)

	pod := objects.pod(t, namespace, controller)
	wantEqual(t, pod.Spec.Containers[0].Image, registry+"/controller:latest")
	wantEqual(t, adapterImage(pod), registry+"/receive_adapter:latest")
	wantEqual(t, pod.Spec.ImagePullSecrets[0].Name, "registry")
	wantEqual(t, objects.settings(t, "adapters")["image-pull-secrets"], "registry")
}

func TestTheBaseFromAGitURL(t *testing.T) {
	head, err := run(t, "", "git", "rev-parse", "HEAD")
	if err != nil {
		t.Skipf("this is no git checkout: %v", err)
	}
	url := "file://" + testkit.Path() + "//deploy/kustomize/base?timeout=300&ref=" + strings.TrimSpace(head)
	objects, err := render(t, "", "kubectl", "kustomize", url)
	testkit.Check(t, err)
	wantEqual(t, adapterImage(objects.pod(t, product, controller)), "ko://knative.dev/eventing-cassandra/cmd/receive_adapter")
}
