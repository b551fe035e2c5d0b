package launcher_test

import (
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	batchv1 "k8s.io/api/batch/v1"

	"knative.dev/eventing-cassandra/pkg/events"
	"knative.dev/eventing-cassandra/test/testkit"
)

func TestTheLauncherForStressWithShortTypeNames(t *testing.T) {
	t.Parallel()
	in := install(t, "config/launcher/stress/*.yaml")
	in.args = []string{"--owned-by-cluster", "--event-types=rack.*, cluster.ready"}
	sink := in.start(t)
	event := ready("1", in.namespace)
	sink.expect(t, event, http.StatusCreated, "")
	sink.expect(t, message{"2", events.ClusterCreated, event.data}, http.StatusNoContent, "")

	stress := launched(t, tlpStresses.GroupVersion().WithResource("stresses"), in.namespace, 1)[0]
	wantJSON(t, stress, `{"cassandraService":"demo.db.svc.cluster.local"}`, "spec", "cassandraConfig")
}

type jobSink struct {
	Spec struct {
		Job batchv1.Job `json:"job"`
	} `json:"spec"`
}

// TestTheStressJobFailsWhenTheRunDoes runs the sample's command with a `java` that prints what the tool would, and exits 0.
func TestTheStressJobFailsWhenTheRunDoes(t *testing.T) {
	t.Parallel()
	objects, err := testkit.ReadObjects("config/samples/jobsink-stress.yaml")
	testkit.Check(t, err)
	container := ofKind[jobSink](t, objects, "JobSink")[0].Spec.Job.Spec.Template.Spec.Containers[1]
	container.Args[0] = `java() { printf '[%s]' "$@"; printf '\n%s\n' "$OUTPUT"; }; ` + container.Args[0]
	command := slices.Concat(container.Command, container.Args)

	for _, tc := range []struct {
		name, output string
		succeeds     bool
	}{
		{"a whole run", "Starting main runner\nStress complete, 1.", true},
		{"no connection", "Could not reach any contact point", false},
		{"an error during the run", "There was an error with cassandra-easy-stress.\nStress complete, 0.", false},
		{"a runner that crashes", "Exception in thread \"Thread-1\"\nStress complete, 1.", false},
	} {
		cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
		cmd.Dir = t.TempDir()
		cmd.Env = append(os.Environ(), "OUTPUT="+tc.output)
		log, err := cmd.CombinedOutput()
		if (err == nil) != tc.succeeds {
			t.Errorf("%s: got %v with %s", tc.name, err, log)
		}
		for _, want := range []string{tc.output, "[run][KeyValue]", "[{'class': 'SimpleStrategy', 'replication_factor': 1}]"} {
			if !strings.Contains(string(log), want) {
				t.Errorf("%s: the log lacks %q: %s", tc.name, want, log)
			}
		}
	}
}
