package notifier_test

import (
	"testing"

	"knative.dev/eventing-cassandra/pkg/events"
	"knative.dev/eventing-cassandra/test/testkit"
)

// TestTheProgramKeepsItsAlertsInTheConfigMap runs it with the rights that config/notifier gives it.
func TestTheProgramKeepsItsAlertsInTheConfigMap(t *testing.T) {
	s := newServices(t)
	server := testkit.NewAPIServer(t, testkit.Options{})
	namespace := server.Namespace(t)
	objects, err := testkit.ReadObjects("config/notifier/notifier.yaml")
	testkit.Check(t, err)
	testkit.Check(t, server.Apply(t.Context(), namespace, objects...))
	kubeconfig, err := server.ServiceAccountKubeconfig(t.Context(), namespace, "notifier")
	testkit.Check(t, err)
	address, err := testkit.FreeAddress()
	testkit.Check(t, err)
	s.url = "http://" + address
	start := func() *testkit.Process {
		process := testkit.Run(t, testkit.Command{
			Path: testkit.Binary(t, "notifier"),
			Args: []string{"--secret-dir", s.options.SecretDir, "--state-configmap=notifier-state", "--listen", address, "--metrics-listen=127.0.0.1:0"},
			Env:  []string{"KUBECONFIG=" + kubeconfig},
		})
		testkit.Check(t, process.AwaitHTTP(t.Context(), s.url+"/health"))
		return process
	}

	process, shop := start(), newRecord("shop", "a")
	loss := shop.next(events.ClusterDegraded)
	s.send(loss)
	process.Kill()
	s.alertmanager.Kill()
	s.alertmanager.Start(t)
	// An upgrade applies the manifests again.
	testkit.Check(t, server.Apply(t.Context(), namespace, objects...))

	process = start()
	testkit.Eventually(t, "the alert to be back", func() error { return openIn(t, s.alertmanager, degraded) })
	s.send(loss, shop.next(events.ClusterRecovered))
	s.wantOpen()
	s.wantSlack("[WARNING] shop cluster.degraded", "[RESOLVED] shop cluster.recovered")
	testkit.Check(t, process.Stop())
}
