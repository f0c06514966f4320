// Package plan reads the plans that people and agents write, with no model
// call, and puts them on the board.
//
// It reads numbered task headings, entries under status headings, checklists
// (roadmaps and spec-kit), plain headings and lists, and folders of Markdown or
// JSON cards. What it cannot place is a warning or context, never a guess at an
// edge. Reading runs nothing.
package plan

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"muster/fault"
	"muster/internal/board/task"
	"muster/markdown"
)

// Limits of one plan, be it a file or a folder.
const (
	MaxSize  = 8 << 20 // bytes
	MaxTasks = 10_000
	maxEdges = 200_000 // ranges such as "1–500" multiply
)

// Codes of this package's errors. A cycle is task.Cyclic.
const (
	NotFound fault.Code = "plan_not_found"
	Invalid  fault.Code = "invalid_plan"
	Empty    fault.Code = "plan_empty"
)

// Plan is what a file or folder says. Until it is applied, the ids of its tasks
// and epics, and the references to them, are the plan's own names, such as "Task 4".
type Plan struct {
	Path     string // absolute, with links resolved
	Tasks    []task.Task
	Epics    []task.Epic
	Warnings []string
	// Base, if the caller sets it, goes to the open tasks that have none.
	Base string

	numbered bool // its tasks are numbered from the start in each new plan
}

// Read reads a plan from a file or a folder.
func Read(path string) (Plan, error) {
	info, err := os.Stat(path)
	if err != nil {
		return Plan{}, unreadable(err)
	}
	d := &draft{name: path, budget: MaxSize}
	if info.IsDir() {
		err = d.readFolder(path)
	} else {
		err = d.readFile(path)
	}
	if err != nil {
		return Plan{}, err
	}
	p, err := d.finish()
	if err != nil {
		return Plan{}, err
	}
	if p.Path, err = filepath.Abs(path); err != nil {
		return Plan{}, unreadable(err)
	}
	// A pipe's name does not resolve, and stands as given.
	if resolved, err := filepath.EvalSymlinks(p.Path); err == nil {
		p.Path = resolved
	}
	return p, nil
}

// draft is a plan being read.
type draft struct {
	name     string // for messages
	budget   int64  // bytes that may still be read
	entries  []*entry
	epics    []task.Epic
	epicKeys names
	warnings []string
	// inOrder makes the tasks run one after another if the plan states no order.
	inOrder  bool
	numbered bool
}

// entry is a task whose references are still text.
type entry struct {
	task.Task
	key    string // how references name it, if not by title: "4b"
	where  string // "line 12", or a card's file
	scope  int    // the section that holds it, for numbering that restarts
	after  []string
	blocks []string
	// maybeAfter counts only where it is exactly another task's title.
	maybeAfter []string
	// ordinal is its number in a numbered list. Unlike a key, it shifts as the list is edited.
	ordinal   string
	wave      int // as stated, plus one, as plans count from 0 or 1
	phase     int // the place, from 1, of the phase heading above it
	phaseName string
	sayAfter  bool
	sayBlocks bool
}

func (d *draft) warnf(format string, args ...any) {
	const limit = 100
	if len(d.warnings) < limit {
		d.warnings = append(d.warnings, fmt.Sprintf(format, args...))
	} else if len(d.warnings) == limit {
		d.warnings = append(d.warnings, "further warnings are not shown")
	}
}

func (d *draft) readFile(path string) error {
	content, err := d.load(path)
	if err != nil {
		return err
	}
	if strings.EqualFold(filepath.Ext(path), ".json") {
		return d.readJSON(path, content)
	}
	return d.readMarkdown(content)
}

func (d *draft) readMarkdown(content string) error {
	front, body, err := markdown.Split(content)
	if err != nil {
		body = content // The opening dashes were a rule.
	}
	// Blank lines stand in for the front matter, so that line numbers hold.
	doc, parseErr := parse(strings.Repeat("\n", strings.Count(content[:len(content)-len(body)], "\n")) + body)
	if parseErr != nil {
		return invalid(d.name, parseErr)
	}
	if d.readHeadings(doc, taskHeading) {
		return nil
	}
	if err == nil && hasKey(front, "id") && (hasKey(front, "title") || hasKey(front, "status")) {
		return d.readMarkdownCard(d.name, content)
	}
	_ = d.readEntries(doc) || d.readChecklist(doc, true) || d.readHeadings(doc, numberedHeading) || d.readSections(doc) || d.readChecklist(doc, false)
	return nil
}

func (d *draft) load(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", unreadable(err)
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, d.budget+1))
	if err != nil {
		return "", unreadable(err)
	}
	if d.budget -= int64(len(data)); d.budget < 0 {
		return "", d.tooLarge(MaxSize>>20, "MiB")
	}
	content, err := markdown.Decode(data)
	if err != nil {
		return "", invalid(path, err)
	}
	return content, nil
}

func (d *draft) tooLarge(limit int, unit string) error {
	return fault.New(fault.TooLarge, "%s is over the limit of %d %s", d.name, limit, unit).WithHint("split the plan")
}

func unreadable(err error) error {
	code := Invalid
	if errors.Is(err, fs.ErrNotExist) {
		code = NotFound
	}
	return fault.New(code, "cannot read the plan: %w", err).WithHint("give the path of a Markdown file, or of a folder of cards")
}

// invalid takes an error from markdown.Errorf.
func invalid(path string, err error) error {
	return fault.New(Invalid, "%s:%w", path, err).WithHint("mend the file and import it again")
}

func (d *draft) finish() (Plan, error) {
	switch {
	case len(d.entries) == 0:
		return Plan{}, fault.New(Empty, "found no tasks in %s", d.name).
			WithHint("write headings such as `## Task 1: Add the query`, or items such as `- [ ] Add the query`")
	case len(d.entries) > MaxTasks:
		return Plan{}, d.tooLarge(MaxTasks, "tasks")
	}
	d.nameEntries()
	if err := d.link(); err != nil {
		return Plan{}, err
	}
	// Stated edges alone must be free of cycles; waves then give way to them.
	if err := task.NewGraph(d.tasks()).Cycle().Err(); err != nil {
		return Plan{}, err
	}
	d.assignWaves()
	tasks := d.tasks()
	if err := task.NewGraph(tasks).Cycle().Err(); err != nil {
		return Plan{}, err
	}
	return Plan{Tasks: tasks, Epics: d.epics, Warnings: d.warnings, numbered: d.numbered}, nil
}

func (d *draft) tasks() []task.Task {
	tasks := make([]task.Task, len(d.entries))
	for i, e := range d.entries {
		tasks[i] = e.Task
	}
	return tasks
}

// nameEntries makes ids and source keys unique.
func (d *draft) nameEntries() {
	ids, keys := names{}, names{}
	for _, e := range d.entries {
		if e.ID == "" {
			e.ID = e.Title
		}
		key := e.key
		if key == "" {
			key = fold(e.Title)
		}
		e.ID, e.Source.Key = ids.unique(e.ID), keys.unique(key)
		if e.Status == "" {
			e.Status = task.Planned
		}
		if e.Status.Closed() {
			e.Hold, e.HoldReason = "", ""
		}
	}
}

// names counts the uses of each name.
type names map[string]int

func (n names) unique(name string) string {
	if n[name]++; n[name] == 1 {
		return name
	}
	return n.unique(fmt.Sprintf("%s (%d)", name, n[name]))
}
