package recordings

import (
	"slices"
	"strings"
	"testing"

	"knative.dev/eventing-cassandra/pkg/events"
)

func TestEveryEventHasASentenceThatNamesItsCluster(t *testing.T) {
	eachRecording(t, func(t *testing.T, r *recording) {
		for _, s := range newPlayer(t).playAll(r).sent {
			summary, cluster := s.data.Summary, s.data.Cluster
			if !strings.HasPrefix(summary, cluster.Namespace+"/"+cluster.Name) || !strings.HasSuffix(summary, ".") || strings.Contains(summary, "%!") {
				t.Errorf("%s: %q", s, summary)
			}
			if s.Extensions()["state"] != cluster.State || s.Extensions()["severity"] == nil {
				t.Errorf("%s has the attributes %v", s, s.Extensions())
			}
		}
	})
}

func TestSettledSaysWhatHasFinished(t *testing.T) {
	for name, want := range map[string][]string{
		"long-life": {",scale-up,", ",cleanup,upgrade,", ",add-datacenter,", ",rebuild,scale-down,", ",decommission,remove-datacenter,", ",resume,stop,"},
		"add-rack":  {",add-rack,"},
	} {
		var got []string
		for _, s := range newPlayer(t).playAll(named(t, name)).ofType(events.ClusterSettled) {
			got = append(got, s.Extensions()["changed"].(string))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestAnUpgradeNamesItsVersions(t *testing.T) {
	for name, want := range map[string][2]string{
		"upgrade": {"4.1.5", "4.1.7"}, "canary-upgrade": {"4.1.5", "4.1.7"}, "scylla-upgrade-b": {"2025.4.5", "2026.1.3"},
	} {
		end := newPlayer(t).playAll(named(t, name)).ofType(events.OperationCompleted)[0]
		if got := [2]string{end.data.Operation.FromVersion, end.data.Operation.ToVersion}; got != want || *end.data.DurationSeconds < 30 {
			t.Errorf("%s: got %s", name, end.Data())
		}
	}
}

func TestAUsersOwnAttributeWins(t *testing.T) {
	p := newPlayer(t)
	p.rules.Overrides = map[string]string{"severity": "mine", "state": "texas", "changed": "no"}
	check(t, p.rules.Validate())
	for _, s := range p.playAll(named(t, "add-rack")).sent {
		if got := s.Extensions(); got["severity"] != "mine" || got["state"] != "texas" || got["changed"] != "no" {
			t.Errorf("%s has the attributes %v", s, got)
		}
	}
}
