// Command hostsink stands behind the Services of many namespaces. It lists at /hosts, for each
// host that was sent to, the namespaces of the clusters that it heard were ready.
package main

import (
	"encoding/json"
	"log"
	"net/http"
	"slices"
	"sync"

	"knative.dev/eventing-cassandra/pkg/events"
)

func main() {
	var mutex sync.Mutex
	heard := map[string][]string{}
	http.HandleFunc("POST /", func(w http.ResponseWriter, r *http.Request) {
		mutex.Lock()
		defer mutex.Unlock()
		namespace := r.Header.Get("Ce-Namespace")
		if r.Header.Get("Ce-Type") == events.ClusterReady && !slices.Contains(heard[r.Host], namespace) {
			heard[r.Host] = append(heard[r.Host], namespace)
		}
		w.WriteHeader(http.StatusAccepted)
	})
	http.HandleFunc("GET /hosts", func(w http.ResponseWriter, _ *http.Request) {
		mutex.Lock()
		defer mutex.Unlock()
		if err := json.NewEncoder(w).Encode(heard); err != nil {
			log.Print(err)
		}
	})
	log.Fatal(http.ListenAndServe(":8080", nil))
}
