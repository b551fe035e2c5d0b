package testkit

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/go-logr/logr"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

// Paths for InstallCRDs. The two CassKop CRDs have the same name, so an API server holds one or the other.
const (
	OwnCRDs            = "config"
	CassKopCRD         = "third_party/crds/casskop-v2.yaml"
	CassKopV1alpha1CRD = "third_party/crds/casskop-v1alpha1.yaml"
)

const fieldManager = "testkit"

// Left without a logger, envtest prints a stack trace when it is first used late in a run.
func init() { ctrllog.SetLogger(logr.Discard()) }

// Kube is one user's clients for an API server or a whole cluster, with no rate limit.
type Kube struct {
	Config  *rest.Config
	Client  kubernetes.Interface
	Dynamic dynamic.Interface
	mapper  meta.ResettableRESTMapper
}

// Connect reads a kubeconfig. With an empty path it looks where kubectl does.
func Connect(kubeconfig string) (*Kube, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = kubeconfig
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, nil).ClientConfig()
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	config.QPS = -1
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	dynamicClient, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	mapper := restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(client.Discovery()))
	return &Kube{Config: config, Client: client, Dynamic: dynamicClient, mapper: mapper}, nil
}

// InstallCRDs installs the CRDs in files or folders, given from the repository's root, and waits
// until they are served. It skips other kinds and sub-folders.
func (k *Kube) InstallCRDs(paths ...string) error {
	options := envtest.CRDInstallOptions{ErrorIfPathMissing: true, MaxTime: Patience}
	for _, path := range paths {
		options.Paths = append(options.Paths, Path(path))
	}
	if _, err := envtest.InstallCRDs(k.Config, options); err != nil {
		return fmt.Errorf("installing the CRDs of %v: %w", paths, err)
	}
	return nil
}

// CRDs is the client for CustomResourceDefinitions.
func (k *Kube) CRDs() dynamic.ResourceInterface {
	return k.Dynamic.Resource(schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"})
}

// AwaitKind waits until discovery shows a kind, which is some time after its CRD is applied.
func (k *Kube) AwaitKind(tb testing.TB, kind schema.GroupVersionKind) {
	tb.Helper()
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(kind)
	Eventually(tb, kind.Kind+" to be served", func() error {
		_, err := k.Resource(object)
		return err
	})
}

// AwaitCRDGone waits for the end of a CRD's deletion. One that is installed before then would go with it.
func (k *Kube) AwaitCRDGone(tb testing.TB, name string) {
	tb.Helper()
	Eventually(tb, "the CRD to go", func() error {
		if _, err := k.CRDs().Get(tb.Context(), name, metav1.GetOptions{}); !apierrors.IsNotFound(err) {
			return errors.Join(errors.New("it is still there"), err)
		}
		return nil
	})
}

// AwaitRight waits until a user has a right, which is some time after its binding is made.
func (k *Kube) AwaitRight(tb testing.TB, user string, right authorizationv1.ResourceAttributes) {
	tb.Helper()
	Eventually(tb, "a role to take effect", func() error {
		review, err := k.Client.AuthorizationV1().SubjectAccessReviews().Create(tb.Context(), &authorizationv1.SubjectAccessReview{
			Spec: authorizationv1.SubjectAccessReviewSpec{User: user, ResourceAttributes: &right},
		}, metav1.CreateOptions{})
		if err == nil && !review.Status.Allowed {
			return fmt.Errorf("%s may not %s %s", user, right.Verb, right.Resource)
		}
		return err
	})
}

// Namespace creates a namespace with a fresh name. It is not deleted.
func (k *Kube) Namespace(tb testing.TB) string {
	tb.Helper()
	namespace, err := k.Client.CoreV1().Namespaces().Create(tb.Context(),
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-"}}, metav1.CreateOptions{})
	Check(tb, err)
	return namespace.Name
}

// Resource is the client for objects of this one's kind, in its namespace.
func (k *Kube) Resource(object *unstructured.Unstructured) (dynamic.ResourceInterface, error) {
	kind := object.GroupVersionKind()
	mapping, err := k.mapper.RESTMapping(kind.GroupKind(), kind.Version)
	if meta.IsNoMatchError(err) {
		k.mapper.Reset()
		mapping, err = k.mapper.RESTMapping(kind.GroupKind(), kind.Version)
	}
	if err != nil {
		return nil, err
	}
	if mapping.Scope.Name() == meta.RESTScopeNameRoot {
		return k.Dynamic.Resource(mapping.Resource), nil
	}
	return k.Dynamic.Resource(mapping.Resource).Namespace(object.GetNamespace()), nil
}

// Apply applies objects as `kubectl apply --server-side` does; an unknown field is an error.
// Those that name no namespace go into the one given.
func (k *Kube) Apply(ctx context.Context, namespace string, objects ...*unstructured.Unstructured) error {
	for _, object := range objects {
		if object.GetNamespace() == "" {
			object = InNamespace(namespace, object)
		}
		resource, err := k.Resource(object)
		if err == nil {
			_, err = resource.Apply(ctx, object.GetName(), object, metav1.ApplyOptions{FieldManager: fieldManager, Force: true})
		}
		if err != nil {
			return fmt.Errorf("applying %s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
	return nil
}

// ApplyYAML is Apply for a test, from YAML documents.
func (k *Kube) ApplyYAML(tb testing.TB, namespace, documents string) {
	tb.Helper()
	objects, err := ParseObjects(documents)
	Check(tb, err)
	Check(tb, k.Apply(tb.Context(), namespace, objects...))
}

// Delete deletes an object.
func (k *Kube) Delete(ctx context.Context, object *unstructured.Unstructured) error {
	resource, err := k.Resource(object)
	if err != nil {
		return err
	}
	return resource.Delete(ctx, object.GetName(), metav1.DeleteOptions{})
}
