# An overlay to copy. It installs into a namespace that exists, from a private registry.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: platform
resources:
  - ../base
# In a release's archive, each name is that of the released image.
images:
  - name: ko://knative.dev/eventing-cassandra/cmd/controller
    newName: registry.example.com/cassandra/controller
    newTag: latest
  - name: ko://knative.dev/eventing-cassandra/cmd/receive_adapter
    newName: registry.example.com/cassandra/receive_adapter
    newTag: latest
patches:
  - path: controller.yaml
  - path: adapters.yaml
