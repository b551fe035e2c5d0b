// Package monitoring_test checks config/monitoring with promtool.
package monitoring_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"knative.dev/eventing-cassandra/test/testkit"
	"knative.dev/eventing-cassandra/test/testkit/oncall"
)

func promtool(t *testing.T, arguments ...string) {
	t.Helper()
	if output, err := exec.CommandContext(t.Context(), oncall.Program(t, "promtool"), arguments...).CombinedOutput(); err != nil {
		t.Fatalf("promtool %s: %v\n%s", arguments[0], err, output)
	}
}

func TestAlerts(t *testing.T) {
	rules, path := oncall.Rules(t)
	stories, err := os.ReadFile("testdata/alerts.yaml")
	testkit.Check(t, err)
	beside := filepath.Join(filepath.Dir(path), "stories.yaml")
	testkit.Check(t, os.WriteFile(beside, stories, 0o600))
	promtool(t, "check", "rules", "--lint-fatal", path)
	promtool(t, "test", "rules", beside)

	manual, err := os.ReadFile(testkit.Path("docs/monitoring.md"))
	testkit.Check(t, err)
	for _, rule := range rules {
		if !strings.Contains(string(stories), rule.Alert) {
			t.Errorf("no story has %s", rule.Alert)
		}
		if !strings.Contains(string(manual), rule.Alert) {
			t.Errorf("docs/monitoring.md lacks %s", rule.Alert)
		}
	}
}

func TestTheDashboardsQueriesAreValid(t *testing.T) {
	var rules []map[string]string
	for _, query := range oncall.DashboardQueries(t) {
		rules = append(rules, map[string]string{"record": "panel", "expr": query})
	}
	file, err := json.Marshal(map[string]any{"groups": []any{map[string]any{"name": "dashboard", "rules": rules}}})
	testkit.Check(t, err)
	promtool(t, "check", "rules", "--lint=none", oncall.WriteFile(t, "dashboard.yaml", file))
}
