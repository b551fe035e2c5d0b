# Only the source of source-to-broker.yaml may send to the Broker.
# Needs Knative's feature authentication-oidc; without it Knative refuses the policy.
# Knative ignores it while that source does not exist, and by default then admits the whole namespace.
apiVersion: eventing.knative.dev/v1alpha1
kind: EventPolicy
metadata:
  name: only-topology
spec:
  to:
    - ref: {apiVersion: eventing.knative.dev/v1, kind: Broker, name: default}
  from:
    - ref: {apiVersion: sources.knative.dev/v1alpha1, kind: CassandraTopologySource, name: topology}
