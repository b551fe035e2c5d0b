# Has the Prometheus Operator scrape the adapters, the controller and the notifiers.
# The first two need `metrics-protocol: prometheus` in the ConfigMap config-observability.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: eventing-cassandra-adapters
  namespace: eventing-cassandra
  labels:
    app.kubernetes.io/name: eventing-cassandra
spec:
  namespaceSelector:
    any: true
  selector:
    matchLabels:
      app.kubernetes.io/name: eventing-cassandra
    matchExpressions:
      - {key: app.kubernetes.io/component, operator: In, values: [adapter, shared-adapter]}
  podMetricsEndpoints:
    - port: http-metrics
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: eventing-cassandra-controller
  namespace: eventing-cassandra
  labels:
    app.kubernetes.io/name: eventing-cassandra
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: eventing-cassandra
      app.kubernetes.io/component: controller
  podMetricsEndpoints:
    - port: http-metrics
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: eventing-cassandra-notifiers
  namespace: eventing-cassandra
  labels:
    app.kubernetes.io/name: eventing-cassandra
spec:
  namespaceSelector:
    any: true
  selector:
    matchLabels:
      app.kubernetes.io/name: notifier
      app.kubernetes.io/part-of: eventing-cassandra
  podMetricsEndpoints:
    - port: http-metrics
      relabelings:
        # CassandraNotifierDown finds the notifiers by this name.
        - {action: replace, targetLabel: job, replacement: cassandra-notifier}
