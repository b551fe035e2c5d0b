package main

import (
	"encoding/json"
	"fmt"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

type (
	schema = apiextensionsv1.JSONSchemaProps
	change func(*schema)
)

// at changes the schema at a dotted path, in which "*" stands for a list's items or a map's values.
// It panics if there is no such field, so that a renamed field cannot silently lose its rules.
func at(path string, changes ...change) change {
	return func(s *schema) {
		name, rest, deeper := strings.Cut(path, ".")
		apply := each(changes...)
		if deeper {
			apply = at(rest, changes...)
		}
		switch field, found := s.Properties[name]; {
		case found:
			apply(&field)
			s.Properties[name] = field
		case name == "*" && s.Items != nil:
			apply(s.Items.Schema)
		case name == "*" && s.AdditionalProperties != nil:
			apply(s.AdditionalProperties.Schema)
		default:
			panic(fmt.Sprintf("the schema has no field %q", name))
		}
	}
}

func each(changes ...change) change {
	return func(s *schema) {
		for _, apply := range changes {
			apply(s)
		}
	}
}

// everywhere changes a schema and all that lies within it.
func everywhere(apply change) change {
	return func(s *schema) {
		apply(s)
		for name := range s.Properties {
			at(name, everywhere(apply))(s)
		}
		if s.Items != nil || s.AdditionalProperties != nil {
			at("*", everywhere(apply))(s)
		}
	}
}

func rule(expression, message string) change {
	return validation(apiextensionsv1.ValidationRule{Rule: expression, Message: message})
}

// fieldRule is a rule on an object whose failure is reported at one of its fields.
func fieldRule(field, expression, message string) change {
	return validation(apiextensionsv1.ValidationRule{Rule: expression, Message: message, FieldPath: "." + field})
}

// keyRule holds each key k of a map to a test, and names a key that fails.
func keyRule(test, message string) change {
	return validation(apiextensionsv1.ValidationRule{
		Rule:              fmt.Sprintf("self.all(k, %s)", test),
		Message:           "a key " + message,
		MessageExpression: fmt.Sprintf("%q.format([self.filter(k, !(%s))[0]])", "'%s' "+message, test),
	})
}

func validation(r apiextensionsv1.ValidationRule) change {
	return func(s *schema) { s.XValidations = append(s.XValidations, r) }
}

func describe(text string) change  { return func(s *schema) { s.Description = text } }
func pattern(re string) change     { return func(s *schema) { s.Pattern = re } }
func format(name string) change    { return func(s *schema) { s.Format = name } }
func maxLength(n int64) change     { return func(s *schema) { s.MaxLength = &n } }
func maxItems(n int64) change      { return func(s *schema) { s.MaxItems = &n } }
func maxProperties(n int64) change { return func(s *schema) { s.MaxProperties = &n } }
func notNegative(s *schema)        { s.Minimum = new(0.0) }
func noDefault(s *schema)          { s.Default = nil }
func notEmpty(s *schema)           { s.MinLength = new(int64(1)) }

func require(fields ...string) change { return func(s *schema) { s.Required = fields } }
func remove(field string) change      { return func(s *schema) { delete(s.Properties, field) } }

func enum(values ...string) change {
	return func(s *schema) {
		for _, value := range values {
			raw, _ := json.Marshal(value) // A string always encodes.
			s.Enum = append(s.Enum, apiextensionsv1.JSON{Raw: raw})
		}
	}
}

// matches is the CEL test of self against a regular expression that holds no double quote.
func matches(re string) string { return `self.matches(r"` + re + `")` }

// follows is the CEL test of a value against one of Kubernetes' named formats.
func follows(formatName, value string) string {
	return fmt.Sprintf("!format.%s().validate(%s).hasValue()", formatName, value)
}

func list(values []string) string { return "['" + strings.Join(values, "', '") + "']" }
