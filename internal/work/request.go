package work

import (
	"cmp"
	"crypto/rand"
	"slices"
	"strings"

	"muster/fault"
	"muster/internal/api"
	"muster/internal/base/environ"
	"muster/internal/board/backlog"
	"muster/internal/board/plan"
	"muster/internal/board/task"
	"muster/internal/config"
	"muster/internal/work/charter"
	"muster/panes"
	"muster/worktree"
)

// Codes for a request that cannot be met.
const (
	CannotStart fault.Code = "task_cannot_start"
	// Held is CannotStart where the cause is a hold that waits for a person's decision.
	Held fault.Code = "task_held"
)

// request is a WorkRequest on its way to becoming jobs.
type request struct {
	*workshop
	api.WorkRequest
	caller api.Caller
	// env is the caller's, less what marks its own pane or agent.
	env      environ.Env
	repo     *worktree.Repo
	settings config.Settings
	// first is the task that sets up a new project, if there is one.
	first *task.Task
	read  *plan.Plan
}

func (e *Engine) newRequest(caller api.Caller, req api.WorkRequest) (*request, error) {
	env := environ.Env(panes.CleanEnv(caller.Env))
	settings, err := e.Settings(env)
	if err == nil {
		settings, err = settings.Seated(req.Preset, req.Seats)
	}
	if err != nil {
		return nil, err
	}
	if req.Parallel < 0 || req.Parallel > config.MaxParallel {
		return nil, fault.New(fault.Usage, "--parallel %d is not between 1 and %d", req.Parallel, config.MaxParallel).WithHint("give a number in that range")
	}
	req.Account = cmp.Or(req.Account, rand.Text())
	all, _ := e.Board.Tasks() // a board that cannot be read is reported where its tasks are needed
	return &request{
		workshop: e.workshop, WorkRequest: req, caller: caller, env: env,
		repo: e.Repo.WithEnv(env), settings: settings, first: charter.FirstOf(all),
	}, nil
}

// options are the request's, with the settings for what it leaves open.
func (r *request) options() api.Options {
	options := r.Options
	options.Parallel, options.Land = cmp.Or(options.Parallel, r.settings.Parallel), cmp.Or(options.Land, r.settings.Land)
	return options
}

// choose returns the tasks that the request is about. Unless dry, new ones are put on the board.
// A new project's first task comes along, if they would otherwise wait for it for ever.
func (r *request) choose(dry bool) (tasks []task.Task, warnings []string, err error) {
	tasks, warnings, err = r.asked(dry)
	if slices.ContainsFunc(tasks, func(t task.Task) bool { return charter.Follows(t, r.first) }) && r.first.Status != task.Ready && r.first.Hold == "" &&
		!slices.ContainsFunc(tasks, func(t task.Task) bool { return t.ID == r.first.ID }) {
		tasks, warnings = append(tasks, *r.first), append(warnings, r.first.ID+" sets up the project and its check, so it runs first")
	}
	return tasks, warnings, err
}

func (r *request) asked(dry bool) (tasks []task.Task, warnings []string, err error) {
	switch {
	case r.Plan != "":
		imported, err := r.importPlan(dry)
		return slices.DeleteFunc(imported.Tasks, func(t task.Task) bool { return t.Status == task.Cancelled || t.Status == task.Icebox }),
			imported.Warnings, err
	case r.All:
		tasks, err = r.Board.Tasks()
		return slices.DeleteFunc(tasks, func(t task.Task) bool { return t.Status.Closed() || t.Status == task.Icebox || t.Hidden }), nil, err
	case len(r.Tasks) > 0:
		tasks, err = r.Backlog.Named(r.Tasks)
		return tasks, nil, err
	}
	if t, err := r.Board.Task(strings.TrimSpace(r.Text)); err == nil {
		return nil, nil, fault.New(fault.Usage, "%s is a task's id, and would make a poor description of a new one", t.ID).WithHint("use --task %s", t.ID)
	}
	t, err := backlog.FromText(r.Text)
	if err != nil {
		return nil, nil, err
	}
	t, err = backlog.AddOnce(r.Board, t, r.caller.Call, dry)
	return []task.Task{t}, nil, err
}

// importPlan reads the file only once, so that what is put on the board is what was vetted.
func (r *request) importPlan(dry bool) (plan.Result, error) {
	if r.read == nil {
		read, err := plan.Read(r.Plan)
		if err != nil {
			return plan.Result{}, err
		}
		r.read = &read
	}
	return plan.Apply(r.Board, *r.read, dry)
}

// assign puts the request's choices on a task.
func (r *request) assign(t *task.Task, base string) {
	if r.Agent != "" && r.Agent != t.Agent {
		t.Agent, t.Model = r.Agent, ""
	}
	t.Model, t.Tier = cmp.Or(r.Model, t.Model), cmp.Or(string(r.Tier), t.Tier)
	if t.Branch == "" {
		t.Base = cmp.Or(r.Base, t.Base, base)
	}
	if t.Status == task.Icebox {
		t.Status = task.Planned
	}
	if charter.Follows(*t, r.first) && !slices.Contains(t.After, r.first.ID) {
		t.After = append(slices.Clip(t.After), r.first.ID)
	}
}
