package fault

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"knative.dev/eventing-cassandra/test/testkit"
)

const (
	clusterNames = 12
	pace         = 25 * time.Millisecond
	// lastingCluster is never deleted, so its record must always come back.
	lastingCluster = "c0"
)

// world plays the users and the operator, and remembers all that it did.
type world struct {
	kube      *testkit.Kube
	namespace string
	sink      *flakySink
	random    *rand.Rand
	pace      time.Duration

	mutex sync.Mutex
	lives []*life
}

// churn changes clusters until stop is closed, and then finishes their work in progress.
func (w *world) churn(ctx context.Context, stop <-chan struct{}) error {
	random := w.random
	var present [clusterNames]*life
	for {
		select {
		case <-stop:
			return w.finish(ctx, present[:])
		case <-time.After(w.pace):
		}
		slot := random.IntN(clusterNames)
		name, l, doomed := fmt.Sprintf("c%d", slot), present[slot], random.IntN(15) == 0
		switch {
		case l == nil || l.deleted:
			present[slot] = w.begin(name, someRacks(random)...)
		// What comes and goes unseen owes no event. Deleting only what the sink knows makes every deletion owed.
		case doomed && name != lastingCluster && w.sink.knows(l.uid):
			l.end()
		default:
			l.change(random)
		}
		if err := w.write(ctx, present[slot]); err != nil {
			return err
		}
	}
}

func (w *world) finish(ctx context.Context, present []*life) error {
	for _, l := range present {
		if l == nil || l.deleted {
			continue
		}
		l.finish()
		err := w.write(ctx, l)
		// An empty datacenter is not up, so it owes no ready event if it was emptied while no adapter ran.
		if err == nil && l.removeEmptied() {
			err = w.write(ctx, l)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *world) begin(name string, racks ...string) *life {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	l := newLife(w.namespace, name, racks...)
	w.lives = append(w.lives, l)
	return l
}

// write keeps trying, since the API server may be down.
func (w *world) write(ctx context.Context, l *life) error {
	ctx, cancel := context.WithTimeout(ctx, 2*testkit.Patience)
	defer cancel()
	return testkit.Await(ctx, func() error {
		if l.deleted {
			// A server that is just starting answers a bare 404 for a kind that it does not serve yet.
			if err := w.kube.Delete(ctx, l.resource.Object()); !apierrors.IsNotFound(err) || apierrors.IsUnexpectedServerError(err) {
				return err
			}
			return nil
		}
		stored, err := w.kube.Write(ctx, l.resource.Object())
		if err == nil {
			l.uid = string(stored.GetUID())
		}
		return err
	})
}
