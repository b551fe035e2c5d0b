// The probe is a pod from which the mesh's tests make requests, since traffic from the node passes every policy.
// With no argument it answers on the ports of a Cassandra pod. With a URL it makes one request,
// and prints "answered", "cut off" or the error.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"strings"
	"syscall"
	"time"
)

func main() {
	if len(os.Args) == 2 {
		fmt.Print(try(os.Args[1]))
		return
	}
	for _, port := range []string{"7000", "8080", "8778", "9042"} {
		go func() { log.Fatal(http.ListenAndServe(":"+port, nil)) }()
	}
	select {}
}

// try sends no event, so a request that gets through starts nothing.
func try(url string) string {
	request, err := http.NewRequestWithContext(context.Background(), http.MethodGet, url, nil)
	if err != nil {
		return err.Error()
	}
	response, err := (&http.Client{Timeout: 20 * time.Second}).Do(request)
	switch {
	case err == nil:
		_ = response.Body.Close()
		return "answered"
	case errors.Is(err, io.EOF), errors.Is(err, syscall.ECONNRESET), strings.HasSuffix(err.Error(), "server closed idle connection"):
		return "cut off"
	}
	return err.Error()
}
