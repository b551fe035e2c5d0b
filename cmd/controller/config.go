package main

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"knative.dev/pkg/leaderelection"
	"knative.dev/pkg/logging"
	"knative.dev/pkg/observability"
	o11yconfigmap "knative.dev/pkg/observability/configmap"
	"knative.dev/pkg/system"

	"knative.dev/eventing-cassandra/internal/configmaps"
)

// withGoodSettings reads the ConfigMaps that sharedmain would otherwise read itself, and exit on if a key is bad.
// The sources' controller names such keys in Events once it runs.
func withGoodSettings(ctx context.Context, config *rest.Config) (context.Context, error) {
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	data := map[string]map[string]string{}
	for _, name := range []string{logging.ConfigMapName(), o11yconfigmap.Name(), leaderelection.ConfigMapName()} {
		configMap, err := client.CoreV1().ConfigMaps(system.Namespace()).Get(ctx, name, metav1.GetOptions{})
		if err == nil {
			data[name] = configMap.Data
		} else if !apierrors.IsNotFound(err) {
			return nil, fmt.Errorf("reading the ConfigMap %s: %w", name, err)
		}
	}
	goodLogging, _ := configmaps.Logging(data[logging.ConfigMapName()])
	logs, err := logging.NewConfigFromMap(goodLogging)
	if err != nil {
		return nil, err
	}
	signals, _ := configmaps.Observability(data[o11yconfigmap.Name()])
	election, _ := configmaps.LeaderElection(data[leaderelection.ConfigMapName()])
	return leaderelection.WithConfig(observability.WithConfig(logging.WithConfig(ctx, logs), signals), election), nil
}
