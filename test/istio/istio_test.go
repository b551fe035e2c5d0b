// Package istio_test checks config/istio against Istio's own types. It is a module of
// its own, so that the product does not depend on Istio. No mesh is involved.
package istio_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	security "istio.io/api/security/v1"
	istio "istio.io/client-go/pkg/apis/security/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	strictjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"
)

type manifests struct {
	policies []*istio.AuthorizationPolicy
	peers    []*istio.PeerAuthentication
}

// add decodes one document. Istio's own JSON decoding of a spec skips unknown fields, so protojson does that part.
func (m *manifests) add(document []byte) error {
	text, err := yaml.YAMLToJSONStrict(document)
	if err != nil {
		return err
	}
	var envelope struct {
		metav1.TypeMeta `json:",inline"`
		Metadata        metav1.ObjectMeta `json:"metadata"`
		Spec            json.RawMessage   `json:"spec"`
	}
	unknown, err := strictjson.UnmarshalStrict(text, &envelope)
	if err != nil {
		return err
	}
	if len(unknown) > 0 {
		return unknown[0]
	}
	var spec proto.Message
	switch envelope.GroupVersionKind() {
	case istio.SchemeGroupVersion.WithKind("AuthorizationPolicy"):
		policy := &istio.AuthorizationPolicy{ObjectMeta: envelope.Metadata}
		m.policies, spec = append(m.policies, policy), &policy.Spec
	case istio.SchemeGroupVersion.WithKind("PeerAuthentication"):
		peer := &istio.PeerAuthentication{ObjectMeta: envelope.Metadata}
		m.peers, spec = append(m.peers, peer), &peer.Spec
	default:
		return fmt.Errorf("unexpected kind %s", envelope.GroupVersionKind())
	}
	return protojson.Unmarshal(envelope.Spec, spec)
}

// shipped reads the files in these folders of config/istio.
func shipped(t *testing.T, folders ...string) manifests {
	t.Helper()
	var paths []string
	for _, folder := range folders {
		found, err := filepath.Glob(filepath.Join("../../config/istio", folder, "*.yaml"))
		if err != nil || len(found) == 0 {
			t.Fatalf("%s has the files %q: %v", folder, found, err)
		}
		paths = append(paths, found...)
	}
	var m manifests
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for i, document := range bytes.Split(text, []byte("\n---\n")) {
			if err := m.add(document); err != nil {
				t.Fatalf("%s, document %d: %v", path, i+1, err)
			}
		}
	}
	return m
}

func TestDecodingIsStrict(t *testing.T) {
	const head = "apiVersion: security.istio.io/v1\nkind: AuthorizationPolicy\n"
	for mistake, document := range map[string]string{
		"principal": "spec: {rules: [{from: [{source: {principal: [a]}}]}]}",
		"PERMIT":    "spec: {action: PERMIT}",
		"8080":      "spec: {rules: [{to: [{operation: {ports: [8080]}}]}]}",
		"title":     "metadata: {title: a}\nspec: {}",
	} {
		if err := new(manifests).add([]byte(head + document)); err == nil || !strings.Contains(err.Error(), mistake) {
			t.Errorf("%s: got %v", document, err)
		}
	}
}

// needsHTTP reports whether a policy uses more than ztunnel can see: identities, addresses and ports.
func needsHTTP(policy *security.AuthorizationPolicy) bool {
	for _, rule := range policy.GetRules() {
		for _, from := range rule.GetFrom() {
			source := from.GetSource()
			if !proto.Equal(source, &security.Source{
				Principals: source.GetPrincipals(), NotPrincipals: source.GetNotPrincipals(),
				Namespaces: source.GetNamespaces(), NotNamespaces: source.GetNotNamespaces(),
				IpBlocks: source.GetIpBlocks(), NotIpBlocks: source.GetNotIpBlocks(),
			}) {
				return true
			}
		}
		for _, to := range rule.GetTo() {
			operation := to.GetOperation()
			if !proto.Equal(operation, &security.Operation{Ports: operation.GetPorts(), NotPorts: operation.GetNotPorts()}) {
				return true
			}
		}
		if len(rule.GetWhen()) > 0 {
			return true
		}
	}
	return policy.GetAction() != security.AuthorizationPolicy_ALLOW && policy.GetAction() != security.AuthorizationPolicy_DENY
}

