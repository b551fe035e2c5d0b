package adapter_test

import (
	"errors"
	"strings"
	"testing"

	"knative.dev/eventing-cassandra/test/testkit"
)

// The source was deleted and made again before this pod started.
func TestAnAdapterOfAnEarlierSourceRetires(t *testing.T) {
	s := newSource(t)
	s.server.ApplyYAML(t, s.Namespace, `
apiVersion: sources.knative.dev/v1alpha1
kind: CassandraTopologySource
metadata: {name: `+s.Name+`}
spec: {sink: {uri: "http://sink"}}`)
	s.server.Put(t, testkit.NewCassKop(s.Namespace, "demo").Ready().Object())
	adapter, err := testkit.StartAdapter(t.Context(), s.server.Kubeconfig, s.Settings)
	testkit.Check(t, err)
	t.Cleanup(adapter.Kill)
	testkit.Check(t, adapter.Await(t.Context(), func() error {
		if !strings.Contains(adapter.Log(), "The source is deleted") {
			return errors.New("it has not retired")
		}
		return nil
	}))
	testkit.Check(t, adapter.Stop())
	if sent := s.sink.Events(); len(sent) > 0 || strings.Contains(adapter.Log(), `"Leading"`) {
		t.Errorf("it led, or sent %v:\n%s", sent.Summary(), adapter.Log())
	}
}
