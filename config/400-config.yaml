# Settings go beside _example, which is never read. Applying this file again keeps them.
apiVersion: v1
kind: ConfigMap
metadata:
  name: config-sinks
  namespace: eventing-cassandra
  labels:
    app.kubernetes.io/name: eventing-cassandra
data:
  _example: |
    # Hosts that may receive events although they are no Service of this cluster.
    # A change takes effect at once.
    allowed-hosts: |
      hooks.example.com
      *.corp.example.com:443
      192.0.2.0/24
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: config-adapters
  namespace: eventing-cassandra
  labels:
    app.kubernetes.io/name: eventing-cassandra
data:
  _example: |
    # The mode of sources that name none: Dedicated or Shared.
    default-mode: Dedicated
    # Defaults for every adapter's pods. A source's spec.adapter replaces each.
    # The Secrets must be in each source's namespace.
    image-pull-secrets: registry, mirror
    priority-class-name: monitoring
    resources: |
      requests: {cpu: 10m, memory: 48Mi}
      limits: {cpu: 500m, memory: 256Mi}
    node-selector: |
      pool: tools
    tolerations: |
      - {key: dedicated, value: tools, effect: NoSchedule}
    affinity: |
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
            - matchExpressions: [{key: spot, operator: DoesNotExist}]
    topology-spread-constraints: |
      - {maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: ScheduleAnyway}
    # The most adapters that an upgrade or a new setting restarts at a time.
    max-restarting: "5"
    # The shared adapter takes the defaults above, but for resources.
    shared-replicas: "1"
    shared-resources: |
      requests: {cpu: 50m, memory: 64Mi}
    max-shared-sources: "2000"
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: config-logging
  namespace: eventing-cassandra
  labels:
    app.kubernetes.io/name: eventing-cassandra
data:
  _example: |
    loglevel.controller: info
    # Changing either of these restarts the adapters, a few at a time.
    loglevel.cassandra-topology-adapter: info
    zap-logger-config: '{"encoding": "json"}'
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: config-observability
  namespace: eventing-cassandra
  labels:
    app.kubernetes.io/name: eventing-cassandra
data:
  _example: |
    # A change restarts the adapters. Restart the controller for its own metrics and traces.
    # none, prometheus (port 9090), grpc or http/protobuf; the last two need metrics-endpoint.
    metrics-protocol: none
    # none, grpc, http/protobuf or stdout.
    tracing-protocol: grpc
    tracing-endpoint: http://collector.observability:4317
    tracing-sampling-rate: "0.1"
    # enabled serves pprof on port 8008.
    runtime-profiling: disabled
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: config-leader-election
  namespace: eventing-cassandra
  labels:
    app.kubernetes.io/name: eventing-cassandra
data:
  # For the controller. With Knative's defaults a crash would cost a minute.
  lease-duration: 15s
  renew-deadline: 10s
  retry-period: 2s
