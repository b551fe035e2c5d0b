apiVersion: v1
kind: ConfigMap
metadata:
  name: eventing-cassandra-config-adapters
  namespace: eventing-cassandra
data:
  # The Secret must be in each namespace that has a source.
  image-pull-secrets: registry
  priority-class-name: platform
  node-selector: "{kubernetes.io/os: linux}"
  resources: "{requests: {cpu: 20m, memory: 48Mi}, limits: {memory: 256Mi}}"