// ztunnel drops the HTTP parts of a DENY and keeps the rest, which then denies far more than was meant.
func TestOnlyTheFolderForSidecarsNeedsHTTP(t *testing.T) {
	for _, policy := range shipped(t, ".", "optional").policies {
		if needsHTTP(&policy.Spec) {
			t.Errorf("%s needs HTTP", policy.Name)
		}
	}
	for _, policy := range shipped(t, "needs-sidecars").policies {
		if !needsHTTP(&policy.Spec) {
			t.Errorf("%s would work without sidecars", policy.Name)
		}
	}
}

// A policy without a selector also holds for Cassandra's pods, where it may close the CQL ports and no other.
func TestGossipAndOperatorsAreLeftAlone(t *testing.T) {
	m := shipped(t, ".", "optional", "needs-sidecars")
	for _, peer := range m.peers {
		if len(peer.Spec.GetSelector().GetMatchLabels()) == 0 {
			t.Errorf("%s sets mutual TLS for a whole namespace", peer.Name)
		}
	}
	for _, policy := range m.policies {
		if len(policy.Spec.GetSelector().GetMatchLabels()) == 0 && !deniesOnly(policy, "9042", "9142", "19042", "19142") {
			t.Errorf("%s holds for a whole namespace, and does more than deny CQL", policy.Name)
		}
	}
}

// Knative's pods serve every namespace. An ALLOW there would shut out all that it does not name.
func TestPoliciesOnKnativeAreNarrow(t *testing.T) {
	for _, policy := range shipped(t, ".", "optional", "needs-sidecars").policies {
		if policy.Namespace == "knative-eventing" && !deniesOnly(policy, "8080", "8443") {
			t.Errorf("%s does more than deny on the ports for events", policy.Name)
		}
	}
	for _, policy := range shipped(t, "needs-sidecars").policies {
		for _, rule := range policy.Spec.GetRules() {
			for _, to := range rule.GetTo() {
				if len(to.GetOperation().GetPaths())+len(to.GetOperation().GetHosts()) == 0 {
					t.Errorf("%s has a rule without a path or host", policy.Name)
				}
			}
		}
	}
}

// deniesOnly reports whether the policy is a DENY whose every rule is limited to some of these ports.
func deniesOnly(policy *istio.AuthorizationPolicy, ports ...string) bool {
	otherPort := func(port string) bool { return !slices.Contains(ports, port) }
	broad := func(to *security.Rule_To) bool {
		return len(to.GetOperation().GetPorts()) == 0 || slices.ContainsFunc(to.GetOperation().GetPorts(), otherPort)
	}
	for _, rule := range policy.Spec.GetRules() {
		if len(rule.GetTo()) == 0 || slices.ContainsFunc(rule.GetTo(), broad) {
			return false
		}
	}
	return policy.Spec.GetAction() == security.AuthorizationPolicy_DENY
}

// A principal means nothing on a connection without mutual TLS.
func TestEveryGuardedPodTakesEventsOnlyOverMutualTLS(t *testing.T) {
	m := shipped(t, ".", "needs-sidecars")
	for _, policy := range m.policies {
		covers := func(peer *istio.PeerAuthentication) bool {
			mode := cmp.Or(peer.Spec.GetPortLevelMtls()[8080], peer.Spec.GetMtls()).GetMode()
			return peer.Namespace == policy.Namespace && mode == security.PeerAuthentication_MutualTLS_STRICT &&
				proto.Equal(peer.Spec.GetSelector(), policy.Spec.GetSelector())
		}
		if !slices.ContainsFunc(m.peers, covers) {
			t.Errorf("%s selects no pods that are strict", policy.Name)
		}
	}
}
