package fleet

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"muster/dispatch"
	"muster/fault"
	"muster/internal/api"
	"muster/internal/board"
	"muster/internal/config"
	"muster/internal/environ"
	"muster/internal/plan"
	"muster/internal/task"
	"muster/panes"
	"muster/roles"
	"muster/worktree"
)

// Codes for a request that cannot be met.
const (
	EmptyPrompt fault.Code = "empty_prompt"
	CannotStart fault.Code = "task_cannot_start"
)

const maxTitle = 72

// request is a WorkRequest on its way to becoming jobs.
type request struct {
	*Fleet
	api.WorkRequest
	dir      string
	env      environ.Env
	repo     *worktree.Repo
	settings config.Settings
}

func (f *Fleet) newRequest(caller api.Caller, req api.WorkRequest) (*request, error) {
	env := environ.Env(panes.CleanEnv(caller.Env))
	settings, err := f.Settings(env)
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
	return &request{f, req, caller.Dir, env, f.Repo.WithEnv(env), settings}, nil
}

// options are the request's, with the settings for what it leaves open.
func (r *request) options() api.Options {
	options := r.Options
	options.Parallel, options.Land = cmp.Or(options.Parallel, r.settings.Parallel), cmp.Or(options.Land, r.settings.Land)
	return options
}

// choose returns the tasks that the request is about. Unless dry, new ones are put on the board.
func (r *request) choose(dry bool) (tasks []task.Task, warnings []string, err error) {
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
	write := r.Board.Batch
	if dry {
		write = r.Board.Try
	}
	err = write(func(tx *board.Tx) (err error) {
		added, err := tx.Add(t)
		tasks = []task.Task{added}
		return err
	})
	return tasks, nil, err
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
}

// vet finds what would stop the tasks before any is started, and assigns them.
// It returns the base for those that have none.
func (r *request) vet(ctx context.Context, tasks []task.Task) (base string, err error) {
	checked := map[string]bool{}
	once := func(key string, check func() error) error {
		if checked[key] {
			return nil
		}
		checked[key] = true
		return check()
	}
	for i := range tasks {
		t := &tasks[i]
		if t.Status == task.Cancelled {
			return "", fault.New(task.InvalidMove, "task %s is cancelled, and stays so", t.ID).WithHint("add a new task with `muster task add`")
		}
		if t.Status == task.Done {
			continue
		}
		if base == "" && t.Base == "" && r.Base == "" {
			if base, err = r.defaultBase(ctx, r.settings, r.dir); err != nil {
				return "", err
			}
		}
		r.assign(t, base)
		if err := cmp.Or(
			once("base "+t.Base, func() error { _, err := r.repo.Resolve(ctx, t.Base); return err }),
			once("prefix", func() error { return r.vetBranchPrefix(ctx) }),
			once("identity", func() error { return r.repo.CheckIdentity(ctx) }),
			once("role "+t.Role, func() error { _, err := r.role(authorRole(*t)); return err }),
			once(fmt.Sprint("agent ", t.Agent, " ", t.Tier), func() error { return r.findAgent(*t) }),
			r.requireTrust(*t, r.Plan != ""),
		); err != nil {
			return "", err
		}
	}
	return base, r.vetRemote(ctx, tasks)
}

// Vet finds what would stop a new task with these options, and returns the base that it would have.
func (f *Fleet) Vet(ctx context.Context, caller api.Caller, options api.Options) (base string, _ error) {
	r, err := f.newRequest(caller, api.WorkRequest{Options: options})
	if err != nil {
		return "", err
	}
	tasks := []task.Task{{}}
	_, err = r.vet(ctx, tasks)
	return tasks[0].Base, err
}

// vetBranchPrefix finds the one branch name that keeps git from making any of ours.
func (r *request) vetBranchPrefix(ctx context.Context) error {
	name := strings.TrimSuffix(worktree.BranchPrefix, "/")
	tip, err := r.repo.Tip(ctx, "refs/heads/"+name)
	if err != nil || tip == "" {
		return err
	}
	return fault.New(worktree.InvalidName, "git cannot make branches under %s while a branch is named %s", worktree.BranchPrefix, name).
		WithHint("rename it: `git branch -m %s NEW-NAME`", name)
}

func (r *request) vetRemote(ctx context.Context, tasks []task.Task) error {
	if len(tasks) == 0 || !r.Push && r.options().Land != config.LandPR {
		return nil
	}
	if _, err := r.repo.Upstream(ctx, cmp.Or(tasks[len(tasks)-1].Base, "HEAD")); err != nil || r.options().Land != config.LandPR {
		return err
	}
	_, err := findGH(r.env)
	return err
}

// defaultBase is the setting, or else the branch that is checked out where the user is.
func (f *Fleet) defaultBase(ctx context.Context, settings config.Settings, dir string) (string, error) {
	if settings.Base != "" {
		return settings.Base, nil
	}
	if strings.HasPrefix(dir+"/", f.Board.Dir()+"/") {
		dir = f.Repo.Root
	}
	return f.Repo.CurrentBranch(ctx, dir)
}

func (r *request) findAgent(t task.Task) error {
	if _, err := roles.ParseTier(t.Tier); err != nil {
		return err
	}
	seat, err := r.authorSeat(r.settings, r.env, t)
	if err != nil {
		return err
	}
	kind, err := r.settings.Kinds.Get(seat.Agent)
	if err != nil {
		return err
	}
	// With no temp folder and no hooks, this only looks for the program.
	_, err = dispatch.Launch{Kind: kind, Dir: r.Repo.Root, Env: r.env}.Command()
	return err
}

// requireTrust refuses the commands of a task that came with a clone.
func (f *Fleet) requireTrust(t task.Task, named bool) error {
	if named || len(checksOf(t, task.CheckExit, task.CheckExpectation)) == 0 || !f.Board.Foreign() || f.Project.Trusted() {
		return nil
	}
	return fault.New(config.Untrusted, "task %s has commands to run, and its board came from elsewhere", t.ID).
		WithHint("read them with `muster task show %s`, then run `muster trust`", t.ID)
}
