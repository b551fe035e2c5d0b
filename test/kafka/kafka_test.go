//go:build e2e

// Package kafka_test runs source-to-kafka.yaml through Knative's KafkaSink into a Kafka of its own.
// It skips on a cluster with no KafkaSink. KAFKA_IMAGE may name any image with sh, java and /opt/kafka/libs.
package kafka_test

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/cloudevents/sdk-go/v2/event"

	"knative.dev/eventing-cassandra/pkg/events"
	"knative.dev/eventing-cassandra/test/testkit"
	"knative.dev/eventing-cassandra/test/testkit/live"
	"knative.dev/eventing-cassandra/test/testkit/scene"
)

//go:embed kafka.yaml
var kafkaManifest string

const (
	topicFlags = " --bootstrap-server localhost:9092 --topic cassandra-topology"
	clusters   = 6
)

func TestEventsKeepTheirPartitionAndOrderWhileKafkaRestarts(t *testing.T) {
	scene.NeedKnative(t, "kafka-controller", "kafka-sink-receiver")
	s := scene.New(t)
	startKafka(s)
	sample, err := os.ReadFile(testkit.Path(scene.Sample("source-to-kafka")))
	testkit.Check(t, err)
	s.ApplyYAML(t, s.Name, strings.ReplaceAll(string(sample), "bootstrap.kafka:", "bootstrap."+s.Name+":"))
	s.WaitForSource(t, s.Name, "kafka")

	var all []*testkit.CassKop
	for i := range clusters {
		all = append(all, testkit.NewCassKop(s.Name, fmt.Sprint("cluster-", i)))
		s.BringUp(all[i])
	}
	scaleAll := func(size int) {
		for _, cluster := range all {
			s.Scale(cluster, size)
		}
	}
	s.WaitForDelivery(t, s.Name, clusters)

	t.Log("Kafka is killed while events flow, and stays down until KafkaSink has given up on some")
	scaleAll(2)
	shell(s, "echo > /data/hold; kill -9 $(cat /data/pid)")
	scaleAll(3)
	s.Kubectl(`wait cassandratopologysource/kafka --for=condition=Delivering=False --timeout=5m`)
	s.AwaitNotDelivering("kafka", "503")
	shell(s, "rm /data/hold")
	s.Kubectl("wait pod/kafka --for=condition=Ready --timeout=5m")
	scaleAll(4)
	s.Kubectl(`wait cassandratopologysource/kafka --for=condition=Delivering --timeout=5m`)
	s.WaitForDelivery(t, s.Name, clusters)

	var received testkit.Events
	var partitions map[string]string
	testkit.Eventually(t, "every change to be in the topic", func() error {
		received, partitions = readTopic(s)
		return received.Has(events.ClusterSettled, 3*clusters)
	})
	used := map[string]bool{}
	for i := range clusters {
		name := fmt.Sprint("cluster-", i)
		s.WantUnbroken(received.OfCluster(name))
		testkit.Check(t, received.OfCluster(name).Has(events.ClusterReady, 1))
		used[partitions[s.Name+"/"+name]] = true
	}
	if len(used) < 2 {
		t.Errorf("the clusters do not spread over the partitions: %v", partitions)
	}
	t.Logf("%d events in %d records, on %d partitions", len(received.Distinct()), len(received), len(used))
}

func startKafka(s scene.Scene) {
	s.T.Helper()
	image := cmp.Or(os.Getenv("KAFKA_IMAGE"), "apache/kafka:4.2.0")
	s.ApplyYAML(s.T, s.Name, strings.NewReplacer("$IMAGE", image, "$NAMESPACE", s.Name).Replace(kafkaManifest))
	s.Kubectl("wait pod/kafka --for=condition=Ready --timeout=5m")
	shell(s, "java org.apache.kafka.tools.TopicCommand --create --partitions 12"+topicFlags)
	// KafkaSink's finalizer must run while its namespace still has a Kafka.
	s.T.Cleanup(func() { s.Kubectl("delete kafkasinks --all --timeout=2m") })
}

func shell(s scene.Scene, script string) string {
	s.T.Helper()
	return live.Kubectl(s.T, "exec", "kafka", "--namespace", s.Name, "--", "sh", "-c", script)
}

// readTopic returns the events, each partition's in order, and the partition of each key.
// It fails the test if a record's key is not its cluster, or a key is in two partitions.
func readTopic(s scene.Scene) (received testkit.Events, partitions map[string]string) {
	s.T.Helper()
	partitions = map[string]string{}
	output := shell(s, "java org.apache.kafka.tools.consumer.ConsoleConsumer --from-beginning --timeout-ms 20000"+
		" --property print.partition=true --property print.key=true"+topicFlags)
	for line := range strings.Lines(output) {
		// Kafka's tools also write their own log here.
		if !strings.HasPrefix(line, "Partition:") {
			continue
		}
		partition, record, _ := strings.Cut(line, "\t")
		key, value, _ := strings.Cut(record, "\t")
		var e event.Event
		testkit.Check(s.T, json.Unmarshal([]byte(value), &e))
		if want := fmt.Sprint(s.Name, "/", e.Extensions()["cluster"]); key != want {
			s.T.Fatalf("an event of %s has the key %q", want, key)
		}
		if earlier, seen := partitions[key]; seen && earlier != partition {
			s.T.Fatalf("%s is in %s and %s", key, earlier, partition)
		}
		partitions[key] = partition
		received = append(received, e)
	}
	return received, partitions
}
