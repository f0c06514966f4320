package fleet

import (
	"cmp"
	"crypto/rand"
	"slices"
	"strings"

	"muster/dispatch"
	"muster/fault"
	"muster/internal/api"
	"muster/internal/charter"
	"muster/internal/config"
	"muster/internal/environ"
	"muster/internal/plan"
	"muster/internal/task"
	"muster/panes"
	"muster/worktree"
)

// Codes for a request that cannot be met.
const (
	EmptyPrompt fault.Code = "empty_prompt"
	CannotStart fault.Code = "task_cannot_start"
	// Held is CannotStart where the cause is a hold that waits for a person's decision.
	Held fault.Code = "task_held"
)

const maxTitle = 72

// request is a WorkRequest on its way to becoming jobs.
type request struct {
	*Fleet
	api.WorkRequest
	call     string
	dir      string
	env      environ.Env
	repo     *worktree.Repo
	settings config.Settings
	// first is the task that sets up a new project, if there is one.
	first *task.Task
}

func (f *Fleet) newRequest(caller api.Caller, req api.WorkRequest) (*request, error) {
	return f.requestUnder(f.Settings, caller, req)
}

func (f *Fleet) requestUnder(read func(environ.Env) (config.Settings, error), caller api.Caller, req api.WorkRequest) (*request, error) {
	env := environ.Env(panes.CleanEnv(caller.Env))
	settings, err := read(env)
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
	all, _ := f.Board.Tasks() // a board that cannot be read is reported where its tasks are needed
	return &request{f, req, caller.Call, caller.Dir, env, f.Repo.WithEnv(env), settings, charter.FirstOf(all)}, nil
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
		imported, err := r.importPlan(r.Plan, dry)
		return slices.DeleteFunc(imported.Tasks, func(t task.Task) bool { return t.Status == task.Cancelled || t.Status == task.Icebox }),
			imported.Warnings, err
	case r.All:
		tasks, err = r.Board.Tasks()
		return slices.DeleteFunc(tasks, func(t task.Task) bool { return t.Status.Closed() || t.Status == task.Icebox || t.Hidden }), nil, err
	case len(r.Tasks) > 0:
		tasks, err = r.named(r.Tasks)
		return tasks, nil, err
	}
	if t, err := r.Board.Task(strings.TrimSpace(r.Text)); err == nil {
		return nil, nil, fault.New(fault.Usage, "%s is a task's id, and would make a poor description of a new one", t.ID).WithHint("use --task %s", t.ID)
	}
	t, err := TaskFromText(r.Text)
	if err != nil {
		return nil, nil, err
	}
	t, err = AddOnce(r.Board, t, r.call, dry)
	return []task.Task{t}, nil, err
}

func (f *Fleet) named(ids []string) (tasks []task.Task, _ error) {
	for _, id := range ids {
		t, err := f.Board.Task(id)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(tasks, func(other task.Task) bool { return other.ID == t.ID }) {
			tasks = append(tasks, t)
		}
	}
	return tasks, nil
}

func (f *Fleet) importPlan(path string, dry bool) (plan.Result, error) {
	read, err := plan.Read(path)
	if err != nil {
		return plan.Result{}, err
	}
	return plan.Apply(f.Board, read, dry)
}

// TaskFromText makes a title of the first line, and keeps the whole text if there is more.
func TaskFromText(text string) (task.Task, error) {
	if len(text) > dispatch.MaxPrompt {
		return task.Task{}, fault.New(fault.TooLarge, "the task has %d bytes, and the limit is %d (%d KiB)", len(text), dispatch.MaxPrompt, dispatch.MaxPrompt>>10).
			WithHint("put the long part in a file in the repository, and name the file in the task")
	}
	text = strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n"))
	if text == "" {
		return task.Task{}, fault.New(EmptyPrompt, "the task is empty").WithHint(`say what to do, as in: muster run "add a --version flag"`)
	}
	first, _, _ := strings.Cut(text, "\n")
	t := task.Task{Title: shorten(cmp.Or(strings.TrimSpace(strings.TrimLeft(first, "#")), "Untitled"))}
	if t.Title != text {
		t.Description = text
	}
	return t, nil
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
