package board

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"muster/internal/board/task"
)

// The kinds of value in front matter, each with its way of reading and writing.
type (
	scalar    string
	status    task.Status
	hold      task.Hold
	number    int
	version   int
	priority  int
	boolean   bool
	timestamp time.Time
	sequence  []string
	ids       task.IDs
	checks    []task.Check
)

func (s *scalar) decode(n *yaml.Node) error {
	if n.Kind != yaml.ScalarNode {
		return errors.New("expected one value")
	}
	*s = scalar(n.Value)
	return nil
}

func (s *scalar) encode() *yaml.Node {
	if *s == "" {
		return nil
	}
	n := plain(strings.ToValidUTF8(string(*s), "\uFFFD"))
	n.Tag = "!!str"
	// Quoting keeps every value on one line, where it cannot close the front matter.
	if strings.ContainsFunc(n.Value, func(r rune) bool { return !strconv.IsPrint(r) }) {
		n.Style = yaml.DoubleQuotedStyle
	}
	return n
}

func (s *status) decode(n *yaml.Node) error {
	err := (*scalar)(s).decode(n)
	if lower := task.Status(strings.ToLower(n.Value)); lower != task.Status(*s) && slices.Contains(task.Flow{}.Statuses(), lower) {
		*s = status(lower)
	}
	return err
}

func (s *status) encode() *yaml.Node { return (*scalar)(s).encode() }

func (h *hold) decode(n *yaml.Node) error {
	if err := (*scalar)(h).decode(n); err != nil || *h == "" {
		return err
	}
	if _, err := task.ParseHold(n.Value); err != nil {
		return fmt.Errorf("%q is not one of %v", n.Value, task.Holds())
	}
	return nil
}

func (h *hold) encode() *yaml.Node { return (*scalar)(h).encode() }

func (v *number) decode(n *yaml.Node) error {
	i, err := strconv.Atoi(n.Value)
	if err != nil {
		return fmt.Errorf("%q is not a whole number", n.Value)
	}
	*v = number(i)
	return nil
}

func (v *number) encode() *yaml.Node {
	if *v == 0 {
		return nil
	}
	return plain(strconv.Itoa(int(*v)))
}

func (v *version) decode(n *yaml.Node) error {
	if err := (*number)(v).decode(n); err != nil || *v <= formatVersion {
		return err
	}
	return fmt.Errorf("%d is newer than this muster reads (%d); upgrade muster", *v, formatVersion)
}

func (v *version) encode() *yaml.Node { return (*number)(v).encode() }

func (p *priority) decode(n *yaml.Node) error {
	i, err := task.ParsePriority(n.Value)
	*p = priority(i)
	return err
}

func (p *priority) encode() *yaml.Node { return (*number)(p).encode() }

func (f *boolean) decode(n *yaml.Node) error {
	if n.Decode((*bool)(f)) != nil {
		return fmt.Errorf("%q is not true or false", n.Value)
	}
	return nil
}

func (f *boolean) encode() *yaml.Node {
	if !*f {
		return nil
	}
	return plain("true")
}

func (t *timestamp) decode(n *yaml.Node) error {
	if plain(n.Value).Decode((*time.Time)(t)) != nil {
		return fmt.Errorf("%q is not a date such as 2027-01-31", n.Value)
	}
	return nil
}

func (t *timestamp) encode() *yaml.Node {
	if time.Time(*t).IsZero() {
		return nil
	}
	return plain(time.Time(*t).UTC().Format(time.RFC3339))
}

// items lets one value stand for a list of one.
func items(n *yaml.Node) []*yaml.Node {
	if n.Kind == yaml.SequenceNode {
		return n.Content
	}
	return []*yaml.Node{n}
}

func (s *sequence) decode(n *yaml.Node) error {
	for _, item := range items(n) {
		if item.Kind != yaml.ScalarNode {
			return errors.New("expected a list of plain values")
		}
		if item.Value != "" {
			*s = append(*s, item.Value)
		}
	}
	return nil
}

func (s *sequence) encode() *yaml.Node {
	list := &yaml.Node{Kind: yaml.SequenceNode}
	for _, item := range *s {
		if n := (*scalar)(&item).encode(); n != nil {
			list.Content = append(list.Content, n)
		}
	}
	if len(list.Content) == 0 {
		return nil
	}
	return list
}

// An id holds no comma or space, so `after: t1, t2` is a list too.
func (s *ids) decode(n *yaml.Node) error {
	var values sequence
	err := values.decode(n)
	for _, value := range values {
		*s = append(*s, strings.Fields(strings.ReplaceAll(value, ",", " "))...)
	}
	return err
}

func (s *ids) encode() *yaml.Node {
	list := (*sequence)(s).encode()
	if list != nil {
		list.Style = yaml.FlowStyle
	}
	return list
}

func checkFields(c *task.Check) []field {
	return []field{{"run", (*scalar)(&c.Run)}, {"expect", (*scalar)(&c.Expect)}, {"manual", (*boolean)(&c.Manual)}}
}

func (s *checks) decode(n *yaml.Node) error {
	for _, item := range items(n) {
		c := task.Check{Run: item.Value}
		if item.Kind == yaml.MappingNode && decodeFields(item, checkFields(&c)) != nil || c == (task.Check{}) {
			return errors.New("each is a command, or has run, expect or manual")
		}
		*s = append(*s, c)
	}
	return nil
}

func (s *checks) encode() *yaml.Node {
	if len(*s) == 0 {
		return nil
	}
	list := &yaml.Node{Kind: yaml.SequenceNode}
	for _, c := range *s {
		mapping := &yaml.Node{Kind: yaml.MappingNode}
		updateFields(mapping, checkFields(&task.Check{}), checkFields(&c))
		list.Content = append(list.Content, mapping)
	}
	return list
}
