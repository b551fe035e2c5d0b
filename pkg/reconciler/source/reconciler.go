// Package source reconciles a CassandraTopologySource into a running adapter, and reports on it.
package source

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"knative.dev/pkg/apis"
	duckv1 "knative.dev/pkg/apis/duck/v1"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/network"
	"knative.dev/pkg/reconciler"
	"knative.dev/pkg/tracker"

	"knative.dev/eventing-cassandra/pkg/apis/sources/v1alpha1"
	"knative.dev/eventing-cassandra/pkg/events"
	"knative.dev/eventing-cassandra/pkg/reconciler/records"
	"knative.dev/eventing-cassandra/pkg/reconciler/sink"
	"knative.dev/eventing-cassandra/pkg/reconciler/source/resources"
)

// Reconciler keeps each source's objects and status. Its type name is part of the name of the controller's Lease.
type Reconciler struct {
	adapterImage string
	config       configStore
	tracker      tracker.Interface
	sinks        *sink.Resolver
	children     *children
	permissions  *permissionChecker
	rollouts     rolloutInspector
	records      *records.Cache
}

var _ reconciler.OnDeletionInterface = (*Reconciler)(nil)

// ReconcileKind runs every step even if an earlier one fails, so that each condition is current.
func (r *Reconciler) ReconcileKind(ctx context.Context, source *v1alpha1.CassandraTopologySource) reconciler.Event {
	var rechecks []time.Duration
	report := func(conditionType apis.ConditionType, o outcome) {
		source.Status.SetCondition(o.condition(conditionType))
		if o.recheck > 0 {
			rechecks = append(rechecks, o.recheck)
		}
	}
	config := r.config.load()

	source.Status.CloudEventAttributes = eventAttributes(source)
	source.Status.Auth = &duckv1.AuthStatus{ServiceAccountName: new(resources.AccountName(source))}
	chooseReadyScope(source)
	selectionChanged := trackSelection(source, time.Now())

	sinks := r.resolveSinks(ctx, source, config.allowedHosts)
	report(v1alpha1.ConditionSinkProvided, sinks.outcome)

	account, accountUsable := r.reconcileAccount(ctx, source)
	report(v1alpha1.ConditionSufficientPermissions, account)

	deployed := r.reconcileAdapter(ctx, source, config, sinks, selectionChanged || !accountUsable)
	report(v1alpha1.ConditionDeployed, deployed)

	troubled := r.records.Troubled(source.UID)
	for _, summed := range recordConditions {
		if summed == v1alpha1.ConditionRingReadable && source.Spec.CQL == nil {
			source.Status.ClearCondition(summed)
			continue
		}
		summary := sumUp(summed, troubled, deployed.isFine(), time.Now())
		if summed == v1alpha1.ConditionDelivering && summary.isFine() && sinks.sink.URL == "" {
			summary = pending(v1alpha1.ReasonWaitingForSink, "events are held until the sink has an address; see SinkProvided")
		}
		report(summed, summary)
	}

	if len(rechecks) > 0 {
		return controller.NewRequeueAfter(slices.Min(rechecks))
	}
	return nil
}

// ObserveDeletion forgets a source. Owner references remove what was made for it.
func (r *Reconciler) ObserveDeletion(_ context.Context, key types.NamespacedName) error {
	gone := &v1alpha1.CassandraTopologySource{}
	gone.Namespace, gone.Name = key.Namespace, key.Name
	r.tracker.OnDeletedObserver(gone)
	r.children.forget(key)
	r.permissions.forget(key)
	return nil
}

// reconcileAccount is not usable if pods would run as an account that merely has the name of ours.
func (r *Reconciler) reconcileAccount(ctx context.Context, source *v1alpha1.CassandraTopologySource) (o outcome, usable bool) {
	name := resources.AdapterName(source.Name)
	if source.Spec.ServiceAccountName == "" {
		if err := r.children.ensureAccount(ctx, source); err != nil {
			return writeFailure("ServiceAccount", name, err), false
		}
	}
	if err := r.children.ensureBinding(ctx, source); err != nil {
		return writeFailure("RoleBinding", name, err), true
	}
	return r.permissions.check(ctx, source), true
}

// reconcileAdapter leaves the Deployment as it is while held, or while the sinks could not be looked up.
func (r *Reconciler) reconcileAdapter(
	ctx context.Context, source *v1alpha1.CassandraTopologySource, config config, sinks sinks, held bool,
) outcome {
	if !sinks.isFine() && r.neverDeployed(source) {
		return pending(v1alpha1.ReasonWaitingForSink, "the adapter starts once SinkProvided is True")
	}
	if held || sinks.inconclusive {
		return pending(v1alpha1.ReasonDeploying, "the current settings have yet to be given to the adapter")
	}
	name := resources.AdapterName(source.Name)
	wanted, err := resources.MakeDeployment(resources.Adapter{
		Source:        source,
		Image:         r.adapterImage,
		Sink:          sinks.sink,
		DeadLetter:    sinks.deadLetter,
		SelectedSince: source.Status.Selection.Since.Time,
		ClusterDomain: network.GetClusterDomainName(),
		Logging:       config.logging,
		Observability: config.observability,
	})
	if err != nil {
		return writeFailure("Deployment", name, err)
	}
	deployment, err := r.children.ensureDeployment(ctx, source, wanted)
	if err != nil {
		return writeFailure("Deployment", name, err)
	}
	return r.rollouts.inspect(ctx, deployment)
}

func (r *Reconciler) neverDeployed(source *v1alpha1.CassandraTopologySource) bool {
	deployed := source.Status.GetCondition(v1alpha1.ConditionDeployed)
	waiting := deployed.IsUnknown() && (deployed.Reason == "" || deployed.Reason == v1alpha1.ReasonWaitingForSink)
	return waiting && !r.children.hasDeployment(source)
}

func eventAttributes(source *v1alpha1.CassandraTopologySource) []duckv1.CloudEventAttributes {
	var attributes []duckv1.CloudEventAttributes
	for _, entry := range events.Catalogue() {
		if events.Filter(source.Spec.EventTypes).Allows(entry.Type) && (source.Spec.CQL != nil || !entry.NeedsCQL()) {
			attributes = append(attributes, duckv1.CloudEventAttributes{
				Type: entry.Type, Source: events.SourceURI(source.Namespace, source.Name),
			})
		}
	}
	return attributes
}
