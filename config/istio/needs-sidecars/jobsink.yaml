# NEVER APPLY THIS IN AMBIENT MODE. The rule matches an HTTP path, so Knative's pods need sidecars.
# ztunnel drops what it cannot match and keeps the DENY, which cuts off other JobSinks' senders.
#
# Only a Broker may start a Job through the JobSink db/easy-stress.
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata:
  name: db-easy-stress
  namespace: knative-eventing
spec:
  selector:
    matchLabels: {sinks.knative.dev/sink: job-sink}
  action: DENY
  rules:
    - from:
        - source:
            notPrincipals:
              - cluster.local/ns/knative-eventing/sa/mt-broker-filter
      to:
        - operation:
            ports: ["8080"]
            paths: [/db/easy-stress, /db/easy-stress/*]
