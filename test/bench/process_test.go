//go:build bench

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"knative.dev/eventing-cassandra/test/testkit"
)

// Linux counts CPU time in these.
const tick = 10 * time.Millisecond

// process is a program's id on this machine.
type process int

// findProcess finds a pod's process, which kind and hack/one-node both show in this machine's /proc.
func findProcess(b *testing.B, pod types.UID) process {
	b.Helper()
	// The kernel cuts names to 15 bytes.
	programs := []string{"receive_adapter", "apiserver_recei", "controller"}
	dirs, err := filepath.Glob("/proc/[0-9]*")
	testkit.Check(b, err)
	for _, dir := range dirs {
		if name, _ := os.ReadFile(dir + "/comm"); !slices.Contains(programs, strings.TrimSpace(string(name))) {
			continue
		}
		if mounts, _ := os.ReadFile(dir + "/mountinfo"); strings.Contains(string(mounts), string(pod)) {
			id, err := strconv.Atoi(filepath.Base(dir))
			testkit.Check(b, err)
			return process(id)
		}
	}
	b.Fatal("the pod's process is not on this machine; the benchmark needs a cluster that shares its kernel and clock")
	return 0
}

func (p process) number(b *testing.B, file, after string, index int) int64 {
	b.Helper()
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", p, file))
	testkit.Check(b, err)
	_, rest, _ := strings.Cut(string(text), after)
	number, err := strconv.ParseInt(strings.Fields(rest)[index], 10, 64)
	testkit.Check(b, err)
	return number
}

func (p process) resident(b *testing.B) int64 { return p.number(b, "status", "VmRSS:", 0) << 10 }
func (p process) peak(b *testing.B) int64     { return p.number(b, "status", "VmHWM:", 0) << 10 }

func (p process) cpu(b *testing.B) time.Duration {
	const user, system = 11, 12
	return time.Duration(p.number(b, "stat", ") ", user)+p.number(b, "stat", ") ", system)) * tick
}

// awaitIdle waits until the process has used at most 1% of a core for two seconds.
func (p process) awaitIdle(b *testing.B) {
	b.Helper()
	for start := time.Now(); time.Since(start) < patience; {
		before := p.cpu(b)
		time.Sleep(2 * time.Second)
		if p.cpu(b)-before <= 2*tick {
			return
		}
	}
	b.Fatal("the process never came to rest")
}
