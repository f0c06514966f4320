package work

import (
	"cmp"
	"fmt"
	"log/slog"

	"muster/internal/api"
	"muster/internal/board/backlog"
	"muster/internal/board/task"
	"muster/internal/config"
	"muster/internal/store/record"
)

// Monitor says where tasks and runs stand, and waits for them. It starts and stops nothing.
type Monitor struct{ *workshop }

// NoticeLandings starts a look for ready tasks that have landed without muster.
func (m Monitor) NoticeLandings() { m.scheduler.noticeLandings() }

// Changed has the scheduler look at the board, so that a wait that follows an edit sees its effect.
func (m Monitor) Changed() { m.scheduler.kick() }

// WorkOn says what is being done about a task, and what a person can do.
func (m Monitor) WorkOn(t task.Task) api.Work {
	view := api.Work{Task: t.ID, Title: t.Title, Status: t.Status, Hold: t.Hold, Phase: api.Parked}
	j := m.jobs.get(t.ID)
	var o order
	if j != nil && !t.Status.Closed() {
		j.mu.Lock()
		o, view.Run = j.order, j.run
		j.mu.Unlock()
		view.Phase, view.Note, view.Unchecked = o.Phase, o.Note, t.Status == task.Ready && !o.Checked
		view.Gate, view.Halted = o.Gate != nil, o.Halted
	}
	if view.Run == nil {
		view.Run = m.rememberAuthor(j, t)
	}
	if view.Run != nil && view.Run.ID == "" {
		view.Run = nil
	}
	if t.Hold != "" {
		view.Note = cmp.Or(t.HoldReason, view.Note)
	}
	if end, found := backlog.DeadEnd(m.Board, t); found {
		view.Note = cmp.Or(view.Note, end.Reason)
	}
	view.Next = m.nextSteps(t, view, j)
	return view
}

// rememberAuthor looks up the author's run once, as live views ask at every change.
func (m Monitor) rememberAuthor(j *job, t task.Task) *record.Run {
	if j != nil {
		j.mu.Lock()
		defer j.mu.Unlock()
		if j.run != nil {
			return j.run
		}
	}
	run, err := m.runs.author(t)
	if err != nil {
		slog.Error("cannot read a task's runs", "task", t.ID, "error", err)
		return nil
	}
	if j != nil {
		j.run = &run
	}
	return &run
}

func (m Monitor) nextSteps(t task.Task, view api.Work, j *job) []string {
	commands := func(formats ...string) (lines []string) {
		for _, format := range formats {
			lines = append(lines, "muster "+fmt.Sprintf(format, t.ID))
		}
		return lines
	}
	if end, found := backlog.DeadEnd(m.Board, t); found && t.Hold == "" {
		return []string{end.Command, "muster task move " + t.ID + " cancelled"}
	}
	switch {
	case view.Phase == api.Working && view.Run != nil && !view.Run.Until.IsZero():
		return []string{"muster report", "muster cancel " + view.Run.ID}
	case view.Phase == api.Working && view.Run != nil && view.Run.Outcome == record.Blocked:
		return []string{"muster attach " + view.Run.Name, "muster wait " + view.Run.ID}
	case view.Phase == api.Working && view.Run != nil:
		return []string{"muster wait " + view.Run.ID, "muster attach " + view.Run.Name + " --watch"}
	case view.Phase != api.Parked, t.Status.Closed(), t.PR != "" && t.Hold == "":
		return nil
	case t.Hold == task.Question, t.Hold == task.Refused && t.Branch != "":
		return commands("retry %s --message TEXT", "discard %s")
	case t.Hold != "" && t.Status == task.Ready:
		return commands("land %s")
	case t.Hold == task.Failed:
		return commands("retry %s", "diff %s", "discard %s")
	case t.Hold != "":
		return commands("task release %s")
	case t.Status == task.Ready:
		return commands("diff %s", "land %s")
	}
	var settings config.Settings
	if j != nil {
		settings, _, _ = j.currentBatch().settings(m.workshop)
	}
	if next, ok := settings.Flow.After(t.Status); ok && settings.Flow.Stage(t.Status).Owner == task.ByPerson {
		return commands("task move %s " + string(next.Status))
	}
	return commands("run --task %s")
}
