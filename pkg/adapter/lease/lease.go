// Package lease elects the one adapter of a source that may write.
package lease

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordination "k8s.io/client-go/kubernetes/typed/coordination/v1"

	"knative.dev/eventing-cassandra/internal/election"
)

// ErrLost says that this adapter may no longer be the leader.
var ErrLost = election.ErrLost

// Lease is one adapter's view of its source's Lease.
type Lease = election.Lease

// New makes a candidate for the Lease with the given name, labels and owner.
// A process that restarts under the same identity leads again at once.
func New(leases coordination.LeasesGetter, meta metav1.ObjectMeta, identity string) *Lease {
	return election.New(leases, meta, identity)
}
