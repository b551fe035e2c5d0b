package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
)

// checkEvents replays the release's traces with both programs. Each type of event must still come, with all
// the attributes and data that it had. Which events a trace gives is not compared: a wrong one may be corrected.
func checkEvents(released, present tree) ([]string, error) {
	traces, err := filepath.Glob(filepath.Join(string(released), "test/testdata/traces/*/*"))
	if err != nil {
		return nil, err
	}
	return compare(released, present, func(t tree) (surface, error) {
		program, err := t.build("cassandra-topology")
		if err != nil {
			return nil, err
		}
		fields := surface{}
		for _, trace := range traces {
			events, _, err := t.run(program, "replay", trace)
			if err != nil {
				return nil, err
			}
			if err := fields.addEvents(events); err != nil {
				return nil, fmt.Errorf("replaying %s: %w", trace, err)
			}
		}
		return fields, nil
	})
}

func (s surface) addEvents(lines []byte) error {
	for line := range bytes.Lines(lines) {
		var event map[string]any
		if err := json.Unmarshal(line, &event); err != nil {
			return err
		}
		s.addFields(strings.TrimPrefix(fmt.Sprint(event["type"]), "dev.knative.cassandra.")+" ", event)
	}
	return nil
}

func (s surface) addFields(path string, value any) {
	s[path] = fmt.Sprintf("%T", value)
	switch value := value.(type) {
	case map[string]any:
		for name, field := range value {
			s.addFields(path+"."+name, field)
		}
	case []any:
		for _, item := range value {
			s.addFields(path+"[]", item)
		}
	}
}
