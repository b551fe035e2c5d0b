package main

import (
	"context"
	"fmt"
	"log"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"k8s.io/client-go/tools/cache"

	"knative.dev/eventing-cassandra/pkg/client/injection/informers/sources/v1alpha1/cassandratopologysource"
)

const requestTimeout = 10 * time.Second

// probes stands in for sharedmain's, whose port is fixed and which answer only once all is set up.
type probes struct {
	ready atomic.Bool
}

func serveProbes(ctx context.Context, address string) (*probes, error) {
	listener, err := (&net.ListenConfig{}).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("listening for probes (PROBE_ADDRESS): %w", err)
	}
	p, mux := &probes{}, http.NewServeMux()
	mux.HandleFunc("/health", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("/readiness", func(w http.ResponseWriter, _ *http.Request) {
		if !p.ready.Load() {
			http.Error(w, "the sources have not been listed yet", http.StatusServiceUnavailable)
		}
	})
	go func() {
		log.Fatal("Serving probes: ", (&http.Server{Handler: mux, ReadHeaderTimeout: requestTimeout}).Serve(listener))
	}()
	return p, nil
}

func (p *probes) readyOnceSynced(ctx context.Context) {
	sources := cassandratopologysource.Get(ctx).Informer()
	go func() { p.ready.Store(cache.WaitForCacheSync(ctx.Done(), sources.HasSynced)) }()
}
