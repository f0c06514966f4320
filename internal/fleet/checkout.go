package fleet

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"

	"muster/fault"
	"muster/internal/api"
	"muster/internal/record"
	"muster/internal/shell"
	"muster/internal/task"
	"muster/roles"
	"muster/worktree"
)

// Codes for a worktree that cannot be made ready.
const (
	SetupFailed  fault.Code = "setup_failed"
	RepairFailed fault.Code = "repair_failed"
)

// treeOf is where a task's worktree is, or would be.
func (f *Fleet) treeOf(t task.Task) worktree.Worktree {
	return worktree.Worktree{Path: filepath.Join(f.Project.Data(), t.ID), Branch: cmp.Or(t.Branch, worktree.BranchPrefix+t.ID)}
}

// checkOut makes the task's worktree ready to work in: created, merged with
// what it must start from, and set up.
func (w *worker) checkOut(ctx context.Context) error {
	if tree := w.treeOf(w.task); !tree.Exists() || w.task.Branch == "" {
		w.doing("making its worktree")
		// An agent that outlived its folder would not be in the new one.
		for _, m := range w.Roster.OfTask(w.task.ID) {
			if err := m.Stop(ctx); err != nil {
				return err
			}
		}
		if err := w.create(ctx, tree); err != nil {
			return err
		}
	}
	if err := w.setUp(ctx); err != nil {
		return err
	}
	if err := w.catchUp(ctx); err != nil {
		return err
	}
	return w.setUp(ctx) // again after a merge, which may bring new dependencies
}

func (w *worker) create(ctx context.Context, tree worktree.Worktree) error {
	ctx, cancel := context.WithTimeout(ctx, w.commandBound())
	defer cancel()
	o := w.job.get()
	spec := worktree.Spec{Path: tree.Path, Branch: tree.Branch, Start: w.task.Base, WithChanges: o.Options.WithChanges}
	if _, err := worktree.Top(o.Dir); err == nil {
		spec.From = o.Dir
	}
	var err error
	if w.task.Branch == "" && len(o.Merges) == 0 {
		if o.BuiltOn, spec.Also, err = w.unlanded(ctx); err != nil {
			return err
		}
	}
	if err := w.job.set(func(stored *order) { stored.SetUp, stored.BuiltOn = false, o.BuiltOn }); err != nil {
		return err
	}
	_, start, err := w.repo.Create(ctx, spec)
	if fault.Is(err, worktree.Conflict) && len(spec.Also) > 0 {
		// The prerequisites conflict, so they are merged one by one, with an agent's help.
		if err := w.job.set(func(o *order) { o.Merges = spec.Also }); err != nil {
			return err
		}
		return w.create(ctx, tree)
	}
	if err != nil {
		return err
	}
	return w.update(func(t *task.Task) { t.Branch, t.Start = tree.Branch, cmp.Or(t.Start, start) })
}

// unlanded returns the prerequisites whose work the base lacks, and their tips.
func (w *worker) unlanded(ctx context.Context) (ids, tips []string, _ error) {
	prerequisites, err := w.prerequisites(w.task)
	if err != nil {
		return nil, nil, err
	}
	for _, p := range prerequisites {
		// A pull request is merged on the remote, and the local base may not have it yet.
		if p.Branch == "" || p.Status == task.Done && p.PR == "" && p.Base == w.task.Base {
			continue
		}
		tip, err := w.repo.Tip(ctx, p.Branch)
		if err != nil {
			return nil, nil, err
		}
		if tip == "" && p.Status == task.Done {
			continue
		}
		landed, err := w.repo.Landed(ctx, p.Branch, w.task.Base)
		if err != nil {
			return nil, nil, err
		}
		if !landed {
			ids, tips = append(ids, p.ID), append(tips, tip)
		}
	}
	return ids, tips, nil
}

// prerequisites are the tasks that one follows. One that had nothing to
// land passes on its own, as it may be done while they are not.
func (f *Fleet) prerequisites(t task.Task) ([]task.Task, error) {
	if len(t.After) == 0 && t.Wave <= 1 {
		return nil, nil
	}
	all, err := f.Board.Tasks()
	if err != nil {
		return nil, err
	}
	graph, seen := task.NewGraph(all), map[string]bool{}
	var found []task.Task
	for next := graph.Prerequisites(t.ID); len(next) > 0; next = next[1:] {
		p := next[0]
		switch {
		case seen[p.ID]:
		case p.Status == task.Done && p.Branch != "" && p.Landed == "":
			next = append(next, graph.Prerequisites(p.ID)...)
		default:
			found = append(found, p)
		}
		seen[p.ID] = true
	}
	return found, nil
}

func (w *worker) setUp(ctx context.Context) error {
	if w.job.get().SetUp {
		return nil
	}
	if w.settings.Setup != "" {
		if err := w.repo.RestoreDependencies(ctx, w.treeOf(w.task), w.spare()); err != nil {
			slog.Warn("cannot reuse dependencies", "task", w.task.ID, "error", err)
		}
		w.doing("running setup: %s", w.settings.Setup)
		if err := runSetup(ctx, w.command(w.settings.Setup, w.treeOf(w.task).Path)); err != nil {
			return err
		}
	}
	return w.job.set(func(o *order) { o.SetUp = true })
}

