// Package scylla reads the ScyllaClusters of the Scylla operator.
package scylla

import (
	"slices"
	"time"

	"knative.dev/eventing-cassandra/internal/workload"
	"knative.dev/eventing-cassandra/pkg/operators"
	"knative.dev/eventing-cassandra/pkg/operators/internal/field"
	"knative.dev/eventing-cassandra/pkg/topology"
)

// firstPass is how long after the first condition a new cluster's Available may appear.
const firstPass = time.Minute

// Operator implements operators.Operator.
type Operator struct{}

// Name implements operators.Operator.
func (Operator) Name() string { return "Scylla" }

// WorkloadLabels implements workload.Maker.
func (Operator) WorkloadLabels() workload.Labels {
	return workload.Labels{
		MarkKey: "app.kubernetes.io/managed-by", MarkValue: "scylla-operator",
		Cluster: "scylla/cluster", Version: "scylla/scylla-version",
	}
}

// Kinds implements operators.Operator. The ScyllaDBDatacenter that each ScyllaCluster owns would only repeat it.
func (Operator) Kinds() []operators.Kind {
	return []operators.Kind{{
		Group: "scylla.scylladb.com", Versions: []string{"v1"}, Kind: "ScyllaCluster", Plural: "scyllaclusters",
	}}
}

// Observe implements operators.Operator.
func (Operator) Observe(resources []operators.Resource) (operators.Report, error) {
	meta := resources[0].Meta
	v := version{cluster: resources[0].Content.(*cluster), generation: meta.Generation}
	datacenter := topology.DatacenterView{Name: v.datacenter}
	for i := range v.racks {
		datacenter.Racks = append(datacenter.Racks, v.rackView(i))
	}
	return operators.Report{
		Observation: topology.Observation{
			UID:         meta.UID,
			Created:     meta.Created,
			HasBeenUp:   v.hasBeenUp(),
			Terminating: meta.Terminating,
			Converged:   v.converged(),
			KeepsAbsent: v.removing,
			Datacenters: []topology.DatacenterView{datacenter},
		},
		Access: operators.Access{Service: meta.Name + "-client", PortName: "cql", Port: 9042},
	}, nil
}

// version is a cluster at one generation of its spec.
type version struct {
	*cluster
	generation int64
}

func (v version) current(c field.Condition) bool {
	if c.ObservedGeneration == 0 {
		return v.observedGeneration >= v.generation
	}
	return c.ObservedGeneration >= v.generation
}

// answered reports whether the racks' status was written for this spec. The
// top-level observedGeneration cannot say so: it advances before any work.
func (v version) answered() bool {
	if v.countsOnly {
		return v.observedGeneration == 0 || v.observedGeneration >= v.generation
	}
	return (v.progressing.True || v.progressing.False) && v.current(v.progressing)
}

func (v version) converged() bool {
	if !v.answered() || v.removing || v.upgrading || !v.hasPods() ||
		slices.ContainsFunc(v.racks, func(r rack) bool { return !r.whole() }) {
		return false
	}
	return v.countsOnly ||
		v.progressing.False && v.available.True && v.current(v.available) && v.degraded.False && v.current(v.degraded)
}

func (v version) hasPods() bool {
	return slices.ContainsFunc(v.racks, func(r rack) bool { return r.ready > 0 })
}

// hasBeenUp looks for what a first start-up never shows. In that, Available is False from the start.
func (v version) hasBeenUp() bool {
	switch {
	case v.converged(), v.upgrading, v.removing:
		return true
	case slices.ContainsFunc(v.racks, func(r rack) bool { return r.leaving || r.replacing || r.upgrading }):
		return true
	case v.available.True:
		return v.hasPods() && (v.progressing.False || v.generation > 1)
	default:
		return v.available.False && v.available.Since.Sub(v.firstChange) > firstPass
	}
}
