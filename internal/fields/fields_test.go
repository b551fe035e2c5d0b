package fields_test

import (
	"encoding/json"
	"testing"
	"time"

	"knative.dev/eventing-cassandra/internal/fields"
)

type named struct {
	Name string `json:"name,omitempty"`
}

type document struct {
	named

	Metadata struct {
		Annotations map[string]string `json:"annotations"`
	} `json:"metadata"`
	Racks  []*named         `json:"racks"`
	Nodes  map[string]named `json:"nodes"`
	Since  time.Time        `json:"since"`
	Size   int
	Hidden string `json:"-"`
}

func TestTrim(t *testing.T) {
	set := fields.Of[document]().WithAnnotation("copy", fields.Encoded(fields.Of[named]()))
	for input, want := range map[string]string{
		`{ "env": "x", "Name": "a", "size": 1e3, "Hidden": "x", "-": "x" }`: `{"Name":"a","size":1e3}`,
		`{"racks": [{"name": "a", "env": [1]}, null, {}], "since": "now"}`:  `{"racks":[{"name":"a"},null,{}],"since":"now"}`,
		`{"nodes": {"A": {"env": "x"}, "b": {"name": "é"}}}`:                `{"nodes":{"A":{},"b":{"name":"é"}}}`,
		`{"name": {"env": "x"}, "racks": 7, "size": [{"env": "x"}]}`:        `{"name":{},"racks":7,"size":[{}]}`,
		`{"env": "\\\\", "name": "\"},[:", "racks": [ ], "nodes": { } }`:    `{"name":"\"},[:","racks":[],"nodes":{}}`,

		`{"metadata":{"annotations":{"other":"x","copy":"{\"name\":\"a\",\"env\":\"x\"}"}}}`: `{"metadata":{"annotations":{"copy":"{\"name\":\"a\"}"}}}`,
		`{"metadata":{"annotations":{"copy":"{\"env\":\"x\""}}}`:                             `{"metadata":{"annotations":{"copy":"invalid JSON"}}}`,
		`{"metadata":{"annotations":{"copy":""}}}`:                                           `{"metadata":{"annotations":{"copy":""}}}`,
	} {
		if got, err := set.Trim([]byte(input)); err != nil || string(got) != want {
			t.Errorf("%s gave %s and %v, want %s", input, got, err, want)
		}
	}
	if got, err := set.Trim([]byte(`{"name":`)); err == nil {
		t.Errorf("broken JSON gave %s", got)
	}
}

func TestAFieldThatTakesAnyJSONIsRefused(t *testing.T) {
	for _, of := range []func() fields.Set{fields.Of[struct{ Spec json.RawMessage }], fields.Of[map[string]any]} {
		func() {
			defer func() {
				if recover() == nil {
					t.Error("it was accepted")
				}
			}()
			of()
		}()
	}
}
