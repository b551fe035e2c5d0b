package testkit

import (
	"context"
	"fmt"
	"reflect"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/retry"
)

// Version is one line of a recorded trace, or one step of a derived one.
type Version struct {
	Object  *unstructured.Unstructured
	Deleted bool
}

// ReadTrace reads a file under test/testdata/traces, such as "recorded/create.jsonl".
func ReadTrace(name string) ([]Version, error) {
	documents, err := ReadObjects("test/testdata/traces/" + name)
	if err != nil {
		return nil, err
	}
	versions := make([]Version, len(documents))
	for i, document := range documents {
		versions[i].Object = document
		if object, isWatchEvent := document.Object["object"].(map[string]any); isWatchEvent {
			versions[i] = Version{&unstructured.Unstructured{Object: object}, document.Object["type"] == string(watch.Deleted)}
		}
	}
	return versions, nil
}

// Play writes versions in turn, moved into a namespace. One that is being deleted is deleted at once.
func (k *Kube) Play(ctx context.Context, namespace string, versions ...Version) error {
	for _, version := range versions {
		object := InNamespace(namespace, version.Object)
		if version.Deleted || object.GetDeletionTimestamp() != nil {
			if err := k.Delete(ctx, object); err != nil && !apierrors.IsNotFound(err) {
				return err
			}
		} else if _, err := k.Write(ctx, object); err != nil {
			return err
		}
	}
	return nil
}

// Write does an operator's work: it creates or replaces the object's labels, annotations, spec and status,
// and returns what is stored. Where status is a subresource it is a second write, so a watcher sees
// the new spec with the old status first. Each observedGeneration keeps its distance from the generation.
func (k *Kube) Write(ctx context.Context, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	resource, err := k.Resource(object)
	if err != nil {
		return nil, err
	}
	var stored *unstructured.Unstructured
	// RetryOnConflict returns nil if the context has ended, so its own result is not used.
	_ = retry.RetryOnConflict(retry.DefaultRetry, func() error {
		if stored, err = writeSpec(ctx, resource, object); err != nil {
			return err
		}
		status := runtime.DeepCopyJSONValue(object.Object["status"])
		if object.GetGeneration() != 0 {
			shiftObservedGenerations(status, stored.GetGeneration()-object.GetGeneration())
		}
		if status == nil || reflect.DeepEqual(status, stored.Object["status"]) {
			return nil
		}
		stored.Object["status"] = status
		stored, err = resource.UpdateStatus(ctx, stored, metav1.UpdateOptions{})
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("writing %s %s/%s: %w", object.GetKind(), object.GetNamespace(), object.GetName(), err)
	}
	return stored, nil
}

// Put is Write for a test.
func (k *Kube) Put(tb testing.TB, object *unstructured.Unstructured) *unstructured.Unstructured {
	tb.Helper()
	stored, err := k.Write(tb.Context(), object)
	Check(tb, err)
	return stored
}

func writeSpec(ctx context.Context, resource dynamic.ResourceInterface, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	wanted := object.DeepCopy()
	delete(wanted.Object, "metadata")
	wanted.SetName(object.GetName())
	wanted.SetLabels(object.GetLabels())
	wanted.SetAnnotations(object.GetAnnotations())
	live, err := resource.Get(ctx, object.GetName(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return resource.Create(ctx, wanted, metav1.CreateOptions{})
	}
	if err != nil {
		return nil, err
	}
	wanted.SetResourceVersion(live.GetResourceVersion())
	return resource.Update(ctx, wanted, metav1.UpdateOptions{})
}

func shiftObservedGenerations(value any, by int64) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			shiftObservedGenerations(item, by)
		}
	case map[string]any:
		for key, item := range value {
			if generation, isNumber := item.(int64); isNumber && key == "observedGeneration" {
				value[key] = max(0, generation+by)
			}
			// A K8ssandraCluster's status.datacenters copies other objects' statuses, with their generations.
			if key != "datacenters" {
				shiftObservedGenerations(item, by)
			}
		}
	}
}
