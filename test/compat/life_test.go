// Package compat tests that what users stored with the released commit works now, and the reverse.
package compat

import (
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"knative.dev/eventing-cassandra/pkg/events"
	"knative.dev/eventing-cassandra/test/testkit"
)

const (
	sourceName = "topology"
	sourceUID  = "5f1b7c1e-7d0a-4c57-9a53-0c2f6f3f8a11"
	lifeSuffix = ".jsonl.gz"
)

// line is one line of a file in testdata/records: a watch event, or what the released adapter had stored by then.
type line struct {
	Type       string          `json:"type,omitempty"`
	ObservedAt time.Time       `json:"observedAt,omitzero"`
	Object     json.RawMessage `json:"object,omitempty"`

	Record json.RawMessage `json:"record,omitempty"`
	// Sent holds the record's undelivered events, as the released adapter sent them later.
	Sent []json.RawMessage `json:"sent,omitempty"`
}

// record is the part of a stored CassandraTopology that the tests read. It does not use the
// product's types, so that a change in them cannot hide a loss.
type record struct {
	Metadata   struct{ Name, Namespace string }
	Checkpoint json.RawMessage
}

func (r *record) source() string { return events.SourceURI(r.Metadata.Namespace, sourceName) }

func decode[T any](tb testing.TB, document []byte) *T {
	tb.Helper()
	var value T
	testkit.Check(tb, json.Unmarshal(document, &value))
	return &value
}

func encode[T any](tb testing.TB, value T) []byte {
	tb.Helper()
	document, err := json.Marshal(value)
	testkit.Check(tb, err)
	return document
}

// eachLife runs a test on each file in testdata/records that matches a pattern.
func eachLife(t *testing.T, pattern string, test func(t *testing.T, life []line)) {
	t.Helper()
	paths, err := filepath.Glob("testdata/records/" + pattern + lifeSuffix)
	if err != nil || len(paths) == 0 {
		t.Fatalf("no records match %s: %v", pattern, err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), lifeSuffix), func(t *testing.T) { test(t, readLife(t, path)) })
	}
}

func readLife(tb testing.TB, path string) []line {
	tb.Helper()
	file, err := os.Open(path)
	testkit.Check(tb, err)
	defer file.Close()
	text, err := gzip.NewReader(file)
	testkit.Check(tb, err)
	var life []line
	for decoder := json.NewDecoder(text); ; {
		var next line
		err := decoder.Decode(&next)
		if errors.Is(err, io.EOF) {
			return life
		}
		testkit.Check(tb, err)
		life = append(life, next)
	}
}

func writeLife(tb testing.TB, name string, life []line) {
	tb.Helper()
	file, err := os.Create("testdata/records/" + name + lifeSuffix)
	testkit.Check(tb, err)
	text, err := gzip.NewWriterLevel(file, gzip.BestCompression)
	testkit.Check(tb, err)
	for _, next := range life {
		testkit.Check(tb, json.NewEncoder(text).Encode(next))
	}
	testkit.Check(tb, errors.Join(text.Close(), file.Close()))
}
