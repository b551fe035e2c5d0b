// Command cassandra-topology shows the events of Cassandra clusters, live or from saved resources.
package main

import (
	"context"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"knative.dev/eventing-cassandra/pkg/cli"
)

// version is set by a release's build.
var version string

func main() {
	// A write to a closed pipe then fails, instead of killing the process.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	// Reading a large document makes much garbage, which by default may grow as large as the document's own memory.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(50)
	}
	os.Exit(cli.Run(context.Background(), version, os.Args, cli.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}))
}
