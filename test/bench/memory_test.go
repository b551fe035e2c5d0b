//go:build bench

package bench

import (
	"fmt"
	"strconv"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"knative.dev/eventing-cassandra/test/testkit"
)

// BenchmarkMemory starts a dedicated adapter on ever more clusters of three pods.
func BenchmarkMemory(b *testing.B) {
	l := newLocal(b, 0)
	table("Clusters of 3 pods", "Resident memory", "Peak", "Growth of the peak for each cluster")
	var clusters int
	var peak int64
	for _, size := range []int{*small, (*small + *large) / 2, *large} {
		inParallel(b, size-clusters, func(i int) error { return l.server.createCluster(l.settings.Namespace, fmt.Sprint("c", clusters+i)) })
		env, saveProfile := profiling(b, fmt.Sprint("pods-", size))
		adapter := l.run("pod", env...)
		l.await(size)
		l.server.awaitQuiet()
		pid, growth := process(adapter.PID()), ""
		if clusters > 0 {
			growth = fmt.Sprintf("%.1f KiB", float64(pid.peak(b)-peak)/1024/float64(size-clusters))
		}
		clusters, peak = size, pid.peak(b)
		row(strconv.Itoa(size), mebibytes(pid.resident(b)), mebibytes(peak), growth)
		saveProfile("heap", "heap?gc=1")
		testkit.Check(b, adapter.Stop())
	}
}

// BenchmarkPods shows what pods cost that are no Cassandra nodes, and changes of a node's pod that mean nothing.
func BenchmarkPods(b *testing.B) {
	const edits = 100
	l := newLocal(b, 0)
	pods := l.server.Client.CoreV1().Pods(l.settings.Namespace)
	testkit.Check(b, l.server.createCluster(l.settings.Namespace, "demo"))
	adapter := l.run("pod")
	l.await(1)
	l.server.awaitQuiet()
	table("Pods", "Figure")
	row("Peak memory with one cluster", mebibytes(process(adapter.PID()).peak(b)))

	written := l.server.recordWrites()
	for i := range edits {
		patch := fmt.Sprintf(`{"metadata": {"annotations": {"example.com/edit": "%d"}}}`, i)
		_, err := pods.Patch(b.Context(), rackOf(l.settings.Namespace, "demo").PodName(0), types.MergePatchType, []byte(patch), metav1.PatchOptions{})
		testkit.Check(b, err)
	}
	l.server.awaitQuiet()
	row(fmt.Sprintf("Record writes for %d edits of a node's pod", edits), strconv.Itoa(l.server.recordWrites()-written))

	testkit.Check(b, adapter.Stop())
	inParallel(b, *unrelated, func(i int) error {
		_, err := pods.Create(b.Context(), &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("web", i), Labels: map[string]string{"app": "web"}},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "web", Image: "web"}}},
		}, metav1.CreateOptions{})
		return err
	})
	adapter = l.run("pod")
	l.server.awaitQuiet()
	row(fmt.Sprintf("Peak memory of a start beside %d other pods", *unrelated), mebibytes(process(adapter.PID()).peak(b)))
}
