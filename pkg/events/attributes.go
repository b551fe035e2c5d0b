package events

import "net/url"

// The extension attributes. All are strings, since Triggers filter on nothing else.
const (
	AttributeNamespace    = "namespace"
	AttributeCluster      = "cluster"
	AttributeOperator     = "operator"
	AttributePartitionKey = "partitionkey"
	AttributeDatacenter   = "datacenter"
	AttributeRack         = "rack"
	AttributeInitial      = "initial"
	AttributeOperation    = "operation"
	AttributeStream       = "clusterstream"
	AttributeSequence     = "clustersequence"
)

// These attributes give way to a user's own extension of the same name, so they are not reserved.
const (
	// AttributeState is the cluster's state after the change.
	AttributeState = "state"
	// AttributeSeverity is one of the severities.
	AttributeSeverity = "severity"
	// AttributeChanged lists, on cluster.settled, what has finished, with a comma before and after each.
	AttributeChanged = "changed"
)

// The values of AttributeSeverity.
const (
	SeverityInfo     = "info"
	SeverityWarning  = "warning"
	SeverityCritical = "critical"
)

// ReservedAttributes lists the names that ceOverrides and labelExtensions may not use.
func ReservedAttributes() []string {
	return []string{
		"id", "source", "specversion", "type", "subject", "time", "datacontenttype", "dataschema", "data",
		AttributeNamespace, AttributeCluster, AttributeOperator, AttributePartitionKey, AttributeDatacenter,
		AttributeRack, AttributeInitial, AttributeOperation, AttributeStream, AttributeSequence,
		"knativeerrordest", "knativeerrorcode", "knativeerrordata", "knativebrokerttl", "knativearrivaltime",
	}
}

// SourceURI is the `source` attribute of a CassandraTopologySource's events.
func SourceURI(namespace, name string) string {
	return "/apis/sources.knative.dev/namespaces/" + namespace + "/cassandratopologysources/" + name
}

// AttributeValue is a name as it appears in attributes and in `subject`. It is
// percent-encoded, because attributes travel in HTTP headers; the data has the exact name.
func AttributeValue(name string) string { return url.PathEscape(name) }
