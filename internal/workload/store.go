package workload

import (
	"maps"
	"slices"
)

// Store holds the latest version of each StatefulSet and pod. It is not safe for concurrent use.
type Store struct {
	// objects is keyed by name, since a label, and with it the group, can change.
	objects map[name]*Object
	groups  map[Group][]*Object
}

type name struct {
	namespace, name string
	isSet           bool
}

func (o *Object) key() name { return name{o.Namespace, o.Name, o.isSet} }

// NewStore returns an empty store.
func NewStore() *Store { return &Store{objects: map[name]*Object{}, groups: map[Group][]*Object{}} }

// Put stores a version and returns the groups that it changes.
func (s *Store) Put(object *Object) []Group {
	before := s.objects[object.key()]
	if before != nil && before.same(object) {
		return nil
	}
	changed := s.forget(before)
	if object.Set == nil && object.Pod == nil {
		return changed
	}
	s.objects[object.key()] = object
	s.groups[object.Group] = append(s.groups[object.Group], object)
	return slices.Compact(append(changed, object.Group))
}

// Remove forgets a deleted object and returns the groups that this changes.
func (s *Store) Remove(object *Object) []Group { return s.forget(s.objects[object.key()]) }

// Replace makes the objects the only ones of their kind that the operator has in a namespace,
// or in all namespaces if that is empty. It returns the groups that this changes.
func (s *Store) Replace(operator string, kind Kind, namespace string, objects []*Object) []Group {
	changed, listed := map[Group]bool{}, make(map[name]bool, len(objects))
	note := func(groups []Group) {
		for _, group := range groups {
			changed[group] = true
		}
	}
	for _, object := range objects {
		listed[object.key()] = true
		note(s.Put(object))
	}
	for key, object := range s.objects {
		covered := namespace == "" || namespace == key.namespace
		if covered && object.Operator == operator && object.Kind() == kind && !listed[key] {
			note(s.forget(object))
		}
	}
	return slices.Collect(maps.Keys(changed))
}

func (s *Store) forget(object *Object) []Group {
	if object == nil {
		return nil
	}
	delete(s.objects, object.key())
	s.groups[object.Group] = slices.DeleteFunc(s.groups[object.Group], func(o *Object) bool { return o == object })
	if len(s.groups[object.Group]) == 0 {
		delete(s.groups, object.Group)
	}
	return []Group{object.Group}
}

func (o *Object) same(other *Object) bool {
	return o.Group == other.Group && sameValue(o.Set, other.Set) && sameValue(o.Pod, other.Pod)
}

func sameValue[T comparable](a, b *T) bool { return a == b || (a != nil && b != nil && *a == *b) }
