package sink

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	"knative.dev/pkg/apis"
	duckv1 "knative.dev/pkg/apis/duck/v1"

	"knative.dev/eventing-cassandra/pkg/apis/sources/v1alpha1"
)

const hidden = "REDACTED"

// Shown returns an address as a status may show it. Webhooks carry their keys in the query or,
// as Slack's do, in the path. A path within the cluster stays, since it names a Broker.
func (r *Resolver) Shown(source *v1alpha1.CassandraTopologySource, destination duckv1.Destination, address *apis.URL) *apis.URL {
	return r.rule(source, nil).shown(destination, address)
}

func (r inClusterRule) shown(destination duckv1.Destination, address *apis.URL) *apis.URL {
	shown := *address
	if destination.URI != nil && destination.URI.RawQuery != "" {
		shown.RawQuery = hidden
	}
	if destination.Ref == nil && strings.Trim(address.Path, "/") != "" {
		name, _ := r.serviceName(strings.ToLower(address.URL().Hostname()))
		if service := r.service(name); service == nil || service.Spec.Type == corev1.ServiceTypeExternalName {
			shown.Path, shown.RawPath = "/"+hidden, ""
		}
	}
	return &shown
}
