package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kubeyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"
)

// product is the namespace that config/ installs into, and the start of every name in a namespace that may be shared.
const product = "eventing-cassandra"

// manifest is one file of config/.
type manifest struct {
	name    string
	objects []*unstructured.Unstructured
}

// readFolder reads a folder's manifests, and makes them fit for a shared namespace:
// there is no Namespace among them, and their names start with the product's.
func readFolder(folder string) ([]manifest, error) {
	paths, err := filepath.Glob(filepath.Join(folder, "*.yaml"))
	if err != nil {
		return nil, err
	}
	var manifests []manifest
	var all []*unstructured.Unstructured
	for _, path := range paths {
		objects, err := readFile(path)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		objects = slices.DeleteFunc(objects, func(o *unstructured.Unstructured) bool { return o.GetKind() == "Namespace" })
		if len(objects) > 0 {
			manifests = append(manifests, manifest{filepath.Base(path), objects})
			all = append(all, objects...)
		}
	}
	prefixNames(all)
	return manifests, nil
}

func readFile(path string) ([]*unstructured.Unstructured, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var objects []*unstructured.Unstructured
	for decoder := kubeyaml.NewYAMLToJSONDecoder(file); ; {
		var object *unstructured.Unstructured
		switch err := decoder.Decode(&object); {
		case errors.Is(err, io.EOF):
			return objects, nil
		case err != nil:
			return nil, err
		case object != nil:
			objects = append(objects, object)
		}
	}
}

func isCRD(object *unstructured.Unstructured) bool {
	return object.GetKind() == "CustomResourceDefinition"
}

func isSource(object *unstructured.Unstructured) bool {
	return object.GetKind() == "CassandraTopologySource"
}

// nameFields are the ends of the paths at which one object can name another.
var nameFields = []string{
	".metadata.name", ".roleRef.name", ".subjects.name", ".serviceAccountName", ".configMap.name", ".configMapRef.name",
	".configMapKeyRef.name", ".resourceNames", ".sink.ref.name", ".env.value", ".args",
}

// prefixNames renames the objects and their references to each other.
func prefixNames(objects []*unstructured.Unstructured) {
	renamed := map[string]bool{}
	for _, object := range objects {
		name := object.GetName()
		renamed[name] = !isCRD(object) && !isSource(object) && !strings.HasPrefix(name, product)
	}
	for _, object := range objects {
		rewrite(object.Object, "", func(path, text string) string {
			// An argument has the name after its "=".
			name := text[strings.LastIndex(text, "=")+1:]
			if renamed[name] && slices.ContainsFunc(nameFields, func(end string) bool { return strings.HasSuffix(path, end) }) {
				return strings.TrimSuffix(text, name) + product + "-" + name
			}
			return text
		})
	}
}

// rewrite replaces each string in a tree. A path holds the keys that lead to the string, each after a dot.
func rewrite(node any, path string, replace func(path, text string) string) any {
	switch node := node.(type) {
	case string:
		return replace(path, node)
	case []any:
		for i, item := range node {
			node[i] = rewrite(item, path, replace)
		}
	case map[string]any:
		for key, value := range node {
			node[key] = rewrite(value, path+"."+key, replace)
		}
	}
	return node
}

func marshal(object *unstructured.Unstructured) (string, error) {
	text, err := yaml.Marshal(object.Object)
	return "---\n" + string(text), err
}
