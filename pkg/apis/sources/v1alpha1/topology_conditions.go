package v1alpha1

import (
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"knative.dev/pkg/kmeta"
)

// ClusterLabel is a record's label that holds ClusterLabelValue of the cluster's name.
const ClusterLabel = AnnotationPrefix + "cluster"

// The conditions that every record has. They are Unknown while the cluster is not seen.
const (
	// RecordReady is True while the cluster has been ready and every node is up.
	RecordReady = "Ready"
	// RecordSettled is True while the cluster is ready and no requested change is outstanding.
	RecordSettled = "Settled"
)

// ConditionPodsSeen is False on a record while the cluster's pods cannot be seen, so that
// only the operator's status tells its health. The source stays Ready.
const ConditionPodsSeen = "PodsSeen"

// More reasons of a record's conditions. RecordReady and RecordSettled also take the cluster's state as their reason.
const (
	// ReasonStale says that the cluster's resources cannot be listed or watched.
	ReasonStale = "Stale"
	// ReasonDamagedRecord says that the record's checkpoint cannot be read.
	ReasonDamagedRecord = "DamagedRecord"
	// ReasonNotSeenYet says that the adapter has not had a look at the cluster.
	ReasonNotSeenYet = "NotSeenYet"
	// ReasonUnselected says that the source no longer selects the cluster.
	ReasonUnselected = "Unselected"
	// ReasonPodsNotSeen is the reason of ConditionPodsSeen.
	ReasonPodsNotSeen = "PodsNotSeen"
)

var notInLabel = regexp.MustCompile(`[^A-Za-z0-9_.-]+`)

// ClusterLabelValue makes a cluster's name fit for a label. A name that fits stays as it is.
func ClusterLabelValue(name string) string {
	if len(validation.IsValidLabelValue(name)) == 0 {
		return name
	}
	return strings.Trim(kmeta.ChildName(notInLabel.ReplaceAllString(name, "-"), ""), "-_.")
}
