# NEVER APPLY THIS IN AMBIENT MODE. These rules match HTTP paths and hosts, so Knative's pods need sidecars.
# ztunnel drops what it cannot match and keeps the DENY, which cuts off every Broker in the cluster.
#
# Only the adapter of the source topology, dedicated or shared, may send to the Broker db/default.
#
# An event passes three shared pods: ingress, dispatcher, filter. Each gets a DENY for this
# Broker's addresses alone, since an ALLOW would shut out every other Broker's senders.
# Each names its port, or Istio would apply it to all traffic that is not HTTP.
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata:
  name: db-default-ingress
  namespace: knative-eventing
spec:
  selector:
    matchLabels:
      eventing.knative.dev/brokerRole: ingress
  action: DENY
  rules:
    - from:
        - source:
            notPrincipals:
              - cluster.local/ns/db/sa/topology-cassandra-source
              - cluster.local/ns/eventing-cassandra/sa/eventing-cassandra-shared-adapter
      to:
        - operation:
            ports: ["8080"]
            paths: [/db/default, /db/default/*]
---
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata:
  name: db-default-channel
  namespace: knative-eventing
spec:
  selector:
    matchLabels:
      messaging.knative.dev/channel: in-memory-channel
      messaging.knative.dev/role: dispatcher
  action: DENY
  rules:
    - from:
        - source:
            notPrincipals:
              - cluster.local/ns/knative-eventing/sa/mt-broker-ingress
      # The dispatcher finds a channel by host, with or without the Service's suffix, or by path.
      to:
        - operation:
            ports: ["8080"]
            hosts:
              - default-kne-trigger-kn-channel.db
              - default-kne-trigger-kn-channel.db.*
              - default-kne-trigger.db
              - default-kne-trigger.db.*
        - operation:
            ports: ["8080"]
            paths: [/db/default-kne-trigger, /db/default-kne-trigger/*]
---
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata:
  name: db-triggers
  namespace: knative-eventing
spec:
  selector:
    matchLabels:
      eventing.knative.dev/brokerRole: filter
  action: DENY
  rules:
    - from:
        - source:
            notPrincipals:
              - cluster.local/ns/knative-eventing/sa/imc-dispatcher
      to:
        - operation:
            ports: ["8080"]
            paths: [/triggers/db/*]
