package compat

import (
	"fmt"
	"testing"

	"github.com/cloudevents/sdk-go/v2/event"

	"knative.dev/eventing-cassandra/pkg/events"
	"knative.dev/eventing-cassandra/test/testkit"
)

// consumer knows what the released adapter has told it, and checks that later events fit that.
type consumer struct {
	t                       *testing.T
	stream                  string
	sequence                uint64
	exists, ready, degraded bool
	// open holds the operations under way, and ended all others.
	open, ended map[string]bool
}

func newConsumer(t *testing.T, stored []byte) *consumer {
	t.Helper()
	type place struct{ Jobs []struct{ ID string } }
	saved := decode[struct {
		Stream   string
		Sequence uint64
		Cluster  *struct {
			Ready, Degraded bool
			Datacenters     []struct {
				place
				Racks []place
			}
		}
	}](t, stored)
	c := &consumer{t: t, stream: saved.Stream, sequence: saved.Sequence, open: map[string]bool{}, ended: map[string]bool{}}
	if saved.Cluster == nil {
		return c
	}
	c.exists, c.ready, c.degraded = true, saved.Cluster.Ready, saved.Cluster.Degraded
	for _, dc := range saved.Cluster.Datacenters {
		for _, p := range append(dc.Racks, dc.place) {
			for _, job := range p.Jobs {
				if job.ID != "" {
					c.open[job.ID] = true
				}
			}
		}
	}
	return c
}

func (c *consumer) hear(heard testkit.Events) {
	c.t.Helper()
	for _, e := range heard {
		c.sequence++
		stream, sequence := e.Extensions()[events.AttributeStream], e.Extensions()[events.AttributeSequence]
		if stream != c.stream || sequence != fmt.Sprintf("%020d", c.sequence) {
			c.t.Errorf("%s is %s of the stream %s, want %d of %s", e.Type(), sequence, stream, c.sequence, c.stream)
		}
		if !c.accept(e) {
			c.t.Errorf("%s does not fit what came before: %s", e.Type(), e.Data())
		}
	}
}

func (c *consumer) accept(e event.Event) bool {
	fits := c.exists
	switch e.Type() {
	case events.ClusterCreated, events.ClusterDiscovered:
		fits, c.exists = !c.exists, true
	case events.ClusterDeleted:
		c.exists, c.ready, c.degraded = false, false, false
	case events.ClusterReady:
		fits, c.ready = !c.ready, true
	case events.ClusterDegraded:
		fits, c.degraded = !c.degraded, true
	case events.ClusterRecovered:
		fits, c.degraded = c.degraded, false
	case events.OperationStarted:
		id := decode[events.Data](c.t, e.Data()).Operation.ID
		fits, c.open[id] = !c.open[id] && !c.ended[id], true
	case events.OperationCompleted, events.OperationFailed:
		id := decode[events.Data](c.t, e.Data()).Operation.ID
		fits, c.ended[id] = c.open[id], true
		delete(c.open, id)
	}
	return fits
}
