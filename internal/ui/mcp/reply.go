package mcp

import (
	"encoding/json"
	"strings"

	"muster/fault"
	"muster/internal/api"
	"muster/internal/board/task"
	"muster/internal/store/record"
	"muster/printable"
)

// Limits, in bytes, on text that a reply only quotes.
const (
	maxLabel = 80
	maxNote  = 2000
)

// reply is what any tool answers. Only the fields that are set are sent.
type reply struct {
	Error *fault.Error `json:"error,omitempty"`

	ID     string          `json:"id,omitempty"`
	Title  string          `json:"title,omitempty"`
	Status task.Status     `json:"status,omitempty"`
	Hold   task.Hold       `json:"hold,omitempty"`
	Action task.ActionKind `json:"action,omitempty"`
	Note   string          `json:"note,omitempty"`
	URL    string          `json:"url,omitempty"`

	Counts   map[task.Status]int `json:"counts,omitempty"`
	Task     *task.Task          `json:"task,omitempty"`
	Epic     *task.Epic          `json:"epic,omitempty"`
	Moves    []task.Status       `json:"moves,omitempty"`
	Epics    []row               `json:"epics,omitempty"`
	Tasks    []row               `json:"tasks,omitempty"`
	Runs     []run               `json:"runs,omitempty"`
	Evidence []evidence          `json:"evidence,omitempty"`
	// More counts the rows that were left out.
	More     int      `json:"more,omitempty"`
	Warnings []string `json:"warnings,omitempty"`

	// Next is given where only one call makes sense; Person is a command that only the user may run.
	Next   *call  `json:"next,omitempty"`
	Person string `json:"person,omitempty"`

	// prose replaces all of the above.
	prose string
}

type call struct {
	Tool      string    `json:"tool"`
	Arguments arguments `json:"arguments"`
}

// arguments are those that a suggested call can have.
type arguments struct {
	Action string `json:"action,omitempty"`
	View   string `json:"view,omitempty"`
	ID     string `json:"id,omitempty"`
	Offset int    `json:"offset,omitempty"`
}

func readCall(view, id string) *call   { return &call{"read", arguments{View: view, ID: id}} }
func runsCall(action, id string) *call { return &call{"runs", arguments{Action: action, ID: id}} }

// row is a task or an epic in a list.
type row struct {
	ID     string      `json:"id"`
	Title  string      `json:"title"`
	Status task.Status `json:"status"`
	Hold   task.Hold   `json:"hold,omitempty"`
	After  []string    `json:"after,omitempty"`
	Epic   string      `json:"epic,omitempty"`
	Run    string      `json:"run,omitempty"`
	Note   string      `json:"note,omitempty"`
}

type run struct {
	ID      string         `json:"id"`
	Task    string         `json:"task"`
	Role    string         `json:"role,omitempty"`
	Outcome record.Outcome `json:"outcome"`
	Reason  string         `json:"reason,omitempty"`
	Summary string         `json:"summary,omitempty"`
	Body    string         `json:"body,omitempty"`
	Branch  string         `json:"branch,omitempty"`
	Commit  string         `json:"commit,omitempty"`
}

type evidence struct {
	Gate    string         `json:"gate"`
	Verdict record.Verdict `json:"verdict"`
	Command string         `json:"command,omitempty"`
	Output  string         `json:"output,omitempty"`
}

func (r reply) String() string {
	if r.prose != "" {
		return r.prose
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(r) // it holds only strings and numbers
	return strings.TrimSpace(text.String())
}

func failed(err error) reply {
	r := reply{Error: fault.From(err)}
	r.Error.Message = clip(r.Error.Message, maxNote)
	switch r.Error.Code {
	case fault.Usage:
		r.Next = readCall("help", "")
	case task.NotFound, task.EpicNotFound:
		r.Next = readCall("planning", "")
	case "run_not_found":
		r.Next = readCall("execution", "")
	}
	return r
}

// clip cuts text to a number of bytes.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}

// label is a short line with nothing in it that JSON would lengthen.
func label(text string) string {
	return clip(printable.Line(strings.NewReplacer(`"`, "'", `\`, "/").Replace(text)), maxLabel)
}

func runOf(r record.Run) run {
	return run{ID: r.ID, Task: r.Task, Role: r.Role, Outcome: r.Outcome, Reason: r.Reason, Summary: clip(strings.TrimSpace(r.Summary+" "+r.Detail), maxNote)}
}

// advise says who moves a task on, and how.
func (r *reply) advise(w api.Work) {
	switch {
	case w.Status.Closed():
	case w.Run != nil && w.Run.Outcome == record.Blocked && !w.Run.Until.IsZero():
		r.Person = "muster report"
	case w.Run != nil && w.Run.Outcome == record.Blocked:
		r.Person = "muster attach " + w.Run.Name
	case w.Phase != api.Parked && w.Run != nil:
		r.Next = runsCall("wait", w.Run.ID)
	case w.Phase != api.Parked:
		r.Next = readCall("execution", "")
	case w.Hold == task.Failed:
		r.Next = runsCall("retry", w.Task)
	case w.Hold == task.NeedsReview, w.Awaits() == api.AtGate, w.Awaits() == api.AtLanding:
		if len(w.Next) > 0 {
			r.Person = w.Next[len(w.Next)-1]
		}
	case w.Hold == "" && w.Status == task.Planned:
		r.Next = runsCall("dispatch", w.Task)
	}
}
