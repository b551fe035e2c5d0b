package recordings

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// scene is a recording played up to some line, which a test then takes elsewhere.
type scene struct {
	*player
	played []line
}

func sceneAt(t *testing.T, name string, number int) *scene {
	s := &scene{player: newPlayer(t), played: slices.Clone(named(t, name).lines[:number])}
	s.play(s.played...)
	s.sent = nil
	return s
}

// edit is a change to an object.
type edit func(object map[string]any)

func set(value any, path ...string) edit {
	return func(object map[string]any) { _ = unstructured.SetNestedField(object, value, path...) }
}

func unset(path ...string) edit {
	return func(object map[string]any) { unstructured.RemoveNestedField(object, path...) }
}

func (s *scene) readiness(status string) edit {
	condition := map[string]any{"type": "Ready", "status": status, "lastTransitionTime": s.now.Format(time.RFC3339)}
	return set([]any{condition}, "status", "conditions")
}

// version is the latest version of the object whose name ends so, with edits.
func (s *scene) version(name string, edits ...edit) line {
	s.t.Helper()
	for _, l := range slices.Backward(s.played) {
		if strings.HasSuffix(l.name, name) {
			return s.edited(l.document, edits...)
		}
	}
	s.t.Fatalf("no object is named %s", name)
	return line{}
}

func (s *scene) edited(document []byte, edits ...edit) line {
	var object map[string]any
	check(s.t, json.Unmarshal(document, &object))
	for _, apply := range edits {
		apply(object)
	}
	document, err := json.Marshal(object)
	check(s.t, err)
	l, err := decode(s.now, document, false)
	check(s.t, err)
	return l
}

func (s *scene) write(name string, edits ...edit) {
	s.t.Helper()
	l := s.version(name, edits...)
	s.played = append(s.played, l)
	s.play(l)
}

func (s *scene) hang(pods ...string) {
	for _, pod := range pods {
		s.write(pod, s.readiness("False"))
	}
}

func (s *scene) heal(pods ...string) {
	for _, pod := range pods {
		s.write(pod, s.readiness("True"))
	}
}

func (s *scene) evict(pod string) {
	s.write(pod, set(s.now.Format(time.RFC3339), "metadata", "deletionTimestamp"))
}

// goOn plays more lines of a recording, starting now.
func (s *scene) goOn(name string, first, last int) {
	lines := slices.Clone(named(s.t, name).lines[first-1 : last])
	shift := s.now.Sub(lines[0].at)
	for i := range lines {
		lines[i].at = lines[i].at.Add(shift)
	}
	s.played = append(s.played, lines...)
	s.play(lines...)
}

func (s *scene) saved() string {
	text, err := json.Marshal(s.drivers[0].Checkpoint)
	check(s.t, err)
	return string(text)
}

// whole is a cluster at rest, with one pod in each of the racks r1, r2 and r3.
func whole(t *testing.T) *scene { return sceneAt(t, "pod-killed", 67) }
