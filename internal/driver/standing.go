package driver

import (
	"time"

	"knative.dev/eventing-cassandra/pkg/topology"
)

// Standing sums a cluster up for people and for pipelines. It changes only when the checkpoint does.
type Standing struct {
	State topology.State
	// Since is when the state began. It is zero if that was not seen.
	Since time.Time
	// NodesAsked counts the nodes that should run. NodesReady is nil where neither pods nor ring are seen.
	NodesAsked int
	NodesReady *int
	// PodsUnseen lists the datacenters whose pods are not seen.
	PodsUnseen []string
	Operations []Operation
	// NotReady says why the cluster has not been ready, or lacks a node. It is empty if it is ready.
	NotReady string
	// NotSettled is like NotReady, and also names what is outstanding.
	NotSettled string
	Stalled    bool
}

// Operation is work that has started and not ended.
type Operation struct {
	// ID is empty for work that was under way when the cluster was discovered.
	ID, Type, Datacenter, Rack string
	// Since is zero if the start was not seen.
	Since time.Time
}

// Standing is the zero value while the checkpoint holds no cluster.
func (d *Driver) Standing() Standing {
	cluster := d.Checkpoint.Cluster
	if cluster == nil {
		return Standing{}
	}
	s := Standing{State: cluster.State(), NodesAsked: cluster.Nodes()}
	if s.State != topology.StateReady {
		s.NotSettled = "the cluster is " + string(s.State)
		if s.State != topology.StateChanging {
			s.NotReady = s.NotSettled
		}
	}
	return s
}
