package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"muster/internal/api"
	"muster/internal/board/task"
	"muster/internal/store/record"
)

// workStatus is the exit status that one task stands for.
func workStatus(work api.Work) exitStatus {
	var outcome record.Outcome
	if work.Run != nil {
		outcome = work.Run.Outcome
	}
	switch {
	case work.Hold == "" && work.Status.Satisfied() && work.Halted == "":
		return statusOK
	case outcome == record.TimedOut, work.Halted == record.TimedOut:
		return statusTimedOut
	case work.Hold == task.Failed, work.Status == task.Cancelled:
		return statusFailed
	case outcome == record.Blocked, work.Hold != "", work.Gate:
		return statusNeedsPerson
	}
	return statusFailed
}

// reportStatus is the gravest of the tasks' statuses. A task that only waits on
// another says nothing of its own, and with underWay neither does one that is being worked on.
func reportStatus(report api.Report, underWay bool) error {
	var statuses []exitStatus
	waiting := statusOK
	for _, work := range report.Work {
		switch status := workStatus(work); {
		case status == statusFailed && work.Phase != api.Parked && underWay:
		case status == statusFailed && work.Phase != api.Parked:
			waiting = statusFailed
		default:
			statuses = append(statuses, status)
		}
	}
	for _, status := range []exitStatus{statusTimedOut, statusFailed, statusNeedsPerson} {
		if slices.Contains(statuses, status) {
			return status
		}
	}
	return waiting
}

func (c *cli) printReport(report api.Report) {
	if len(report.Tasks) == 0 {
		c.say("There is nothing to do.")
	}
	// With many tasks, those that went well get a line each, and the rest the room.
	brief := len(report.Tasks) > 3
	var rows [][]string
	var ready []string
	for i, t := range report.Tasks {
		if work := report.Work[i]; brief && (workStatus(work) == statusOK || onlyWaits(work)) {
			rows = append(rows, []string{glyph(work), t.ID, state(work), t.Title, cmp.Or(t.PR, waitNote(work))})
			if t.Status == task.Ready && t.PR == "" {
				ready = append(ready, t.ID)
			}
		}
	}
	c.table(rows)
	for i, t := range report.Tasks {
		if work := report.Work[i]; !brief || workStatus(work) != statusOK && !onlyWaits(work) {
			if i > 0 || len(rows) > 0 {
				c.say("")
			}
			c.printWork(t, work)
		}
	}
	if len(ready) > 0 {
		c.say("\nnext: muster diff %s\n      muster land --all", ready[0])
	}
}

// onlyWaits reports whether a task is queued with nothing for a person to do about it.
func onlyWaits(work api.Work) bool { return work.Phase == api.Queued && len(work.Next) == 0 }

func waitNote(work api.Work) string {
	if work.Phase == api.Queued {
		return "(" + work.Note + ")"
	}
	return ""
}

func glyph(work api.Work) string {
	switch status := workStatus(work); {
	case status == statusOK:
		return "✓"
	case status == statusNeedsPerson:
		return "!"
	case work.Phase != api.Parked:
		return "…"
	}
	return "✗"
}

func state(work api.Work) string {
	switch {
	case work.Hold != "":
		return string(work.Status) + ", held (" + string(work.Hold) + ")"
	case work.Unchecked:
		return string(work.Status) + ", unchecked"
	}
	return string(work.Status)
}

func (c *cli) field(name, value string) {
	if value != "" {
		c.say("  %-8s %s", name, strings.TrimSpace(indent(value, strings.Repeat(" ", 11))))
	}
}

func (c *cli) printWork(t task.Task, work api.Work) {
	c.say("%s %s  %s", glyph(work), t.ID, t.Title)
	said := ""
	if run := work.Run; run != nil {
		c.printRun(*run)
		said = cmp.Or(run.Detail, run.Summary)
	}
	status := state(work)
	if work.Note != "" && (said == "" || !strings.Contains(work.Note, said)) {
		status += ": " + work.Note
	}
	if t.Landed != "" {
		status += ": landed on " + t.Base + " as " + t.Landed[:min(len(t.Landed), 10)]
	}
	c.field("task", status)
	c.field("branch", t.Branch)
	c.field("next", strings.Join(work.Next, "\n"))
}

func (c *cli) printRun(run record.Run) {
	outcome := string(run.Outcome)
	if run.Reason != "" && run.Reason != outcome {
		outcome += " (" + run.Reason + ")"
	}
	if said := cmp.Or(run.Detail, run.Summary); said != "" {
		outcome += ": " + said
	}
	c.field("run", run.ID+" by "+run.By())
	c.field("outcome", outcome)
	c.field("denied", strings.Join(run.Denied, "\n"))
	c.field("hint", run.Hint)
	if u := run.Usage; u.Tokens() > 0 {
		c.field("cost", fmt.Sprintf("%s (%d tokens)", u.Cost(), u.Tokens()))
	} else if !u.Known() {
		c.field("cost", u.Cost())
	}
}

func (c *cli) printPreview(preview api.Preview) {
	titles := map[string]string{}
	for _, t := range preview.Tasks {
		titles[t.ID] = t.Title
	}
	for round, ids := range preview.Order {
		c.say("Round %d", round+1)
		for _, id := range ids {
			c.say("  %s  %s", id, titles[id])
		}
	}
	if len(preview.Waiting) > 0 {
		c.say("Would not start")
	}
	for _, wait := range preview.Waiting {
		c.say("  %s  %s (it %s)", wait.Task, titles[wait.Task], wait.Reason)
	}
	if len(preview.Order)+len(preview.Waiting) == 0 {
		c.say("No task would start.")
	}
}
