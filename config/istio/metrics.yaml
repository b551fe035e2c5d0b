# Adapters and the controller take plain text on their metrics port only, so that a Prometheus
# outside the mesh can scrape them even where the mesh is strict by default.
apiVersion: security.istio.io/v1
kind: PeerAuthentication
metadata:
  name: eventing-cassandra
  namespace: db
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: eventing-cassandra}
  mtls: {mode: STRICT}
  portLevelMtls:
    "9090": {mode: PERMISSIVE}
---
# The controller and the shared adapter.
apiVersion: security.istio.io/v1
kind: PeerAuthentication
metadata:
  name: eventing-cassandra
  namespace: eventing-cassandra
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: eventing-cassandra}
  mtls: {mode: STRICT}
  portLevelMtls:
    "9090": {mode: PERMISSIVE}
