package work

import (
	"context"
	"slices"

	"muster/internal/board/task"
	"muster/internal/config"
	"muster/internal/site/devenv"
	"muster/internal/site/shell"
	"muster/internal/store/record"
	"muster/worktree"
)

// checkoutAt is the user's checkout for work that was asked for in a folder.
func (ws *workshop) checkoutAt(dir string) string {
	if top, err := worktree.Top(dir); err == nil && dir != "" {
		return top
	}
	return ws.Repo.Root
}

// instructions are the files that any kind of agent reads unasked. A reviewer may be of another kind than the author.
func instructions(settings config.Settings) (names []string) {
	for _, kind := range settings.Kinds {
		names = append(names, kind.Instructions...)
	}
	return names
}

func (w *worker) moveInto(dir string) devenv.Move {
	return devenv.Move{Checkout: w.checkoutAt(w.job.get().Dir), Worktree: dir, HasSetup: w.settings.Setup != ""}
}

// carried gives a command the user's environment as it should be in the worktree.
// If that cannot be made, the command says why in place of running, and gives no verdict.
func carried(command shell.Command, move devenv.Move) shell.Command {
	if env, err := devenv.For(context.Background(), command.Env, move); err != nil {
		command.Line = shell.Quote("echo", err.Error()) + "; exit 126"
	} else {
		command.Env = env
	}
	return command
}

// excused withdraws the verdict on a failure that comes from what the worktree could not be given.
func (b *bench) excused(ctx context.Context, evidence record.Evidence) record.Evidence {
	if evidence.Verdict != record.Fail {
		return evidence
	}
	if why := b.worker.moveInto(b.path).Excuse(ctx, b.worker.batch.env, evidence.Output); why != "" {
		evidence.Verdict, evidence.Output = record.Unknown, evidence.Output+"\n"+why
	}
	return evidence
}

// leftBehind says what of the user's environment cannot come along to the tasks' worktrees.
func (r *request) leftBehind(ctx context.Context, tasks []task.Task) []string {
	checkout := r.checkoutAt(r.caller.Dir)
	checks := []string{r.settings.CheckCommand()}
	for _, t := range tasks {
		for _, check := range checksOf(t, task.CheckExit, task.CheckExpectation) {
			if !slices.Contains(checks, check.Run) {
				checks = append(checks, check.Run)
			}
		}
	}
	locked, _ := r.repo.CheckCrypt(ctx, checkout) // vet has reported its error
	warnings := append(devenv.Warnings(ctx, r.env, checkout, r.settings.Setup, checks), locked, r.repo.HooksLeftBehind(ctx, checkout))
	return slices.DeleteFunc(warnings, func(warning string) bool { return warning == "" })
}
