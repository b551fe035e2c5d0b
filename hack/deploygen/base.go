package main

import (
	"os"
	"path/filepath"
)

const baseFolder = "deploy/kustomize/base"

const kustomization = `apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
configurations:
  - image-fields.yaml
resources:
`

const imageFields = `# The controller has the adapters' image in an environment variable. This lets "images:" change it there too.
images:
  - kind: Deployment
    path: spec/template/spec/containers[]/env[]/value
`

func writeBase() error {
	manifests, err := readFolder("config")
	if err != nil {
		return err
	}
	files := map[string]string{"kustomization.yaml": kustomization, "image-fields.yaml": imageFields}
	for _, m := range manifests {
		files["kustomization.yaml"] += "  - " + m.name + "\n"
		for _, object := range m.objects {
			text, err := marshal(object)
			if err != nil {
				return err
			}
			files[m.name] += text
		}
	}
	if err := os.RemoveAll(baseFolder); err != nil {
		return err
	}
	for name, text := range files {
		if err := write(filepath.Join(baseFolder, name), header+text); err != nil {
			return err
		}
	}
	return nil
}
