package oncall

import (
	"encoding/json"
	"fmt"
	"net/url"
	"testing"

	"knative.dev/eventing-cassandra/test/testkit"
)

// Prometheus is the real program, with the rules of config/monitoring.
type Prometheus struct{ url string }

// Target is something to scrape.
type Target struct {
	Addresses []string          `json:"targets"`
	Labels    map[string]string `json:"labels"`
}

// NewPrometheus starts one that scrapes the targets and evaluates the rules every second.
func NewPrometheus(tb testing.TB, targets []Target) *Prometheus {
	tb.Helper()
	_, rules := Rules(tb)
	static, err := json.Marshal(targets)
	testkit.Check(tb, err)
	config := fmt.Appendf(nil, `
global: {scrape_interval: 1s, evaluation_interval: 1s}
rule_files: [%q]
scrape_configs: [{job_name: pods, static_configs: %s}]
`, rules, static)
	address := freeAddress(tb, Loopback)
	process := testkit.Run(tb, testkit.Command{Path: Program(tb, "prometheus"), Args: []string{
		"--config.file", WriteFile(tb, "prometheus.yaml", config), "--storage.tsdb.path", tb.TempDir(), "--web.listen-address", address,
	}})
	p := &Prometheus{url: "http://" + address}
	testkit.Check(tb, process.AwaitHTTP(tb.Context(), p.url+"/-/ready"))
	return p
}

// Series counts the series that a query gives now. An invalid query is an error.
func (p *Prometheus) Series(tb testing.TB, query string) (int, error) {
	tb.Helper()
	body, err := testkit.Get(tb.Context(), p.url+"/api/v1/query?query="+url.QueryEscape(query))
	if err != nil {
		return 0, err
	}
	var answer struct {
		Data struct{ Result []json.RawMessage }
	}
	err = json.Unmarshal([]byte(body), &answer)
	return len(answer.Data.Result), err
}

// Await waits until a query gives a series.
func (p *Prometheus) Await(tb testing.TB, query string) {
	tb.Helper()
	testkit.Eventually(tb, "a series", func() error {
		count, err := p.Series(tb, query)
		if err == nil && count == 0 {
			err = fmt.Errorf("%s gives none", query)
		}
		return err
	})
}

// AwaitHealthyRules waits until every rule's latest evaluation has succeeded.
func (p *Prometheus) AwaitHealthyRules(tb testing.TB) {
	tb.Helper()
	testkit.Eventually(tb, "healthy rules", func() error {
		body, err := testkit.Get(tb.Context(), p.url+"/api/v1/rules")
		testkit.Check(tb, err)
		var answer struct {
			Data struct {
				Groups []struct {
					Rules []struct{ Name, Health, LastError string }
				}
			}
		}
		testkit.Check(tb, json.Unmarshal([]byte(body), &answer))
		if len(answer.Data.Groups) == 0 {
			return fmt.Errorf("no rule is loaded: %s", body)
		}
		for _, group := range answer.Data.Groups {
			for _, rule := range group.Rules {
				if rule.Health != "ok" {
					return fmt.Errorf("%+v", rule)
				}
			}
		}
		return nil
	})
}
