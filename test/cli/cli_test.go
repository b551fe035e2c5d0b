// Package cli_test runs the real cassandra-topology against a real API server.
package cli_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"
	"github.com/google/go-cmp/cmp"

	"knative.dev/eventing-cassandra/test/testkit"
)

const program = "cassandra-topology"

var server *testkit.APIServer

func TestMain(m *testing.M) {
	// Our own CRDs are left out, since the command needs nothing installed.
	testkit.Main(m, &server, testkit.Options{CRDs: []string{testkit.CassKopCRD, "third_party/crds/scylla.yaml"}})
}

// podsUnseen begins the warning that pods are no witness.
const podsUnseen = "pods cannot be seen, so only the operator's status tells whether nodes are up"

// watching is a command that follows Kubernetes.
type watching struct{ *testkit.Process }

// start runs a command as the administrator, unless the arguments name a kubeconfig.
func start(t *testing.T, args ...string) watching {
	t.Helper()
	return watching{testkit.Run(t, testkit.Command{Path: testkit.Binary(t, program), Args: args, Env: []string{"KUBECONFIG=" + server.Kubeconfig}})}
}

// watch starts `watch`, and waits until it has listed.
func watch(t *testing.T, args ...string) watching {
	t.Helper()
	w := start(t, append([]string{"watch"}, args...)...)
	w.WaitForText(t, "watching: ")
	return w
}

// putWithPods makes a cluster whose racks of dc1 have one ready pod each.
func putWithPods(t *testing.T, server *testkit.APIServer, cluster *testkit.CassKop, names ...string) []testkit.Rack {
	t.Helper()
	server.Put(t, cluster.Object())
	var racks []testkit.Rack
	for _, name := range names {
		rack := testkit.Rack{Namespace: cluster.Namespace, Cluster: cluster.Name, Datacenter: "dc1", Name: name, Nodes: 1}
		testkit.Check(t, server.CreateRack(t.Context(), rack))
		racks = append(racks, rack)
	}
	return racks
}

// waitForSuccess waits until the command has ended by itself, with this as its last line.
func (w watching) waitForSuccess(t *testing.T, last string) {
	t.Helper()
	select {
	case <-w.Done():
	case <-time.After(testkit.Patience):
		t.Fatal("the command has not ended")
	}
	if err := w.Wait(); err != nil || !strings.HasSuffix(w.Log(), last+"\n") {
		t.Fatalf("it ended with %v, want success and %q", err, last)
	}
}

// waitFor waits for a number of events of a type, and returns all events so far.
func (w watching) waitFor(t *testing.T, eventType string, count int) testkit.Events {
	t.Helper()
	var printed testkit.Events
	testkit.Check(t, w.Await(t.Context(), func() error {
		printed = parseEvents(t, w.Log())
		return printed.Has(eventType, count)
	}))
	return printed
}

func parseEvents(t *testing.T, output string) testkit.Events {
	t.Helper()
	var printed testkit.Events
	for line := range strings.Lines(output) {
		if strings.HasPrefix(line, "{") && strings.HasSuffix(line, "\n") {
			var e event.Event
			testkit.Check(t, json.Unmarshal([]byte(line), &e))
			printed = append(printed, e)
		}
	}
	return printed
}

type result struct {
	status   int
	out, err string
}

// run runs a command to its end as the administrator. The program is on its PATH as a kubectl plugin.
func run(t *testing.T, stdin, path string, args ...string) result {
	t.Helper()
	plugins := t.TempDir()
	testkit.Check(t, os.Symlink(testkit.Binary(t, program), filepath.Join(plugins, "kubectl-cassandra_topology")))
	ctx, cancel := context.WithTimeout(t.Context(), testkit.Patience)
	defer cancel()
	var out, errOut bytes.Buffer
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Env = append(os.Environ(), "KUBECONFIG="+server.Kubeconfig, "KUBECACHEDIR="+t.TempDir(), "PATH="+plugins+":"+os.Getenv("PATH"))
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &out, &errOut
	if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		t.Fatal(err)
	}
	return result{cmd.ProcessState.ExitCode(), out.String(), errOut.String()}
}

// succeed returns the output of a command that must have nothing to complain of.
func succeed(t *testing.T, stdin, path string, args ...string) string {
	t.Helper()
	r := run(t, stdin, path, args...)
	if r.status != 0 || r.err != "" {
		t.Fatalf("%s %s ended with status %d: %s", path, args, r.status, r.err)
	}
	return r.out
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

// reader makes an account, whose context names the namespace, that may only read CassKop's clusters there,
// and do what further rules allow.
func reader(t *testing.T, namespace string, rules ...string) (kubeconfig string) {
	t.Helper()
	kubeconfig, err := server.ServiceAccountKubeconfig(t.Context(), namespace, "reader")
	testkit.Check(t, err)
	server.ApplyYAML(t, namespace, `
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: reader}
rules: [{apiGroups: [db.orange.com], resources: [cassandraclusters], verbs: [get, list, watch]}, `+strings.Join(rules, ", ")+`]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: reader}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: reader}
subjects: [{kind: ServiceAccount, name: reader}]`)
	user, err := testkit.Connect(kubeconfig)
	testkit.Check(t, err)
	testkit.Eventually(t, "the role to take effect", func() error {
		return user.Client.Discovery().RESTClient().Get().
			AbsPath("apis/db.orange.com/v2/namespaces", namespace, "cassandraclusters").Do(t.Context()).Error()
	})
	return kubeconfig
}
