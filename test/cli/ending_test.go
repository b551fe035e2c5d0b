package cli_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"knative.dev/eventing-cassandra/test/testkit"
)

func TestAClosedPipeEndsACommandQuietly(t *testing.T) {
	t.Parallel()
	namespace, sink := server.Namespace(t), testkit.NewSink(t)
	server.Put(t, testkit.NewCassKop(namespace, "demo").Ready().Object())
	pipeline := func(stdin, script string) result {
		return run(t, stdin, "bash", "-o", "pipefail", "-c", script, testkit.Binary(t, program), namespace, sink.URL)
	}
	// The cluster gives one event only, so no later write can show that head has gone.
	r := pipeline("", `"$0" watch -n "$1" | head -1`)
	equal(t, parseEvents(t, r.out).Summary(), []string{"cluster.discovered demo"})
	if r.status != 0 || strings.Contains(r.err, "error") {
		t.Errorf("watch gave %+v", r)
	}

	// These give far more events than a pipe holds.
	var many strings.Builder
	for i := range 100 {
		line, err := testkit.NewCassKop("db", strings.Repeat("a", i+1)).Ready().Object().MarshalJSON()
		testkit.Check(t, err)
		many.Write(line)
	}
	r = pipeline(many.String(), `"$0" replay --existing-clusters Replay | head -1`)
	equal(t, []any{r.status, r.err, len(parseEvents(t, r.out))}, []any{0, "", 1})

	r = pipeline(many.String(), `"$0" replay --existing-clusters Replay --sink "$2" | head -1`)
	if r.status != 1 || !strings.Contains(r.err, "the output has been closed") {
		t.Errorf("the sink did not get every event, yet replay gave %+v", r)
	}
}

// runUntilTimeout lets a command run into its timeout. That time includes the command's start,
// which a busy machine can make slow, so a command that has not read everything gets more time.
func runUntilTimeout(t *testing.T, arguments string, hasRead func(result) bool) (r result, timeout string) {
	t.Helper()
	for _, timeout = range []string{"5s", "15s", "45s"} {
		if r = run(t, "", testkit.Binary(t, program), strings.Fields(arguments+" --timeout "+timeout)...); hasRead(r) {
			break
		}
	}
	return r, timeout
}

func TestWatchEndsAtACountOrATimeout(t *testing.T) {
	t.Parallel()
	namespace, sink := server.Namespace(t), testkit.NewSink(t)
	for _, name := range []string{"a", "b", "c", "d", "e"} {
		server.Put(t, testkit.NewCassKop(namespace, name).Ready().Object())
	}
	for _, c := range []struct {
		flags           string
		status, printed int
		complaint       string
	}{
		{"--count 2 --sink " + sink.URL, 0, 2, ""},
		{"--count 5 --timeout 1h", 0, 5, ""},
		{"--timeout 1ns", 1, 0, "the watch had not begun after 1ns\n"},
	} {
		t.Run(c.flags, func(t *testing.T) {
			t.Parallel()
			r := run(t, "", testkit.Binary(t, program), strings.Fields("watch -n "+namespace+" "+c.flags)...)
			_, complaint, _ := strings.Cut(r.err, "error: ")
			equal(t, []any{r.status, len(parseEvents(t, r.out)), complaint}, []any{c.status, c.printed, c.complaint})
			if strings.Contains(c.flags, "--sink") {
				equal(t, len(sink.Events()), c.printed)
			}
		})
	}
	hasRead := func(r result) bool { return strings.Count(r.out, "\n") >= 5 }
	t.Run("a timeout alone", func(t *testing.T) {
		t.Parallel()
		r, _ := runUntilTimeout(t, "watch -n "+namespace, hasRead)
		_, complaint, _ := strings.Cut(r.err, "error: ")
		equal(t, []any{r.status, len(parseEvents(t, r.out)), complaint}, []any{0, 5, ""})
	})
	t.Run("a timeout before the count", func(t *testing.T) {
		t.Parallel()
		r, timeout := runUntilTimeout(t, "watch --count 6 -n "+namespace, hasRead)
		_, complaint, _ := strings.Cut(r.err, "error: ")
		equal(t, []any{r.status, len(parseEvents(t, r.out)), complaint}, []any{1, 5, "5 of 6 events came within " + timeout + "\n"})
	})
}

func TestEndingInTheMiddleOfAnAnswerGivesOneLine(t *testing.T) {
	t.Parallel()
	unfinished := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = w.Write([]byte("{"))
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	}))
	defer unfinished.Close()
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	testkit.Check(t, os.WriteFile(kubeconfig, fmt.Appendf(nil,
		`{current-context: a, contexts: [{name: a, context: {cluster: a}}], clusters: [{name: a, cluster: {server: %q}}]}`, unfinished.URL), 0o600))

	r := run(t, "", testkit.Binary(t, program), "watch", "--timeout", "2s", "--kubeconfig", kubeconfig)
	equal(t, []any{r.status, r.err}, []any{1, "error: the watch had not begun after 2s\n"})
}
