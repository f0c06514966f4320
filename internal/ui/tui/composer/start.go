package composer

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize/english"

	"muster/dispatch"
	"muster/fault"
	"muster/internal/api"
	"muster/internal/board/task"
	"muster/internal/ui/tui/ui"
	"muster/worktree"
)

// asSet is the choice that leaves a matter to the task and the settings.
const asSet = "as set"

// startFields are kept from one start to the next.
type startFields struct {
	project string
	// agents is for a new task, and agent for tasks on the board, which may name their own.
	agents, agent, permissions *choice
	model, base, parallel      *Text
}

// startFields returns nil, having said why, if no task can start here.
func (d *Drafts) startFields(h *ui.Host) *startFields {
	switch {
	case !h.Project.Repository:
		h.Fail(fault.New(worktree.NotARepository, "tasks need a git repository").WithHint("run muster in one; here, start an agent by typing its name in a shell"))
		return nil
	case len(h.Project.Kinds) == 0:
		h.Fail(fault.New(dispatch.NotInstalled, "none of claude, codex and pi is on PATH").WithHint("install one, or try `muster demo`"))
		return nil
	case d.start != nil && d.start.project == h.Project.Project && slices.Equal(d.start.agents.values, h.Project.Kinds):
		if d.start.permissions.value() == string(dispatch.Full) {
			d.start.permissions = newPermissions(h) // it was meant for that task, and Enter should not give it to the next
		}
		return d.start
	}
	d.start = &startFields{
		project:     h.Project.Project,
		agents:      &choice{name: "agent", values: h.Project.Kinds, several: true},
		agent:       &choice{name: "agent", values: append([]string{asSet}, h.Project.Kinds...)},
		permissions: newPermissions(h),
		model:       NewText(h.Theme, "model", "", "the agent's own"),
		base:        NewText(h.Theme, "base", "", cmp.Or(h.Project.Base, "the branch that is checked out")),
		parallel:    NewText(h.Theme, "at once", "", "how many agents; 3 unless set"),
	}
	return d.start
}

func newPermissions(h *ui.Host) *choice {
	levels := []string{string(dispatch.Ask), string(dispatch.Work), string(dispatch.Full)}
	return &choice{name: "permissions", values: levels, at: max(slices.Index(levels, string(h.Project.Permissions)), 0)}
}

// Dispatch asks for a task, and starts it in a new worktree for each agent chosen.
func Dispatch(h *ui.Host, drafts *Drafts) {
	f := drafts.startFields(h)
	if f == nil {
		return
	}
	f.agents.marked = nil
	Open(h, drafts, Form{
		Name: "task", Title: "New task", Placeholder: "What should the agent do? It gets a worktree of its own.", Verb: "start",
		Fields: []Field{f.agents, f.model, f.permissions, f.base},
		Submit: func(text string, done func(error)) {
			all := collect(h, len(f.agents.chosen()), done)
			for _, kind := range f.agents.chosen() {
				options := api.Options{Agent: kind, Model: f.model.Value(), Permissions: dispatch.Permissions(f.permissions.value()), Base: f.base.Value()}
				drafts.once(kind, text, all, func(receipt func(string, error)) { start(h, api.WorkRequest{Text: text, Options: options}, receipt) })
			}
		},
	})
}

// Start asks how tasks that are on the board should be done, and begins them.
func Start(h *ui.Host, drafts *Drafts, tasks []string) {
	f := drafts.startFields(h)
	if f == nil {
		return
	}
	landing := NewLanding(h, "")
	form := Options{Title: "Dispatch", About: "Start task " + tasks[0] + ". If others come before it, it waits for them.", Verb: "start", Fields: []Field{f.agent, f.permissions, landing}}
	if len(tasks) > 1 {
		form.About, form.Fields = "Start the "+english.Plural(len(tasks), "planned task", "")+" in view. Each waits for those that come before it.", append(form.Fields, f.parallel)
	}
	form.Submit = func() (err error) {
		options := api.Options{Permissions: dispatch.Permissions(f.permissions.value()), Land: landing.Value()}
		if f.agent.value() != asSet {
			options.Agent = f.agent.value()
		}
		if count := f.parallel.Value(); count != "" && len(tasks) > 1 {
			if options.Parallel, err = strconv.Atoi(count); err != nil || options.Parallel < 1 {
				return fault.New(fault.Usage, "%q is not a number of agents", count).WithHint("write 1 or more, or nothing")
			}
		}
		start(h, api.WorkRequest{Tasks: tasks, Options: options}, collect(h, 1, h.Report).add)
		return nil
	}
	Ask(h, form)
}

// Landing is the choice of how work lands.
type Landing struct {
	choice
	modes []task.LandMode
}

// NewLanding starts at usual. If that is empty, the first choice leaves it to the settings.
func NewLanding(h *ui.Host, usual task.LandMode) *Landing {
	l := &Landing{choice: choice{name: "when ready"}}
	offer := func(when bool, mode task.LandMode, label string) {
		if when {
			l.modes, l.values = append(l.modes, mode), append(l.values, label)
		}
	}
	offer(usual == "", "", asSet)
	offer(true, task.LandAsk, "wait for me")
	offer(true, task.LandMerge, "merge")
	offer(h.Project.Remote || usual == task.LandPR, task.LandPR, "open a pull request")
	l.at = slices.Index(l.modes, usual)
	return l
}

// Value is the way chosen.
func (l *Landing) Value() task.LandMode { return l.modes[l.at] }