func runSetup(ctx context.Context, setup shell.Command) error {
	result, err := setup.Run(ctx)
	if err != nil || result.Exit == 0 {
		return err
	}
	return fault.New(SetupFailed, "the setup `%s` failed with status %d: %s", setup.Line, result.Exit, lastLines(result.Output, 10)).
		WithHint("mend the `setup` setting, then try again")
}

// Worktree returns a task's worktree, or else one of that name for a person's
// own use, which it makes and sets up if need be.
func (f *Fleet) Worktree(ctx context.Context, caller api.Caller, name string) (worktree.Worktree, error) {
	if t, err := f.Board.Task(name); err == nil && f.treeOf(t).Exists() {
		return f.treeOf(t), nil
	}
	tree := f.treeOf(task.Task{ID: name})
	if number, ok := strings.CutPrefix(name, "t"); ok && number != "" && strings.Trim(number, "0123456789") == "" {
		return tree, fault.New(NoBranch, "names like %q are for tasks, and that one has no worktree", name).WithHint("choose another name")
	}
	if tree.Exists() {
		return tree, nil
	}
	r, err := f.newRequest(caller, api.WorkRequest{})
	if err != nil {
		return tree, err
	}
	base, err := f.defaultBase(ctx, r.settings, caller.Dir)
	if err != nil {
		return tree, err
	}
	if _, _, err := r.repo.Create(ctx, worktree.Spec{Path: tree.Path, Branch: tree.Branch, Start: base, From: caller.Dir}); err != nil || r.settings.Setup == "" {
		return tree, err
	}
	err = runSetup(ctx, shell.Command{Line: r.settings.Setup, Dir: tree.Path, Env: r.env, Bound: r.settings.Limits.Command.Or(0)})
	if err != nil {
		_ = r.repo.Remove(context.WithoutCancel(ctx), tree) // so that the next try sets it up again
	}
	return tree, err
}

func (w *worker) command(line, dir string) shell.Command {
	return shell.Command{Line: line, Dir: dir, Env: w.batch.env.With("PWD="+dir, "MUSTER_TASK="+w.task.ID), Bound: w.commandBound()}
}

func lastLines(text string, count int) string {
	lines := strings.Split(text, "\n")
	return strings.Join(lines[max(0, len(lines)-count):], "\n")
}

// catchUp merges the commits that the job owes its branch.
func (w *worker) catchUp(ctx context.Context) error {
	o := w.job.get()
	if len(o.Merges) == 0 {
		return nil
	}
	for _, commit := range o.Merges {
		if err := w.merge(ctx, commit); err != nil {
			return err
		}
	}
	start := o.Rebase
	if start == "" {
		var err error
		if start, err = w.repo.Resolve(ctx, w.task.Branch); err != nil {
			return err
		}
	}
	if err := w.update(func(t *task.Task) { t.Start = start }); err != nil {
		return err
	}
	return w.job.set(func(o *order) {
		if o.Rebase == "" {
			o.Mended = start
		}
		o.Merges, o.Rebase, o.ForFixer, o.SetUp = nil, "", "", false
	})
}

// merge merges a commit into the worktree. Conflicts go to a fixer.
func (w *worker) merge(ctx context.Context, commit string) error {
	tree := w.treeOf(w.task)
	run, err := w.latestRun(w.task.ID, roles.Fixer)
	if err != nil {
		return err
	}
	var conflicts []string
	if run.ID == "" || run.Outcome.Final() {
		run = record.Run{}
		conflicts, err = w.repo.StartMerge(ctx, tree, commit, fmt.Sprintf("Merge %s into %s", short(commit), tree.Branch))
		if err != nil || tree.Unfinished() == "" {
			return err
		}
		w.tell(record.EventProgress, "conflicts with %s in %s", short(commit), worktree.Name(conflicts))
	}
	seat, err := w.seat(roles.Fixer)
	if err != nil {
		return err
	}
	s, err := w.openSession(run, roles.Fixer, seat)
	if err != nil {
		return err
	}
	s.message = w.job.get().ForFixer
	s.context = "## The merge\n\nThe task above is not yours to do: it is here to tell you what this branch is for. Commit `" + commit +
		"` is being merged into it, and these files conflict:\n\n" + roles.Quote(strings.Join(conflicts, "\n"))
	if err := s.perform(ctx, nil); err != nil {
		return err
	}
	merged, err := w.repo.IsAncestor(ctx, commit, tree.Branch)
	switch {
	case err != nil:
		return err
	case s.run.Outcome == record.Question:
		return held(task.Question, "%s", s.run.Summary)
	case !delivers(s.run.Outcome) || !merged:
		return fault.New(RepairFailed, "the conflict with %s is not resolved: %s", short(commit), account(s.run)).
			WithHint("complete the merge in %s, or run `muster retry %s`", tree.Path, w.task.ID)
	}
	w.dismiss(s.run)
	return nil
}
