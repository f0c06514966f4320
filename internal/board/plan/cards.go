package plan

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"muster/internal/board/task"
	"muster/markdown"
)

// card is a task in a file of its own: Markdown with front matter, or JSON.
type card struct {
	ID           values    `json:"id" yaml:"id"`
	Title        values    `json:"title" yaml:"title"`
	Status       values    `json:"status" yaml:"status"`
	Column       values    `json:"column" yaml:"column"`
	Epic         values    `json:"epic" yaml:"epic"`
	EpicGroup    values    `json:"epic_group" yaml:"epic_group"`
	Milestone    values    `json:"milestone" yaml:"milestone"`
	Priority     values    `json:"priority" yaml:"priority"`
	Dependencies values    `json:"dependencies" yaml:"dependencies"`
	DependsOn    values    `json:"depends_on" yaml:"depends_on"`
	After        values    `json:"after" yaml:"after"`
	Files        values    `json:"files" yaml:"files"`
	Description  values    `json:"description" yaml:"description"`
	Specs        values    `json:"specs" yaml:"-"`
	InScope      values    `json:"in_scope" yaml:"-"`
	OutOfScope   values    `json:"out_of_scope" yaml:"-"`
	Criteria     values    `json:"acceptance_criteria" yaml:"-"`
	TestCases    values    `json:"test_cases" yaml:"-"`
	Notes        values    `json:"notes" yaml:"-"`
	Subtasks     []subtask `json:"subtasks" yaml:"-"`
}

// values is a string, a number, or a list of them.
type values []string

func (v values) text() string { return strings.TrimSpace(strings.Join(v, "\n")) }

func (v *values) add(text string) {
	if text = strings.TrimSpace(markdown.Newlines(text)); text != "" {
		*v = append(*v, text)
	}
}

func (v *values) UnmarshalJSON(data []byte) error {
	var text string
	var list []values
	switch data[0] {
	case '{':
		return errors.New("expected text or a list, found an object")
	case '[':
		err := json.Unmarshal(data, &list)
		*v = slices.Concat(list...)
		return err
	case '"', 'n':
		err := json.Unmarshal(data, &text)
		v.add(text)
		return err
	}
	v.add(string(data))
	return nil
}

func (v *values) UnmarshalYAML(n *yaml.Node) error {
	for _, item := range append([]*yaml.Node{n}, n.Content...) {
		if item.Kind == yaml.MappingNode {
			return markdown.Errorf(item.Line, "expected text or a list; put quotes around text that has a colon")
		}
		if item.Tag != "!!null" {
			v.add(item.Value)
		}
	}
	return nil
}

// subtask is an object, or just its text.
type subtask struct {
	Text        string `json:"text"`
	Description string `json:"description"`
	Done        bool   `json:"done"`
}

func (s *subtask) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, &s.Text)
	}
	type object subtask
	return json.Unmarshal(data, (*object)(s))
}

func hasKey(mapping *yaml.Node, key string) bool {
	for pair := range slices.Chunk(mapping.Content, 2) {
		if strings.EqualFold(pair[0].Value, key) {
			return true
		}
	}
	return false
}

func (d *draft) readJSON(path, content string) error {
	data := []byte(content)
	cards := make([]card, 1)
	var err error
	if bytes.HasPrefix(bytes.TrimSpace(data), []byte("[")) {
		err = json.Unmarshal(data, &cards)
	} else {
		err = json.Unmarshal(data, &cards[0])
	}
	if err != nil {
		var offset int64
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			offset = syntax.Offset
		}
		return invalid(path, markdown.Errorf(bytes.Count(data[:offset], []byte("\n"))+1, "this is not a JSON card: %w", err))
	}
	for _, c := range cards {
		if e := d.entryOf(path, c); e != nil {
			d.add(e)
		}
	}
	return nil
}

var sectionMarker = pattern(`(?m)^<!-- [A-Z_:]+:(?:BEGIN|END) -->\n?`)

func (d *draft) readMarkdownCard(path, content string) error {
	front, text, err := markdown.Split(content)
	if err != nil {
		return invalid(path, err)
	}
	for pair := range slices.Chunk(front.Content, 2) {
		pair[0].Value = strings.ReplaceAll(fold(pair[0].Value), " ", "_")
	}
	var c card
	if err := front.Decode(&c); err != nil {
		if _, ok := errors.AsType[*yaml.TypeError](err); ok {
			err = markdown.Errorf(front.Line, "%w", err)
		}
		return invalid(path, err)
	}
	doc, err := parse(sectionMarker().ReplaceAllString(text, ""))
	if err != nil {
		return invalid(path, err)
	}
	from := 0
	if len(doc.lines) > 0 && doc.lines[0].level == 1 && len(c.Title) == 0 {
		written := doc.lines[0].text
		c.Title, from = values{cmp.Or(plainTitle(written), written)}, 1 // it may be only a picture
	}
	if from < len(doc.lines) && doc.lines[from].kind == heading && fold(doc.lines[from].text) == "description" {
		from++
	}
	c.Description.add(doc.text(from, len(doc.lines)))
	if e := d.entryOf(path, c); e != nil {
		status := e.Status
		d.readBody(e, doc, from, len(doc.lines), false)
		e.Status = cmp.Or(status, e.Status)
		d.add(e)
	}
	return nil
}

// entryOf returns nil for a file that is not a card.
func (d *draft) entryOf(path string, c card) *entry {
	if c.Title.text() == "" {
		if c.ID.text() == "" {
			d.warnf("%s has no id or title, and is left out", path)
			return nil
		}
		d.warnf("%s has no title, so its id stands in", path)
		c.Title = c.ID
	}
	e := &entry{where: path, after: slices.Concat(c.Dependencies, c.DependsOn, c.After)}
	e.ID = cmp.Or(c.ID.text(), strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)))
	e.key, e.Title = labelKey(e.ID), c.Title.text()
	e.Description, e.Specs, e.Notes = c.Description.text(), c.Specs.text(), c.Notes.text()
	e.InScope, e.OutOfScope, e.Files = c.InScope, c.OutOfScope, c.Files
	var checks checkList
	for _, text := range slices.Concat(c.Criteria, c.TestCases) {
		if !checks.criterion(text) {
			e.Criteria = append(e.Criteria, text)
		}
	}
	e.Checks = checks.final()
	for _, s := range c.Subtasks {
		if s.Description != "" {
			s.Text += ": " + s.Description
		}
		e.Steps = append(e.Steps, task.Step{Text: s.Text, Done: s.Done})
	}
	d.setPriority(e, c.Priority.text())

	var known bool
	status := cmp.Or(c.Status.text(), c.Column.text())
	if e.Status, known = statusOf(cmp.Or(status, filepath.Base(filepath.Dir(path)))); !known && status != "" {
		d.warnf("%s: status %q is not known, so the task goes to the icebox", path, status)
		e.Status = task.Icebox
	}
	if title := cmp.Or(c.Epic.text(), c.EpicGroup.text(), c.Milestone.text()); !isBlank(title) {
		if e.Epic = fold(title); d.epicKeys[e.Epic] == 0 {
			d.addEpic(title, "")
		}
	}
	return e
}

func isBlank(text string) bool { return strings.Trim(text, " —–-") == "" }
