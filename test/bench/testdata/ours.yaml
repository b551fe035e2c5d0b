apiVersion: sources.knative.dev/v1alpha1
kind: CassandraTopologySource
metadata:
  name: bench
spec:
  adapter: {mode: $MODE}
  eventTypes: [dev.knative.cassandra.cluster.ready]
  sink:
    ref: {apiVersion: v1, kind: Service, name: sink}
    uri: /$DELAY
