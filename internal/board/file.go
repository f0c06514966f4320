package board

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"muster/internal/board/task"
	"muster/markdown"
)

// MaxFileSize is the most that one task, epic or document may hold.
const MaxFileSize = 1 << 20

const (
	tasksDir  = "tasks"
	epicsDir  = "epics"
	indexName = "board.md"
)

func taskName(id string) string { return tasksDir + "/" + id + ".md" }
func epicName(id string) string { return epicsDir + "/" + id + ".md" }
func idOf(name string) string   { return strings.TrimSuffix(path.Base(name), ".md") }

// isBoardFile leaves out editors' swap, lock and backup files.
func isBoardFile(name string) bool {
	return strings.HasSuffix(name, ".md") && strings.Count(name, "/") <= 1 && !strings.Contains("/"+name, "/.")
}

// isRecord tells the files that muster interprets from plain documents.
func isRecord(name string) bool {
	dir := path.Dir(name)
	return dir == tasksDir || dir == epicsDir || name == indexName
}

// file is one version of a file on the board. It never changes.
type file struct {
	raw        []byte
	byHand     bool  // it was read from disk, not written by this Board
	unreadable bool  // raw is not known
	err        error // from markdown.Errorf
	task       *task.Task
	epic       *task.Epic
	lastID     int // in the index: the highest number that a task ever had
}

func parseFile(name string, raw []byte) *file {
	f := &file{raw: raw}
	dir, id := path.Dir(name), idOf(name)
	switch {
	case name == indexName:
		_, f.err = parseDocument(raw, indexFields(&f.lastID))
	case !isRecord(name):
	case !task.ValidID(id):
		f.err = markdown.Errorf(1, "the file's name is its id; use at most %d letters, digits, '-' and '_'", task.MaxIDLength)
	case dir == tasksDir:
		f.task, f.err = parseTask(id, raw)
	default:
		f.epic, f.err = parseEpic(id, raw)
	}
	return f
}

// document is a file cut into its parts.
type document struct {
	front *yaml.Node
	body  string // everything after the front matter
	title string
	rest  string // everything after the title
}

func parseDocument(raw []byte, fields []field) (d document, err error) {
	content, err := markdown.Decode(raw)
	if err != nil {
		return d, err
	}
	if err := markdown.CheckNesting(content); err != nil {
		return d, err
	}
	if d.front, d.body, err = markdown.Split(content); err != nil {
		return d, err
	}
	if err := decodeFields(d.front, append(fields, field{"version", new(version)}, field{"title", (*scalar)(&d.title)})); err != nil {
		return d, err
	}
	first, rest, _ := strings.Cut(markdown.Trim(d.body), "\n")
	heading, isHeading := strings.CutPrefix(strings.TrimSpace(first)+" ", "# ")
	switch {
	case isHeading:
		d.title, d.rest = heading, rest
	case d.title != "":
		d.rest = d.body
	default:
		d.title, d.rest = strings.TrimLeft(first, "#"), rest
	}
	if d.title = oneLine(d.title); d.title == "" {
		return d, markdown.Errorf(strings.Count(content[:len(content)-len(d.body)], "\n")+1, "there is no title; add a line such as `# Fix the login`")
	}
	return d, nil
}

func parseTask(id string, raw []byte) (*task.Task, error) {
	t := &task.Task{ID: id}
	d, err := parseDocument(raw, taskFields(t))
	if err != nil {
		return nil, err
	}
	t.Title, t.Status = d.title, cmp.Or(t.Status, task.Planned)
	parseBody(d.rest, t)
	return t, nil
}

func parseEpic(id string, raw []byte) (*task.Epic, error) {
	e := &task.Epic{ID: id}
	d, err := parseDocument(raw, epicFields(e))
	if err != nil {
		return nil, err
	}
	e.Title, e.Description = d.title, markdown.Trim(d.rest)
	return e, nil
}

// content is what muster understands of a file, in the form in which it writes it.
type content struct {
	fields []field
	body   string
}

func taskContent(t *task.Task) content { return content{taskFields(t), Markdown(*t)} }

func epicContent(e *task.Epic) content {
	return content{epicFields(e), paragraphs("# "+oneLine(e.Title), clean(e.Description)) + "\n"}
}

func indexFields(lastID *int) []field { return []field{{"last_id", (*number)(lastID)}} }

func indexContent(lastID int) content {
	return content{indexFields(&lastID), "# muster board\n\nEach file in `tasks/` is a task, and each in `epics/` an epic. Edit them freely.\n"}
}

// rewrite applies to old, which is nil for a new file, the difference between
// two contents. Whatever did not change stays as its author wrote it.
func rewrite(old *file, before, after content) ([]byte, error) {
	d := document{front: &yaml.Node{Kind: yaml.MappingNode}}
	if old != nil {
		var err error
		if d, err = parseDocument(old.raw, nil); err != nil {
			return nil, err
		}
	}
	d.front.Style = 0
	setKey(d.front, "version", plain(fmt.Sprint(formatVersion)))
	updateFields(d.front, before.fields, after.fields)
	if old == nil || before.body != after.body {
		d.body = "\n" + after.body
		setKey(d.front, "title", nil)
	}
	front, err := encodeFront(d.front)
	return []byte(front + d.body), err
}

func (c content) equal(other content) bool {
	return c.body == other.body && slices.EqualFunc(c.fields, other.fields, field.equal)
}
