package oncall

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

// SlackToken is the secret part of the mock's address.
const SlackToken = "t0kenOfTheMockWebhook"

// Slack is a mock of an incoming webhook. It takes one message a second, after a burst.
type Slack struct {
	mock
	URL      string
	burst    float64
	allowed  float64
	last     time.Time
	messages []SlackMessage
}

// SlackMessage is a message that the mock has accepted.
type SlackMessage struct {
	Text     string `json:"text"`
	Markdown *bool  `json:"mrkdwn"`
	Blocks   []struct {
		Type     string      `json:"type"`
		Text     *slackText  `json:"text"`
		Elements []slackText `json:"elements"`
	} `json:"blocks"`
}

type slackText struct{ Type, Text string }

func (m SlackMessage) texts() []slackText {
	var texts []slackText
	for _, block := range m.Blocks {
		if block.Text != nil {
			texts = append(texts, *block.Text)
		}
		texts = append(texts, block.Elements...)
	}
	return texts
}

// Shown is what the channel shows.
func (m SlackMessage) Shown() string {
	var lines []string
	for _, text := range m.texts() {
		lines = append(lines, text.Text)
	}
	return strings.Join(lines, "\n")
}

// HasMarkup says whether Slack would read any part of the message as markup.
func (m SlackMessage) HasMarkup() bool {
	return m.Markdown == nil || *m.Markdown || strings.ContainsAny(m.Text, "<>") ||
		slices.ContainsFunc(m.texts(), func(text slackText) bool { return text.Type != "plain_text" })
}

// NewSlack starts a mock on an address of this machine.
func NewSlack(tb testing.TB, host string, burst int) *Slack {
	tb.Helper()
	s := &Slack{burst: float64(burst)}
	s.URL = s.serve(tb, host, s.handle) + "/services/T0/B0/" + SlackToken
	return s
}

func (s *Slack) handle(w http.ResponseWriter, r *http.Request, body []byte) {
	s.allowed, s.last = min(s.burst, s.allowed+time.Since(s.last).Seconds()), time.Now()
	var m SlackMessage
	badText := func(text slackText) bool { return text.Text == "" || utf8.RuneCountInString(text.Text) > 3000 }
	switch {
	case !strings.HasSuffix(r.URL.Path, "/"+SlackToken):
		http.Error(w, "no_service", http.StatusNotFound)
	case s.allowed < 1:
		w.Header().Set("Retry-After", "1")
		http.Error(w, "rate_limited", http.StatusTooManyRequests)
	case json.Unmarshal(body, &m) != nil || utf8.RuneCountInString(m.Text) > 4000:
		http.Error(w, "invalid_payload", http.StatusBadRequest)
	case m.Text == "":
		http.Error(w, "no_text", http.StatusBadRequest)
	case len(m.Blocks) > 50 || slices.ContainsFunc(m.texts(), badText):
		http.Error(w, "invalid_blocks", http.StatusBadRequest)
	default:
		s.allowed--
		s.messages = append(s.messages, m)
		fmt.Fprint(w, "ok")
	}
}

// Messages lists what was accepted.
func (s *Slack) Messages() []SlackMessage {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.messages)
}

// Texts lists the accepted messages as a phone's notification shows them.
func (s *Slack) Texts() []string {
	var texts []string
	for _, m := range s.Messages() {
		texts = append(texts, m.Text)
	}
	return texts
}
