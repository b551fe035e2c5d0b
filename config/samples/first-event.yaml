# A check of the installation that needs no Cassandra and no operator: a resource that describes a cluster, and a source for it.
# Nothing acts on the resource, so no pod of Cassandra starts. Needs event-display.yaml and third_party/crds/navigator.yaml.
# Navigator's kind is used because that operator has no CRD of its own which the stand-in could replace.
apiVersion: navigator.jetstack.io/v1alpha1
kind: CassandraCluster
metadata:
  name: first-event
spec:
  nodePools:
    - {name: pool1, datacenter: dc1, rack: rack1, replicas: 1}
---
apiVersion: sources.knative.dev/v1alpha1
kind: CassandraTopologySource
metadata:
  name: first-event
spec:
  clusters:
    names: [first-event]
    operators: [Navigator]
  sink:
    ref: {apiVersion: v1, kind: Service, name: event-display}
