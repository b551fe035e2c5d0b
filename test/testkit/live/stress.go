package live

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"knative.dev/eventing-cassandra/test/testkit"
)

// WaitForStressRuns waits until a namespace has exactly one TLPStress for each of these CassKop clusters, and no other.
func WaitForStressRuns(tb testing.TB, namespace string, clusters ...string) {
	tb.Helper()
	var want []string
	for _, cluster := range clusters {
		want = append(want, cluster+"."+namespace+".svc.cluster.local")
	}
	slices.Sort(want)
	testkit.Eventually(tb, fmt.Sprint("one stress run for each of ", clusters), func() error {
		hosts := strings.Fields(Kubectl(tb, "get", "tlpstresses", "--namespace", namespace,
			"--output", "jsonpath={.items[*].spec.cassandraConfig.cassandraService}"))
		slices.Sort(hosts)
		if !slices.Equal(hosts, want) {
			return fmt.Errorf("the runs aim at %q", hosts)
		}
		return nil
	})
}
