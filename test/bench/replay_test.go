//go:build bench

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"knative.dev/eventing-cassandra/test/testkit"
)

// BenchmarkLargeDocument gives replay one YAML document of 8 MB, in the shapes that cost most. It needs no cluster.
func BenchmarkLargeDocument(b *testing.B) {
	const (
		size = 8_000_000
		head = "apiVersion: db.orange.com/v2\nkind: CassandraCluster\nmetadata: {name: demo}\nspec:\n"
	)
	table("`replay` of one 8 MB YAML document", "Peak memory", "Result")
	for _, shape := range []struct{ name, start, each, end string }{
		{"Environment variables", "  env:\n", "  - name: K§\n    value: v\n", ""},
		{"One long text", "  x: |\n", "    a: [b]\n", ""},
		{"A list of letters in brackets", "  x: [", "a,", "]\n"},
		{"A list of empty items", "  a: 1\nx:\n", "-\n", ""},
		{"A list of small mappings", "  x: [", "{a},", "]\n"},
		{"A mapping of short keys", "  x: {", "k§,", "}\n"},
		{"Anchors", "  x:\n", "  - &a§ a\n", ""},
		{"Empty datacenters", "  topology:\n    dc: [", "{},", "]\n"},
	} {
		text := []byte(head + shape.start)
		for i := int64(0); len(text) < size; i++ {
			text = append(text, strings.ReplaceAll(shape.each, "§", strconv.FormatInt(i, 36))...)
		}
		path := filepath.Join(b.TempDir(), "large.yaml")
		testkit.Check(b, os.WriteFile(path, append(text, shape.end...), 0o600))

		replay := testkit.Run(b, testkit.Command{Path: testkit.Binary(b, "cassandra-topology"), Args: []string{"replay", path}})
		peak, result := peakUntilExit(replay), "read"
		if replay.Wait() != nil {
			result = "refused"
		}
		row(shape.name, mebibytes(peak), result)
	}
}

// peakUntilExit polls, since the figure that a process leaves at its exit includes its parent's memory.
func peakUntilExit(p *testkit.Process) (peak int64) {
	for {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.PID()))
		_, rest, _ := strings.Cut(string(status), "VmHWM:")
		var kibibytes int64
		if _, err := fmt.Sscan(rest, &kibibytes); err == nil {
			peak = max(peak, kibibytes<<10)
		}
		select {
		case <-p.Done():
			return peak
		case <-time.After(2 * time.Millisecond):
		}
	}
}
