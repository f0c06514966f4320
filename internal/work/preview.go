package work

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/kballard/go-shellquote"

	"muster/dispatch"
	"muster/fault"
	"muster/internal/api"
	"muster/internal/board/backlog"
	"muster/internal/board/task"
	"muster/internal/config"
	"muster/internal/work/charter"
	"muster/worktree"
)

// Preview checks a request and says what it would do. It changes nothing.
func (e *Engine) Preview(ctx context.Context, caller api.Caller, req api.WorkRequest) (api.Preview, error) {
	r, err := e.newRequest(caller, req)
	if err != nil {
		return api.Preview{}, err
	}
	tasks, warnings, err := r.choose(true)
	if err != nil {
		return api.Preview{}, err
	}
	if _, err := r.vet(ctx, tasks); err != nil {
		return api.Preview{}, err
	}
	return r.preview(ctx, tasks, warnings)
}

// preview says what would become of tasks that have been vetted.
func (r *request) preview(ctx context.Context, tasks []task.Task, warnings []string) (preview api.Preview, err error) {
	preview = api.Preview{Tasks: append([]task.Task{}, tasks...), Warnings: append([]string{}, warnings...)}
	if preview.Order, preview.Waiting, err = r.order(tasks); err != nil {
		return api.Preview{}, err
	}
	if slices.ContainsFunc(tasks, func(t task.Task) bool { return t.Branch == "" && !t.Status.Closed() }) {
		preview.Warnings = append(preview.Warnings, r.surprises(ctx)...)
		preview.Warnings = append(preview.Warnings, r.leftBehind(ctx, tasks)...)
	}
	return preview, nil
}

// order predicts the rounds in which tasks would run, and which never would.
func (r *request) order(tasks []task.Task) (ids [][]string, never []task.Wait, _ error) {
	all, err := r.Board.Tasks()
	if err != nil {
		return nil, nil, err
	}
	wanted := map[string]bool{}
	for _, t := range tasks {
		wanted[t.ID] = true
	}
	all = slices.DeleteFunc(all, func(t task.Task) bool { return wanted[t.ID] })
	for _, t := range tasks {
		if j := r.jobs.get(t.ID); t.Status == task.Active && (j == nil || !j.hasWorker()) {
			t.Status = task.Planned
		}
		all = append(all, t)
	}
	rounds, never := task.Order(all, func(t task.Task) bool {
		j := r.jobs.get(t.ID)
		return wanted[t.ID] || j != nil && j.get().Phase != api.Parked
	}, r.options().Parallel)
	ids = [][]string{}
	for _, round := range rounds {
		var together []string
		for _, t := range round {
			if wanted[t.ID] {
				together = append(together, t.ID)
			}
		}
		if together != nil {
			ids = append(ids, together)
		}
	}
	never = slices.DeleteFunc(append([]task.Wait{}, never...), func(wait task.Wait) bool { return !wanted[wait.Task] })
	if len(r.Tasks) > 0 && len(never) == len(tasks) {
		return nil, nil, r.cannotStart(never[0])
	}
	return ids, never, nil
}

func (r *request) cannotStart(wait task.Wait) error {
	code, hint := CannotStart, "`muster task show "+waitedTask(wait)+"` says what it needs"
	if on, err := r.Board.Task(waitedTask(wait)); err == nil && on.Hold != "" && on.Hold != task.Failed {
		code = Held
	}
	if t, err := r.Board.Task(wait.Task); err == nil {
		if end, found := backlog.DeadEnd(r.Board, t); found {
			hint = "to do it anyway, run `" + end.Command + "`"
		}
	}
	return fault.New(code, "task %s %s", wait.Task, wait.Reason).WithHint("%s", hint)
}

// surprises are what the user would rather hear before anything is spent.
func (r *request) surprises(ctx context.Context) (warnings []string) {
	if dirty, err := r.repo.Dirty(ctx, r.caller.Dir); err == nil && !r.WithChanges {
		if dirty = slices.DeleteFunc(dirty, r.isInput); len(dirty) > 0 {
			warnings = append(warnings, fmt.Sprintf("your uncommitted changes (%s) are left out; --with-changes takes a copy along", worktree.Name(dirty)))
		}
	}
	for _, notice := range r.Site.Notices(r.settings, r.env) {
		warnings = append(warnings, describe(notice))
	}
	suggested := worktree.Suggest(r.Repo.Root, r.env.Get("VIRTUAL_ENV"))
	if r.settings.Setup == "" && suggested.Setup != "" {
		warnings = append(warnings, fmt.Sprintf("a new worktree has no dependencies installed; try `%s`", setCommand("setup", suggested.Setup)))
	}
	switch {
	case r.settings.Check != "":
	case r.options().Land == config.LandMerge:
		warnings = append(warnings, fmt.Sprintf("with no check, nothing will land by itself; run `%s`, or `%s`",
			setCommand("check", cmp.Or(suggested.Check, "COMMAND")), setCommand("check", config.NoCheck)))
	case suggested.Check != "":
		warnings = append(warnings, fmt.Sprintf("the work will be unchecked; try `%s`", setCommand("check", suggested.Check)))
	}
	return warnings
}

// setCommand is how to change a setting. Unlike an edit of the file, it needs no `muster trust` afterwards.
func setCommand(key, value string) string {
	return shellquote.Join("muster", "config", "set", key, value)
}

// isInput tells the files that muster reads from the user's checkout, which the work does not miss.
func (r *request) isInput(path string) bool {
	return path == config.ProjectFile || path == ".muster/" || r.Plan == r.Repo.Root+"/"+path
}

// NextBriefing is what a task's author would be told if it started now. TASK and RUN stand for ids not yet given.
func (e *Engine) NextBriefing(ctx context.Context, t task.Task, settings config.Settings) (string, error) {
	if t.ID = cmp.Or(t.ID, "TASK"); t.Start == "" {
		t.Start, _ = e.Repo.Tip(ctx, cmp.Or(t.Base, "HEAD")) // a repository with no commit has none to name
	}
	b, err := e.Briefs.Briefing(t, e.trees.of(t), charter.AuthorOf(t), "RUN", settings)
	if err != nil {
		return "", err
	}
	b.Limits = limitsOf(e.Site.AgentMode(cmp.Or(settings.Permissions, dispatch.Work), settings, nil))
	return b.Text()
}
