package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/watch"
)

// unwrapper takes the resources out of a document's Lists and watch events.
type unwrapper struct {
	document Document
	// position is that of the value being read, and items counts the outer List's items so far.
	position Position
	items    int
}

// inherited is what a value takes from the List or watch event around it.
type inherited struct {
	event            watch.EventType
	observedAt       time.Time
	apiVersion, kind string
	wrappers         int
}

// maxWrappers is ample for an array of watch events of Lists. Each level parses its content again.
const maxWrappers = 4

// object is the top level of a resource, List or watch event.
type object map[string]json.RawMessage

// unwrap reads a document. A part of a long List may lack its kind, which kubectl writes last.
func (u *unwrapper) unwrap(document []byte, part bool) error {
	return u.value(document, inherited{}, part)
}

func (u *unwrapper) value(value []byte, from inherited, part bool) error {
	if from.wrappers > maxWrappers {
		return fmt.Errorf("inside more than %d Lists or watch events", maxWrappers)
	}
	from.wrappers++
	switch value[0] {
	case 'n':
		return nil
	case '[':
		return u.list(value, from)
	case '{':
	default:
		return fmt.Errorf("found %.60s where a resource should be; save resources with kubectl get -o yaml or -o json", value)
	}
	var o object
	if err := json.Unmarshal(value, &o); err != nil {
		return err
	}
	apiVersion, versionErr := o.text("apiVersion")
	kind, kindErr := o.text("kind")
	switch {
	case kindErr != nil:
		return kindErr
	case versionErr != nil:
		return versionErr
	case (kind == "" || kind == "WatchEvent") && o["type"] != nil && (o["object"] != nil || o["metadata"] == nil):
		return u.event(o, from)
	case o["items"] != nil && (strings.HasSuffix(kind, "List") || kind == "" && (part || o["spec"] == nil)):
		from.apiVersion, from.kind = "", strings.TrimSuffix(kind, "List")
		if from.kind != "" {
			from.apiVersion = apiVersion
		}
		return u.list(o["items"], from)
	case part:
		return nil // Some other kind with a long field named items: its last part stands for it.
	}
	return u.resource(o, Resource{APIVersion: apiVersion, Kind: kind, JSON: value}, from)
}

func (u *unwrapper) resource(o object, r Resource, from inherited) error {
	if r.Kind == "" && from.kind != "" {
		r.Kind = from.kind
		r.JSON = o.with("kind", r.Kind)
	}
	if r.APIVersion == "" && from.apiVersion != "" {
		r.APIVersion = from.apiVersion
		r.JSON = o.with("apiVersion", r.APIVersion)
	}
	switch {
	case r.Kind == "":
		return errors.New("not a Kubernetes resource: it has no kind")
	case r.APIVersion == "":
		return fmt.Errorf("the %.60s has no apiVersion", r.Kind)
	}
	r.Position, r.Event, r.ObservedAt = u.position, from.event, from.observedAt
	u.document.Resources = append(u.document.Resources, r)
	return nil
}

func (u *unwrapper) event(o object, from inherited) error {
	name, err := o.text("type")
	if err != nil {
		return err
	}
	from.event = watch.EventType(name)
	if from.observedAt, err = o.time("observedAt"); err != nil {
		return err
	}
	switch {
	case from.event == watch.Bookmark:
	case !slices.Contains([]watch.EventType{watch.Added, watch.Modified, watch.Deleted, watch.Error}, from.event):
		return fmt.Errorf("neither a resource, since it has no kind, nor a watch event, since its type is %.60q", name)
	case o["object"] == nil || o["object"][0] != '{':
		return fmt.Errorf("the %s watch event holds no object", name)
	case from.event == watch.Error:
		from.apiVersion, from.kind = "v1", "Status"
	}
	if from.observedAt.After(u.document.ObservedAt) {
		u.document.ObservedAt = from.observedAt
	}
	u.document.Continues = string(o["continues"]) == "true"
	if from.event == watch.Bookmark {
		return nil
	}
	return u.value(o["object"], from, false)
}

func (u *unwrapper) list(array []byte, from inherited) error {
	var items []json.RawMessage
	if json.Unmarshal(array, &items) != nil {
		return errors.New("the List's items are not a list")
	}
	outer := u.position.Item == 0
	for _, item := range items {
		if outer {
			u.items++
			u.position.Item = u.items
		}
		if err := u.value(item, from, false); err != nil {
			return err
		}
	}
	return nil
}

// text returns a field that must be a string, if it is there.
func (o object) text(field string) (string, error) {
	var text string
	if o[field] != nil && json.Unmarshal(o[field], &text) != nil {
		return "", fmt.Errorf("%s is %.60s, not a string", field, o[field])
	}
	return text, nil
}

// time returns a field that must be a time, if it is there.
func (o object) time(field string) (time.Time, error) {
	var parsed time.Time
	if o[field] != nil && json.Unmarshal(o[field], &parsed) != nil {
		return time.Time{}, fmt.Errorf("%s is %.60s, not an RFC 3339 time such as 2026-03-02T10:00:00Z", field, o[field])
	}
	return parsed.UTC(), nil
}

// with sets a field and returns the whole object. Neither encoding can fail.
func (o object) with(field, text string) []byte {
	o[field], _ = json.Marshal(text)
	encoded, _ := json.Marshal(o)
	return encoded
}
