// Package charter is what roles know of a project beyond its code: the brief, the
// standing guidance, each role's note and the inbox, all documents on the board.
// It puts them into briefings, and applies what results propose.
package charter

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"muster/collect"
	"muster/internal/board"
	"muster/internal/board/questionfile"
	"muster/internal/board/task"
	"muster/internal/work/question"
	"muster/roles"
)

// The documents.
const (
	Brief    = "BRIEF.md"
	Guidance = "GUIDANCE.md"
	Inbox    = "TODO.md"
)

// EmptyInbox is the inbox with nothing in it.
const EmptyInbox = "# TODO\n\n<!-- Write anything here. The fleet, or `muster triage`, turns it into tasks. -->\n"

// Note is the document in which a role leaves word for its next tick.
func Note(role string) string { return "notes/" + role + ".md" }

const fleetMark = "(fleet)"

// Tick marks a hidden task of the fleet's. The key tells one from another.
func Tick(key string) task.Source { return task.Source{Plan: fleetMark, Key: key} }

// IsTick reports whether the fleet made a task for itself.
func IsTick(t task.Task) bool { return t.Source.Plan == fleetMark }

func proposedBy(id string) string { return "(proposed by " + id + ")" }

// Proposer is the task whose result proposed this one, or "".
func Proposer(t task.Task) string {
	if id, proposed := strings.CutPrefix(t.Source.Plan, "(proposed by "); proposed {
		return strings.TrimSuffix(id, ")")
	}
	return ""
}

// Proposed returns those of all that the result of one task proposed.
func Proposed(all []task.Task, by string) []task.Task {
	mark, found := proposedBy(by), []task.Task{}
	for _, t := range all {
		if t.Source.Plan == mark {
			found = append(found, t)
		}
	}
	return found
}

// PowersOf is what a role may propose. Guidance is a person's word, so only the director passes it on.
func PowersOf(role string) collect.Powers {
	return collect.Powers{Guidance: role == roles.Director, Changes: role == roles.Director || role == roles.Steward || role == roles.Plan}
}

// InboxText is what a person has written in the inbox, or "".
func InboxText(document string) string {
	return strings.TrimSpace(regexp.MustCompile(`(?i)\A\s*# +todo *(\n|\z)|<!-- Write anything here\..*?-->|(?m:^[-*] *(\[ \])? *$)`).
		ReplaceAllString(strings.ReplaceAll(document, "\r\n", "\n"), ""))
}

// ClearInbox takes text that has become tasks out of the inbox. What a person has added or changed since stays.
func ClearInbox(b *board.Board, taken string) error {
	return b.Batch(func(tx *board.Tx) error {
		now, err := tx.Doc(Inbox)
		if err != nil {
			return err
		}
		gone := map[string]int{}
		for line := range strings.Lines(taken) {
			gone[strings.TrimSpace(line)]++
		}
		var left strings.Builder
		for line := range strings.Lines(InboxText(now)) {
			if gone[strings.TrimSpace(line)]--; gone[strings.TrimSpace(line)] < 0 {
				left.WriteString(line)
			}
		}
		if text := strings.TrimSpace(left.String()); text != "" {
			return tx.SetDoc(Inbox, EmptyInbox+"\n"+text+"\n")
		}
		return tx.SetDoc(Inbox, EmptyInbox)
	})
}

// Limits on how much of the board a briefing lists.
const (
	listedOpen   = 150
	listedClosed = 40
)

// Context is the part of a briefing that the charter gives a role. A document that cannot be read is left out.
func Context(b *board.Board, role roles.Role, own string) string {
	var text strings.Builder
	section := func(title, lead, body string) {
		if body = strings.TrimSpace(body); body != "" {
			fmt.Fprintf(&text, "## %s\n\n%s\n\n%s\n\n", title, lead, body)
		}
	}
	brief, _ := b.Doc(Brief)
	section("The project's brief", "What the owner wants of the whole project. It is background: your part is the task above.", brief)
	guidance, _ := b.Doc(Guidance)
	section("Standing guidance", "The owner's standing instructions. They apply to all work.", guidance)
	section("Questions for the owner", "Follow the answers, and do not ask these again.", questions(b, role))
	if role.Kind == "" {
		return text.String()
	}
	if note, _ := b.Doc(Note(role.Name)); strings.TrimSpace(note) != "" {
		section("Your note", "You left this at an earlier tick. The code may have moved on.", roles.Quote(note))
	}
	if all, _ := b.Tasks(); len(all) > 0 {
		section("The board", "The other tasks, so that you neither repeat nor collide with them.", listing(all, own, role.Advises))
	}
	return text.String()
}

// questions lists the latest that belong to no task, as their answers have no run to go back to.
func questions(b *board.Board, role roles.Role) string {
	all, _ := questionfile.List(b)
	var lines []string
	for _, q := range all {
		switch {
		case q.Task != "":
		case q.Status == question.Answered:
			lines = append(lines, "- "+q.Text+" The answer: "+oneLine(q.Answer))
		case role.Kind != "":
			lines = append(lines, "- "+q.Text+" (not answered yet)")
		}
	}
	return strings.Join(lines[max(0, len(lines)-listedClosed):], "\n")
}

// listing has a line for each open task and, for a role that plans, more about them and the latest closed ones.
func listing(all []task.Task, own string, plans bool) string {
	var open, closed []string
	for _, t := range all {
		if t.Hidden || t.ID == own {
			continue
		}
		line := fmt.Sprintf("- %s [%s] %s", t.ID, t.Status, t.Title)
		if t.Priority != 0 {
			line += fmt.Sprintf(" (priority %d)", t.Priority)
		}
		if t.Hold != "" {
			line += fmt.Sprintf(" (held, %s: %.200s)", t.Hold, oneLine(t.HoldReason))
		}
		switch {
		case t.Status.Closed() && plans:
			closed = append(closed, line)
		case t.Status.Closed():
		case plans && t.Description != "":
			open = append(open, fmt.Sprintf("%s: %.200s", line, oneLine(t.Description)))
		default:
			open = append(open, line)
		}
	}
	if more := len(open) - listedOpen; more > 0 {
		open = append(open[:listedOpen], fmt.Sprintf("- and %d more", more))
	}
	return strings.Join(slices.Concat(closed[max(0, len(closed)-listedClosed):], open), "\n")
}

// oneLine also drops backticks, as a cut could leave a code span open.
func oneLine(text string) string {
	return strings.Join(strings.Fields(strings.ReplaceAll(text, "`", "")), " ")
}

// AuthorOf is the role that does a task's own work.
func AuthorOf(t task.Task) string { return cmp.Or(t.Role, roles.Coder) }
