apiVersion: v2
name: eventing-cassandra
description: A Knative Eventing source that sends CloudEvents when a Cassandra cluster changes.
type: application
# hack/release.sh sets both.
version: 0.0.0
appVersion: latest
kubeVersion: ">=1.32.0-0"
keywords: [knative, cassandra, cloudevents]
