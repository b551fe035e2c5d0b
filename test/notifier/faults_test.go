package notifier_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"knative.dev/eventing-cassandra/pkg/events"
	"knative.dev/eventing-cassandra/test/testkit"
	"knative.dev/eventing-cassandra/test/testkit/oncall"
)

func TestOneServiceDownDelaysNoOtherAndRepeatsNothing(t *testing.T) {
	s, shop := newScene(t), newRecord("shop", "a")
	s.pagerDuty.Fail(http.StatusBadGateway)
	loss := shop.next(events.ClusterDegraded)
	for range 3 {
		s.post("/", loss).want(t, http.StatusServiceUnavailable, "pagerduty: answered 502")
		s.wantMetric(`cassandra_notifier_failing{receiver="pagerduty"} 1`)
		s.restart()
	}
	testkit.Check(t, openIn(t, s.alertmanager, degraded))
	s.post("/slack", shop.next(events.DatacenterDown)).want(t, http.StatusNoContent, "")

	s.pagerDuty.Fail(0)
	s.send(loss)
	s.wantOpen(degraded)
	s.wantSlack("[WARNING] shop cluster.degraded", "[CRITICAL] shop datacenter.down")
	s.wantMetric(`cassandra_notifier_failing{receiver="pagerduty"} 0`)
	s.wantMetric(`cassandra_notifier_open_alerts{receiver="slack"} 2`)
}

func TestSlacksRateLimitLosesNothing(t *testing.T) {
	s := newServices(t)
	s.slack = oncall.NewSlack(t, oncall.Loopback, 1)
	s.setKey("slack-webhook-url", s.slack.URL)
	s.restart()
	shop := newRecord("shop", "a")
	shop.State, shop.Stalled, shop.Datacenters[1].Down = "Degraded", true, true
	discovered := shop.next(events.ClusterDiscovered)
	testkit.Eventually(t, "three messages", func() error {
		a := s.post("/", discovered)
		if a.status == http.StatusNoContent {
			return nil
		}
		if a.status != http.StatusTooManyRequests || a.retryAfter != "1" {
			t.Fatalf("the answer is %+v, want 429 with Slack's Retry-After", a)
		}
		return errors.New(a.body)
	})
	if got, requests := len(s.slack.Texts()), s.slack.Requests(); got != 3 || requests > 5 {
		t.Errorf("Slack has %d messages from %d requests, want 3 with at most one refusal between them", got, requests)
	}
}

func TestPagerDutyIsLeftAloneAfterItsRateLimit(t *testing.T) {
	s := newScene(t)
	s.pagerDuty.Fail(http.StatusTooManyRequests)
	for i := range 3 {
		a := s.post("/pagerduty", newRecord(fmt.Sprint("shop", i), "a").next(events.ClusterDegraded))
		a.want(t, http.StatusTooManyRequests, "pagerduty: rate limited")
		if i == 0 && a.retryAfter != "30" {
			t.Errorf("Retry-After is %q, want 30", a.retryAfter)
		}
	}
	if requests := s.pagerDuty.Requests(); requests != 1 {
		t.Errorf("PagerDuty got %d requests, want 1", requests)
	}
}

func TestAWrongKeyKeepsTheEventUntilItIsMended(t *testing.T) {
	s := newScene(t)
	s.setKey("slack-webhook-url", s.slack.URL+"x")
	s.setKey("pagerduty-routing-key", strings.Repeat("x", 32))
	loss := newRecord("shop", "a").next(events.ClusterDegraded)
	s.post("/", loss).want(t, http.StatusServiceUnavailable,
		"pagerduty: answered 400 Bad Request: Invalid routing key; slack: answered 404 Not Found: no_service")
	s.setKey("slack-webhook-url", s.slack.URL)
	s.setKey("pagerduty-routing-key", oncall.PagerDutyKey)
	s.send(loss)
	s.wantOpen(degraded)
	s.wantSlack("[WARNING] shop cluster.degraded")
}

func TestAPathWithoutItsKeyRefusesEvenAHealthyCluster(t *testing.T) {
	s := newScene(t)
	testkit.Check(t, os.Remove(filepath.Join(s.options.SecretDir, "slack-webhook-url")))
	discovered := newRecord("shop", "a").next(events.ClusterDiscovered)
	s.post("/slack", discovered).want(t, http.StatusServiceUnavailable, "slack: the Secret has no key for it")
	s.send(discovered)
}

