// The recorder is the sink of end-to-end tests. It keeps the events posted to it and lists them at /events.
// It also stands in for Cassandra, with a readiness probe that a test can turn off.
package main

import (
	"encoding/json"
	"log"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/cloudevents/sdk-go/v2/event"
	cehttp "github.com/cloudevents/sdk-go/v2/protocol/http"
)

func main() {
	var mutex sync.Mutex
	var received []*event.Event
	var unready, refusing atomic.Bool

	// These use GET, because that is what client-go can send through the API server's proxy.
	for name, flag := range map[string]*atomic.Bool{"unready": &unready, "refusing": &refusing} {
		http.HandleFunc("GET /"+name+"/{value}", func(_ http.ResponseWriter, r *http.Request) {
			flag.Store(r.PathValue("value") == "true")
		})
	}
	http.HandleFunc("GET /readiness", func(w http.ResponseWriter, _ *http.Request) {
		if unready.Load() {
			http.Error(w, "the test has turned this pod unready", http.StatusServiceUnavailable)
		}
	})
	http.HandleFunc("POST /", func(w http.ResponseWriter, r *http.Request) {
		if refusing.Load() {
			http.Error(w, "the test has turned this sink off", http.StatusServiceUnavailable)
			return
		}
		e, err := cehttp.NewEventFromHTTPRequest(r)
		if err == nil {
			err = e.Validate()
		}
		if err != nil {
			log.Print(err)
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		log.Println(e.Type(), e.Subject(), e.ID())
		mutex.Lock()
		defer mutex.Unlock()
		received = append(received, e)
		w.WriteHeader(http.StatusAccepted)
	})
	http.HandleFunc("POST /fail", func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "this path always fails", http.StatusInternalServerError)
	})
	http.HandleFunc("GET /events", func(w http.ResponseWriter, _ *http.Request) {
		mutex.Lock()
		defer mutex.Unlock()
		if err := json.NewEncoder(w).Encode(received); err != nil {
			log.Print(err)
		}
	})
	log.Fatal(http.ListenAndServe(":8080", nil))
}
