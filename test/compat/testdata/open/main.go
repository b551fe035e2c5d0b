// This program is built in the released commit's module. It prints what that code reads from each checkpoint on its input.
package main

import (
	"encoding/json"
	"log"
	"os"

	"knative.dev/eventing-cassandra/pkg/checkpoint"
)

func main() {
	for input := json.NewDecoder(os.Stdin); input.More(); {
		var document json.RawMessage
		check(input.Decode(&document))
		saved, err := checkpoint.Decode(document)
		check(err)
		opened := map[string]any{"Sequence": saved.Sequence, "UID": "", "Nodes": 0, "Datacenters": 0}
		if saved.Cluster != nil {
			cluster := saved.Describe()
			opened["UID"], opened["Nodes"], opened["Datacenters"] = cluster.UID, cluster.Nodes, len(cluster.Datacenters)
		}
		opened["Events"], err = saved.Drain("/source")
		check(err)
		check(json.NewEncoder(os.Stdout).Encode(opened))
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