func TestNothingFromTheSecretIsShown(t *testing.T) {
	s := newScene(t)
	untrusted := httptest.NewTLSServer(http.NotFoundHandler())
	defer untrusted.Close()
	closed, err := testkit.FreeAddress()
	testkit.Check(t, err)
	loss := newRecord("shop", "a").next(events.ClusterDegraded)
	var shown strings.Builder
	refused := func(path, cause string) {
		t.Helper()
		a := s.post(path, loss)
		a.want(t, http.StatusServiceUnavailable, cause)
		shown.WriteString(a.body)
	}

	for status, cause := range map[int]string{http.StatusInternalServerError: "answered 500", http.StatusTemporaryRedirect: "redirects are not followed"} {
		s.slack.Fail(status)
		s.pagerDuty.Fail(status)
		refused("/", cause)
	}
	if requests := s.slack.Requests(); requests != 2 {
		t.Errorf("Slack got %d requests, want 2", requests)
	}
	for address, cause := range map[string]string{
		"http://user:" + oncall.SlackToken + "@" + closed:  "connection refused",
		untrusted.URL + "/" + oncall.SlackToken:            "certificate",
		strings.Replace(s.slack.URL, "http:", "https:", 1): "speaks http",
		s.slack.URL + "%zz":                                "must hold a URL",
	} {
		s.setKey("slack-webhook-url", address)
		s.setKey("alertmanager-url", address)
		refused("/slack", cause)
		s.post("/alertmanager", newRecord(cause, "a").next(events.ClusterStalled)).want(t, http.StatusServiceUnavailable, cause)
	}

	all := shown.String() + string(s.log.content) + s.metrics() + s.request(http.MethodGet, "/alerts", "").body
	for _, hidden := range []string{oncall.SlackToken, oncall.PagerDutyKey, oncall.Loopback} {
		if strings.Contains(all, hidden) {
			t.Errorf("%s is shown in:\n%s", hidden, all)
		}
	}
}

func TestAnAlertOutlivesRestartsOfBothNotifierAndAlertmanager(t *testing.T) {
	s, shop := newScene(t), newRecord("shop", "a")
	s.send(shop.next(events.ClusterDegraded))
	before := s.alertmanager.Open(t)[0]
	if left := time.Until(before.EndsAt); left < 23*time.Hour {
		t.Errorf("with no notifier, Alertmanager would resolve the alert in %s", left)
	}

	s.alertmanager.Kill()
	s.options.Labels = map[string]string{"added": "meanwhile"}
	s.restart()
	s.run()
	s.alertmanager.Start(t)
	testkit.Eventually(t, "the alert to be back", func() error { return openIn(t, s.alertmanager, degraded) })
	if after := s.alertmanager.Open(t)[0]; !after.StartsAt.Equal(before.StartsAt) || len(after.Labels) != len(before.Labels) {
		t.Errorf("the alert was %+v, and is now %+v", before, after)
	}
	s.send(shop.next(events.ClusterRecovered))
	s.wantOpen()
}

func TestAReplicaOfAlertmanagerHearsLaterOfWhatItMissed(t *testing.T) {
	s, shop := newScene(t), newRecord("shop", "a")
	second := oncall.NewAlertmanager(t, oncall.Loopback)
	both := s.alertmanager.URL + "/\n" + second.URL + "/api/v2/alerts\n"
	s.setKey("alertmanager-url", both)
	s.send(shop.next(events.ClusterDegraded))
	testkit.Check(t, openIn(t, second, degraded))

	s.setKey("alertmanager-url", s.alertmanager.URL+"\n"+second.URL+"/unreachable")
	s.send(shop.next(events.ClusterRecovered), shop.next(events.ClusterStalled))
	s.wantOpen(stalled)
	testkit.Check(t, openIn(t, second, degraded))

	s.setKey("alertmanager-url", both)
	s.run()
	testkit.Eventually(t, "the second replica", func() error { return openIn(t, second, stalled) })
}

func TestAFailedSaveHoldsNoPageBack(t *testing.T) {
	s := newScene(t)
	s.store.failure = errors.New("the API server is away")
	loss := newRecord("shop", "a").next(events.ClusterDegraded)
	s.send(loss)
	s.wantMetric("cassandra_notifier_state_unsaved 1")

	s.store.failure = nil
	s.send(loss)
	s.wantMetric("cassandra_notifier_state_unsaved 0")
	s.restart()
	s.send(loss)
	s.wantSlack("[WARNING] shop cluster.degraded")
}

func TestAlertsStillEndAfterTheStateIsLost(t *testing.T) {
	s, shop := newScene(t), newRecord("shop", "a")
	s.send(shop.next(events.ClusterDegraded), shop.next(events.DatacenterDown))
	s.store.content = []byte("damaged")
	s.restart()
	s.send(shop.next(events.DatacenterUp))
	s.wantOpen(degraded)
	s.send(shop.next(events.ClusterUnselected))
	s.wantOpen()
}
