# Knative takes events only from pods in the mesh. Its pods serve every namespace, so FIRST PUT
# EVERY SENDER TO ANY BROKER, CHANNEL, JOBSINK OR KAFKASINK IN THE MESH.
#
# Only the ports for events are strict. The API server must still reach the webhooks, and Prometheus the metrics.
# These rules cannot tell one Broker or JobSink from another. An EventPolicy can: see needs-oidc.
apiVersion: security.istio.io/v1
kind: PeerAuthentication
metadata:
  name: broker-ingress
  namespace: knative-eventing
spec:
  selector:
    matchLabels: {eventing.knative.dev/brokerRole: ingress}
  portLevelMtls:
    "8080": {mode: STRICT}
    "8443": {mode: STRICT}
---
apiVersion: security.istio.io/v1
kind: PeerAuthentication
metadata:
  name: imc-dispatcher
  namespace: knative-eventing
spec:
  selector:
    matchLabels: {messaging.knative.dev/channel: in-memory-channel, messaging.knative.dev/role: dispatcher}
  portLevelMtls:
    "8080": {mode: STRICT}
    "8443": {mode: STRICT}
---
apiVersion: security.istio.io/v1
kind: PeerAuthentication
metadata:
  name: broker-filter
  namespace: knative-eventing
spec:
  selector:
    matchLabels: {eventing.knative.dev/brokerRole: filter}
  portLevelMtls:
    "8080": {mode: STRICT}
    "8443": {mode: STRICT}
---
apiVersion: security.istio.io/v1
kind: PeerAuthentication
metadata:
  name: job-sink
  namespace: knative-eventing
spec:
  selector:
    matchLabels: {sinks.knative.dev/sink: job-sink}
  portLevelMtls:
    "8080": {mode: STRICT}
    "8443": {mode: STRICT}
---
apiVersion: security.istio.io/v1
kind: PeerAuthentication
metadata:
  name: kafka-sink-receiver
  namespace: knative-eventing
spec:
  selector:
    matchLabels: {app: kafka-sink-receiver}
  portLevelMtls:
    "8080": {mode: STRICT}
    "8443": {mode: STRICT}
---
# The sinks trust the filter, so only Knative's own dispatchers may hand it an event.
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata:
  name: broker-filter
  namespace: knative-eventing
spec:
  selector:
    matchLabels: {eventing.knative.dev/brokerRole: filter}
  action: DENY
  rules:
    - from:
        - source:
            notNamespaces: [knative-eventing]
      to:
        - operation:
            ports: ["8080", "8443"]
