package main

import (
	"math"

	"knative.dev/eventing-cassandra/pkg/apis/sources/v1alpha1"
)

// The rules for Kubernetes' and Knative's types, which carry no markers of ours.

var absoluteURL = matches(v1alpha1.URLPattern) +
	" && (!self.matches(r'^https?://\\[') || isIP(self.substring(self.indexOf('[') + 1, self.indexOf(']'))))"

func destination() change {
	// A relative URI has no scheme and no host, so it cannot lead away from the ref.
	relativeURL := matches("^"+v1alpha1.PathPattern+"$") + " && !self.matches('^(//|[^/?]*:)')"
	const hasScheme = "self.uri.matches('^https?://')"
	return each(
		rule("has(self.ref) || has(self.uri)", "set ref, uri or both"),
		fieldRule("uri", "has(self.ref) || !has(self.uri) || "+hasScheme, "without ref, must be an absolute http or https URL"),
		fieldRule("uri", "!has(self.ref) || !has(self.uri) || !"+hasScheme, "with ref, must be relative, such as /path"),
		at("uri", describe("URI is an absolute http or https URL or, with ref, a path relative to its address."),
			notEmpty, maxLength(v1alpha1.MaxURLLength),
			rule("("+absoluteURL+") || ("+relativeURL+")",
				"must be an http or https URL or a path, percent-encoded, with no fragment and no credentials (use sinkAuth)")),
		at("CACerts", describe("CACerts holds certificates, in PEM, to trust in place of those that the Addressable publishes."),
			maxLength(65536), rule("self.contains('-----BEGIN CERTIFICATE-----') && !self.contains('PRIVATE KEY-----')",
				"must hold certificates in PEM, and no private key")),
		at("audience", describe("Audience is the OIDC audience to use in place of the one that the Addressable publishes."),
			notEmpty, maxLength(1024), noControlCharacters()),
		at("ref", describe("Ref names an Addressable or a Service."), reference()),
	)
}

func reference() change {
	return each(
		remove("group"),
		require("apiVersion", "kind", "name"),
		at("apiVersion", describe("APIVersion is the object's API version."), maxLength(317),
			rule(matches("^([a-z0-9][-a-z0-9.]*/)?[a-z][-a-z0-9]*$"), "must be a version or group/version, such as eventing.knative.dev/v1")),
		at("kind", describe("Kind is the object's kind."), maxLength(63),
			rule(matches("^[A-Za-z][-A-Za-z0-9]*$"), "must be a kind, such as Broker")),
		at("name", describe("Name is the object's name."), maxLength(253),
			rule(follows("dns1123Subdomain", "self"), "must be an object's name: lower-case letters, digits, '-' and '.'")),
		at("namespace", describe("Namespace is the object's namespace. The default is the source's."), maxLength(63),
			rule("self == '' || "+follows("dns1123Label", "self"), "must be a namespace's name")),
		at("address", describe("Address picks one of the object's addresses by name. The default is its first."), maxLength(253)),
	)
}

func noControlCharacters() change {
	return rule("!"+matches(`\p{Cc}`), "must hold no control characters, such as a line break")
}

func duration(inRange, rangeInWords string) change {
	wellFormed := matches(`^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h)){1,4}$`)
	return each(maxLength(64), rule(wellFormed+" && ("+inRange+")", "must be a duration "+rangeInWords+", such as 30s or 1h30m"))
}

func timestamp() change {
	return each(format("date-time"), pattern(`^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z$`))
}

func labelKey() change {
	return each(maxLength(317), rule(follows("qualifiedName", "self"), "must be a label's key, such as env or example.com/env"))
}

func labelValue() change {
	return each(maxLength(63), pattern("^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$"))
}

func labelMap() change {
	return each(maxProperties(64), keyRule(follows("qualifiedName", "k"), "is not a label's key"), at("*", labelValue()))
}

func labelSelector() change {
	return each(
		at("matchLabels", describe("MatchLabels lists labels that must all be present, with these values."), labelMap()),
		at("matchExpressions", describe("MatchExpressions lists requirements that must all hold."), maxItems(32), at("*",
			describe("A requirement on one label."),
			at("key", describe("Key is the label's key."), labelKey()),
			at("operator", describe("Operator is the test."), enum("In", "NotIn", "Exists", "DoesNotExist")),
			at("values", describe("Values lists the values for In and NotIn."), maxItems(200), at("*", labelValue())),
			fieldRule("values", "(self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)",
				"In and NotIn need values; Exists and DoesNotExist take none"),
		)),
	)
}

func resourceRequirements() change {
	// controller-gen's own pattern admits exponents that ParseQuantity refuses or takes for ever on.
	quantities := each(maxProperties(16), at("*", notNegative, maxLength(32),
		pattern(`^([0-9]{1,18}(\.[0-9]{0,9})?|\.[0-9]{1,9})([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$`)))
	return each(
		remove("claims"),
		at("requests", describe("Requests is what the container is guaranteed."), quantities),
		at("limits", describe("Limits is the most that it may use."), quantities),
	)
}

func toleration() change {
	return each(
		describe("A taint that the pods tolerate."),
		at("key", describe("Key is the taint's key. Empty, with Exists, it matches all."), maxLength(317),
			rule("self == '' || "+follows("qualifiedName", "self"), "must be a taint's key")),
		at("operator", describe("Operator is Equal (the default) or Exists."), enum("", "Equal", "Exists")),
		at("value", describe("Value is the taint's value, for Equal."), labelValue()),
		at("effect", describe("Effect is the taint's effect. Empty, it matches all."), enum("", "NoSchedule", "PreferNoSchedule", "NoExecute")),
		at("tolerationSeconds", describe("TolerationSeconds is how long a pod stays after a NoExecute taint appears.")),
		rule("self.?operator.orValue('') == 'Exists' ? self.?value.orValue('') == '' : self.?key.orValue('') != ''",
			"Exists takes no value; Equal needs a key"),
		rule("!has(self.tolerationSeconds) || self.?effect.orValue('') == 'NoExecute'", "tolerationSeconds needs the effect NoExecute"),
	)
}

// undescribed is for a large type that is passed on as it is. Kubernetes documents it, and checks it where it is used.
func undescribed(s *schema) {
	description := s.Description
	everywhere(func(s *schema) {
		s.Description = ""
		// The API server does not hold a number to its format, and Go could not decode a larger one.
		if s.Format == "int32" {
			s.Minimum, s.Maximum = new(0.0), new(float64(math.MaxInt32))
		}
	})(s)
	s.Description = description
}
