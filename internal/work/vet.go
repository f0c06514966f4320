package work

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"muster/dispatch"
	"muster/fault"
	"muster/internal/api"
	"muster/internal/board"
	"muster/internal/board/task"
	"muster/internal/config"
	"muster/internal/project"
	"muster/internal/spend/seats"
	"muster/internal/work/charter"
	"muster/internal/work/github"
	"muster/roles"
	"muster/worktree"
)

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
			if base, err = r.Backlog.DefaultBase(ctx, r.settings, r.caller); err != nil {
				return "", err
			}
		}
		r.assign(t, base)
		if err := cmp.Or(
			once("base "+t.Base, func() error { _, err := r.repo.Resolve(ctx, t.Base); return err }),
			once("seats", r.vetSeats),
			once("prefix", func() error { return r.vetBranchPrefix(ctx) }),
			once("identity", func() error { return r.repo.CheckIdentity(ctx) }),
			once("git-crypt", func() error { _, err := r.repo.CheckCrypt(ctx, r.checkoutAt(r.caller.Dir)); return err }),
			once("role "+t.Role, func() error { _, err := r.Briefs.Role(charter.AuthorOf(*t)); return err }),
			once(fmt.Sprint("agent ", t.Agent, " ", t.Tier), func() error { return r.findAgent(*t) }),
			requireTrust(r.Board, r.Project, *t, r.Plan != ""),
		); err != nil {
			return "", err
		}
	}
	return base, r.vetRemote(ctx, tasks)
}

// Vet finds what would stop a new task with these options, and returns the base that it would have.
func (e *Engine) Vet(ctx context.Context, caller api.Caller, options api.Options) (base string, _ error) {
	r, err := e.newRequest(caller, api.WorkRequest{Options: options})
	if err != nil {
		return "", err
	}
	tasks := []task.Task{{}}
	_, err = r.vet(ctx, tasks)
	return tasks[0].Base, err
}

// vetSeats finds a mistyped reviewer before the author has been paid for.
func (r *request) vetSeats() error {
	for _, seat := range roles.SeatNames() {
		for _, tier := range roles.Tiers() {
			if agent := roles.Resolve(r.settings.Overrides, r.settings.Seats, seat, tier).Agent; agent != "" {
				if _, err := r.settings.Kinds.Get(agent); err != nil {
					return fmt.Errorf("the %s's seat: %w", seat, err)
				}
			}
		}
	}
	return nil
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
	_, err := github.Find(r.env)
	return err
}

func (r *request) findAgent(t task.Task) error {
	if _, err := roles.ParseTier(t.Tier); err != nil {
		return err
	}
	role, err := r.Briefs.Role(charter.AuthorOf(t))
	if err != nil {
		return err
	}
	seat, err := seats.Chart{Settings: r.settings, Env: r.env}.Author(t, role)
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
func requireTrust(b *board.Board, p project.Project, t task.Task, named bool) error {
	if named || len(checksOf(t, task.CheckExit, task.CheckExpectation)) == 0 || !b.Foreign() || p.Trusted() {
		return nil
	}
	return fault.New(config.Untrusted, "task %s has commands to run, and its board came from elsewhere", t.ID).
		WithHint("read them with `muster task show %s`, then run `muster trust`", t.ID)
}
