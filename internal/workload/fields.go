package workload

import "knative.dev/eventing-cassandra/internal/fields"

// ReadFields returns what is read of a StatefulSet or a pod.
func ReadFields() fields.Set { return fields.Of[document]() }
