package screen

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// State is what a program says that it is doing.
type State string

// The states of the Program Status Protocol. StateClear appears only in events.
const (
	StateIdle    State = "idle"
	StateWorking State = "working"
	StateBlocked State = "blocked"
	StateDone    State = "done"
	StateError   State = "error"
	StateClear   State = "clear"
)

// Status is a report by the Program Status Protocol, OSC 7501.
type Status struct {
	ID      string // empty for the program itself
	State   State
	App     string
	Kind    string // what a blocked program waits for: permission, question or auth
	Title   string
	Message string
}

const (
	maxReportBytes = 4096
	maxStatuses    = 64
)

// statuses holds one record for each id, the latest report last.
type statuses struct {
	records []Status
	changes uint64
}

// Statuses returns the current records, the latest report last. A shell prompt
// (OSC 133 A) ends those that are working or blocked.
func (s *Screen) Statuses() []Status { return slices.Clone(s.statuses.records) }

// StatusChanges grows whenever Statuses would return something else.
func (s *Screen) StatusChanges() uint64 { return s.statuses.changes }

// ClearStatuses removes every record, as when the program that made them has ended.
func (s *Screen) ClearStatuses() { s.statuses.remove(func(Status) bool { return true }) }

func (st Status) active() bool { return st.State == StateWorking || st.State == StateBlocked }

func (st Status) valid() bool {
	switch st.State {
	case StateIdle, StateWorking, StateBlocked, StateDone, StateError, StateClear:
		return isPlainText(strings.Join([]string{st.ID, st.App, st.Kind, st.Title, st.Message}, " "))
	}
	return false
}

func isPlainText(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl)
}

func (s *Screen) programStatus(args []byte, terminator string) {
	if string(args) == "?" {
		s.outbox.reply("\x1b]7501;?%s", terminator)
	} else if report, ok := parseStatus(args); ok {
		s.statuses.apply(report)
		s.outbox.add(Event{Kind: EventStatus, Status: report})
	}
}

func parseStatus(args []byte) (report Status, ok bool) {
	if len(args) > maxReportBytes {
		return report, false
	}
	for pair := range bytes.SplitSeq(args, []byte{':'}) {
		key, value, found := bytes.Cut(pair, []byte{'='})
		if !found {
			continue
		}
		switch string(key) {
		case "state":
			report.State = State(value)
		case "id":
			report.ID = string(value)
		case "app":
			report.App = string(value)
		case "kind":
			report.Kind = string(value)
		case "title":
			if text, err := decodeBase64(value); err == nil {
				report.Title = text
			}
		case "msg":
			if text, err := decodeBase64(value); err == nil {
				report.Message = text
			}
		}
	}
	return report, report.valid()
}

func (t *statuses) apply(report Status) {
	if report.State == StateClear {
		t.remove(func(old Status) bool { return report.ID == "" || old.ID == report.ID })
		return
	}
	if n := len(t.records); n > 0 && t.records[n-1] == report {
		return
	}
	t.remove(func(old Status) bool { return old.ID == report.ID })
	if len(t.records) == maxStatuses {
		// The program's own record outlives any number of its tasks.
		oldest := slices.IndexFunc(t.records, func(old Status) bool { return old.ID != "" })
		t.records = slices.Delete(t.records, oldest, oldest+1)
	}
	t.records = append(t.records, report)
	t.changes++
}

func (t *statuses) remove(match func(Status) bool) {
	before := len(t.records)
	if t.records = slices.DeleteFunc(t.records, match); len(t.records) != before {
		t.changes++
	}
}
