package v1alpha1

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"knative.dev/pkg/apis"
	duckv1 "knative.dev/pkg/apis/duck/v1"
)

// The conditions that make up a source's Ready.
const (
	// ConditionSinkProvided is True once the sink and the dead-letter sink have addresses that may be used.
	ConditionSinkProvided = duckv1.SourceConditionSinkProvided
	// ConditionSufficientPermissions is True while the adapter's account has every right it needs.
	ConditionSufficientPermissions apis.ConditionType = "SufficientPermissions"
	// ConditionDeployed is True once the adapter runs with the current settings and has listed what it watches.
	ConditionDeployed apis.ConditionType = "Deployed"
)

// The reasons of ConditionSinkProvided. For the dead-letter sink, DeadLetter comes before each.
const (
	ReasonSinkNotFound     = "SinkNotFound"
	ReasonSinkNotAllowed   = "SinkNotAllowed"
	ReasonSinkInvalid      = "SinkInvalid"
	ReasonSinkPortNotFound = "SinkPortNotFound"
	ReasonSinkLookupFailed = "SinkLookupFailed"
)

// The reasons of ConditionSufficientPermissions and ConditionDeployed.
const (
	ReasonMissingPermissions    = "MissingPermissions"
	ReasonPermissionCheckFailed = "PermissionCheckFailed"
	ReasonCheckingPermissions   = "CheckingPermissions"
	ReasonNotOwned              = "NotOwned"
	ReasonWriteFailed           = "WriteFailed"
	ReasonWaitingForSink        = "WaitingForSink"
	ReasonDeploying             = "Deploying"
	ReasonScaledToZero          = "ScaledToZero"
	ReasonPodRefused            = "PodRefused"
	ReasonUnschedulable         = "Unschedulable"
	ReasonMountFailed           = "MountFailed"
	ReasonImagePullFailed       = "ImagePullFailed"
	ReasonContainerFailed       = "ContainerFailed"
	ReasonAdapterNotReady       = "AdapterNotReady"
	ReasonHandingOver           = "HandingOver"
	ReasonLimitReached          = "LimitReached"
)

// ConditionClustersFound stands outside Ready. It is False while the source selects no cluster.
const ConditionClustersFound apis.ConditionType = "ClustersFound"

// The reasons of ConditionClustersFound.
const (
	ReasonNoOperator   = "NoOperator"
	ReasonNoneSelected = "NoneSelected"
	ReasonNoClusters   = "NoClusters"
)

// ConditionUpToDate stands outside Ready. It is False while a working adapter waits for a new image or new settings.
const ConditionUpToDate apis.ConditionType = "UpToDate"

// The reasons of ConditionUpToDate, besides ReasonHandingOver.
const (
	ReasonWaitingForTurn  = "WaitingForTurn"
	ReasonRestartsStopped = "RestartsStopped"
	ReasonInvalidSetting  = "InvalidSetting"
)

// ReasonNoAdapter is the reason of a record's Ready and Settled after a minute without an adapter.
const ReasonNoAdapter = "NoAdapter"

var readyDependents = []apis.ConditionType{ConditionSinkProvided, ConditionSufficientPermissions, ConditionDeployed}

var sourceConditions = apis.NewLivingConditionSet(readyDependents...)

var _ duckv1.KRShaped = (*CassandraTopologySource)(nil)

// GetGroupVersionKind implements kmeta.OwnerRefable.
func (*CassandraTopologySource) GetGroupVersionKind() schema.GroupVersionKind {
	return SchemeGroupVersion.WithKind(SourceKind)
}

// GetConditionSet implements duckv1.KRShaped.
func (*CassandraTopologySource) GetConditionSet() apis.ConditionSet { return sourceConditions }

// GetStatus implements duckv1.KRShaped.
func (s *CassandraTopologySource) GetStatus() *duckv1.Status { return &s.Status.Status }

// IsReady reports whether the source is Ready with its current spec.
func (s *CassandraTopologySource) IsReady() bool {
	return s.Status.ObservedGeneration == s.Generation && s.Status.IsReady()
}

// SetCondition sets one condition and brings Ready into line. Ready takes the reason of the first
// of its conditions that is False, or else Unknown, so it names a cause rather than an effect.
func (s *CassandraTopologySourceStatus) SetCondition(condition apis.Condition) {
	conditions := sourceConditions.Manage(s)
	conditions.InitializeConditions()
	switch {
	case slices.Contains(readyDependents, condition.Type):
		condition.Severity = apis.ConditionSeverityError
	case condition.IsFalse():
		condition.Severity = apis.ConditionSeverityWarning
	default:
		condition.Severity = apis.ConditionSeverityInfo
	}
	conditions.SetCondition(condition)

	ready := apis.Condition{Status: corev1.ConditionTrue}
	for _, dependent := range readyDependents {
		if c := conditions.GetCondition(dependent); ready.IsTrue() && !c.IsTrue() || ready.IsUnknown() && c.IsFalse() {
			ready = *c
		}
	}
	ready.Type = apis.ConditionReady
	conditions.SetCondition(ready)
}

// ClearCondition removes a condition that stands outside Ready.
func (s *CassandraTopologySourceStatus) ClearCondition(conditionType apis.ConditionType) {
	s.Conditions = slices.DeleteFunc(s.Conditions, func(c apis.Condition) bool { return c.Type == conditionType })
}
