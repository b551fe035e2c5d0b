//go:build bench

package bench

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"knative.dev/eventing-cassandra/pkg/apis/sources/v1alpha1"
	"knative.dev/eventing-cassandra/pkg/events"
	"knative.dev/eventing-cassandra/test/testkit"
)

// BenchmarkFlap has a cluster go down and up while the sink refuses all.
func BenchmarkFlap(b *testing.B) {
	// Each of the first changes waits for its record write, for a second at most. The rest come as fast as they can.
	const changes, paced = 1000, 480
	l := newLocal(b, 0)
	sink := testkit.NewSink(b)
	sink.SetAnswer(testkit.Status(http.StatusServiceUnavailable))
	l.settings.Sink.URL, l.settings.Source.EventTypes = sink.URL, nil
	l.run("pod")
	cluster := testkit.NewCassKop(l.settings.Namespace, "demo", "rack1", "rack2", "rack3").Ready()
	l.server.Put(b, cluster.Object())
	l.server.awaitQuiet()
	records := l.server.sources.SourcesV1alpha1().CassandraTopologies(l.settings.Namespace)
	version := func() string {
		list, err := records.List(b.Context(), metav1.ListOptions{})
		testkit.Check(b, err)
		return list.Items[0].ResourceVersion
	}

	stored, written := l.server.etcdBytes(), l.server.recordWrites()
	for i := range changes {
		if i%2 == 0 {
			cluster.PodMissing()
		} else {
			cluster.Ready()
		}
		if i >= paced {
			l.server.Put(b, cluster.Object())
			continue
		}
		before := version()
		l.server.Put(b, cluster.Object())
		ctx, cancel := context.WithTimeout(b.Context(), time.Second)
		_ = testkit.Await(ctx, func() error {
			if version() == before {
				return errors.New("the record is not written yet")
			}
			return nil
		})
		cancel()
	}
	l.server.awaitQuiet()
	table(fmt.Sprintf("%d changes of one cluster while its sink is dead", changes), "Figure")
	row("Bytes into etcd, the changes themselves included", mebibytes(l.server.etcdBytes()-stored))
	row("Record writes", strconv.Itoa(l.server.recordWrites()-written))

	stored = l.server.etcdBytes()
	sink.SetAnswer(nil)
	sink.WaitFor(b, events.ClusterRecovered, 1)
	l.server.awaitQuiet()
	row("Events that arrive once it is back", strconv.Itoa(len(sink.Events().Distinct())))
	row("Bytes into etcd by that", mebibytes(l.server.etcdBytes()-stored))
}

// BenchmarkController starts the controller beside records with full backlogs.
func BenchmarkController(b *testing.B) {
	const records, backlog = 200, 256 << 10
	server := newAPIServer(b)
	namespace := server.Namespace(b)
	source, err := server.createSource(namespace)
	testkit.Check(b, err)
	batch := `{"events": [{"kind": "cluster.snapshot", "id": "` + strings.Repeat("0", 500) + `"}]}`
	checkpoint := `{"formatVersion": 1, "pending": [` + strings.Repeat(batch+",", backlog/len(batch)) + batch + `]}`
	inParallel(b, records, func(i int) error {
		record := &v1alpha1.CassandraTopology{ObjectMeta: metav1.ObjectMeta{
			Name: fmt.Sprint("r", i), Labels: map[string]string{v1alpha1.SourceLabel: sourceName},
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(source, source.GetGroupVersionKind())},
		}}
		record.Checkpoint.Raw = []byte(checkpoint)
		_, err := server.sources.SourcesV1alpha1().CassandraTopologies(namespace).Create(b.Context(), record, metav1.CreateOptions{})
		return err
	})
	pid := process(server.RunController(b).PID())
	pid.awaitIdle(b)
	table(fmt.Sprintf("The controller with %d full records", records), "Figure")
	row("Resident memory", mebibytes(pid.resident(b)))
	row("Peak resident memory", mebibytes(pid.peak(b)))
}
