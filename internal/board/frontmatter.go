package board

import (
	"bytes"
	"errors"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"

	"muster/internal/board/task"
	"muster/markdown"
)

// formatVersion is in every file that muster writes. A file without it is version 1.
const formatVersion = 1

// field ties a front matter key to a place in a task or an epic.
type field struct {
	key   string
	value interface {
		decode(*yaml.Node) error
		encode() *yaml.Node // nil leaves the key out
	}
}

func (f field) equal(other field) bool {
	return reflect.DeepEqual(f.value.encode(), other.value.encode())
}

func taskFields(t *task.Task) []field {
	return []field{
		{"status", (*status)(&t.Status)},
		{"hold", (*hold)(&t.Hold)},
		{"hold_reason", (*scalar)(&t.HoldReason)},
		{"after", (*ids)(&t.After)},
		{"epic", (*scalar)(&t.Epic)},
		{"wave", (*number)(&t.Wave)},
		{"priority", (*priority)(&t.Priority)},
		{"role", (*scalar)(&t.Role)},
		{"tier", (*scalar)(&t.Tier)},
		{"agent", (*scalar)(&t.Agent)},
		{"model", (*scalar)(&t.Model)},
		{"files", (*sequence)(&t.Files)},
		{"checks", (*checks)(&t.Checks)},
		{"hidden", (*boolean)(&t.Hidden)},
		{"plan", (*scalar)(&t.Source.Plan)},
		{"plan_key", (*scalar)(&t.Source.Key)},
		{"plan_state", (*scalar)(&t.Source.State)},
		{"plan_given", (*scalar)(&t.Source.Given)},
		{"created", (*timestamp)(&t.Created)},
		{"call", (*scalar)(&t.Call)},
		{"base", (*scalar)(&t.Base)},
		{"branch", (*scalar)(&t.Branch)},
		{"start", (*scalar)(&t.Start)},
		{"landed", (*scalar)(&t.Landed)},
		{"pr", (*scalar)(&t.PR)},
	}
}

func epicFields(e *task.Epic) []field {
	return []field{
		{"archived", (*boolean)(&e.Archived)},
		{"plan", (*scalar)(&e.Source.Plan)},
		{"plan_key", (*scalar)(&e.Source.Key)},
		{"plan_given", (*scalar)(&e.Source.Given)},
		{"created", (*timestamp)(&e.Created)},
		{"call", (*scalar)(&e.Call)},
	}
}

// decodeFields fills fields from a mapping and ignores keys that it does not know.
func decodeFields(mapping *yaml.Node, fields []field) error {
	seen := map[string]bool{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		key, value := pair[0], pair[1]
		if seen[key.Value] {
			return markdown.Errorf(key.Line, "%s is given twice", key.Value)
		}
		seen[key.Value] = true
		i := slices.IndexFunc(fields, func(f field) bool { return f.key == key.Value })
		if value.Alias != nil {
			value = value.Alias
		}
		if i < 0 || value.Tag == "!!null" {
			continue
		}
		if err := fields[i].value.decode(value); err != nil {
			return markdown.Errorf(value.Line, "%s: %w", key.Value, err)
		}
	}
	return nil
}

// updateFields changes only the keys whose values differ, so that a person's
// other keys, order and comments stay.
func updateFields(mapping *yaml.Node, before, after []field) {
	for i, f := range after {
		if !f.equal(before[i]) {
			setKey(mapping, f.key, f.value.encode())
		}
	}
}

func setKey(mapping *yaml.Node, key string, value *yaml.Node) {
	for i := 0; i < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value != key {
			continue
		}
		if value == nil {
			mapping.Content = slices.Delete(mapping.Content, i, i+2)
		} else {
			value.LineComment, mapping.Content[i+1] = mapping.Content[i+1].LineComment, value
		}
		return
	}
	if value != nil {
		mapping.Content = append(mapping.Content, plain(key), value)
	}
}

func encodeFront(mapping *yaml.Node) (string, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(mapping), encoder.Close())
	return "---\n" + out.String() + "---\n", err
}

func plain(value string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: value} }
