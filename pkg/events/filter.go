package events

import (
	"fmt"
	"slices"
	"strings"
)

// Filter selects event types. Each entry is a type, or the start of one followed by "*".
// An entry may leave out Prefix. An empty Filter selects all.
type Filter []string

// ParseFilter reads patterns as a user typed them. Its error quotes the first that selects no event type.
func ParseFilter(patterns []string) (Filter, error) {
	var filter Filter
	for _, pattern := range patterns {
		filter = append(filter, strings.TrimSpace(pattern))
	}
	return filter, filter.Validate()
}

// Allows reports whether the filter selects the type.
func (f Filter) Allows(eventType string) bool {
	return len(f) == 0 || slices.ContainsFunc(f, func(pattern string) bool { return matches(pattern, eventType) })
}

// Validate names the first entry that selects no event type.
func (f Filter) Validate() error {
	for _, pattern := range f {
		if !slices.ContainsFunc(Catalogue(), func(e Entry) bool { return matches(pattern, e.Type) }) {
			return fmt.Errorf("%q matches no event type; use a type such as cluster.ready or %s, or a prefix such as rack.*",
				pattern, ClusterReady)
		}
	}
	return nil
}

func matches(pattern, eventType string) bool {
	if start, wildcard := strings.CutSuffix(pattern, "*"); wildcard {
		return strings.HasPrefix(eventType, start) || strings.HasPrefix(eventType, Prefix+start)
	}
	return eventType == pattern || eventType == Prefix+pattern
}
