// This program is built in the released commit's module. For each watch event on its input, it prints
// the state that the released adapter will store. That tells a capture when the adapter has caught up.
package main

import (
	"encoding/json"
	"log"
	"os"
	"time"

	"knative.dev/eventing-cassandra/pkg/checkpoint"
	"knative.dev/eventing-cassandra/pkg/inventory"
	"knative.dev/eventing-cassandra/pkg/operators/all"
)

func main() {
	resources, saved, rules := inventory.New(), checkpoint.Checkpoint{}, &checkpoint.Rules{}
	for input := json.NewDecoder(os.Stdin); input.More(); {
		var event struct {
			Type   string
			Object json.RawMessage
		}
		check(input.Decode(&event))
		if item, err := inventory.Parse(all.Operators(), event.Object); err == nil {
			keys := resources.Put(item)
			if event.Type == "DELETED" {
				resources.Remove(item.Ref())
			}
			for _, key := range keys {
				if cluster := resources.Cluster(key); cluster == nil {
					saved.Delete(rules, time.Time{})
				} else if cluster.Problem == nil {
					saved.Observe(rules, checkpoint.Sighting{Observation: cluster.Observation})
				}
			}
		}
		check(json.NewEncoder(os.Stdout).Encode(saved.Cluster))
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
