package main

import (
	"encoding/json"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
)

// schema is a JSON Schema.
type schema struct {
	Dialect    string             `json:"$schema,omitempty"`
	Ref        string             `json:"$ref,omitempty"`
	Type       []string           `json:"type,omitempty"`
	Enum       []string           `json:"enum,omitempty"`
	Minimum    *int               `json:"minimum,omitempty"`
	Pattern    string             `json:"pattern,omitempty"`
	Items      *schema            `json:"items,omitempty"`
	Properties map[string]*schema `json:"properties,omitempty"`
	Keys       *schema            `json:"propertyNames,omitempty"`
	// OtherProperties is false for a struct, and the schema of the values for a map.
	OtherProperties any         `json:"additionalProperties,omitempty"`
	Definitions     definitions `json:"definitions,omitempty"`
}

// definitions holds Kubernetes' types by name, since several values use each.
type definitions map[string]*schema

func writeValuesSchema() error {
	known := definitions{}
	root := known.object(reflect.TypeFor[values]())
	root.Dialect = "http://json-schema.org/draft-07/schema#"
	root.Definitions = known
	text, err := json.MarshalIndent(root, "", "  ")
	if err != nil {
		return err
	}
	return write("deploy/chart/values.schema.json", string(text)+"\n")
}

func (d definitions) describe(t reflect.Type) *schema {
	if t == reflect.TypeFor[resource.Quantity]() {
		return &schema{Type: []string{"string", "number"}, Pattern: `^\+?[0-9.]+([numkMGTPE]|[KMGTPE]i|[eE][-+]?[0-9]+)?$`}
	}
	switch t.Kind() {
	case reflect.Pointer:
		return d.describe(t.Elem())
	case reflect.String:
		return &schema{Type: []string{"string"}}
	case reflect.Bool:
		return &schema{Type: []string{"boolean"}}
	case reflect.Int, reflect.Int32, reflect.Int64:
		return &schema{Type: []string{"integer"}, Minimum: new(0)}
	case reflect.Slice:
		return &schema{Type: []string{"array"}, Items: d.describe(t.Elem())}
	case reflect.Map:
		return &schema{Type: []string{"object"}, OtherProperties: d.describe(t.Elem())}
	case reflect.Struct:
		if !strings.HasPrefix(t.PkgPath(), "k8s.io/") {
			return d.object(t)
		}
		d[t.Name()] = d.object(t)
		return &schema{Ref: "#/definitions/" + t.Name()}
	default:
		return &schema{}
	}
}

func (d definitions) object(t reflect.Type) *schema {
	object := &schema{Type: []string{"object"}, Properties: map[string]*schema{}, OtherProperties: false}
	for _, field := range reflect.VisibleFields(t) {
		if field.Anonymous {
			continue
		}
		property := d.describe(field.Type)
		if enum, found := field.Tag.Lookup("enum"); found {
			property.Enum = strings.Split(enum, ",")
		}
		if pattern, found := field.Tag.Lookup("keys"); found {
			property.Keys = &schema{Pattern: pattern}
		}
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		object.Properties[name] = property
	}
	return object
}
