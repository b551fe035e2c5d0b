# Guards every pod in db that has the label cassandra.sources.knative.dev/role=sink: the launchers,
# the notifier, the display, and any sink of your own that takes events on port 8080.
#
# Mutual TLS is strict for these pods only. For the whole namespace it could cut Cassandra's gossip
# and an operator's calls to its pods.
apiVersion: security.istio.io/v1
kind: PeerAuthentication
metadata:
  name: cassandra-sinks
  namespace: db
spec:
  selector:
    matchLabels: {cassandra.sources.knative.dev/role: sink}
  mtls: {mode: STRICT}
  portLevelMtls:
    "9090": {mode: PERMISSIVE}
---
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata:
  name: cassandra-sinks
  namespace: db
spec:
  selector:
    matchLabels: {cassandra.sources.knative.dev/role: sink}
  action: ALLOW
  rules:
    - from:
        # This namespace's dedicated adapters. Without namespaces, the pattern would match every tenant's.
        # Add the account of a source that sets serviceAccountName.
        - source:
            namespaces: [db]
            principals: ["*-cassandra-source"]
        - source:
            principals:
              - cluster.local/ns/eventing-cassandra/sa/eventing-cassandra-shared-adapter
              # A Broker's events come from its filter, and its dead letters from its dispatcher.
              - cluster.local/ns/knative-eventing/sa/mt-broker-filter
              - cluster.local/ns/knative-eventing/sa/imc-dispatcher
      to:
        - operation:
            ports: ["8080"]
    # Metrics, for a Prometheus inside or outside the mesh.
    - to:
        - operation:
            ports: ["9090"]
