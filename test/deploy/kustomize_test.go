package deploy_test

import (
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
